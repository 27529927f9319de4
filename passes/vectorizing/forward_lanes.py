"""Takes a vector's lanes from the registers that were just stored or loaded, in place of loading them again.

    %u = llvm.load s[16] : vector<16xf32>; llvm.store %v : vector<16xf32>, s[0]; %w = llvm.load s[8]
becomes
    ...; %w = vector.shuffle %v, %u [8, ..., 23]

The last steps of a tree reduction are a chain of these, and a load that straddles recent stores waits for
them to reach the cache. It is legal when nothing between may write those bytes.
"""

from unwarp.dialects import build, effects, ir, llvm, types, vector
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.context import PassContext

_MOST_REMEMBERED = 8
_Recent = list[tuple[Op, Value]]
"""Accesses with their contents, the latest last."""


def _lane_at(
    place: Form, element: ir.Type, recent: _Recent, indices: Indices
) -> tuple[Op, Value, int] | None:
    size = types.size(element)
    for access, contents in reversed(recent):
        start, count = indices.modular(llvm.address(access)), types.lane_count(contents.type)
        if start.terms != place.terms:
            if llvm.is_store(access):
                return None
        elif -size < (distance := place.constant - start.constant) < (count or 1) * types.size(contents.type):
            fits = count and types.element(contents.type) == element and distance % size == 0
            return (access, contents, distance // size) if fits else None
    return None


def _forwarded(load: Op, recent: _Recent, indices: Indices) -> Value | None:
    element, count = types.element(load.result.type), types.lane_count(load.result.type)
    place, found = indices.modular(llvm.address(load)), []
    for lane in range(count or 1):
        if (source := _lane_at(place + lane * types.size(element), element, recent, indices)) is None:
            return None
        found.append(source)
    first, *others = dict.fromkeys(contents for _, contents, _ in found)
    if all(llvm.is_load(access) for access, _, _ in found) or [each.type for each in others] not in (
        [],
        [first.type],
    ):
        return None
    picks = [lane + vector.lanes(first) * (contents != first) for _, contents, lane in found]
    with build.before(load):
        return vector.shuffle(first, picks, *others) if count else vector.extract(first, picks[0])


def _scan(block: Block, indices: Indices) -> None:
    recent: _Recent = []
    for op in ir.body_ops(block):
        if effects.is_pure(op):
            continue
        is_plain = effects.is_plain_store(op) or effects.is_plain_load(op)
        if not is_plain or types.width(effects.accessed_type(op)) not in (8, 16, 32, 64):
            recent = []
        elif llvm.is_store(op):
            recent.append((op, llvm.stored(op)))
        elif _follows_store(op, recent) and (value := _forwarded(op, recent, indices)) is not None:
            ir.replace(op, [value])
        else:
            recent.append((op, op.result))
        del recent[:-_MOST_REMEMBERED]


def _root(address: Value) -> Value:
    while (op := ir.defined_by(address, "llvm.getelementptr")) is not None:
        address = op.operands[0]
    return address


def _follows_store(load: Op, recent: _Recent) -> bool:
    store = next((op for op, _ in reversed(recent) if llvm.is_store(op)), None)
    return (
        store is not None
        and types.lane_count(llvm.stored(store).type) is not None
        and _root(llvm.address(store)) == _root(llvm.address(load))
    )


def run(kernel: Op, context: PassContext) -> None:
    for block in dict.fromkeys(op.block for op in llvm.stores(kernel)):
        _scan(block, Indices())
