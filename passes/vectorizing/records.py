"""Accesses to all fields of a small record, such as a `float4`, made as one access and a transposition."""

import itertools

from unwarp.dialects import arith, effects, ir, llvm, scf, types, vector
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes.analysis.affine import Sums
from unwarp.passes.analysis.lanes import Lanes
from unwarp.passes.vectorizing import memory
from unwarp.passes.vectorizing.masks import both
from unwarp.passes.vectorizing.values import Values

_FIELD_COUNTS = (4, 3, 2)

Record = tuple[Op, ...]
"""Loads or stores of one type, by rising address, with no gaps."""


def _records_among(run: list[Op], sums: Sums) -> list[Record]:
    by_offset = {sums.modular(op.operands[-1]).constant: op for op in run}
    size, found = types.size(effects.accessed_type(run[0])), []
    # A record's stores are made in the place of its last, and so may pass the others of the run.
    closest = min((high - low for low, high in itertools.pairwise(sorted(by_offset))), default=size)
    if len(by_offset) < len(run) or (closest < size and run[0].name == "llvm.store"):
        return []
    for start in sorted(by_offset):
        for count in _FIELD_COUNTS:
            offsets = range(start, start + count * size, size)
            if all(offset in by_offset for offset in offsets):
                found.append(tuple(by_offset.pop(offset) for offset in offsets))
    return found


def _may_be_field(access: Op, lanes: Lanes) -> bool:
    size, stride = types.size(effects.accessed_type(access)), lanes[access.operands[-1]].stride
    return size in (1, 2, 4, 8) and (stride is None or abs(stride) > size)


def find(block: Block, lanes: Lanes) -> dict[Op, Record]:
    """By member. Nothing that may conflict with a member stands between a record's first and its last."""
    sums, finished = Sums(lanes.ranges), []
    runs: dict[object, list[Op]] = {}
    for op in ir.body_ops(block):
        if effects.is_pure(op):
            continue
        plain = effects.is_plain_load(op) or effects.is_plain_store(op)
        key = (op.name, effects.accessed_type(op), sums.modular(op.operands[-1]).terms) if plain else None
        for other, (first, *_) in list(runs.items()):
            both_read = op.name == first.name == "llvm.load"
            if not plain or (
                other != key
                and not both_read
                and lanes.objects.may_alias(op.operands[-1], first.operands[-1])
            ):
                finished.append(runs.pop(other))
        if plain and _may_be_field(op, lanes):
            runs.setdefault(key, []).append(op)
    records = (
        record for run in (*finished, *runs.values()) if len(run) > 1 for record in _records_among(run, sums)
    )
    return {op: record for record in records for op in record}


def _is_dense(record: Record, lanes: Lanes) -> bool:
    return bool(
        lanes[record[0].operands[-1]].stride == len(record) * types.size(effects.accessed_type(record[0]))
    )


def is_worthwhile(record: Record, values: Values) -> bool:
    if _is_dense(record, values.lanes):
        return values.mask is None or memory.has_masked_access(
            types.size(effects.accessed_type(record[0])), values.context.target
        )
    return values.mask is None and len(record) != 3


def turn(record: Record) -> Op:
    """The member in whose place the whole access is made."""
    first, last = record[0], record[0]
    for op in record[1:]:
        first, last = (
            op if op.is_before_in_block(first) else first,
            op if last.is_before_in_block(op) else last,
        )
    return first if first.name == "llvm.load" else last


def _interleaved(record: Record, values: Values) -> Value:
    fields, width = [values.vector(op.operands[0]) for op in record], values.width
    padded = vector.concatenate([*fields, *fields[:1] * (len(fields) % 2)])
    return vector.shuffle(
        padded, [field * width + lane for lane in range(width) for field in range(len(record))]
    )


def _fields(whole: Value, count: int) -> list[Value]:
    return [vector.shuffle(whole, range(field, vector.lanes(whole), count)) for field in range(count)]


def _dense(record: Record, start: Value, values: Values) -> list[Value]:
    count, mask, alignment = len(record), values.mask, llvm.alignment_of(record[0])
    if mask is not None:
        mask = vector.shuffle(mask, [place // count for place in range(count * values.width)])
    if record[0].name == "llvm.load":
        type = types.vector(count * values.width, effects.accessed_type(record[0]))
        return _fields(vector.load(type, start, mask, alignment), count)
    vector.store(_interleaved(record, values), start, mask, alignment)
    return []


def _sparse(record: Record, starts: list[Value], values: Values) -> list[Value]:
    count, alignment = len(record), llvm.alignment_of(record[0])
    if record[0].name == "llvm.load":
        type = types.vector(count, effects.accessed_type(record[0]))
        return _fields(vector.concatenate([llvm.load(type, start, alignment) for start in starts]), count)
    for piece, start in zip(vector.chunks(_interleaved(record, values), count), starts, strict=True):
        llvm.store(piece, start, alignment)
    return []


def emit(record: Record, values: Values) -> list[Value]:
    """Gives one vector for each load."""
    anchor = turn(record)
    address, size = anchor.operands[-1], types.size(effects.accessed_type(anchor))
    back = -record.index(anchor) * size
    if not _is_dense(record, values.lanes):
        of_lane = values.by_lane(address)
        return _sparse(
            record, [llvm.offset(of_lane(arith.i32(lane)), back) for lane in range(values.width)], values
        )

    linear = values.linear(address)
    holds = both(linear.guard, None if linear.agreeing is None else vector.all_of(linear.agreeing))
    if holds is None:
        return _dense(record, llvm.offset(linear.base, back), values)

    def together() -> list[Value]:
        with values.scope(values.mask):
            return _dense(record, llvm.offset(linear.base, back), values)

    def by_lane() -> list[Value]:
        with values.scope(values.mask):
            of_lane = values.by_lane(address)
            empty = [
                arith.zero(types.vector(values.width, each.type)) for op in record for each in op.results
            ]
            return memory.one_by_one(
                record, lambda lane: llvm.offset(of_lane(lane), back), values.mask, empty, values
            )

    return scf.if_(arith.likely(holds), together, by_lane)
