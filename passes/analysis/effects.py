"""What any op in a thread loop may read and write, barriers included.

A barrier does nothing to memory itself. It lets a thread see what the other threads did before it, and
lets them go on to what comes after it. So its effects are those of the code around it, up to the
neighbouring barriers and round the back edges of loops, *as the other threads perform it*. An access that is
private to each thread then does not conflict with the barrier, and a pass that asks "may this op write
that place?" optimizes across barriers without knowing of them.
"""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from unwarp.dialects import effects, ir, scf, simt
from unwarp.dialects.ir import Block, Op
from unwarp.passes.analysis.places import Place, Places

_MOST_EFFECTS = 48
"""Beyond this, a summary only says which objects are touched."""
_FARTHEST_SCAN = 300
"""How many ops with effects a barrier looks past. Both limits keep compile time linear."""


@dataclass(frozen=True)
class Effect:
    place: Place | None
    """None stands for all memory that another thread could reach."""
    writes: bool
    by_others: bool = False
    loops: tuple[Op, ...] = ()
    """The loop whose back edge lies between this effect and the barrier that it is attributed to."""


Summary = frozenset[Effect]
ANYTHING = Effect(None, writes=True)


def _summarize(found: Iterable[Effect]) -> Summary:
    summary = frozenset(found)
    if len(summary) <= _MOST_EFFECTS:
        return summary
    return frozenset(
        Effect(each.place and Place(each.place.objects), each.writes, each.by_others) for each in summary
    )


class Effects:
    """Answers hold until an op is added, moved or erased. Passes therefore collect their edits first."""

    def __init__(self, loop: simt.ThreadLoop) -> None:
        self.loop, self.places = loop, Places(loop)
        self.ignored: set[Op] = set()
        """Barriers that are about to be erased."""
        self._holders = simt.barrier_holders(loop.op)
        self._own: dict[Op, Summary] = {}
        self._whole: dict[Op, Summary] = {}
        self._sequences: dict[Block, list[Op]] = {}

    def of(self, op: Op) -> Summary:
        if op not in self._holders or op.name == "simt.product":
            return self.own(op)
        if op not in self._whole:
            if op.name in simt.BARRIERS:
                found = [replace(each, by_others=True) for each in self.before(op) | self.after(op)]
            else:
                found = [
                    each
                    for block in ir.blocks(op)
                    for inner in self._sequence(block)
                    for each in self.of(inner)
                ]
            self._whole[op] = _summarize(found)
        return self._whole[op]

    def own(self, op: Op) -> Summary:
        """What the thread that runs an op does to memory itself."""
        if op not in self._own:
            self._own[op] = _summarize(self._find_own(op))
        return self._own[op]

    def before(self, barrier: Op) -> Summary:
        return _summarize(self._neighbourhood(barrier, -1))

    def after(self, barrier: Op) -> Summary:
        return _summarize(self._neighbourhood(barrier, +1))

    def may_write(self, summary: Iterable[Effect], place: Place) -> bool:
        return any(each.writes and self._touches(each, place) for each in summary)

    def may_touch(self, summary: Iterable[Effect], place: Place) -> bool:
        return any(self._touches(each, place) for each in summary)

    def conflicts(self, first: Summary, second: Summary) -> Iterator[tuple[Effect, Effect]]:
        """The pairs of effects whose order matters when different threads have them."""
        for one, other in itertools.product(first, second):
            if not (one.writes or other.writes):
                continue
            if one.place is None or other.place is None:
                place = one.place or other.place
                if place is None or self.places.is_changeable_by_others(place):
                    yield one, other
            elif self.places.overlap_across_threads(one.place, other.place, one.loops + other.loops):
                yield one, other

    def reorder(self, block: Block, ops: list[Op]) -> None:
        """Takes note that a barrier has moved within its block."""
        members = set(self._sequence(block))
        self._sequences[block] = [op for op in ops if op in members]
        self._whole.clear()

    def _touches(self, effect: Effect, place: Place) -> bool:
        if effect.place is None:
            return self.places.is_changeable_by_others(place)
        if effect.by_others:
            return self.places.overlap_across_threads(effect.place, place, effect.loops)
        return self.places.overlap(effect.place, place)

    def _find_own(self, op: Op) -> list[Effect]:
        if op.name in effects.STRUCTURE:
            return [
                each for block in ir.blocks(op) for inner in self._sequence(block) for each in self.own(inner)
            ]
        if effects.is_pure(op) or op.name in (*simt.BARRIERS, *effects.ALLOCATIONS):
            return []
        if (access := effects.access(op)) is None:
            return [ANYTHING]
        return [Effect(self.places.of(op), access.writes), *([ANYTHING] if access.ordered else [])]

    def _sequence(self, block: Block) -> list[Op]:
        if block not in self._sequences:
            self._sequences[block] = [op for op in ir.body_ops(block) if not effects.is_pure(op)]
        return self._sequences[block]

    def _is_barrier(self, op: Op) -> bool:
        return op in self._holders and op not in self.ignored and op.name in simt.BARRIERS

    def _neighbourhood(self, barrier: Op, direction: int) -> Iterator[Effect]:
        for count, (op, loops) in enumerate(self._neighbours(barrier, direction)):
            if count == _FARTHEST_SCAN:
                yield from (replace(each, loops=(self.loop.op,)) for each in self.own(self.loop.op))
                return
            yield from (replace(each, loops=loops) for each in self.own(op)) if loops else self.own(op)

    def _neighbours(self, op: Op, direction: int) -> Iterator[tuple[Op, tuple[Op, ...]]]:
        """The ops that some thread may run between a barrier and the next one in that direction."""
        while op != self.loop.op:
            block, parent = op.block, ir.owner(op.block)
            siblings = self._sequence(block)[::direction]
            place = siblings.index(op)
            for sibling in siblings[place + 1 :]:
                if self._is_barrier(sibling):
                    return
                yield sibling, ()
            others = [
                each
                for other in ir.blocks(parent)
                if other != block
                for each in self._sequence(other)[::direction]
            ]
            if scf.is_loop(parent):
                round_trip = itertools.takewhile(
                    lambda each: not self._is_barrier(each), [*others, *siblings[: place + 1]]
                )
                yield from ((each, (parent,)) for each in round_trip)
            elif scf.is_branch(parent) and self.places.uniformity.diverges(parent):
                yield from ((each, ()) for each in others)
            op = parent
