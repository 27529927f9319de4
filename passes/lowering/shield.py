"""Steers vector code clear of two faults in LLVM 22, by passing values through empty inline assembly.

- Given a truncation and a masked store whose mask turns out to be a constant with one lane, the AVX-512
  backend writes the element untruncated, over its neighbours.
- `instcombine` builds invalid IR when it compares or subtracts vectors of addresses with a scalar base.
"""

from unwarp.dialects import arith, build, ir, llvm, types, vector
from unwarp.dialects.ir import Op, Value
from unwarp.passes.context import PassContext
from unwarp.passes.target import Target

_SMALLEST_REGISTER_BITS = 128


def _opaque(value: Value, target: Target) -> Value:
    if (count := vector.lanes(value)) & (count - 1):
        padded = vector.shuffle(value, [lane % count for lane in range(1 << count.bit_length())])
        return vector.shuffle(_opaque(padded, target), range(count))
    bits = vector.lanes(value) * types.width(value.type)
    if bits < _SMALLEST_REGISTER_BITS:
        return llvm.bitcast(llvm.opaque(llvm.bitcast(value, types.integer(bits)), "r"), value.type)
    constraint, register_bits = target.assembly_register
    lanes = min(bits, register_bits) // types.width(value.type)
    return vector.concatenate([llvm.opaque(part, constraint) for part in vector.chunks(value, lanes)])


def _shield_store(store: Op, target: Target) -> None:
    value = store.operands[0]
    if (
        target.name == "avx512"
        and types.is_integer(types.element(value.type))
        and types.width(value.type) < 64
    ):
        ir.set_operand(store, 0, _opaque(value, target))


def _shield_addresses(op: Op, target: Target) -> None:
    words = types.like(op.result.type, types.integer(64))
    numbers = [_opaque(build.value("llvm.ptrtoint", [each], words), target) for each in op.operands]
    if op.name == "llvm.icmp":
        ir.replace(op, [arith.compare(arith.predicate_of(op), *numbers)])
    else:
        ir.replace(op, [arith.resize(numbers[0], types.width(op.result.type), signed=False)])


def run(kernel: Op, context: PassContext) -> None:
    for op in ir.find(kernel, "llvm.intr.masked.store", "llvm.icmp", "llvm.ptrtoint"):
        with build.before(op):
            if not len(op.results):
                _shield_store(op, context.target)
            elif types.lane_count(op.result.type):
                _shield_addresses(op, context.target)
