"""Which threads of a loop have anything to do."""

from collections.abc import Iterator

from unwarp.dialects import effects, ir, scf, simt
from unwarp.dialects.ir import Op
from unwarp.passes.analysis.conditions import Test, conjuncts


def only_work(block: ir.Block) -> Op | None:
    working = [op for op in ir.body_ops(block) if not effects.only_reads(op)]
    return working[0] if len(working) == 1 else None


def requirements(loop: simt.ThreadLoop) -> Iterator[Test]:
    """The tests that a thread must pass to have any effect."""
    block = loop.body
    while (branch := only_work(block)) is not None and scf.is_branch(branch):
        filled = [arm for arm in ir.blocks(branch) if ir.body_ops(arm)]
        if len(filled) != 1:
            return
        block = filled[0]
        yield from conjuncts(Test(scf.condition_of(branch), block == ir.body(branch)))
