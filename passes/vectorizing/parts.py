"""Runs a branch of a warp on a few of its lanes at a time, where most lanes are likely to stay out.

    scf.if %start + %lane < %end { scf.while ... }     runs once for each register that has a live lane
    scf.if %lane < 4 { s[%t] += s[%t + 4] }            runs four lanes wide

A warp's lanes must keep in step only at collectives, and where they pass values through volatile memory.
With all the live lanes in one part, they do.
"""

from collections.abc import Callable

from unwarp.dialects import arith, effects, ir, llvm, scf, simt, types, vector
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes.analysis.conditions import Test, conjuncts
from unwarp.passes.analysis.lanes import Lanes, Shape
from unwarp.passes.analysis.places import Places
from unwarp.passes.vectorizing import bounds
from unwarp.passes.vectorizing.cost import needs_lockstep
from unwarp.passes.vectorizing.masks import blend, first_lane, from_carried
from unwarp.passes.vectorizing.values import Values, displace, lane_address, spilled
from unwarp.passes.vectorizing.width import is_lockstep

_NARROWEST = 2


class Part(Values):
    """Some neighbouring lanes of a wider vector, from which it takes what was computed before."""

    tries_guesses = False

    def __init__(self, whole: Values, lanes: Lanes, first: Value, mask: Value) -> None:
        super().__init__(lanes, whole.context, mask, None)
        self._whole, self._first, self._entered = whole, first, mask
        self.define_base(lanes.x, displace(whole.linear(lanes.x).base, first, 1))

    def scalar(self, value: Value) -> Value:
        if not self.has("scalar", value) and not self._whole.lanes.is_uniform(value):
            op = ir.definition(value)
            if op is not None and effects.is_pure(op):
                self.define(value, self.on_bases(op).result)
            else:
                lane = arith.add(self._first, first_lane(vector.bits(self._entered)))
                self.define(value, vector.extract(self._of_whole(value), lane))
        return super().scalar(value) if self.has("scalar", value) else self._whole.scalar(value)

    def vector(self, value: Value) -> Value:
        is_at_hand = self._whole.has("vector", value) or self._whole.has("scalar", value)
        is_formula = self.lanes[value].exact or value.type == types.index()
        if is_at_hand and not is_formula and not self.has("vector", value):
            self.define(value, _slice(self._of_whole(value), self._first, self.width))
        return super().vector(value)

    def _of_whole(self, value: Value) -> Value:
        with self._whole.scope(self._whole.mask):
            return self._whole.vector(value)


def _widened(lanes: Value) -> Value:
    """Memory packs a vector of bits, or of any odd width."""
    width = types.width(lanes.type)
    is_odd = types.is_integer(types.element(lanes.type)) and width not in (8, 16, 32, 64)
    return arith.resize(lanes, max(32, 1 << (width - 1).bit_length()), signed=True) if is_odd else lanes


def _loaded(address: Value, count: int, stored: Value, original: Value) -> Value:
    found = llvm.load(types.vector(count, types.element(stored.type)), address)
    return found if stored == original else arith.resize(found, types.width(original.type), signed=True)


def _slice(whole: Value, first: Value, count: int) -> Value:
    if (known := ir.constant_of(first)) is not None:
        return vector.shuffle(whole, range(known, known + count))
    stored = _widened(whole)
    return _loaded(lane_address(spilled(stored), stored.type, first), count, stored, whole)


def leading_width(arm: Block, test: Test, lanes: Lanes) -> int | None:
    """How many of the first lanes may pass a test, if that is at most half of a warp."""
    if lanes.width != simt.WARP_SIZE or any(ir.find(op, *simt.WARP_OPS) for op in ir.body_ops(arm)):
        return None
    for bound in filter(None, (bounds.as_bound(each, lanes) for each in conjuncts(test))):
        if bound.relation in ("lt", "le") and lanes.is_lane_or_more(bound.left):
            limit = lanes.ranges[bound.right]
            count = limit.high + (bound.relation == "le")
            if limit.low >= 0 and count <= lanes.width // 2:
                return max(1 << (count - 1).bit_length(), _NARROWEST)
    return None


def _keeps_to_itself(ops: list[Op], lanes: Lanes) -> bool:
    """Whether no lane can tell in which order the others run these."""
    needing = list(filter(needs_lockstep, ops))
    if any(effects.access(op) is None for op in needing):
        return False
    if not needing:
        return True
    places, loops = Places(lanes.loop), tuple(op for op in ops if op.name in scf.LOOPS)
    accesses = [op for op in ops if effects.access(op) is not None]
    return not any(
        places.overlap_across_threads(places.of(one), places.of(other), loops)
        for one in needing
        for other in accesses
    )


def _is_indirect(address: Shape) -> bool:
    return address.stride is None or address.doubtful


def is_sparse(arm: Block, test: Test, lanes: Lanes) -> bool:
    """Whether the arm gathers along a row that may be shorter than a warp, or only stores such a row."""
    ops = [each for op in ir.body_ops(arm) for each in ir.walk(op)]
    if any(op.name == "scf.while" and lanes.diverges(op) for op in ir.body_ops(arm)):
        is_costly = any(_is_indirect(lanes[llvm.address(op)]) for op in ops if llvm.is_load(op))
    else:
        limited = (each.left for part in conjuncts(test) if (each := bounds.as_bound(part, lanes)))
        is_costly = not scf.yielded(arm) and any(lanes.ranges[each].high < lanes.width for each in limited)
    return (
        is_costly
        and bounds.is_made_of_bounds(test, lanes)
        and is_lockstep(lanes.loop)
        and _keeps_to_itself(ops, lanes)
    )


Body = Callable[[Part], list[Value]]


def leading(whole: Values, lanes: Lanes, mask: Value, body: Body, others: list[Value]) -> list[Value]:
    """Runs `body` on the first lanes. Those outside `mask` keep `others`."""
    first, count = arith.i32(0), lanes.width
    results = body(Part(whole, lanes, first, _slice(mask, first, count)))
    repeated = [lane % count for lane in range(whole.width)]
    return [blend(mask, vector.shuffle(new, repeated), old) for new, old in zip(results, others, strict=True)]


def each_live(
    whole: Values, lanes: Lanes, mask: Value, body: Body, others: list[Value], bits: Value
) -> list[Value]:
    """Runs `body` on each part that has an active lane. There must be one. `bits` are those of `mask`."""
    count, stored = lanes.width, list(map(_widened, others))
    memories, held = (
        [simt.shared_alloc(types.size(each.type) * whole.width) for each in stored],
        _widened(mask),
    )
    masks = spilled(held)

    def one(state: list[Value]) -> tuple[Value, list[Value]]:
        first = arith.binary("andi", first_lane(state[0]), -count)
        active = from_carried(_loaded(lane_address(masks, held.type, first), count, held, held))
        results = body(Part(whole, lanes, first, active))
        for new, memory in zip(map(_widened, results), memories, strict=True):
            llvm.store(new, lane_address(memory, new.type, first))
        done = arith.binary("shli", arith.i32((1 << count) - 1), first)
        waiting = arith.binary("andi", state[0], arith.invert(done))
        return arith.compare("ne", waiting, 0), [waiting]

    scf.while_([bits], one)
    return [
        blend(mask, _loaded(memory, whole.width, like, old), old)
        for memory, like, old in zip(memories, stored, others, strict=True)
    ]
