"""Makes each `simt.reduce` and `simt.scan` a loop over vectors."""

import math
from collections.abc import Callable

from unwarp.dialects import arith, build, ir, llvm, scf, types, vector
from unwarp.dialects.ir import Op, Value
from unwarp.dialects.views import Fold
from unwarp.passes.context import PassContext
from unwarp.passes.target import Target

_GROUP_BITS = 128
"""Shuffles are cheapest within each so many bits of a register."""
_CHAINS = 4
"""How many registers of floats hide the latency of a comparison."""


def prefixes(terms: Value, combiner: str, neutral: Value) -> Value:
    """Each lane combined with all the lanes before it. `neutral` is a vector."""
    width = vector.lanes(terms)
    group = max(_GROUP_BITS // types.width(terms.type), 1)
    for distance in (1 << step for step in range(width.bit_length() - 1)):
        if distance < group:
            picks = [lane - distance if lane % group >= distance else width for lane in range(width)]
        else:
            picks = [(lane & -distance) - 1 if lane & distance else width for lane in range(width)]
        terms = arith.binary(combiner, terms, vector.shuffle(terms, picks, neutral))
    return terms


class _Lowering:
    def __init__(self, op: Op, target: Target) -> None:
        self.target, fold = target, Fold(op)
        self.values, self.neutral = fold.values, fold.neutral
        self.count, self.combiner = ir.constant_of(fold.count) or 0, fold.combiner
        self.size = types.size(self.neutral.type)
        self.width = target.vector_bits // (8 * self.size)

    def _address(self, number: Value | int, width: int) -> Value:
        return llvm.offset(self.values, number, self.size * width)

    def _load(self, number: Value | int, width: int) -> Value:
        return llvm.load(types.vector(width, self.neutral.type), self._address(number, width), self.size)

    def scan(self) -> None:
        nothing, width = vector.splat(self.neutral, self.width), self.width

        def step(number: Value, state: list[Value]) -> list[Value]:
            own = prefixes(self._load(number, width), self.combiner, nothing)
            llvm.store(arith.binary(self.combiner, state[0], own), self._address(number, width), self.size)
            return [arith.binary(self.combiner, state[0], vector.shuffle(own, [width - 1] * width))]

        scf.counted(arith.i64(self.count // width), [nothing], step)

    def reduce(self) -> None:
        if self.combiner == "addf":
            total = self._pairwise_sum()
        elif types.is_float(self.neutral.type):
            total = self._extreme()
        else:
            total = self._in_any_order(
                self.neutral, lambda *pair: arith.binary(self.combiner, *pair), self.width
            )
        llvm.store(total, self._address(self.count - 1, 1))

    def _in_any_order(self, start: Value, combine: Callable[[Value, Value], Value], width: int) -> Value:
        (totals,) = scf.counted(
            arith.i64(self.count // width),
            [vector.splat(start, width)],
            lambda number, state: [combine(state[0], self._load(number, width))],
        )
        while (half := vector.lanes(totals) // 2) > 0:
            totals = combine(*vector.chunks(totals, half))
        return vector.extract(totals, 0)

    def _extreme(self) -> Value:
        """A plain comparison serves, unless all the values may be NaN, or the sign of a zero matters."""
        is_least = self.combiner == "minnumf"
        start = arith.constant(math.inf if is_least else -math.inf, self.neutral.type)

        def quickly(best: Value, new: Value) -> Value:
            return arith.select(arith.compare("olt" if is_least else "ogt", new, best), new, best)

        def exactly(best: Value, new: Value) -> Value:
            ordered = arith.binary("minimumf" if is_least else "maximumf", best, new)
            ordered = arith.select(arith.compare("uno", best, best), new, ordered)
            return arith.select(arith.compare("uno", new, new), best, ordered)

        found = self._in_any_order(start, quickly, math.gcd(_CHAINS * self.width, self.count))
        is_sure = arith.conjunction(arith.compare("one", found, each) for each in (start, 0.0))
        return scf.if_(
            is_sure, lambda: [found], lambda: [self._in_any_order(self.neutral, exactly, self.width)]
        )[0]

    def _in_pairs(self, registers: list[Value], group: int, within: int) -> list[Value]:
        """Adds neighbouring groups of lanes. Each `within` lanes get one register's sums, then the next's."""
        width, (constraint, bits) = vector.lanes(registers[0]), self.target.assembly_register
        order = [
            start + register + lane
            for start in range(0, width, within)
            for register in (0, width)
            for lane in range(within)
        ]
        evens, odds = ([each for at, each in enumerate(order) if at // group % 2 == side] for side in (0, 1))

        def add(one: Value, other: Value) -> Value:
            left = vector.shuffle(one, evens, other)
            # LLVM would pick x86's horizontal addition, which is slower.
            left = llvm.opaque(left, constraint) if width * self.size * 8 == bits else left
            return arith.binary("addf", left, vector.shuffle(one, odds, other))

        return list(map(add, registers[::2], registers[1::2]))

    def _pairwise_sum(self) -> Value:
        """A square of values becomes one register of sums, with few shuffles that leave their group."""
        count, width, group = self.count, self.width, _GROUP_BITS // (8 * self.size)
        while count >= width * width:
            count //= width
            with scf.for_(arith.i64(count // width)) as square:
                first = arith.multiply(square, width)
                registers = [self._load(arith.add(first, each), width) for each in range(width)]
                while len(registers) > width // group:
                    registers = self._in_pairs(registers, 1, group)
                while len(registers) > 1:
                    registers = self._in_pairs(registers, group, width)
                llvm.store(registers[0], self._address(square, width), self.size)
        width = min(width, count)
        registers = [self._load(each, width) for each in range(count // width)]
        while len(registers) > 1 or width > 1:
            if len(registers) == 1:
                width //= 2
                registers = vector.chunks(registers[0], width)
            registers = self._in_pairs(registers, 1, width)
        return vector.extract(registers[0], 0)


def run(kernel: Op, context: PassContext) -> None:
    for op in ir.find(kernel, "simt.reduce", "simt.scan"):
        with build.before(op):
            lowering = _Lowering(op, context.target)
            (lowering.reduce if op.name == "simt.reduce" else lowering.scan)()
        op.erase()
