"""Refuses code that needs more memory of some kind than any GPU gives it."""

from collections.abc import Callable, Sequence

from unwarp.errors import CompileError
from unwarp.frontend.call_graph import CallGraph, using_functions, using_instructions
from unwarp.frontend.llvm_api import api
from unwarp.frontend.llvm_ir import AddressSpace, Function, Global, SourceLine, Type, Value
from unwarp.frontend.llvm_module import Module
from unwarp.frontend.source_lines import NOWHERE, demangle, nearest_line, user_line
from unwarp.options import Options

_STATIC_SHARED_BYTES = 48 << 10
_SPECIFIC_SHARED_BYTES = 227 << 10
"""Code for one kind of GPU alone, as with `sm_90a`, may declare all the shared memory that there is."""
_LOCAL_BYTES = 512 << 10
_PARAMETER_BYTES = 32764
_CONSTANT_BYTES = 64 << 10
_OPTIMIZE = "function(sroa,instcombine<no-verify-fixpoint>),default<O2>"


def _refusal(line: SourceLine, who: str, used: int, what: str, limit: int, advice: str) -> CompileError:
    return CompileError(
        f"{line}: error: {who} {used:,} bytes of {what}, and a GPU allows {limit:,}; {advice}"
    )


def check_constant_memory(module: Module, variables: Sequence[Global]) -> None:
    sizes = {each: module.size_of(each.value_type) for each in variables}
    if sum(sizes.values()) <= _CONSTANT_BYTES:
        return
    largest_first = sorted(sizes, key=sizes.__getitem__, reverse=True)
    uses = (nearest_line(user) for each in largest_first for user in reversed([*using_instructions(each)]))
    if line := next(uses, None):
        advice = f"make '{demangle(largest_first[0].name)}', the largest, a __device__ variable"
        raise _refusal(line, "this file has", sum(sizes.values()), "constant memory", _CONSTANT_BYTES, advice)


def _parameter_bytes(module: Module, kernel: Function) -> int:
    used = 0
    for position, parameter in enumerate(kernel.parameters):
        type = kernel.by_value_type(position) or parameter.type
        used += -used % module.alignment_of(type) + module.size_of(type)
    return used


def _shared_bytes(module: Module, graph: CallGraph, kernel: Function) -> int:
    """What our own headers declare has no counterpart on a GPU."""
    reached = graph.reachable({kernel})
    return sum(
        module.size_of(each.value_type)
        for each in module.variables
        if each.type.address_space == AddressSpace.SHARED
        and using_functions(each) & reached
        and not any(scope in each.name for scope in ("__unwarp", "cooperative_groups"))
    )


class _Frames:
    """How much local memory is live at once, in a function and in those that it calls."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._peaks: dict[Function, int] = {}

    def _size(self, alloca: Value) -> int:
        return self._module.size_of(Type(api.GetAllocatedType(alloca))) * (alloca.operands[0].integer or 1)

    def peak(self, function: Function) -> int:
        """Follows lifetimes in the order of the text, which can only give too little."""
        if function in self._peaks:
            return self._peaks[function]
        self._peaks[function] = 0
        instructions = function.instructions
        sizes = {each: self._size(each) for each in instructions if each.opcode == "alloca"}
        calls = [(each, callee) for each in instructions if (callee := each.callee)]
        scoped = {call.arguments[-1] for call, callee in calls if callee.name.startswith("llvm.lifetime.")}
        live = {each: size for each, size in sizes.items() if each not in scoped}
        peak = used = sum(live.values())
        for call, callee in calls:
            if callee.name.startswith("llvm.lifetime."):
                variable = call.arguments[-1]
                used -= live.pop(variable, 0)
                if callee.name.startswith("llvm.lifetime.start"):
                    used += live.setdefault(variable, sizes.get(variable, 0))
            peak = max(peak, used + self.peak(callee))
        self._peaks[function] = peak
        return peak


def _largest_local(module: Module, kernel: Function) -> SourceLine | None:
    allocas = [each for each in kernel.instructions if each.opcode == "alloca"]
    allocas.sort(key=lambda each: module.size_of(Type(api.GetAllocatedType(each))))
    users = set(allocas[-1].users) if allocas else set()
    return next((line for each in kernel.instructions if each in users and (line := user_line(each))), None)


def check_kernels(module: Module, titles: dict[Function, str], options: Options) -> None:
    """Of a module in which device functions have been inlined."""
    graph, frames = CallGraph(module), _Frames(module)
    is_specific = any(each.suffix for each in options.architectures)
    shared_limit = _SPECIFIC_SHARED_BYTES if is_specific else _STATIC_SHARED_BYTES

    def remaining(kernel: Function, measure: Callable[[Module, Function], int]) -> int:
        """nvcc counts only what optimization leaves."""
        optimized = module.clone()
        optimized.optimize(_OPTIMIZE)
        twin = optimized.function(kernel.name)
        assert twin is not None
        return measure(optimized, twin)

    for kernel, title in titles.items():
        line, who = kernel.source_line or NOWHERE, f"kernel '{demangle(title)}' has"
        if (used := _parameter_bytes(module, kernel)) > _PARAMETER_BYTES:
            raise _refusal(line, who, used, "parameters", _PARAMETER_BYTES, "pass a pointer to the data")
        if (used := _shared_bytes(module, graph, kernel)) > shared_limit and remaining(
            kernel, lambda code, twin: _shared_bytes(code, CallGraph(code), twin)
        ) > shared_limit:
            advice = "dynamic shared memory may be larger, with cudaFuncSetAttribute"
            raise _refusal(line, who, used, "static shared memory", shared_limit, advice)
        if (used := frames.peak(kernel)) > _LOCAL_BYTES and remaining(
            kernel, lambda code, twin: _Frames(code).peak(twin)
        ) > _LOCAL_BYTES:
            line = _largest_local(module, kernel) or line
            raise _refusal(line, who, used, "local memory a thread", _LOCAL_BYTES, "use global memory")
