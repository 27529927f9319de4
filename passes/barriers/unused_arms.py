"""Drops what an arm of a branch passes on, where no thread that takes the arm goes on to use it.

    %v = scf.if %t > 1 { yield %new } else { yield %old }; scf.if %t >= 2 { llvm.store %v }
becomes
    %v = scf.if %t > 1 { yield %new } else { yield poison }; ...

The old value then need not cross a barrier. Tables say which threads take each arm.
"""

import numpy as np

from unwarp.dialects import arith, build, ir, scf, simt
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis.tables import Table, Tables, filled
from unwarp.passes.context import PassContext


class _Demand:
    """Which threads may use each value, in any iteration."""

    def __init__(self, loop: simt.ThreadLoop) -> None:
        self.tables = Tables(loop)
        self._known: dict[Value, Table] = {}

    def of(self, value: Value) -> Table:
        if value not in self._known:
            self._known[value] = sum((self.of_use(*use) for use in ir.uses(value)), filled(0)) != 0
        return self._known[value]

    def of_use(self, user: Op, operand: int) -> Table:
        threads: Table = np.any(self.tables.presence(user).table, (3, 4, 5), keepdims=True) != 0
        if user.name == "scf.yield" and ir.owner(user.block).name == "scf.if":
            threads = threads & self.of(ir.owner(user.block).results[operand])
        return threads


def _unused(loop: simt.ThreadLoop) -> list[tuple[Op, int]]:
    demand = _Demand(loop)
    branches = (op for op in scf.branches(loop.op) if len(op.results))
    return [
        (ir.terminator(arm), number)
        for op in branches
        if demand.tables[scf.condition_of(op)] is not None
        for arm in ir.blocks(op)
        for number, value in enumerate(scf.yielded(arm))
        if ir.is_inside(value, loop.op) and not demand.of_use(ir.terminator(arm), number).any()
    ]


def run(kernel: Op, context: PassContext) -> None:
    for loop in simt.thread_loops(kernel):
        for end, number in _unused(loop) if all(loop.extents) and simt.barrier_holders(loop.op) else ():
            with build.before(end):
                ir.set_operand(end, number, arith.poison(end.operands[number].type))
