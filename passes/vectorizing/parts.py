"""Runs a branch of a warp on a few of its lanes at a time, where most lanes are likely to stay out.

    scf.if %start + %lane < %end { scf.while ... }     runs once for each live lane, or each register with one
    scf.if %lane < 4 { s[%t] += s[%t + 4] }            runs four lanes wide

A warp's lanes must keep in step only at collectives, and where they pass values through volatile memory.
With all the live lanes in one part, they do.
"""

from collections.abc import Callable

from unwarp.dialects import arith, effects, ir, llvm, scf, simt, types, vector
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes.analysis.conditions import Test, conjuncts
from unwarp.passes.analysis.lanes import Lanes
from unwarp.passes.analysis.places import Places
from unwarp.passes.analysis.weights import is_slow
from unwarp.passes.target import Target
from unwarp.passes.vectorizing import bounds
from unwarp.passes.vectorizing.cost import needs_lockstep
from unwarp.passes.vectorizing.masks import blend, first_lane, from_carried
from unwarp.passes.vectorizing.spills import Spill
from unwarp.passes.vectorizing.values import Values, displace
from unwarp.passes.vectorizing.width import is_lockstep

_NARROWEST, _MOST_SCALAR_OPS = 2, 48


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


def _slice(whole: Value, first: Value, count: int) -> Value:
    if (known := ir.constant_of(first)) is not None:
        return vector.shuffle(whole, range(known, known + count))
    return Spill(whole).load(first, count)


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
    places, loops = Places(lanes.loop), tuple(op for op in ops if scf.is_loop(op))
    accesses = [op for op in ops if effects.access(op) is not None]
    return not any(
        places.overlap_across_threads(places.of(one), places.of(other), loops)
        for one in needing
        for other in accesses
    )


def _gathers(arm: Block, lanes: Lanes) -> bool:
    addresses = (lanes[llvm.address(load)] for op in ir.body_ops(arm) for load in llvm.loads(op))
    return any(each.stride is None or each.doubtful for each in addresses)


def _only_gathers(arm: Block, lanes: Lanes) -> bool:
    """Whether it has little else to do, so that scalar code loses nothing."""
    ops = [each for op in ir.body_ops(arm) for each in ir.walk(op)]
    return len(ops) <= _MOST_SCALAR_OPS and not any(map(is_slow, ops)) and _gathers(arm, lanes)


def _is_sparse(arm: Block, test: Test, lanes: Lanes) -> bool:
    """Whether the arm gathers along a row that may be shorter than a warp, or only stores such a row."""
    ops = [each for op in ir.body_ops(arm) for each in ir.walk(op)]
    is_one_vector = False
    if any(scf.is_while(op) and lanes.diverges(op) for op in ir.body_ops(arm)):
        is_costly = _gathers(arm, lanes)
        is_one_vector = lanes.loop.extents[0] == lanes.width
    else:
        limited = (each.left for part in conjuncts(test) if (each := bounds.as_bound(part, lanes)))
        is_costly = not scf.yielded(arm) and any(lanes.ranges[each].high < lanes.width for each in limited)
        is_costly |= _only_gathers(arm, lanes)
    if not (is_costly and bounds.is_made_of_bounds(test, lanes) and _keeps_to_itself(ops, lanes)):
        return False
    return is_one_vector or is_lockstep(lanes.loop)


def live_width(arm: Block, test: Test, lanes: Lanes, target: Target) -> int | None:
    """How many of an arm's live lanes are to run at a time. None if the whole vector is to."""
    if (leading := leading_width(arm, test, lanes)) is not None or not _is_sparse(arm, test, lanes):
        return leading
    if _only_gathers(arm, lanes) and not target.has_gather:
        return 1
    return target.lanes if lanes.width == simt.WARP_SIZE else None


def is_short_row(branch: Op, lanes: Lanes) -> bool:
    """Whether it has only one arm, in which few lanes are likely to gather."""
    arm, *others = ir.blocks(branch)
    return (
        lanes.diverges(branch)
        and not any(map(ir.body_ops, others))
        and _only_gathers(arm, lanes)
        and _is_sparse(arm, Test(scf.condition_of(branch)), lanes)
    )


Body = Callable[[Part], list[Value]]


def leading(whole: Values, lanes: Lanes, mask: Value, body: Body, others: list[Value]) -> list[Value]:
    """Runs `body` on the first lanes. Those outside `mask` keep `others`."""
    first, count = arith.i32(0), lanes.width
    results = body(Part(whole, lanes, first, _slice(mask, first, count)))
    repeated = [lane % count for lane in range(whole.width)]
    return [blend(mask, vector.shuffle(new, repeated), old) for new, old in zip(results, others, strict=True)]


def each_live(
    whole: Values, lanes: Lanes, mask: Value, body: Body, others: list[Value], bits: Value, is_short: bool
) -> list[Value]:
    """Runs `body` on each part that has an active lane. There must be one. `bits` are those of `mask`."""
    count = lanes.width

    def written_out(first: int) -> list[Value]:
        def run() -> list[Value]:
            return body(Part(whole, lanes, start, _slice(mask, start, count)))

        start = arith.i32(first)
        return scf.if_(arith.compare("ne", arith.binary("andi", bits, (1 << count) - 1 << first), 0), run)

    def one(state: list[Value]) -> tuple[Value, list[Value]]:
        first = arith.binary("andi", first_lane(state[0]), -count)
        active = from_carried(masks.load(first, count))
        for new, spill in zip(body(Part(whole, lanes, first, active)), spills, strict=True):
            spill.store(new, first)
        done = arith.binary("shli", arith.i32((1 << count) - 1), first)
        waiting = arith.binary("andi", state[0], arith.invert(done))
        return arith.compare("ne", waiting, 0), [waiting]

    if is_short:
        pieces = zip(*map(written_out, range(0, whole.width, count)), strict=True)
        results = list(map(vector.concatenate, pieces))
    else:
        spills, masks = list(map(Spill, others)), Spill(arith.resize(mask, 32, signed=True))
        scf.while_([bits], one)
        results = [each.load(arith.i32(0), whole.width) for each in spills]
    return [blend(mask, *pair) for pair in zip(results, others, strict=True)]
