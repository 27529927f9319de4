"""Starts the OpenMP team once where it would start several times in a row.

    omp.parallel { A }; omp.parallel { B }          scf.for { omp.parallel { A } }
become
    omp.parallel { A; omp.barrier; B }              omp.parallel { scf.for { A; omp.barrier } }

The barrier stands for the end of the first region. Only pure ops may lie between the regions, or beside the
region in the loop, because every thread of the team will run them.
"""

from unwarp.dialects import build, effects, ir, omp
from unwarp.dialects.ir import Block, Op
from unwarp.passes.context import PassContext


def _absorb(region: Op) -> None:
    """Moves a region's ops to the insertion point."""
    for op in ir.body_ops(ir.body(region)):
        ir.move_here(op)
    region.erase()


def _merge_adjacent(block: Block, context: PassContext) -> None:
    previous: Op | None = None
    between: list[Op] = []
    for op in ir.body_ops(block):
        if effects.is_pure(op):
            between.append(op)
            continue
        if op.name == "omp.parallel" and previous is not None and ir.operands(op) == ir.operands(previous):
            context.remark(op, "parallel region merged with the one before it")
            for pure in between:
                pure.move_before(previous)
            with build.before(ir.terminator(ir.body(previous))):
                omp.barrier()
                _absorb(op)
        else:
            previous = op if op.name == "omp.parallel" else None
        between = []


def _hoist(loop: Op, context: PassContext) -> None:
    impure = [op for block in ir.blocks(loop) for op in ir.body_ops(block) if not effects.is_pure(op)]
    if [op.name for op in impure] != ["omp.parallel"] or any(map(ir.is_used, loop.results)):
        return
    (region,) = impure
    if any(ir.is_inside(operand, loop) for operand in region.operands):
        return
    context.remark(region, "parallel region hoisted out of its loop")
    allocations = [op for op in ir.ops(ir.body(region)) if op.name == "llvm.alloca"]
    clauses = ir.operands(region)
    with build.after(region):
        omp.barrier()
    with build.after(region):
        _absorb(region)
    with build.before(loop), omp.parallel(*clauses):
        for op in allocations:
            ir.set_operand(op, 0, ir.clone(ir.defining_op(op.operands[0]), {}).result)
            ir.move_here(op)
        ir.move_here(loop)


def run(kernel: Op, context: PassContext) -> None:
    for op in reversed(
        [each for each in ir.walk(kernel) if each.name.startswith(("scf.", "func.")) and len(each.regions)]
    ):
        for block in ir.blocks(op):
            _merge_adjacent(block, context)
        if op.name in ("scf.for", "scf.while"):
            _hoist(op, context)
