"""Shares out chunks without the OpenMP library's loop scheduler, which takes microseconds and steals early.

    omp.parallel if %shared { omp.wsloop %chunk { body } }
becomes
    scf.if %shared { omp.parallel { scf.if %chunks <= threads { body(my number) }
                                    else { body(each that the runtime hands me) } } }
    else { body(0) }

The body moves into a function, so that it is compiled once. A fault in it jumps back to just before its call.
"""

from unwarp.dialects import arith, build, ir, llvm, scf, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes.context import PassContext
from unwarp.passes.lowering import landings
from unwarp.passes.lowering.outlining import Outlined


def _ask(function: str) -> Value:
    return llvm.call(function, [], types.integer(32)).result


def _shortcut(region: Op, shared_loop: Op, kernel: Op, name: str) -> None:
    (nest,) = ir.ops(ir.body(shared_loop))
    outer, chunk, chunks = ir.body_ops(ir.body(region)), ir.body(nest).arguments[0], nest.operands[1]
    set_up, epilogue = outer[: outer.index(shared_loop)], outer[outer.index(shared_loop) + 1 :]
    work = [*set_up, *ir.body_ops(ir.body(nest))]
    function = Outlined(work, kernel, name)

    def run(number: Value) -> None:
        def call() -> None:
            function.call([number if each == chunk else each for each in function.inputs])

        landings.guard(call)

    def one_each() -> None:
        mine = _ask("omp_get_thread_num")
        scf.if_(arith.compare("ult", mine, chunks), lambda: run(mine))

    def alone() -> None:
        run(arith.zero(chunk.type))
        ir.clone_all(epilogue, {})

    def next_chunk(state: list[Value]) -> tuple[Value, list[Value]]:
        number = llvm.call("__unwarp_next_chunk", [dealt, *state], types.integer(32)).result
        return arith.compare("ne", number, -1), [number, *state]

    def take_turn(state: list[Value]) -> list[Value]:
        run(state[0])
        return state[1:]

    def several_each() -> None:
        scf.while_([_ask("omp_get_thread_num")], next_chunk, take_turn)

    def together() -> None:
        ir.move_here(ir.defining_op(dealt))
        ir.move_here(region)

    with build.before(region):
        dealt = llvm.call("__unwarp_deal_chunks", [chunks], types.pointer()).result
    with build.after(shared_loop):
        scf.if_(arith.compare("ule", chunks, _ask("omp_get_num_threads")), one_each, several_each)
    with build.after(region):
        scf.if_(region.operands[0], together, alone)
    for op in (shared_loop, *reversed(set_up)):
        op.erase()


def run(kernel: Op, context: PassContext) -> None:
    for number, region in enumerate(ir.find(kernel, "omp.parallel")):
        loops = ir.find(region, "omp.wsloop")
        if len(loops) == 1 and loops[0].parent == region and len(region.operands) == 1:
            _shortcut(region, loops[0], kernel, f"{ir.symbol_name(kernel)}.chunk{number or ''}")
