"""Gives a kernel a second body for the number of steps that the host usually asks for.

    blocks { threads { scf.while (%step) { A; simt.barrier; %step < %steps } } }
becomes, where launches pass `min(2, what is left)`
    scf.if %steps == 2 { the same with 2 for %steps } else { the blocks }

That is only done where `unroll` will then write the loop out.
"""

from unwarp.dialects import arith, build, ir, scf, simt
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis.ranges import Range
from unwarp.passes.context import PassContext
from unwarp.passes.formulas import Formulas
from unwarp.passes.raising import unroll


def _unrolls(threads: simt.ThreadLoop, parameter: Value, usual: int) -> bool:
    loops = (op for op in simt.barrier_holders(threads.op) if scf.is_while(op))
    return any(
        unroll.plan(op, threads, {parameter: Range(usual, usual)}) and unroll.plan(op, threads, {}) is None
        for op in loops
    )


def _copy(blocks: Op, parameter: Value, usual: int) -> None:
    ahead = ir.ops(blocks.block)[: ir.ops(blocks.block).index(blocks)]
    derived = Formulas([parameter])

    def with_usual_count() -> None:
        formulas = [op for op in ahead if any(each in derived for each in op.results)]
        ir.clone_all([*formulas, blocks], {parameter: arith.constant(usual, parameter.type)})

    with build.after(blocks):
        scf.if_(arith.compare("eq", parameter, usual), with_usual_count, lambda: ir.move_here(blocks))


def run(kernel: Op, context: PassContext) -> None:
    for parameter in ir.arguments(ir.body(kernel)):
        usual, found = simt.usual_value(parameter), simt.thread_loops(kernel)
        if usual is not None and len(found) == 1 and _unrolls(found[0], parameter, usual):
            context.remark(found[0].op, f"launches of {usual} steps get code of their own")
            _copy(simt.block_loops(kernel)[0], parameter, usual)
