"""Replaces the tests and clamps whose outcome is known by that outcome.

    scf.parallel (%x) from 1 { %left = maxsi (%x - 1), 0 }
becomes
    scf.parallel (%x) from 1 { %left = %x - 1 }
"""

import operator

from unwarp.dialects import arith, build, ir, scf, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.dialects.views import Select
from unwarp.passes.analysis.conditions import Comparison
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.context import PassContext

CLAMPS = {"arith.minsi": "le", "arith.minui": "le", "arith.maxsi": "ge", "arith.maxui": "ge"}
"""How the operand that each gives relates to the other."""
_LOGIC = {"arith.andi": operator.and_, "arith.ori": operator.or_, "arith.xori": operator.xor}


class Settler:
    """Goes through the ops in order, so that each sees what became of those before it."""

    def __init__(self) -> None:
        self.indices = Indices()

    def visit(self, ops: list[Op]) -> None:
        for op in ops:
            if scf.is_branch(op) and (taken := ir.constant_of(scf.condition_of(op))) is not None:
                self.visit(self._inline(op, 0 if taken else 1))
            elif len(op.regions):
                for block in ir.blocks(op):
                    self.visit(ir.body_ops(block))
            elif op.name.startswith("arith."):
                with build.before(op):
                    if (value := self.settled(op)) is not None:
                        op.result.replace_all_uses_with(value)

    def settled(self, op: Op) -> Value | None:
        if (select := Select.of(op)) and (taken := ir.constant_of(select.condition)) is not None:
            return select.if_true if taken else select.if_false
        if op.name in _LOGIC and types.width(op.result.type) == 1:
            left, right = map(ir.constant_of, op.operands)
            return None if left is None or right is None else arith.boolean(_LOGIC[op.name](left, right))
        if op.name == "arith.cmpi" and (known := self.indices.outcome(op.result)) is not None:
            return arith.boolean(known)
        if op.name == "arith.extsi" and (narrowing := ir.defined_by(op.operands[0], "arith.trunci")):
            wide: Value = narrowing.operands[0]
            return (
                wide
                if wide.type == op.result.type == types.integer(64) and self.indices.cannot_wrap(narrowing)
                else None
            )
        if op.name in CLAMPS:
            for first, second in (ir.operands(op), ir.operands(op)[::-1]):
                test = Comparison(first, CLAMPS[op.name], second, op.name.endswith("si"))
                if self.indices.settle(test, op.block):
                    return first
        return None

    def _inline(self, branch: Op, arm: int) -> list[Op]:
        """Leaves the empty branch for `simplify`, since analyses may still know of its blocks."""
        if arm == len(ir.blocks(branch)):
            return []
        block = ir.blocks(branch)[arm]
        ops = ir.body_ops(block)
        for op in ops:
            op.move_before(branch)
        for old, new in zip(branch.results, scf.yielded(block), strict=True):
            old.replace_all_uses_with(new)
        return ops


def run(kernel: Op, context: PassContext) -> None:
    Settler().visit([loop.op for loop in simt.thread_loops(kernel)])
