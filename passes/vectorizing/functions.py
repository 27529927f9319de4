"""Calls of pure functions on vectors: the math library's vector form where it has one, else lane by lane."""

from unwarp.dialects import arith, ir, libm, llvm, types, vector
from unwarp.dialects.ir import Op, Value
from unwarp.passes.target import Target
from unwarp.passes.vectorizing.masks import Mask, blend, for_each_lane

_NARROWEST_BITS = 128
"""Calling conventions do not pass a narrower vector as one."""


def has_vector_form(op: Op, width: int) -> bool:
    return llvm.callee_of(op) in libm.FUNCTIONS and width * types.width(op.result.type) >= _NARROWEST_BITS


def call(op: Op, arguments: list[Value], mask: Mask, target: Target) -> Value:
    width = vector.lanes(arguments[0])
    if not has_vector_form(op, width):

        def one(lane: Value) -> list[Value]:
            inputs = zip(op.operands, arguments, strict=True)
            return [ir.clone(op, {old: vector.extract(new, lane) for old, new in inputs}).result]

        return for_each_lane(mask, width, one, [arith.zero(types.vector(width, op.result.type))])[0]
    lanes = min(width, target.vector_bits // types.width(op.result.type))
    name = libm.vector_name(str(llvm.callee_of(op)), lanes)
    # Whatever an inactive lane holds could send the library down its slow path for special values.
    ordinary = [
        each if ir.defined_by(old, "arith.constant") else blend(mask, each, arith.constant(1, each.type))
        for old, each in zip(op.operands, arguments, strict=True)
    ]
    pieces = zip(*(vector.chunks(each, lanes) for each in ordinary), strict=True)
    return vector.concatenate([llvm.call(name, piece, piece[0].type, pure=True).result for piece in pieces])
