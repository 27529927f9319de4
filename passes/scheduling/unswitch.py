"""Lets the block take a branch on its threads' behalf, where that branch holds all of their work.

    scf.parallel (%x) { scf.if %bx == 0 { A } else { B } }
becomes
    scf.if %bx == 0 { scf.parallel (%x) { A } } else { scf.parallel (%x) { B } }

Each arm can then be clipped to its own threads. This is legal when the block can compute the condition.
"""

from unwarp.dialects import build, ir, scf, simt
from unwarp.dialects.ir import Block, Op
from unwarp.passes.analysis import workers
from unwarp.passes.context import PassContext
from unwarp.passes.formulas import hoisted

_MOST_COPIED_OPS = 200


def _unswitch(loop: simt.ThreadLoop) -> None:
    branch = workers.only_work(loop.body)
    if branch is None or not scf.is_branch(branch) or simt.barrier_holders(loop.op):
        return
    ahead = ir.ops(loop.body)[: ir.ops(loop.body).index(branch)]
    if sum(len(ir.walk(op)) for op in ahead) > _MOST_COPIED_OPS or len(ir.blocks(branch)) < 2:
        return
    with build.before(loop.op):
        ids = {op.result: None for op in ir.find(loop.op, "simt.thread_id")}
        if (condition := hoisted(scf.condition_of(branch), loop.op, dict(ids), keeps_flags=True)) is None:
            return
    made: list[simt.ThreadLoop] = []

    def threads_of(arm: Block) -> None:
        with simt.thread_loop(loop.shape) as (x, _, _):
            made.append(simt.loop_around(x))
            copies = dict(zip(loop.coordinates, made[-1].coordinates, strict=True))
            ir.clone_all(ahead, copies)
            for op in ir.body_ops(arm):
                ir.move_here(op)
                ir.substitute(op, copies)

    with build.before(loop.op):
        then, otherwise = ir.blocks(branch)
        scf.if_(condition, lambda: threads_of(then), lambda: threads_of(otherwise))
    loop.op.erase()
    for each in made:
        _unswitch(each)


def run(kernel: Op, context: PassContext) -> None:
    for loop in simt.thread_loops(kernel):
        if loop.starts_at_zero:
            _unswitch(loop)
