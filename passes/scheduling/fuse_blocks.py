"""Runs several neighbouring blocks as one, so that each row of threads goes on through all of them.

    scf.for %b to %run { %tile = simt.shared_alloc; scf.parallel (%y, %x) { A; simt.barrier; B } }
becomes
    scf.for %group { %tiles = simt.shared_alloc; scf.parallel (%y, %b, %x) { A; simt.barrier; B } }

A tile's rows lie far apart in memory, and a CPU only fetches ahead along a row. Blocks may run in any order,
and a barrier for several of them only takes orders away. So this is legal if each block keeps its own shared
arrays, its warps stay whole, and nothing counts the threads at a barrier.
"""

import math

from unwarp.dialects import arith, build, effects, ir, llvm, scf, simt
from unwarp.dialects.ir import Op
from unwarp.passes.analysis import uniformity
from unwarp.passes.analysis.forms import Form
from unwarp.passes.context import PassContext
from unwarp.passes.formulas import hoisted
from unwarp.passes.scheduling import axes
from unwarp.passes.scheduling.walks import Walks
from unwarp.passes.vectorizing.width import is_lockstep

_LONGEST_ROW, _BLOCKS_OF_ANY_SHAPE, _MOST_THREADS = 1024, 16, 32768
_LONGEST_PLAIN_ROW = 4096
"""For threads that keep nothing from one thread loop to the next."""
_FOOTPRINT, _SLOT_BYTES = 28 * 1024, 8
"""How much memory the blocks' own data may take, and a guess at what a thread keeps across barriers."""
_MOST_ELEMENTS = 8
"""How many rows of elements a block may cover, and still count as going on from the one before."""
_LINE_BYTES, _SHORT_ROW_BYTES = 64, 512


def _own_bytes(array: Op) -> int | None:
    """An odd number of lines, so that the blocks' arrays fall into different sets of the cache."""
    size = ir.constant_of(array.operands[0])
    return None if size is None else (-(-size // _LINE_BYTES) | 1) * _LINE_BYTES


def _is_legal(run: scf.Counted, threads: simt.ThreadLoop) -> bool:
    if not all(effects.is_pure(op) or op.name.startswith("simt.") for op in ir.body_ops(run.body)[:-1]):
        return False
    if ir.find(threads.op, "simt.barrier_count", "simt.wait_point"):
        return False
    return not is_lockstep(threads) or (threads.extents[0] or 1) % simt.WARP_SIZE == 0


def _meet_alike(run: scf.Counted, threads: simt.ThreadLoop) -> bool:
    """Whether all threads of all the blocks come to the same barriers, and have little to keep there."""
    holders, own = simt.barrier_holders(threads.op), uniformity.Uniformity(threads)
    of_block = uniformity.spread([run.counter, *(each.result for each in threads.arrays)])
    branching = (op for op in holders if len(op.regions))
    return not (holders and ir.find(threads.op, "llvm.alloca")) and not any(
        own.diverges(op) or scf.condition_of(op) in of_block for op in branching
    )


def _gains(run: scf.Counted, threads: simt.ThreadLoop) -> bool:
    """Whether the next block goes on where this one's rows end, and that makes for longer streams."""
    walks = Walks(threads)
    width, going_on = walks.indices.likely(threads.shape.operands[0]), {}
    for access in walks.global_accesses(threads.op):
        step, lane = walks.address(access).stride(run.counter), walks.lane_stride(access)
        if step is not None and lane is not None and step != Form():
            row = lane * width
            if step == row or 0 < step.constant <= _MOST_ELEMENTS * row.constant:
                going_on[access] = step
    if not simt.barrier_holders(threads.op):
        return bool(going_on) or threads.extents[0] == 1
    of_row = uniformity.Uniformity(threads, threads.coordinates[1:])
    has_short_rows = any(
        step.constant < _SHORT_ROW_BYTES and not of_row.is_uniform(op.operands[-1])
        for op, step in going_on.items()
    )
    return has_short_rows or (bool(going_on) and any(map(walks.columns, ir.find(threads.op, *scf.LOOPS))))


def _count(run: scf.Counted, threads: simt.ThreadLoop) -> int:
    sizes = [_own_bytes(each) for each in threads.arrays]
    if not (_is_legal(run, threads) and _meet_alike(run, threads) and _gains(run, threads)) or None in sizes:
        return 1
    has_barriers = bool(simt.barrier_holders(threads.op))
    if not all(threads.extents):
        return 1 if has_barriers else _BLOCKS_OF_ANY_SHAPE
    if not has_barriers and not ir.find(threads.op, *scf.LOOPS):
        return max(_LONGEST_PLAIN_ROW // (threads.extents[0] or 1), 1)
    own = sum(filter(None, sizes)) + _SLOT_BYTES * threads.max_threads * has_barriers
    most = min(
        _LONGEST_ROW // (threads.extents[0] or 1),
        _MOST_THREADS // threads.max_threads,
        _FOOTPRINT // max(own, 1),
    )
    return 1 << max(most, 1).bit_length() - 1


def _fuse(run: scf.Counted, threads: simt.ThreadLoop, most: int) -> None:
    axes.spell_out_thread_ids(threads)
    ahead, arrays = [op for op in ir.body_ops(run.body) if effects.is_pure(op)], threads.arrays
    width, height, depth = (hoisted(each, run.op, {}) or each for each in threads.shape.operands)
    rows = math.prod(filter(None, threads.extents[1:])) if all(threads.extents[1:]) else None
    with scf.for_(arith.binary("divui", arith.add(run.count, most - 1), most)) as group:
        first = arith.without_overflow("muli", group, arith.i64(most))
        left = arith.binary("maxsi", arith.binary("subi", run.count, first), 1)
        blocks = arith.resize(arith.binary("minsi", left, most), 32, signed=True)
        extents = [width, blocks, arith.multiply(height, depth) if rows is None else arith.i32(rows)]
        shape = simt.block_shape(extents, threads.max_threads * most)
        memory = {op: simt.shared_alloc((_own_bytes(op) or 0) * most) for op in arrays}
        with simt.thread_loop(shape) as (x, block, row):
            number = arith.resize(block, 64, signed=True)
            run.counter.replace_all_uses_with(arith.without_overflow("addi", first, number))
            for op, start in memory.items():
                op.result.replace_all_uses_with(llvm.offset(start, number, _own_bytes(op) or 1))
            for op in ahead:
                ir.move_here(op)
            is_flat = threads.extents[2] == 1
            y, z = (
                (row, arith.i32(0))
                if is_flat
                else (arith.binary(name, row, height) for name in ("remui", "divui"))
            )
            axes.adopt_body(threads, [x, y, z])


def run(kernel: Op, context: PassContext) -> None:
    for each in simt.runs(kernel):
        for threads in simt.thread_loops(each.op):
            if (most := _count(each, threads)) > 1:
                context.remark(threads.op, f"up to {most} neighbouring blocks run as one")
                with build.before(each.op):
                    _fuse(each, threads, most)
                each.op.erase()
