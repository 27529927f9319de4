"""Lets a kernel end as usual after a fault, which jumps back to the start of its chunk of blocks.

    scf.while (%c) { omp.parallel { chunk } }
becomes
    scf.while (%c && goes_on()) { omp.parallel { if (!setjmp(landing())) { chunk } } }

The runtime then skips the chunks that remain. The loops around them, which come from grid barriers, may wait
for what the chunks would have done, so they ask too.
"""

from collections.abc import Callable

from unwarp.dialects import arith, build, ir, llvm, scf, types
from unwarp.dialects.ir import Op
from unwarp.passes.context import PassContext


def guard(chunk: Callable[[], None]) -> None:
    landing = llvm.call("__unwarp_landing", [], types.pointer()).result
    scf.if_(arith.compare("eq", llvm.call("_setjmp", [landing], types.integer(32)).result, 0), chunk)
    llvm.call("__unwarp_leave_chunk", [])


def _guard_body(nest: Op) -> None:
    ops = ir.body_ops(ir.body(nest))

    def chunk() -> None:
        for op in ops:
            ir.move_here(op)

    with build.before(ir.terminator(ir.body(nest))):
        guard(chunk)


def _around_teams(within: Op, name: str) -> list[Op]:
    # Not those within a team, which would have to agree on the round. Only edited IR has such loops.
    return [each for each in ir.find(within, name) if ir.find(each, "omp.parallel")]


def _add_exits(kernel: Op) -> None:
    while counted := _around_teams(kernel, "scf.for"):
        scf.Counted(counted[0]).as_while()
    for loop in map(scf.Loop, _around_teams(kernel, "scf.while")):
        with build.before(end := ir.terminator(loop.before)):
            answer = llvm.call("__unwarp_goes_on", [], types.integer(32)).result
            ir.set_operand(end, 0, arith.binary("andi", loop.condition, arith.compare("ne", answer, 0)))


def run(kernel: Op, context: PassContext) -> None:
    for call in llvm.calls(kernel):
        if llvm.callee_of(call) == "__unwarp_enter_chunk" and call.parent.name == "omp.loop_nest":
            _guard_body(call.parent)
    _add_exits(kernel)
