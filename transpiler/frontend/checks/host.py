"""Instruments the program's own host code: its calls of the CUDA API, and its accesses to CUDA's memory."""

import functools
import re

from unwarp.frontend import device
from unwarp.frontend.checks import hooks, idioms
from unwarp.frontend.checks.accesses import accessed_type, mode_of
from unwarp.frontend.checks.provenance import stripped, variable_name
from unwarp.frontend.checks.sites import Flag, Sites, plain_name
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.call_graph import using_functions
from unwarp.frontend.llvm.ir import Function, Value, ValueKind
from unwarp.frontend.llvm.module import Builder, Module
from unwarp.frontend.llvm.source_lines import demangle, is_library, user_line

_RUNTIME_CALL = re.compile(r"cuda[A-Z]\w*")
_OTHER_CALL = re.compile(r"cu(blas|dnn|fft|rand|sparse)?[A-Z]\w*")
_TENSOR_DATA = re.compile(r"_ZNK2at10TensorBase\d+(const_|mutable_)?data_ptr|aoti_torch_get_data_ptr$")
_INSTALLED = re.compile(r"^/usr/|/(site|dist)-packages/")
_STUB = "__device_stub__"
_FETCHES = ("cudaGetLastError", "cudaPeekAtLastError")


@functools.cache
def _api_name(symbol: str) -> str:
    """Of one of the runtime's functions, or of the templates and overloads around them."""
    found = re.match(r"(?:cudaError\w* )?(\w+)(?:$|[<(])", demangle(symbol))
    return found[1] if found and _RUNTIME_CALL.fullmatch(found[1]) else ""


def _is_users(function: Function) -> bool:
    line = function.source_line
    return line is not None and not is_library(line.file) and not _INSTALLED.search(line.file)


def _is_dropped(call: Value) -> bool:
    """Whether the result goes nowhere, or into a variable that is never read."""

    def is_dead_store(user: Value) -> bool:
        if user.opcode != "store" or user.operands[1].opcode != "alloca":
            return False
        variable = user.operands[1]
        return all(
            (each.opcode == "store" and each.operands[1] == variable)
            or (each.callee and each.callee.name.startswith("llvm.lifetime"))
            for each in variable.users
        )

    return all(map(is_dead_store, call.users))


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
        pending = [
            each
            for each in module.functions
            if each.is_declaration and (_api_name(each.name) or _OTHER_CALL.fullmatch(each.name))
        ]
        pending += [each for each in module.functions if _STUB in each.name]
        self._reaching = set(pending)
        """The functions of libraries that may call the API."""
        while pending:
            callers = {
                each for each in using_functions(pending.pop()) if not _is_users(each)
            } - self._reaching
            self._reaching |= callers
            pending += callers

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
        site = self._sites.at(instruction, flags, name)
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

    def _call(self, call: Value, callee: Function, is_in_stub: bool) -> None:
        name = callee.name
        if name.startswith(("llvm.memcpy", "llvm.memmove", "llvm.memset")):
            target, source, size, _ = call.arguments
            if "memset" not in name:
                self._access(call, source, 0, size)
            self._access(call, target, Flag.WRITES, size)
        if callee not in self._reaching:
            return
        title = _api_name(name)
        if not is_in_stub and user_line(call):
            hooks.call(self._builder.before(call), "call", None, self._sites.at(call, name=title))
        if title in _FETCHES:
            hooks.call(self._builder.before(call), "fetched", None)
        elif title and call.type == self._module.context.integer(32) and (builder := self._after_call(call)):
            hooks.call(builder, "dropped" if _is_dropped(call) else "read", None, call)

    def instrument(self, function: Function) -> None:
        is_stub = _STUB in function.name
        instructions = function.instructions if is_stub or _is_users(function) else []
        guesses = idioms.guesses(instructions)
        for instruction in instructions:
            if callee := instruction.callee:
                self._call(instruction, callee, is_stub)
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
