"""Which threads of a loop have anything to do."""

from collections.abc import Iterator

from unwarp.dialects import effects, ir, simt
from unwarp.dialects.ir import Op
from unwarp.passes.analysis.conditions import Test, conjuncts


def only_work(block: ir.Block) -> Op | None:
    working = [op for op in ir.body_ops(block) if not (effects.is_pure(op) or effects.is_plain_load(op))]
    effective = [op for op in working if op.name != "scf.if" or not _only_reads(op)]
    return effective[0] if len(effective) == 1 else None


def _only_reads(branch: Op) -> bool:
    inside = ir.walk(branch)
    return all(
        effects.is_pure(op) or effects.is_plain_load(op) or op.name in ("scf.if", "scf.yield")
        for op in inside
    )


def requirements(loop: simt.ThreadLoop) -> Iterator[Test]:
    """The tests that a thread must pass to have any effect."""
    block = loop.body
    while (branch := only_work(block)) is not None and branch.name == "scf.if":
        filled = [arm for arm in ir.blocks(branch) if ir.body_ops(arm)]
        if len(filled) != 1:
            return
        block = filled[0]
        yield from conjuncts(Test(branch.operands[0], block == ir.body(branch)))
