"""LLVM values with Python's operators, so that an instruction's rule reads like the PTX manual's formula.

    (a.to(64) * b.to(64)).field(32, 32)    builds    trunc (lshr (mul (zext a), (zext b)), 32)

An integer term is signed or not. An operator takes that, and the type of a plain number, from its left
operand. Shifts, divisions and conversions to integers have the GPU's meaning, as in all device code.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import Block, Function, Type, TypeKind, Value, handles
from unwarp.frontend.llvm.module import Builder

_FLOAT_WIDTHS = {TypeKind.HALF: 16, TypeKind.BFLOAT: 16, TypeKind.FLOAT: 32, TypeKind.DOUBLE: 64}
_FLOAT_TYPES = {16: "HalfTypeInContext", 32: "FloatTypeInContext", 64: "DoubleTypeInContext"}
_FLOAT_RELATIONS = {"eq": 1, "gt": 2, "ge": 3, "lt": 4, "le": 5, "ne": 14}
"""As LLVMRealPredicate. With a NaN only `ne` holds, as in C."""
_ATOMIC_OPERATIONS = {
    **{"exch": 0, "add": 1, "and": 3, "or": 5, "xor": 6, "smax": 7, "smin": 8, "umax": 9, "umin": 10},
    **{"fadd": 11, "inc": 15, "dec": 16},
}
"""As LLVMAtomicRMWBinOp."""
_RELAXED, _SEQUENTIALLY_CONSISTENT = 2, 7


def width_of(type: Type) -> int:
    return {TypeKind.POINTER: 64, **_FLOAT_WIDTHS}.get(type.kind) or type.width


def _arithmetic(unsigned: str, signed: str = "", floating: str = "") -> Callable[[Term, Term | float], Term]:
    def apply(left: Term, right: Term | float) -> Term:
        opcode = floating if left.is_float else (left.signed and signed) or unsigned
        return left.like(left.code.builder.binary(opcode, left.value, left.of(right).value))

    return apply


def _relation(name: str) -> Callable[[Term, Term | float], Term]:
    def apply(left: Term, right: Term | float) -> Term:
        builder, operands = left.code.builder, (left.value, left.of(right).value)
        if left.is_float:
            return Term(left.code, Value(api.BuildFCmp(builder, _FLOAT_RELATIONS[name], *operands, b"")))
        sign = "" if name in ("eq", "ne") else "us"[left.signed]
        return Term(left.code, builder.compare(sign + name, *operands))

    return apply


class Term:
    def __init__(self, code: Code, value: Value, signed: bool = False) -> None:
        self.code, self.value, self.signed = code, value, signed
        self.width, self.is_float = width_of(value.type), value.type.kind in _FLOAT_WIDTHS

    def like(self, value: Value) -> Term:
        return Term(self.code, value, self.signed)

    def of(self, other: Term | float) -> Term:
        """A number as a term of this one's type."""
        if isinstance(other, Term):
            return other
        type = self.value.type
        return self.like(Value(api.ConstReal(type, other)) if self.is_float else type.integer(int(other)))

    __add__ = _arithmetic("add", floating="fadd")
    __sub__ = _arithmetic("sub", floating="fsub")
    __mul__ = _arithmetic("mul", floating="fmul")
    __truediv__ = _arithmetic("udiv", "sdiv", "fdiv")
    __mod__ = _arithmetic("urem", "srem")
    __and__ = _arithmetic("and")
    __or__ = _arithmetic("or")
    __xor__ = _arithmetic("xor")
    __lt__ = _relation("lt")
    __le__ = _relation("le")
    __gt__ = _relation("gt")
    __ge__ = _relation("ge")
    equals = _relation("eq")
    differs = _relation("ne")

    def __invert__(self) -> Term:
        return self ^ -1

    def __neg__(self) -> Term:
        return (
            self.like(Value(api.BuildFNeg(self.code.builder, self.value, b"")))
            if self.is_float
            else self * -1
        )

    def __abs__(self) -> Term:
        return self.call("fabs") if self.is_float else self.max(-self)

    def _shift(self, opcode: str, distance: Term | int) -> Term:
        # LLVM folds a shift of constants at once, and to poison if it is too far.
        known = distance if isinstance(distance, int) else distance.value.integer
        if known is not None and not 0 <= known < self.width:
            return self >> self.width - 1 if opcode == "ashr" else self.of(0)
        count = self.of(distance).as_unsigned()
        count = count.min(self.width) if count.width > self.width else count
        return self if known == 0 else _arithmetic(opcode)(self, count.to(self.width))

    def __lshift__(self, distance: Term | int) -> Term:
        return self._shift("shl", distance)

    def __rshift__(self, distance: Term | int) -> Term:
        return self._shift("ashr" if self.signed else "lshr", distance)

    def call(self, intrinsic: str, *others: Term) -> Term:
        builder = self.code.builder
        callee = builder.module.intrinsic(f"llvm.{intrinsic}", [self.value.type])
        return self.like(builder.call(callee, [each.value for each in (self, *others)]))

    def min(self, other: Term | float) -> Term:
        return self.call("minnum" if self.is_float else "us"[self.signed] + "min", self.of(other))

    def max(self, other: Term | float) -> Term:
        return self.call("maxnum" if self.is_float else "us"[self.signed] + "max", self.of(other))

    def saturated(self, width: int, signed: bool) -> Term:
        """The nearest number that fits those bits, in this term's own type."""
        top = width - signed
        result = self.min((1 << top) - 1) if top < self.width - self.signed else self
        is_bounded = self.signed and (not signed or width < self.width)
        return result.max(-(1 << top) * signed) if is_bounded else result

    def leading_zeros(self) -> Term:
        return self.call("ctlz", self.code.integer(0, 1))

    def trailing_zeros(self) -> Term:
        return self.call("cttz", self.code.integer(0, 1))

    def is_nan(self) -> Term:
        return self.differs(self)

    def choose(self, if_true: Term | float, if_false: Term | float) -> Term:
        """At least one of the two is a term."""
        model = if_true if isinstance(if_true, Term) else if_false
        assert isinstance(model, Term)
        return model.like(
            self.code.builder.select(self.value, model.of(if_true).value, model.of(if_false).value)
        )

    def cast(self, opcode: str, type: Type) -> Term:
        return self.like(self.code.builder.cast(opcode, self.value, type))

    def as_signed(self, signed: bool = True) -> Term:
        return Term(self.code, self.value, signed)

    def as_unsigned(self) -> Term:
        return self.as_signed(False)

    def to(self, width: int) -> Term:
        """The same number, cut off or extended to another width."""
        if width == self.width:
            return self
        if self.is_float:
            return self.cast("fpext" if width > self.width else "fptrunc", self.code.float_type(width))
        opcode = "trunc" if width < self.width else "sext" if self.signed else "zext"
        return self.cast(opcode, self.code.context.integer(width))

    def bits(self) -> Term:
        opcode = "ptrtoint" if self.value.type.kind == TypeKind.POINTER else "bitcast"
        return self.cast(opcode, self.code.context.integer(self.width)).as_unsigned()

    def reinterpreted(self, type: Type) -> Term:
        return self.to(width_of(type)).cast("inttoptr" if type.kind == TypeKind.POINTER else "bitcast", type)

    def as_float(self) -> Term:
        return self.reinterpreted(self.code.float_type(self.width))

    def converted(self, width: int) -> Term:
        """The float that is nearest to this integer."""
        return self.cast("sitofp" if self.signed else "uitofp", self.code.float_type(width))

    def field(self, start: Term | int, width: int, signed: bool = False) -> Term:
        return (self >> start).to(width).as_signed(signed)

    def fields(self, width: int, signed: bool = False) -> list[Term]:
        """All parts of that width, the lowest first."""
        return [self.field(start, width, signed) for start in range(0, self.width, width)]

    def displaced(self, distance: Term | int) -> Term:
        """The pointer that many bytes further on."""
        if isinstance(distance, int) and not distance:
            return self
        code = self.code
        index = handles([code.integer(0, 64).of(distance).as_signed().to(64).value])
        return self.like(
            Value(api.BuildGEP2(code.builder, code.context.integer(8), self.value, index, 1, b""))
        )

    def load(self, width: int, volatile: bool = False) -> Term:
        value = self.code.builder.load(self.code.context.integer(width), self.value)
        api.SetVolatile(value, volatile)
        return Term(self.code, value)

    def store(self, term: Term, volatile: bool = False) -> None:
        api.SetVolatile(api.BuildStore(self.code.builder, term.value, self.value), volatile)

    def atomic(self, operation: str, operand: Term) -> Term:
        kind = _ATOMIC_OPERATIONS[operation]
        return operand.like(
            Value(api.BuildAtomicRMW(self.code.builder, kind, self.value, operand.value, _RELAXED, False))
        )

    def compare_exchange(self, expected: Term, desired: Term) -> Term:
        builder, operands = self.code.builder, (self.value, expected.value, desired.value)
        both = api.BuildAtomicCmpXchg(builder, *operands, _RELAXED, _RELAXED, False)
        return expected.like(Value(api.BuildExtractValue(builder, both, 0, b"")))


def joined(parts: Sequence[Term]) -> Term:
    """One integer from parts of one width, the lowest first."""
    width = parts[0].width
    placed = (part.bits().to(width * len(parts)) << index * width for index, part in enumerate(parts))
    return functools.reduce(lambda low, high: low | high, placed)


class Variable:
    """An integer in memory, until LLVM's clean-up makes it values again."""

    def __init__(self, address: Term, width: int) -> None:
        self.address, self.width = address, width

    def get(self) -> Term:
        return self.address.load(self.width)

    def set(self, term: Term) -> None:
        self.address.store((term.bits() if term.is_float else term).to(self.width))


class Code:
    """The place in a function at which terms are built."""

    def __init__(self, builder: Builder, function: Function) -> None:
        self.builder, self.function, self.context = builder, function, builder.module.context

    def integer(self, number: int, width: int = 32) -> Term:
        return Term(self, self.context.integer(width).integer(number))

    def real(self, number: float, width: int) -> Term:
        return Term(self, Value(api.ConstReal(self.float_type(width), number)))

    def float_type(self, width: int) -> Type:
        return Type(getattr(api, _FLOAT_TYPES[width])(self.context))

    def builtin(self, name: str, result: Type, *arguments: Term) -> Value:
        call = self.builder.call_named(name, result, [each.value for each in arguments])
        for index, argument in enumerate(arguments, 1):
            if call.callee and argument.width == 1:  # as C++ passes a bool
                call.callee.add_attribute("zeroext", index)
        return call

    def ask(self, name: str, *arguments: Term, width: int = 32) -> Term:
        """Calls a builtin that returns an integer."""
        return Term(self, self.builtin(name, self.context.integer(width), *arguments))

    def do(self, name: str, *arguments: Term) -> None:
        self.builtin(name, self.context.void, *arguments)

    def fence(self, compiler_only: bool = False) -> None:
        api.BuildFence(self.builder, _SEQUENTIALLY_CONSISTENT, compiler_only, b"")

    def allocate(self, width: int) -> Variable:
        """A variable that starts as zero. The entry block must not be empty."""
        first, type = (
            api.GetFirstInstruction(api.GetFirstBasicBlock(self.function)),
            self.context.integer(width),
        )
        builder = Builder(self.builder.module).before(Value(first))
        address = Value(api.BuildAlloca(builder, type, b""))
        builder.store(type.zero(), address)
        return Variable(Term(self, address), width)

    def variable(self, initial: Term) -> Variable:
        variable = self.allocate(initial.width)
        variable.set(initial)
        return variable

    def new_block(self) -> Block:
        return Block(api.AppendBasicBlockInContext(self.context, self.function, b""))

    def enter(self, block: Block) -> None:
        api.BuildBr(self.builder, block)
        api.PositionBuilderAtEnd(self.builder, block)

    def leave(self, target: Block | None) -> None:
        """Jumps, or with no target ends the thread's path. Nothing reaches what is built next."""
        if target is None:
            api.BuildUnreachable(self.builder)
        else:
            api.BuildBr(self.builder, target)
        api.PositionBuilderAtEnd(self.builder, self.new_block())

    def repeat_if(self, condition: Term, start: Block) -> None:
        after = self.new_block()
        api.BuildCondBr(self.builder, condition.value, start, after)
        api.PositionBuilderAtEnd(self.builder, after)

    def start_loop(self) -> Block:
        """Returns the place for `repeat_if` to go back to."""
        self.enter(start := self.new_block())
        return start

    @contextmanager
    def when(self, condition: Term) -> Iterator[None]:
        inside, after = self.new_block(), self.new_block()
        api.BuildCondBr(self.builder, condition.value, inside, after)
        api.PositionBuilderAtEnd(self.builder, inside)
        yield
        self.enter(after)
