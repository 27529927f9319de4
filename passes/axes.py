"""Gives a thread loop other axes. Its x axis is always the one that goes into lanes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from unwarp.dialects import arith, build, ir, scf, simt, types
from unwarp.dialects.ir import Value

Order = tuple[int, int, int]
"""The axes that become x, y and z."""
UNCHANGED: Order = (0, 1, 2)


def spell_out_thread_ids(loop: simt.ThreadLoop, row_length: Value | None = None) -> None:
    """Replaces `simt.thread_id` by its formula, in which `row_length` may stand for the extent in x."""
    if not (ids := ir.find(loop.op, "simt.thread_id")):
        return
    with build.before(ir.ops(loop.body)[0]):
        x, y, z = (
            arith.i32(0) if extent == 1 else arith.cast("index_cast", coordinate, types.integer(32))
            for coordinate, extent in zip(loop.coordinates, loop.extents, strict=True)
        )
        row = arith.without_overflow("addi", y, arith.without_overflow("muli", z, loop.sizes[1]))
        linear = arith.without_overflow(
            "addi", x, arith.without_overflow("muli", row, row_length or loop.sizes[0])
        )
    for op in ids:
        ir.replace(op, [linear])


def adopt_body(old: simt.ThreadLoop, coordinates: Sequence[Value]) -> None:
    """Moves a loop's body to the insertion point, where these 32-bit values stand for its x, y and z."""
    for coordinate, new in zip(old.coordinates, coordinates, strict=True):
        coordinate.replace_all_uses_with(arith.cast("index_cast", new, types.index()))
    for op in ir.body_ops(old.body):
        ir.move_here(op)


def rebuild(
    old: simt.ThreadLoop,
    extents: Sequence[Value],
    coordinates: Callable[[list[Value]], Sequence[Value]] = lambda same: same,
    starts: Sequence[Value] = (),
    most_threads: int = 0,
) -> simt.ThreadLoop:
    """Replaces a loop by one over other extents, in which `coordinates` gives the old ones."""
    most = most_threads or old.max_threads
    with build.before(old.op), simt.thread_loop(simt.block_shape(extents, most), starts) as new:
        adopt_body(old, coordinates(new))
    old.op.erase()
    return simt.loop_around(new[0])


def reorder(loop: simt.ThreadLoop, order: Order) -> simt.ThreadLoop:
    """Warps do not stay whole."""
    spell_out_thread_ids(loop)
    extents = [loop.sizes[each] for each in order]
    return rebuild(loop, extents, lambda new: [new[order.index(each)] for each in range(3)])


@contextmanager
def tried_in(loop: simt.ThreadLoop, order: Order) -> Iterator[simt.ThreadLoop]:
    """The loop with its axes in some order, only to be looked at."""
    if order == UNCHANGED:
        yield loop
        return
    with build.before(loop.op):
        trial = reorder(simt.ThreadLoop(ir.clone(loop.op, {})), order)
    yield trial
    trial.op.erase()


def flatten(loop: simt.ThreadLoop) -> simt.ThreadLoop:
    """Makes x run over linear thread ids, so that a vector may span several rows."""
    x, y, z = loop.sizes
    with build.before(loop.op):
        total = arith.i32(loop.max_threads) if all(loop.extents) else arith.multiply(arith.multiply(x, y), z)
        extents = [total, arith.i32(1), arith.i32(1)]

    def coordinates(new: list[Value]) -> list[Value]:
        row = arith.binary("divui", new[0], x)
        return [
            arith.binary("remui", new[0], x),
            arith.binary("remui", row, y),
            arith.binary("divui", row, y),
        ]

    return rebuild(loop, extents, coordinates)


def _whole_warps_or_flat(loop: simt.ThreadLoop) -> list[simt.ThreadLoop]:
    x, y, z = loop.sizes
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
