"""Turns each `asm` statement into a call of a function that does the same.

    %r = call i32 asm "min.s32 $0, $1, 7;", "=r,r"(i32 %a)
becomes
    %r = call i32 @ptx(i32 %a)    ; returns @llvm.smin.i32(i32 %a, i32 7)

A register that one statement leaves for another, as the carry flag often is, may cross the borders of
functions that are yet to be inlined. Until then it is a global.
"""

import ctypes
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from unwarp.frontend import builtins
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.call_graph import using_functions
from unwarp.frontend.llvm.ir import Function, Global, Linkage, Type, TypeKind, Value
from unwarp.frontend.llvm.module import Builder, Module
from unwarp.frontend.llvm.source_lines import refusal
from unwarp.frontend.ptx import syntax
from unwarp.frontend.ptx.formats import FORMATS
from unwarp.frontend.ptx.operation import Operation
from unwarp.frontend.ptx.registers import CARRY, LASTING, Registers, Surroundings
from unwarp.frontend.ptx.rules import RULES
from unwarp.frontend.ptx.syntax import Instruction, Label, Statement, UnsupportedPtxError
from unwarp.frontend.ptx.terms import Code, Term, width_of

_PLACEHOLDER = re.compile(r"\$(?:\$|(\d+)|\{(\d*):(\w+)\})")
_CARRY_READERS = ("addc", "subc", "madc")
_LARGEST_WRAPPER = 200
"""In instructions as clang wrote them."""


@dataclass(frozen=True)
class _Source:
    """Calls that agree in this share one function."""

    assembly: Value
    text: str
    constraints: tuple[str, ...]
    """Outputs come first. An input whose constraint is a number is the old value of that output."""


def _outputs(type: Type) -> list[Type]:
    return type.members if type.kind == TypeKind.STRUCT else [type] * (type.kind != TypeKind.VOID)


def _source(call: Value) -> _Source:
    """Spells operands as the user did, `%0`, and writes in the constant ones, as nvcc does."""
    length = ctypes.c_size_t(0)
    start = api.GetInlineAsmConstraintString(call.called, ctypes.byref(length))
    constraints = tuple(ctypes.string_at(start, length.value).decode().split(",")) if length.value else ()
    inputs = enumerate(call.arguments, len(_outputs(call.type)))
    constants = {
        str(number): each.integer % 2 if each.type.width == 1 else each.integer
        for number, each in inputs
        if constraints[number] in ("n", "i") and each.integer is not None
    }

    def spelled(placeholder: re.Match[str]) -> str:
        plain, number, modifier = placeholder.groups()
        if plain:
            return str(constants.get(plain, f"%{plain}"))
        if modifier == "n" and number in constants:
            return str(constants[number])
        return "$" if modifier in (None, "uid") else f"%{modifier}{number}"

    return _Source(call.called, _PLACEHOLDER.sub(spelled, call.called.assembly), constraints)


def _inherits_carry(statement: Statement) -> bool:
    for each in statement.instructions:
        if each.name in _CARRY_READERS:
            return True
        if "cc" in each.suffixes and each.guard is None:
            return False
    return False


def _surroundings(statements: list[Statement], symbol_prefix: str) -> Surroundings:
    instructions = [each for statement in statements for each in statement.instructions]
    undeclared = {
        name.text for each in instructions for name in each.names() if not each.scope.declaring(name.text)
    }
    lasting = {CARRY: 1} if any(map(_inherits_carry, statements)) else {}
    for scope in (
        each for statement in statements for each in statement.scopes if each.is_open and each.registers
    ):
        for name in undeclared:
            if format := FORMATS.get(scope.type_of(name) or ""):
                lasting[name] = max(format.bits, lasting.get(name, 0))
    has_arrivals = any(each.name in ("bar", "barrier") and "arrive" in each.suffixes for each in instructions)
    return Surroundings(lasting, symbol_prefix, has_arrivals)


def _perform(instruction: Instruction, registers: Registers) -> None:
    it = Operation(instruction, registers)
    if (result := RULES[instruction.name](it)) is not None:
        it.write(it.operands[0], result)
    if it.modifiers:
        raise it.misuse()


def _emit(item: Label | Instruction, registers: Registers) -> None:
    if isinstance(item, Label):
        registers.code.enter(registers.label(item.name, item.scope))
    elif item.guard is None:
        _perform(item, registers)
    else:
        guard = registers.read(item.guard, item.scope).to(1)
        with registers.code.when(~guard if item.guard.negated else guard):
            _perform(item, registers)


def _define(code: Code, source: _Source, statement: Statement, surroundings: Surroundings) -> None:
    returned, parameters = code.function.return_type, code.function.parameters
    outputs, registers = _outputs(returned), Registers(code, surroundings)
    if any(type.is_aggregate for type in (*outputs, *(each.type for each in parameters))):
        raise UnsupportedPtxError("an operand of a vector type is not supported")
    code.enter(code.new_block())
    results = [code.allocate(width_of(type)) for type in outputs]
    operands = list(results)
    for parameter, constraint in zip(parameters, source.constraints[len(outputs) :], strict=False):
        bits = Term(code, parameter).bits()
        operands.append(code.variable(bits))
        if constraint.isdigit():
            results[int(constraint)].set(bits)
    registers.operands = {f"%{number}": each for number, each in enumerate(operands)}

    for item in statement.items:
        _emit(item, registers)
    if not statement.items and "~{memory}" in source.constraints:
        code.fence(compiler_only=True)

    values = [result.get().reinterpreted(type).value for result, type in zip(results, outputs, strict=True)]
    if returned.kind == TypeKind.STRUCT:
        whole = returned.zero()
        for index, value in enumerate(values):
            whole = Value(api.BuildInsertValue(code.builder, whole, value, index, b""))
        values = [whole]
    if values:
        api.BuildRet(code.builder, values[0])
    else:
        code.builder.return_void()


def _function(
    module: Module, call: Value, source: _Source, statement: Statement, around: Surroundings
) -> Function:
    function = module.declare("", call.type, [each.type for each in call.arguments])
    try:
        _define(Code(Builder(module).start(function), function), source, statement, around)
    except UnsupportedPtxError:
        api.DeleteFunction(function)
        raise
    function.name, function.linkage = "ptx", Linkage.INTERNAL
    for attribute in ("alwaysinline", "convergent", "nounwind"):
        function.add_attribute(attribute)
    module.optimize("unreachableblockelim,sroa,dce", function)
    return function


def _lasting_globals(module: Module) -> Iterator[Global]:
    return (each for each in module.variables if each.name.startswith(LASTING))


def _inline_wrappers(module: Module) -> None:
    """Even a build for the debugger must bring the statements that share a register into one function."""
    pending = [function for each in _lasting_globals(module) for function in using_functions(each)]
    seen = set(pending)
    while pending:
        for caller in {call.block.function for call in pending.pop().calls} - seen:
            seen.add(caller)
            if len(caller.instructions) <= _LARGEST_WRAPPER:
                caller.remove_attributes("noinline", "optnone")
                caller.add_attribute("alwaysinline")
                pending.append(caller)


def replace(module: Module, calls: Iterable[Value], symbol_prefix: str) -> dict[Value, str]:
    """Returns the reason for each piece of assembly that had to stay."""
    sites: dict[_Source, list[Value]] = defaultdict(list)
    for call in calls:
        sites[_source(call)].append(call)
    statements, reasons = {}, {}
    for source, (call, *_) in sites.items():
        try:
            if call.opcode != "call" or any("*" in each for each in source.constraints):
                raise UnsupportedPtxError("operands in memory and labels of C++ are not supported")
            statements[source] = syntax.parse(source.text, RULES)
        except UnsupportedPtxError as error:
            reasons[source.assembly] = str(error)

    surroundings, builder = _surroundings(list(statements.values()), symbol_prefix), Builder(module)
    for source, statement in statements.items():
        try:
            function = _function(module, sites[source][0], source, statement, surroundings)
        except UnsupportedPtxError as error:
            reasons[source.assembly] = str(error)
            continue
        for call in sites[source]:
            call.replace_with(builder.before(call).call(function, call.arguments))
            call.erase()
    for each in filter(
        None, map(module.function, (builtins.LANE_ID, *builtins.COORDINATES, *builtins.ADDRESSING))
    ):
        for attribute in ("memory", "nounwind", "willreturn"):
            each.add_attribute(attribute)
    _inline_wrappers(module)
    return reasons


def localize(module: Module) -> None:
    """After inlining, gives each function its own copy of the lasting registers, as PTX does."""
    changed = set()
    for register in list(_lasting_globals(module)):
        accesses = defaultdict(list)
        for user in register.users:
            accesses[user.block.function].append(user)
        for function, users in accesses.items():
            if all(each.opcode == "load" for each in users) and register.name == LASTING + CARRY:
                raise refusal(users[0], "inline PTX: this reads a carry that its function never sets")
            copy = Code(Builder(module), function).allocate(register.value_type.width).address
            for user in users:
                api.SetOperand(user, user.opcode == "store", copy.value)
            changed.add(function)
        api.DeleteGlobal(register)
    for function in changed:
        module.optimize("sroa,dce", function)
