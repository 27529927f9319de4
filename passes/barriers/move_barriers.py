"""Slides each barrier to where the fewest per-thread values are alive, since each of those needs storing.

    %a = llvm.load in[%t]; %b = llvm.load in[%t + n]; simt.barrier; %c = mulf %a, %b
becomes
    %a = llvm.load in[%t]; %b = llvm.load in[%t + n]; %c = mulf %a, %b; simt.barrier

An op may cross a barrier if it conflicts with nothing on the side that it arrives at. A barrier at either
end of a loop's body costs no thread loop of its own, so it goes there when it can.
"""

import itertools

from unwarp.dialects import effects, ir, simt
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes.analysis.effects import Effects, Summary
from unwarp.passes.context import PassContext

_FARTHEST_MOVE = 48
_THREAD_LOOP_COST = 2


class _Loaded:
    """Which values come from memory, and differ between threads. Others can be computed again."""

    def __init__(self, analysis: Effects) -> None:
        self._uniformity = analysis.places.uniformity
        self._known: dict[Value, bool] = {}

    def __call__(self, value: Value) -> bool:
        if value not in self._known:
            op = ir.definition(value)
            from_memory = op is not None and not self._uniformity.is_uniform(value)
            self._known[value] = (
                op is not None and from_memory and (not effects.is_pure(op) or any(map(self, op.operands)))
            )
        return self._known[value]


def _live_counts(ops: list[Op], is_loaded: _Loaded) -> list[int]:
    """How many such values are alive just ahead of each op."""
    numbers, changes = {op: number for number, op in enumerate(ops)}, [0] * (len(ops) + 1)
    for number, op in enumerate(ops):
        for value in filter(is_loaded, op.results):
            holders = (
                next(each for each in (user, *ir.ancestors(user)) if each in numbers)
                for user in ir.users(value)
            )
            changes[number + 1] += 1
            changes[max((numbers[each] for each in holders), default=number) + 1] -= 1
    return list(itertools.accumulate(changes))


def _passable(ops: list[Op], other_side: Summary, analysis: Effects, holders: set[Op]) -> int:
    """How many of these ops in a row may cross to the other side."""

    def may_cross(op: Op) -> bool:
        return op not in holders and not any(analysis.conflicts(analysis.own(op), other_side))

    return len(list(itertools.takewhile(may_cross, ops[:_FARTHEST_MOVE])))


def _best_place(ops: list[Op], here: int, live: list[int], analysis: Effects, holders: set[Op]) -> int:
    """The number of the op that the barrier at `here` should stand in front of."""
    barrier, last = ops[here], len(ops) - 1
    up = _passable(
        ops[max(here - _FARTHEST_MOVE, 0) : here][::-1], analysis.after(barrier), analysis, holders
    )
    down = _passable(
        ops[here + 1 : min(here + 1 + _FARTHEST_MOVE, last)], analysis.before(barrier), analysis, holders
    )
    in_loop = ir.owner(barrier.block).name == "scf.while"

    def cost(place: int) -> tuple[int, int]:
        at_an_end = in_loop and (place in (0, last) or (place == here and here + 1 == last))
        return live[place] - _THREAD_LOOP_COST * at_an_end, abs(place - here)

    return min(range(here - up, here + down + 2), key=cost)


def _improve(block: Block, analysis: Effects, holders: set[Op], context: PassContext) -> None:
    ops = ir.ops(block)
    live = _live_counts(ops, _Loaded(analysis))
    for barrier in [op for op in ops if op in holders and op.name == "simt.barrier"]:
        here = ops.index(barrier)
        place = _best_place(ops, here, live, analysis, holders)
        if place not in (here, here + 1):
            context.remark(barrier, "barrier moved, to store fewer values or to save a thread loop")
            barrier.move_before(ops[place])
            ops.insert(place, barrier)
            live.insert(place, live[place])
            del ops[here + (place < here)], live[here + (place < here)]
            analysis.reorder(block, ops)


def run(kernel: Op, context: PassContext) -> None:
    for loop in simt.thread_loops(kernel):
        analysis, holders = Effects(loop), simt.barrier_holders(loop.op)
        for block in dict.fromkeys(barrier.block for barrier in ir.find(loop.op, "simt.barrier")):
            _improve(block, analysis, holders, context)
