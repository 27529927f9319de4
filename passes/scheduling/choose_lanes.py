"""Puts y or z in the lanes, where the cost model finds that cheaper than x.

    scf.parallel (%y, %x) { load a[%x * %n + %y] }
becomes
    scf.parallel (%x, %y) { load a[%x * %n + %y] }

Threads between two barriers may run in any order, so this is legal wherever they need not form warps.
"""

from unwarp.dialects import ir, simt
from unwarp.passes import axes
from unwarp.passes.target import Target
from unwarp.passes.vectorizing.width import Plan, is_lockstep, natural_width

_ORDERS = ((1, 0, 2), (2, 0, 1))
_SHORTEST_AXIS, _LEAST_GAIN = 4, 1.3


def _plan(loop: simt.ThreadLoop, target: Target) -> Plan:
    return Plan.at(natural_width(loop, target), loop, target)


def best_order(loop: simt.ThreadLoop, target: Target) -> axes.Order:
    orders = [each for each in _ORDERS if (loop.extents[each[0]] or _SHORTEST_AXIS) >= _SHORTEST_AXIS]
    is_free = loop.starts_at_zero and not ir.find(loop.op, "llvm.alloca", *simt.MEETINGS)
    if not (orders and is_free) or is_lockstep(loop):
        return axes.UNCHANGED
    axes.spell_out_thread_ids(loop)
    plan = _plan(loop, target)
    if not (plan.cost.gathers or plan.cost.transposes) and plan.lanes.width >= _SHORTEST_AXIS:
        return axes.UNCHANGED
    costs = {axes.UNCHANGED: plan.cost.per_thread / _LEAST_GAIN}
    for order in orders:
        with axes.tried_in(loop, order) as trial:
            costs[order] = _plan(trial, target).cost.per_thread
    return min(costs, key=costs.__getitem__)
