"""Gives `threadIdx` and its kin their values. To clang they are variables, so that they have CUDA's types."""

from collections.abc import Iterator

from unwarp.frontend import builtins
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.call_graph import using_instructions
from unwarp.frontend.llvm.ir import Function, Global, Linkage, Type, TypeKind, Value, ValueKind, handles
from unwarp.frontend.llvm.module import Builder, Module

_AXIS_BYTES = 4
_AXES = 3


def _variables(module: Module) -> Iterator[tuple[Global, str]]:
    for builtin in builtins.COORDINATES:
        if variable := module.variable(f"{builtin}.variable"):
            yield variable, builtin


def _offset(module: Module, address: Value, variable: Global) -> int | None:
    """Of a constant address that lies in the variable."""
    if address == variable:
        return 0
    if address.kind != ValueKind.EXPRESSION or address.opcode not in ("addrspacecast", "getelementptr"):
        return None
    base, *steps = address.operands
    offset = _offset(module, base, variable)
    if offset is None or not steps:
        return offset
    type = Type(api.GetGEPSourceElementType(address))
    fields = sum(module.offset_of(type, step.integer or 0) for step in steps[1:])
    return offset + (steps[0].integer or 0) * module.size_of(type) + fields


def _read(builder: Builder, builtin: str, axis: int) -> Value:
    module = builder.module
    i32 = module.context.integer(32)
    function = module.declare(builtin, i32, [i32])
    for promise in ("memory", "nounwind", "willreturn"):
        function.add_attribute(promise)
    return builder.call(function, [i32.integer(axis)])


def replace_loads(module: Module) -> None:
    builder = Builder(module)
    for variable, builtin in _variables(module):
        for load in dict.fromkeys(using_instructions(variable)):
            if load.opcode != "load" or load.type.kind != TypeKind.INTEGER or load.type.width != 32:
                continue
            offset = _offset(module, load.operands[0], variable)
            if offset is not None and offset in range(0, _AXES * _AXIS_BYTES, _AXIS_BYTES):
                load.replace_with(_read(builder.before(load), builtin, offset // _AXIS_BYTES))
                load.erase()


def _use_copy(
    builder: Builder, function: Function, users: list[Value], variable: Global, builtin: str
) -> None:
    module, context = builder.module, builder.module.context
    builder.before(function.blocks[0].instructions[0])
    copy = Value(api.BuildAlloca(builder, variable.value_type, b""))

    def part(offset: int) -> Value:
        index = handles([context.integer(64).integer(offset)])
        return Value(api.BuildGEP2(builder, context.integer(8), copy, index, 1, b""))

    for axis in range(_AXES):
        builder.store(_read(builder, builtin, axis), part(axis * _AXIS_BYTES))
    for user in users:
        for position, operand in enumerate(user.operands):
            if (offset := _offset(module, operand, variable)) is not None:
                api.SetOperand(user, position, part(offset))


def replace_other_uses(module: Module) -> None:
    """A function that still needs the whole variable, after inlining, gets a copy."""
    replace_loads(module)
    builder = Builder(module)
    for variable, builtin in _variables(module):
        users: dict[Function, list[Value]] = {}
        for user in dict.fromkeys(using_instructions(variable)):
            users.setdefault(user.block.function, []).append(user)
        for function, own in users.items():
            _use_copy(builder, function, own, variable, builtin)


def define_on_host(host: Module) -> None:
    """As under nvcc, a function that reads them may be for the host too, and never be called there."""
    for variable, _ in _variables(host):
        api.SetInitializer(variable, variable.value_type.zero())
        variable.linkage = Linkage.INTERNAL
