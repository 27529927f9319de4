"""Ops in which the lanes act together: a warp's shuffles, votes and products, and atomics on one address."""

import numpy as np

from unwarp.dialects import arith, build, ir, llvm, simt, types, vector
from unwarp.dialects.ir import Op, Value
from unwarp.dialects.views import Ballot, Mma, Shuffle
from unwarp.passes.analysis.lanes import Lanes
from unwarp.passes.vectorizing.lower_scans import prefixes
from unwarp.passes.vectorizing.masks import blend, explicit, first_lane, narrowed
from unwarp.passes.vectorizing.values import Values

_REDUCTIONS = {
    **{"add": "add", "sub": "add", "fadd": "add", "and": "and", "or": "or", "xor": "xor"},
    **{"max": "maxsi", "min": "minsi", "umax": "maxui", "umin": "minui"},
}
_REGISTER_BYTES = 4 * simt.WARP_SIZE


def _permute(source: Value, picks: Value, instruction_set: str) -> Value:
    """`source[picks]`, for 32-bit values. LLVM turns constant picks into plain shuffles."""
    if instruction_set == "avx512":
        source = source if vector.lanes(source) == simt.WARP_SIZE else vector.concatenate([source] * 2)
        low, high = vector.chunks(source, 16)
        parts = [
            llvm.intrinsic("llvm.x86.avx512.vpermi2var.d.512", [low, part, high], low.type).result
            for part in vector.chunks(picks, 16)
        ]
        return vector.concatenate(parts)
    if instruction_set == "avx2":
        quarters, parts = vector.chunks(source, 8), []
        for part in vector.chunks(picks, 8):
            options = [
                llvm.intrinsic("llvm.x86.avx2.permd", [each, part], each.type).result for each in quarters
            ]
            chosen = options[0]
            for number, option in enumerate(options[1:], 1):
                chosen = arith.select(arith.compare("sge", part, 8 * number), option, chosen)
            parts.append(chosen)
        return vector.concatenate(parts)
    picked = [vector.extract(source, vector.extract(picks, lane)) for lane in range(vector.lanes(picks))]
    return vector.from_lanes(picked)


def _fixed_picks(source: Value, lanes: Lanes) -> list[int] | None:
    """The lane that each reads, if that is the same in every vector."""
    table, length = lanes.tables[source], lanes.row_length
    if length is None and lanes.width == simt.WARP_SIZE:
        table, length = lanes.warp_tables[source], lanes.width
    if table is None or length is None or length % lanes.width:
        return None
    picks = np.broadcast_to(table % lanes.width, (length, *table.shape[1:])).T.reshape(-1, lanes.width)
    return picks[0].tolist() if (picks == picks[0]).all() else None


def _shuffle(shuffle: Shuffle, values: Values) -> Value:
    """A lane that takes no part gives 0. CUDA leaves that undefined, but reductions rely on it."""
    offered, source = values.vector(shuffle.value), shuffle.source
    offered = blend(values.mask, offered, arith.zero(offered.type))
    if (fixed := _fixed_picks(source, values.lanes)) is not None and not values.lanes.is_uniform(source):
        return vector.shuffle(offered, fixed)
    picks = arith.binary("andi", values.like(source, source), values.width - 1)
    if values.lanes.is_uniform(source):
        return vector.extract(offered, picks)
    return _permute(offered, picks, values.context.target.name)


def _product_memory(product: Mma, values: Values) -> Value:
    """One for all the products of a thread loop."""
    if values.product_memory is None:
        with build.before(ir.ops(next(filter(simt.is_thread_loop, ir.ancestors(product.op))).block)[0]):
            values.product_memory = simt.shared_alloc(len(product.registers) * _REGISTER_BYTES)
    return values.product_memory


def _multiply_matrices(product: Mma, values: Values) -> list[Value]:
    """The runtime works on the warp's registers in memory."""
    registers, memory = product.registers, _product_memory(product, values)
    places = [llvm.offset(memory, index * _REGISTER_BYTES) for index in range(len(registers))]
    for register, place in zip(registers, places, strict=True):
        llvm.store(values.vector(register), place, 64)
    llvm.call("__unwarp_multiply_tiles", [values.scalar(product.kind), memory], None)
    type = types.vector(values.width, types.integer(32))
    return [llvm.load(type, place, 64) for place in places]


def emit_warp_op(op: Op, values: Values) -> list[Value]:
    """The lanes that act together are in one vector, and so already in step."""
    if shuffle := Shuffle.of(op):
        return [_shuffle(shuffle, values)]
    if product := Mma.of(op):
        return _multiply_matrices(product, values)
    if op.name == "simt.active_mask":
        return [vector.bits(explicit(values.mask, values.width))]
    if ballot := Ballot.of(op):
        members, votes = ballot.members, vector.bits(narrowed(values.mask, values.vector(ballot.predicate)))
        if not values.lanes.is_uniform(members):
            votes = vector.splat(votes, values.width)
        return [arith.binary("andi", votes, values.like(members, members))]
    return []


def emit_poll(op: Op, values: Values) -> list[Value]:
    active = vector.bits(explicit(values.mask, values.width))
    answers = vector.bits(narrowed(values.mask, llvm.freeze(values.vector(op.operands[0]))))
    lowest = arith.binary("andi", active, arith.binary("subi", arith.zero(active.type), active))
    first = arith.compare("ne", arith.binary("andi", answers, lowest), 0)
    return [first, arith.compare("eq", answers, arith.select(first, active, arith.zero(active.type)))]


def is_combinable(op: Op, lanes: Lanes) -> bool:
    """Whether one atomic can stand for those of all lanes."""
    if not llvm.is_atomic_update(op) or not lanes.is_uniform(llvm.address(op)):
        return False
    operation = llvm.atomic_operation(op)
    counts = operation == "add" and lanes.is_uniform(llvm.stored(op))
    return (
        operation in _REDUCTIONS
        and types.width(op.result.type) >= 32
        and (counts or not ir.is_used(op.result))
    )


def _exclusive_sums(terms: Value) -> Value:
    return arith.binary("subi", prefixes(terms, "addi", arith.zero(terms.type)), terms)


def emit_combined_atomic(op: Op, values: Values) -> list[Value]:
    operation, terms = llvm.atomic_operation(op), values.vector(llvm.stored(op))
    if values.mask is not None:
        if operation in ("add", "sub", "fadd", "xor"):
            neutral = arith.constant(-0.0, terms.type)
        else:
            neutral = vector.splat(vector.extract(terms, first_lane(vector.bits(values.mask))), values.width)
        terms = blend(values.mask, terms, neutral)
    total = vector.reduce(_REDUCTIONS[operation], terms)
    combined = ir.clone(op, {llvm.address(op): values.scalar(llvm.address(op))})
    ir.set_operand(combined, 1, total)
    spread = vector.splat(combined.result, values.width)
    return [arith.add(spread, _exclusive_sums(terms)) if ir.is_used(op.result) else spread]
