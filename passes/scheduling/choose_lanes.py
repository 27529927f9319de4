"""Puts y or z in the lanes, where the cost model finds that cheaper than x.

    scf.parallel (%y, %x) { load a[%x * %n + %y] }
becomes
    scf.parallel (%x, %y) { load a[%x * %n + %y] }

Threads between two barriers may run in any order, so this is legal wherever they need not form warps.
"""

from unwarp.dialects import build, ir, simt
from unwarp.dialects.ir import Op
from unwarp.passes import axes
from unwarp.passes.context import PassContext
from unwarp.passes.target import Target
from unwarp.passes.vectorizing.width import Plan, is_lockstep, natural_width

_ORDERS = {"y": (1, 0, 2), "z": (2, 0, 1)}
_SHORTEST_AXIS, _LEAST_GAIN = 4, 1.3


def _plan(loop: simt.ThreadLoop, target: Target) -> Plan:
    return Plan.at(natural_width(loop, target), loop, target)


def _choose(loop: simt.ThreadLoop, context: PassContext) -> None:
    orders = {
        name: each
        for name, each in _ORDERS.items()
        if (loop.extents[each[0]] or _SHORTEST_AXIS) >= _SHORTEST_AXIS
    }
    if not orders:
        return
    axes.spell_out_thread_ids(loop)
    plan = _plan(loop, context.target)
    if not (plan.cost.gathers or plan.cost.transposes) and plan.lanes.width >= _SHORTEST_AXIS:
        return
    costs = {}
    for name, order in orders.items():
        with build.before(loop.op):
            trial = axes.reorder(simt.ThreadLoop(ir.clone(loop.op, {})), order)
        costs[name] = _plan(trial, context.target).cost.per_thread
        trial.op.erase()
    if costs[best := min(costs, key=costs.__getitem__)] * _LEAST_GAIN < plan.cost.per_thread:
        context.remark(loop.op, f"lanes run along {best}")
        axes.reorder(loop, orders[best])


def run(kernel: Op, context: PassContext) -> None:
    for loop in simt.thread_loops(kernel):
        if (
            loop.starts_at_zero
            and not is_lockstep(loop)
            and not ir.find(loop.op, "llvm.alloca", *simt.MEETINGS)
        ):
            _choose(loop, context)
