"""Instruments the program's own host code: its calls of the CUDA API, and its accesses to CUDA's memory."""

import functools
import re
from collections.abc import Iterable

from unwarp.frontend import device
from unwarp.frontend.checks import hooks, idioms
from unwarp.frontend.checks.accesses import accessed_type, mode_of
from unwarp.frontend.checks.provenance import stripped, variable_name
from unwarp.frontend.checks.sites import Flag, Sites, plain_name
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.call_graph import using_functions
from unwarp.frontend.llvm.ir import Block, Function, TypeKind, Value, ValueKind
from unwarp.frontend.llvm.module import Builder, Module
from unwarp.frontend.llvm.source_lines import NOWHERE, demangle, is_library, user_line

_RUNTIME_CALL = re.compile(r"cuda[A-Z]\w*")
_OTHER_CALL = re.compile(r"cu(blas|dnn|fft|rand|sparse)?[A-Z]\w*")
_TENSOR_DATA = re.compile(r"_ZNK2at10TensorBase\d+(const_|mutable_)?data_ptr|aoti_torch_get_data_ptr$")
_INSTALLED = re.compile(r"^/usr/|/(site|dist)-packages/")
_STUB = "__device_stub__"
_FETCHES = ("cudaGetLastError", "cudaPeekAtLastError")
_CUDA_FREES = ("cudaFree", "cudaFreeHost", "cudaFreeAsync")
_HOST_FREE = re.compile(r"free$|_Zd[la]Pv")
_ALGORITHMS = re.compile(
    r"/c\+\+/.*/(stl_(algo|algobase|numeric|uninitialized|heap)|predefined_ops|move)\.h$"
)
_THRUST_ON_HOST = re.compile(r"/thrust/system/detail/sequential/")
_THRUST_ON_POINTERS = re.compile(
    r"(^| )thrust::\w+<(thrust::(system::cpp|detail::seq)[\w:]*, )?[^,<>]+\*[,>]"
)
"""With the host's policy or none, and then a plain pointer."""
_C_FUNCTIONS = {
    **dict.fromkeys(("memchr", "strlen", "puts", "fputs", "fwrite"), (0,)),
    **dict.fromkeys(("memcmp", "strcmp", "strncmp"), (0, 0)),
    **dict.fromkeys(("fread", "fgets", "qsort", "sprintf", "snprintf"), (Flag.WRITES,)),
    **dict.fromkeys(("strcpy", "strncpy"), (Flag.WRITES, 0)),
}
"""What each does through its first arguments. Only the first byte is checked."""


@functools.cache
def _api_name(symbol: str) -> str:
    """Of one of the runtime's functions, or of the templates and overloads around them."""
    found = re.match(r"(?:cudaError\w* )?(\w+)(?:$|[<(])", demangle(symbol))
    return found[1] if found and _RUNTIME_CALL.fullmatch(found[1]) else ""


def _is_users(function: Function) -> bool:
    line = function.source_line
    return line is not None and not is_library(line.file) and not _INSTALLED.search(line.file)


def _is_from(files: re.Pattern[str], function: Function) -> bool:
    line = function.source_line
    return line is not None and bool(files.search(line.file))


def _with_callers(functions: Iterable[Function]) -> set[Function]:
    """And the functions of libraries that may call them."""
    pending = list(functions)
    found = set(pending)
    while pending:
        callers = {each for each in using_functions(pending.pop()) if not _is_users(each)} - found
        found |= callers
        pending += callers
    return found


def _is_dead_store(store: Value) -> bool:
    """Whether it sets a variable that is set again, or left, before it is read."""
    if store.opcode != "store" or (variable := store.operands[1]).opcode != "alloca":
        return False
    uses = {
        each for each in variable.users if not (each.callee and each.callee.name.startswith("llvm.lifetime"))
    }
    if any(each.opcode not in ("load", "store") or each.operands[-1] != variable for each in uses):
        return False
    instructions, seen = store.block.instructions, set[Block]()
    pending = [(store.block, instructions[instructions.index(store) + 1 :])]
    while pending:
        block, rest = pending.pop()
        use = next((each for each in rest if each in uses), None)
        if use and use.opcode == "load":
            return False
        following = set() if use else set(block.successors) - seen
        seen |= following
        pending += [(each, each.instructions) for each in following]
    return True


def _is_in_arena(builder: Builder, pointer: Value) -> Value:
    module, wide = builder.module, builder.module.context.integer(64)
    name = f"{hooks.PREFIX}arena"
    arena = module.variable(name) or module.declare_variable(name, module.context.bytes_type(16))
    start, size = (builder.load(wide, arena, offset) for offset in (0, 8))
    return builder.compare("ult", builder.binary("sub", builder.cast("ptrtoint", pointer, wide), start), size)


class _Host:
    def __init__(self, module: Module) -> None:
        self._module, self._builder, self._sites = module, Builder(module), Sites(module, {})
        self._wide = module.context.integer(64)
        self._stand_ins = {call.arguments[1] for call in module.calls_of("__cudaRegisterVar")}
        self._reaching = _with_callers(
            each
            for each in module.functions
            if _STUB in each.name
            or (each.is_declaration and (_api_name(each.name) or _OTHER_CALL.fullmatch(each.name)))
        )
        """What may call the API."""
        self._algorithms, self._thrust_on_host = (
            _with_callers(each for each in module.definitions if _is_from(files, each))
            for files in (_ALGORITHMS, _THRUST_ON_HOST)
        )

    def _access(self, instruction: Value, pointer: Value, flags: int, size: Value) -> None:
        root, builder = stripped(pointer), self._builder
        is_managed = root.kind == ValueKind.VARIABLE and root.name.startswith(device.PREFIX)
        if root in self._stand_ins and not is_managed and not api.IsGlobalConstant(root):
            site = self._sites.at(instruction, flags, variable_name(root.name))
            hooks.call(builder.before(instruction), "device_variable", None, site)
        if (
            pointer.type.address_space
            or root.opcode == "alloca"
            or (root.kind == ValueKind.VARIABLE and not is_managed)
        ):
            return
        # Unoptimized code loads a pointer from its variable before each use.
        holder = root.operands[0] if root.opcode == "load" else root
        name = (
            variable_name(holder.name)
            if holder.kind == ValueKind.VARIABLE
            else plain_name(holder) * (holder.opcode == "alloca")
        )
        site = (
            self._sites.at(instruction, flags, name)
            if user_line(instruction)
            else self._sites.make([NOWHERE], flags | Flag.FOR_CALLER)
        )
        # What a poll has seen is known only afterwards.
        is_poll = flags & (Flag.ATOMIC | Flag.VOLATILE) and instruction.opcode != "call"
        hooks.after(builder, instruction) if is_poll else builder.before(instruction)
        arguments = [site, pointer, builder.cast("zext", size, self._wide)]
        if is_managed:
            hooks.call(builder, "host_access", None, *arguments)
        else:
            hooks.call_if(builder, _is_in_arena(builder, pointer), "host_access", arguments)

    def _after_call(self, call: Value) -> Builder | None:
        if call.opcode == "call":
            return hooks.after(self._builder, call)
        following = call.block.successors[0]
        first = next(each for each in following.instructions if each.opcode != "phi")
        return self._builder.before(first) if len(following.predecessors) == 1 else None

    def _touch(self, call: Value, name: str) -> None:
        """For a call that reads, writes or frees memory itself."""
        if name.startswith(("llvm.memcpy", "llvm.memmove", "llvm.memset")):
            target, source, size, _ = call.arguments
            if "memset" not in name:
                self._access(call, source, 0, size)
            self._access(call, target, Flag.WRITES, size)
        elif _HOST_FREE.match(name) and user_line(call):
            pointer, builder = call.arguments[0], self._builder.before(call)
            arguments = [self._sites.at(call, name="free" if name == "free" else "delete"), pointer]
            api.SetOperand(
                call,
                0,
                hooks.call_if(builder, _is_in_arena(builder, pointer), "host_free", arguments, pointer),
            )
        for pointer, flags in zip(call.arguments, _C_FUNCTIONS.get(name, ()), strict=False):
            self._access(call, pointer, flags, self._wide.integer(1))

    def _hand_over(self, call: Value) -> None:
        """What a standard algorithm does with CUDA's memory is this line's doing."""
        for pointer in call.arguments:
            if pointer.type.kind == TypeKind.POINTER and stripped(pointer).opcode != "alloca":
                site, builder = self._sites.at(call, Flag.HANDS_OVER), self._builder.before(call)
                hooks.call_if(builder, _is_in_arena(builder, pointer), "call", [site])

    def _start_range(self, call: Value, title: str) -> None:
        """For a call of Thrust that may run on the host."""
        if not _THRUST_ON_POINTERS.search(title) or "device_ptr" in title:
            return
        pointers = (each for each in call.arguments if each.type.kind == TypeKind.POINTER)
        if first := next((each for each in pointers if stripped(each).opcode not in ("alloca", "")), None):
            site, builder = self._sites.at(call), self._builder.before(call)
            hooks.call_if(builder, _is_in_arena(builder, first), "host_range", [site, first])

    def _call_api(self, call: Value, name: str) -> None:
        title = _api_name(name)
        if _STUB not in call.block.function.name and user_line(call):
            site = self._sites.at(call, Flag.CHEVRONS * (_STUB in name), title)
            hooks.call(self._builder.before(call), "call", None, site)
        if title in _FETCHES:
            hooks.call(self._builder.before(call), "fetched", None)
        elif title and call.type == self._module.context.integer(32) and (builder := self._after_call(call)):
            is_dropped = all(map(_is_dead_store, call.users))
            if title in _CUDA_FREES:
                hooks.call(builder, "freed", None, call.arguments[0], call)
            hooks.call(builder, "dropped" if is_dropped else "read", None, call)

    def _call(self, call: Value, callee: Function) -> None:
        if callee in self._thrust_on_host and user_line(call):
            self._start_range(call, demangle(callee.name))
        if callee in self._reaching:
            self._call_api(call, callee.name)
        elif callee.is_declaration:
            self._touch(call, callee.name)
        elif callee in self._algorithms and user_line(call):
            self._hand_over(call)

    def instrument(self, function: Function) -> None:
        is_checked = _STUB in function.name or _is_users(function) or _is_from(_ALGORITHMS, function)
        instructions = function.instructions if is_checked else []
        guesses = idioms.guesses(instructions)
        for instruction in instructions:
            if callee := instruction.callee:
                self._call(instruction, callee)
            elif instruction.opcode in ("load", "store", "atomicrmw", "cmpxchg"):
                size = self._wide.integer(self._module.size_of(accessed_type(instruction)))
                self._access(
                    instruction,
                    instruction.operands[instruction.opcode == "store"],
                    mode_of(instruction) | Flag.ATOMIC * (instruction in guesses),
                    size,
                )


def instrument(module: Module) -> None:
    host = _Host(module)
    for function in module.definitions:
        host.instrument(function)
    for function in module.functions:
        for call in function.calls if _TENSOR_DATA.match(function.name) else ():
            hooks.call(Builder(module).before(call), "tensor", None, call.arguments[0])
