"""Shows that each warp collective finds all of its lanes in the vector.

A collective waits for the unfinished lanes that its mask names. They may come from anywhere, as long as they
call one of the same kind with the same mask. Vector code only serves those that are active together. So at
each branch or loop around a collective, one of these must hold:

- The named lanes agree on the condition.
- The mask was voted inside, and so names no lane that stayed out.
- A lane that stays out meets no collective that could match, before it ends or waits for the others at
  something else. Such a lane cannot be named in a valid program, or it has finished.
"""

import functools
from collections.abc import Iterator

from unwarp.dialects import ir, scf, simt
from unwarp.dialects.ir import Block, Op, Value
from unwarp.dialects.views import Ballot, Collective
from unwarp.passes.analysis import uniformity
from unwarp.passes.analysis.conditions import Test
from unwarp.passes.analysis.influence import copied_from
from unwarp.passes.analysis.lanes import Lanes
from unwarp.passes.analysis.paths import Facts, Paths
from unwarp.passes.analysis.ranges import Range

_MASKED = ("simt.sync_warp", "simt.shuffle", "simt.ballot")
_LOW_BLOCKS = Range(0, 2**31 // simt.MAX_THREADS - 1)
"""Beyond these, a global thread id that is kept in an `int` overflows."""


def _votes(mask: Value) -> set[Op] | None:
    """The votes that between them name every lane of a mask."""
    found: set[Op] = set()
    for source in copied_from(mask):
        op = ir.defined_by(source, "simt.ballot", "simt.active_mask", "arith.andi")
        if op is not None and op.name == "arith.andi":
            votes = [ir.defined_by(each, "simt.ballot", "simt.active_mask") for each in op.operands]
            op = next((each for each in votes if each is not None), None)
        if op is not None:
            found.add(op)
        elif ir.constant_of(source) != 0:
            return None
    return found


def _passed_by(mask: Value, voters: Value | None = None) -> list[Test]:
    """Tests that each unfinished lane of a mask has passed. With `voters`, only their lanes count."""
    if (op := ir.defined_by(mask, "simt.ballot", "arith.andi", "arith.xori")) is None:
        return []
    left, right = op.operands
    if op.name == "simt.ballot":
        return [Test(right)]
    if op.name == "arith.andi":
        return _passed_by(left, right) + _passed_by(right, left)
    for inverted, whole in ((left, right), (right, left)):
        if (vote := Ballot.defining(inverted)) is not None:
            asked, is_full = vote.members, ir.constant_of(whole) == -1
            if asked == whole or (is_full and asked == voters):
                return [Test(vote.predicate, False)]
    return []


def _is_settled_by_vote(condition: Value, mask: Value) -> bool:
    return any(Facts().assuming(test).number(condition) is not None for test in _passed_by(mask))


def _may_match(first: Op, second: Op) -> bool:
    one, other = (ir.constant_of(Collective(op).members) for op in (first, second))
    return first.name == second.name and (one is None or other is None or one == other)


class _Analysis:
    def __init__(self, threads: simt.ThreadLoop, whole_warps: bool) -> None:
        self.threads, self.whole_warps = threads, whole_warps
        self.block_wide = uniformity.Uniformity(threads)
        self.lanes, self.differing = functools.cache(self._lanes), functools.cache(self._differing)

    def _lanes(self, width: int) -> Lanes | None:
        """How values vary within each `width` consecutive threads, if those lie in one row."""
        x, y, z = self.threads.extents
        if not (self.whole_warps or y == z == 1 or (x is not None and x % width == 0)):
            return None
        blocks = ir.arguments(ir.body(next(ir.ancestors(self.threads.op))))
        multiples = [self.threads.sizes[0]] if self.whole_warps else []
        return Lanes(self.threads, width, {blocks[-1]: _LOW_BLOCKS}, multiples)

    def _tile(self, mask: Value) -> Lanes | None:
        """For the smallest aligned group that is known to hold all the lanes of a mask."""
        if bits := (ir.constant_of(mask) or 0) % 2**simt.WARP_SIZE:
            first, last = (bits & -bits).bit_length() - 1, bits.bit_length() - 1
            return self.lanes(max(1 << (first ^ last).bit_length(), 2))
        shift = ir.defined_by(mask, "arith.shli")
        if shift is not None and (bits := ir.constant_of(shift.operands[0]) or 0) > 0:
            distance, order = shift.operands[1], max((bits.bit_length() - 1).bit_length(), 1)
            lanes = self.lanes(1 << order)
            if lanes is not None and lanes.is_uniform(distance) and lanes.alignment(distance) >= order:
                return lanes
        return self.lanes(simt.WARP_SIZE)

    def _differing(self, mask: Value) -> set[Value]:
        """The values on which the lanes of a mask may disagree."""
        lanes = self._tile(mask)

        def is_among_members(op: Op) -> bool:
            return op.name in _MASKED and bool(Collective(op).members == mask)

        def dependents(user: Op, operand: int) -> list[Value]:
            is_shared = is_among_members(user) and not (user.name == "simt.shuffle" and operand == 2)
            return [] if is_shared else [each for each in uniformity.dependents(user, operand) if may(each)]

        def may(value: Value) -> bool:
            return value != mask and not (lanes is not None and lanes.is_uniform(value))

        own = (op for op in ir.walk(self.threads.op) if uniformity.differs_by_itself(op))
        seeds = [each for op in own if not is_among_members(op) for each in op.results]
        return uniformity.spread(filter(may, (*self.threads.coordinates, *seeds)), dependents)

    def _partings(self, collective: Op) -> Iterator[tuple[Op, Block]]:
        """The branches and loops around a collective at which its lanes may go different ways."""
        mask, block = Collective(collective).members, collective.block
        while (holder := ir.owner(block)) != self.threads.op:
            condition, deciding = scf.condition_of(holder), mask
            if scf.is_while(holder) and mask in ir.arguments(scf.Loop(holder).before):
                # It is voted anew for each iteration, by those who go on.
                initial, carried = scf.sources(mask)
                deciding, *_ = scf.sources(carried) or [carried]
                mask = initial if _is_settled_by_vote(condition, deciding) else mask
            if self.block_wide.diverges(holder) and not _is_settled_by_vote(condition, deciding):
                votes = _votes(mask)
                is_voted_inside = votes is not None and all(holder in ir.ancestors(each) for each in votes)
                if not is_voted_inside and condition in self.differing(mask):
                    yield holder, block
            block = holder.block

    def is_whole(self, collective: Op) -> bool:
        mask = Collective(collective).members
        votes = _votes(mask) or set()

        def ends(op: Op) -> bool:
            if op.name not in _MASKED:
                return op.name in simt.BARRIERS
            names_members = (
                op in votes or Collective(op).members == mask or ir.constant_of(Collective(op).members) == -1
            )
            return names_members or _may_match(op, collective)

        for holder, block in self._partings(collective):
            paths = Paths(ends)
            paths.part(holder, block, self.threads.op)
            if any(op.name in _MASKED and _may_match(op, collective) for op in paths.reached):
                return False
        return True


def find(threads: simt.ThreadLoop, whole_warps: bool) -> Op | None:
    """With `whole_warps`, the block's extent in x is taken to be a multiple of 32."""
    distinct: dict[tuple[Block, str, Value], Op] = {}
    for op in ir.find(threads.op, *_MASKED):
        if op.block != threads.body:
            distinct.setdefault((op.block, op.name, Collective(op).members), op)
    if not distinct:
        return None
    analysis = _Analysis(threads, whole_warps)
    return next((op for op in distinct.values() if not analysis.is_whole(op)), None)
