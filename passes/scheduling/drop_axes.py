"""Runs one row for all, where the threads never ask which row they are in.

    scf.parallel (%y, %x) to (8, 32) { store f(%x), a[%x] }
becomes
    scf.parallel (%y, %x) to (1, 32) { store f(%x), a[%x] }

Such rows may run in step, and then do just what one does. This is legal when all that they do to memory is
plain loads and stores, and nothing counts them.
"""

from unwarp.dialects import arith, build, effects, ir, simt
from unwarp.dialects.ir import Op
from unwarp.passes.context import PassContext


def _is_repeatable(op: Op) -> bool:
    is_plain = effects.is_pure(op) or effects.is_plain_load(op) or effects.is_plain_store(op)
    return (is_plain and op.name != "simt.thread_id") or op.name in (*effects.STRUCTURE, "simt.barrier")


def run(kernel: Op, context: PassContext) -> None:
    for loop in simt.thread_loops(kernel):
        unused = [
            axis for axis in (1, 2) if loop.extents[axis] != 1 and not ir.is_used(loop.coordinates[axis])
        ]
        is_alone = len({*ir.users(loop.shape.results[0])}) == 1
        if unused and is_alone and all(map(_is_repeatable, ir.walk(loop.op))):
            with build.before(loop.shape):
                for axis in unused:
                    ir.set_operand(loop.shape, axis, arith.i32(1))
