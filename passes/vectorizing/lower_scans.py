"""Makes each `simt.reduce` and `simt.scan` a loop over vectors."""

from unwarp.dialects import arith, build, ir, llvm, scf, simt, types, vector
from unwarp.dialects.ir import Op, Value
from unwarp.passes.context import PassContext

_GROUP_BITS = 128
"""Shuffles are cheapest within each so many bits of a register."""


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


def _lower(op: Op, vector_bits: int) -> None:
    (values, count, neutral), combiner = op.operands, ir.attribute(op, simt.COMBINER).value
    size, width = types.size(neutral.type), vector_bits // types.width(neutral.type)
    count, nothing = arith.resize(count, 64, signed=True), vector.splat(neutral, width)

    def step(number: Value, state: list[Value]) -> list[Value]:
        address = llvm.offset(values, number, size * width)
        terms = llvm.load(nothing.type, address, size)
        if op.name == "simt.reduce":
            return [arith.binary(combiner, state[0], terms)]
        own = prefixes(terms, combiner, nothing)
        llvm.store(arith.binary(combiner, state[0], own), address, size)
        return [arith.binary(combiner, state[0], vector.shuffle(own, [width - 1] * width))]

    (totals,) = scf.counted(arith.binary("divui", count, width), [nothing], step)
    if op.name == "simt.reduce":
        total = vector.extract(prefixes(totals, combiner, nothing), width - 1)
        llvm.store(total, llvm.offset(values, arith.add(count, -1), size))


def run(kernel: Op, context: PassContext) -> None:
    for op in ir.find(kernel, "simt.reduce", "simt.scan"):
        with build.before(op):
            _lower(op, context.target.vector_bits)
        op.erase()
