"""Arranges a thread loop so that its x axis is the one that goes into lanes."""

from unwarp.dialects import arith, build, ir, scf, simt, types
from unwarp.dialects.ir import Value


def spell_out_thread_ids(loop: simt.ThreadLoop, row_length: Value | None = None) -> None:
    """Replaces `simt.thread_id` by its formula, in which `row_length` may stand for the extent in x."""
    with build.before(ir.ops(loop.body)[0]):
        x, y, z = (
            arith.i32(0) if extent == 1 else arith.cast("index_cast", coordinate, types.integer(32))
            for coordinate, extent in zip(loop.coordinates, loop.extents, strict=True)
        )
        row = arith.without_overflow("addi", y, arith.without_overflow("muli", z, loop.shape.operands[1]))
        linear = arith.without_overflow(
            "addi", x, arith.without_overflow("muli", row, row_length or loop.shape.operands[0])
        )
    for op in ir.find(loop.op, "simt.thread_id"):
        ir.replace(op, [linear])


def flatten(loop: simt.ThreadLoop) -> simt.ThreadLoop:
    """Makes x run over linear thread ids, so that a vector may span several rows."""
    x, y, z = ir.operands(loop.shape)
    with build.before(loop.op):
        total = arith.i32(loop.max_threads) if all(loop.extents) else arith.multiply(arith.multiply(x, y), z)
        with simt.thread_loop(simt.block_shape([total, arith.i32(1), arith.i32(1)])) as (linear, _, _):
            row = arith.binary("divui", linear, x)
            coordinates = [
                arith.binary("remui", linear, x),
                arith.binary("remui", row, y),
                arith.binary("divui", row, y),
            ]
            for old, new in zip(loop.coordinates, coordinates, strict=True):
                for user in ir.users(old):
                    ir.replace(user, [new])
            for op in ir.body_ops(loop.body):
                ir.move_here(op)
    loop.op.erase()
    return simt.ThreadLoop(ir.owner(ir.defining_block(linear)))


def _whole_warps_or_flat(loop: simt.ThreadLoop) -> list[simt.ThreadLoop]:
    x, y, z = ir.operands(loop.shape)
    copies: list[simt.ThreadLoop] = []

    def copy() -> None:
        copies.append(simt.ThreadLoop(ir.clone(loop.op, {})))

    with build.before(loop.op):
        rounded = arith.binary("andi", x, -simt.WARP_SIZE)
        one_row = arith.compare("eq", arith.multiply(y, z), 1)
        scf.if_(arith.binary("ori", arith.compare("eq", rounded, x), one_row), copy, copy)
    loop.op.erase()
    spell_out_thread_ids(copies[0], rounded)
    return [copies[0], flatten(copies[1])]


def along_warps(loop: simt.ThreadLoop) -> list[simt.ThreadLoop]:
    """Loops in which each 32 lanes along x are one warp. Two, chosen at run time, if the shape is unknown."""
    x, y, z = loop.extents
    if y == z == 1 or (x is not None and x % simt.WARP_SIZE == 0):
        return [loop]
    return [flatten(loop)] if x is not None else _whole_warps_or_flat(loop)
