"""Runs several neighbouring blocks as one, so that each row of threads goes on through all of them.

    scf.for %b to %run { %tile = simt.shared_alloc; scf.parallel (%y, %x) { A; simt.barrier; B } }
becomes
    scf.for %group { %tiles = simt.shared_alloc; scf.parallel (%y, %b, %x) { A; simt.barrier; B } }

A tile's rows lie far apart in memory, and a CPU only fetches ahead along a row. Where a block's own threads
do not suit lanes, %b takes them in place of %x. Blocks may run in any order, and a barrier for several of
them only takes orders away. So this is legal if each block keeps its own shared arrays, its warps stay whole,
and nothing counts the threads at a barrier.
"""

import math
from dataclasses import dataclass

from unwarp.dialects import arith, build, effects, ir, llvm, scf, simt
from unwarp.dialects.ir import Op, Value
from unwarp.passes import axes, local_arrays
from unwarp.passes.analysis import uniformity
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.memory_objects import Kind, MemoryObjects
from unwarp.passes.analysis.tables import Tables
from unwarp.passes.analysis.walks import Walks
from unwarp.passes.context import PassContext
from unwarp.passes.formulas import hoisted
from unwarp.passes.target import Target
from unwarp.passes.vectorizing import memory
from unwarp.passes.vectorizing.width import Plan, is_lockstep, natural_width

_LONGEST_ROW, _BLOCKS_OF_ANY_SHAPE, _MOST_THREADS = 1024, 16, 32768
_LONGEST_PLAIN_ROW = 4096
"""For threads that keep nothing from one thread loop to the next."""
_FOOTPRINT, _SLOT_BYTES = 72 * 1024, 8
"""How much memory the blocks' own data may take, and a guess at what a thread keeps across barriers."""
_FOOTPRINT_IN_LANES, _LEAST_GAIN = 512 * 1024, 1.1
_MOST_ELEMENTS = 8
"""How many rows of elements a block may cover, and still count as going on from the one before."""
_FEW_THREADS, _FEWEST_TREE_STEPS = 1 / 4, 3
_LINE_BYTES, _SHORT_ROW_BYTES = 64, 512


@dataclass(frozen=True)
class Fusion:
    count: int
    in_lanes: bool = False
    """Whether the blocks take the lanes, with their shared arrays interleaved. Otherwise x keeps them."""


def _keeps_values(threads: simt.ThreadLoop) -> bool:
    """Whether anything that a thread has loaded may cross a barrier."""
    holders, loaded = (
        simt.barrier_holders(threads.op),
        uniformity.spread(op.result for op in llvm.loads(threads.op)),
    )
    earlier, latest = set[Value](), set[Value]()
    for op in ir.body_ops(threads.body):
        if (op in holders and len(op.regions)) or not earlier.isdisjoint(ir.free_values([op])):
            return True
        latest.update(loaded.intersection(op.results))
        earlier = earlier | latest if op in holders else earlier
    return False


def _footprint(threads: simt.ThreadLoop) -> int:
    arrays = sum(simt.Array(each).known_size or _SLOT_BYTES * threads.max_threads for each in threads.arrays)
    return arrays + _SLOT_BYTES * threads.max_threads * _keeps_values(threads)


def _is_legal(run: scf.Counted, threads: simt.ThreadLoop) -> bool:
    ahead = ir.body_ops(run.body)[:-1]
    if not all(
        effects.is_pure(op) or effects.is_plain_load(op) or op.name.startswith("simt.") for op in ahead
    ):
        return False
    of_block = uniformity.spread([run.counter, *(op.result for op in threads.arrays)])
    objects = MemoryObjects()
    own = [llvm.address(op) for op in ahead if llvm.is_load(op) and op.result in of_block]
    written = [each.address for each in map(effects.access, ir.walk(threads.op)) if each and each.writes]
    # Each thread will repeat the block's own loads.
    if own and (llvm.calls(threads.op) or any(objects.may_meet(a, b) for a in own for b in written)):
        return False
    if ir.find(threads.op, "simt.barrier_count", "simt.wait_point"):
        return False
    return not is_lockstep(threads) or (threads.extents[0] or 1) % simt.WARP_SIZE == 0


def _meet_alike(run: scf.Counted, threads: simt.ThreadLoop) -> bool:
    """Whether all threads of all the blocks come to the same barriers, and have little to keep there."""
    holders, own = simt.barrier_holders(threads.op), uniformity.Uniformity(threads)
    of_block = uniformity.spread([run.counter, *(each.result for each in threads.arrays)])
    branching = (op for op in holders if len(op.regions))
    return not (holders and llvm.allocas(threads.op)) and not any(
        own.diverges(op) or scf.condition_of(op) in of_block for op in branching
    )


def _gains(run: scf.Counted, threads: simt.ThreadLoop) -> bool:
    """Whether the next block goes on where this one's rows end, and that makes for longer streams."""
    walks = Walks(threads)
    width, going_on = walks.indices.likely(threads.sizes[0]), {}
    for access in walks.global_accesses(threads.op):
        step, lane = walks.address(access).stride(run.counter), walks.lane_stride(access)
        if step is not None and lane is not None and step != Form():
            row = lane * width
            pitches = walks.address(access).where(lambda atom: ir.is_inside(atom, threads.op)).atoms
            if step == row or (
                0 < step.constant <= _MOST_ELEMENTS * row.constant and not step.atoms & pitches
            ):
                going_on[access] = step
    if not simt.barrier_holders(threads.op):
        return bool(going_on) or threads.extents[0] == 1
    of_row = uniformity.Uniformity(threads, threads.coordinates[1:])
    has_short_rows = any(
        step.constant < _SHORT_ROW_BYTES and not of_row.is_uniform(llvm.address(op))
        for op, step in going_on.items()
    )
    return has_short_rows or (bool(going_on) and _walks_columns(threads, walks))


def _walks_columns(threads: simt.ThreadLoop, walks: Walks) -> bool:
    return any(walks.columns(op) for op in scf.loops(threads.op) if not ir.find(op, *effects.ATOMICS))


def _has_tree(threads: simt.ThreadLoop) -> bool:
    """Whether ever fewer threads work in its phases. Later passes need one block's tables for those."""
    tables, idle_phases, busiest = Tables(threads), 0, 0.0
    for op in ir.body_ops(threads.body):
        if op.name in simt.BARRIERS:
            idle_phases, busiest = idle_phases + (0 < busiest <= _FEW_THREADS), 0
        busiest = max([busiest, *(tables.presence(each).table.mean() for each in llvm.stores(op))])
    return idle_phases >= _FEWEST_TREE_STEPS


def _along_rows(run: scf.Counted, threads: simt.ThreadLoop) -> Fusion | None:
    if not _gains(run, threads) or _has_tree(threads):
        return None
    has_barriers = bool(simt.barrier_holders(threads.op))
    if not all(threads.extents):
        return None if has_barriers else Fusion(_BLOCKS_OF_ANY_SHAPE)
    width = threads.extents[0] or 1
    if not has_barriers and not scf.loops(threads.op):
        return Fusion(_LONGEST_PLAIN_ROW // width)
    most = min(
        _LONGEST_ROW // width, _MOST_THREADS // threads.max_threads, _FOOTPRINT // max(_footprint(threads), 1)
    )
    return Fusion(1 << most.bit_length() - 1) if most > 1 else None


def _in_lanes(run: scf.Counted, threads: simt.ThreadLoop, target: Target) -> Fusion | None:
    """For blocks whose threads would gather from shared memory again and again, as along a wavefront."""
    arrays = [each.result for each in threads.arrays]
    if not (arrays and all(threads.extents) and all(map(local_arrays.can_interleave, arrays))) or is_lockstep(
        threads
    ):
        return None
    if _footprint(threads) * target.lanes > _FOOTPRINT_IN_LANES or ir.find(threads.op, *effects.ATOMICS):
        return None
    rounds = [op for op in simt.barrier_holders(threads.op) if scf.is_loop(op)]
    if not (repeated := [op for loop in rounds for op in llvm.loads(loop)]):
        return None
    own = Plan.at(natural_width(threads, target), threads, target)
    shared = (op for op in repeated if own.lanes.objects.is_only(llvm.address(op), Kind.SHARED))
    if not any(memory.pattern(op, own.lanes, target) == memory.Pattern.SCATTERED for op in shared):
        return None
    fusion = Fusion(target.lanes, in_lanes=True)
    with build.before(run.op):
        copy = ir.clone(run.op, {})
    trial = _fuse(scf.Counted(copy), fusion)
    cost = Plan.at(target.lanes, simt.thread_loops(trial)[0], target).cost.per_thread
    trial.erase()
    return fusion if cost * _LEAST_GAIN < own.cost.per_thread else None


def _own_array(array: Op, block: Value, shape: Op, fusion: Fusion) -> Value:
    """Makes room for all the blocks' copies of an array, and gives this block's."""
    with build.after(shape):
        # An odd number of lines, so that the copies fall into different sets of the cache.
        lines = arith.binary("divui", arith.add(simt.Array(array).size, _LINE_BYTES - 1), _LINE_BYTES)
        size = arith.multiply(arith.binary("ori", lines, 1), _LINE_BYTES)
        if (known := simt.Array(array).known_size) is not None:
            size = arith.i32((-(-known // _LINE_BYTES) | 1) * _LINE_BYTES)
        start = simt.shared_alloc(arith.multiply(size, fusion.count))
    if fusion.in_lanes:
        return llvm.offset(start, block, local_arrays.interleave(array.result, fusion.count) or 0)
    return llvm.offset(start, arith.multiply(block, arith.resize(size, 64, signed=True)))


def _hoist_invariants(run: scf.Counted) -> None:
    """A run has at least one block, and no block may count on what another writes."""
    for op in filter(effects.only_reads, ir.body_ops(run.body)):
        if not any(ir.is_inside(each, run.op) for each in op.operands):
            op.move_before(run.op)


def _fuse(run: scf.Counted, fusion: Fusion) -> Op:
    """Replaces the run by a loop over groups of its blocks."""
    (threads,), most = simt.thread_loops(run.op), fusion.count
    axes.spell_out_thread_ids(threads)
    _hoist_invariants(run)
    with build.before(run.op):
        for op in (threads.shape, *threads.arrays):
            ir.substitute(op, {each: hoisted(each, run.op, {}) or each for each in op.operands})
        groups = arith.binary("divui", arith.add(run.count, most - 1), most)
    width, height, depth = threads.sizes
    with build.before(run.op), scf.for_(groups) as group:
        first = arith.without_overflow("muli", group, arith.i64(most))
        left = arith.binary("maxsi", arith.binary("subi", run.count, first), 1)
        blocks = arith.resize(arith.binary("minsi", left, most), 32, signed=True)
        rows = math.prod(filter(None, threads.extents[1:])) if all(threads.extents[1:]) else None
        extents = [blocks, width] if fusion.in_lanes else [width, blocks]
        shape = simt.block_shape(
            [*extents, arith.multiply(height, depth) if rows is None else arith.i32(rows)],
            threads.max_threads * most,
        )
        with simt.thread_loop(shape) as (one, other, row):
            x, block = (other, one) if fusion.in_lanes else (one, other)
            number = arith.resize(block, 64, signed=True)
            run.counter.replace_all_uses_with(arith.without_overflow("addi", first, number))
            for op in threads.arrays:
                op.result.replace_all_uses_with(_own_array(op, number, shape, fusion))
            for op in filter(effects.only_reads, ir.body_ops(run.body)):
                ir.move_here(op)
            is_flat = threads.extents[2] == 1
            y, z = (
                (row, arith.i32(0))
                if is_flat
                else (arith.binary(name, row, height) for name in ("remui", "divui"))
            )
            axes.adopt_body(threads, [x, y, z])
    run.op.erase()
    return ir.owner(ir.defining_block(group))


def run(kernel: Op, context: PassContext) -> None:
    for each in simt.runs(kernel):
        for threads in simt.thread_loops(each.op):
            if _is_legal(each, threads) and _meet_alike(each, threads):
                fusion = _in_lanes(each, threads, context.target) or _along_rows(each, threads)
                if fusion is not None:
                    manner = "in the lanes" if fusion.in_lanes else "as one"
                    context.remark(threads.op, f"up to {fusion.count} neighbouring blocks run {manner}")
                    if not fusion.in_lanes and _walks_columns(threads, Walks(threads)):
                        blocks = next(op for op in ir.ancestors(each.op) if op in simt.block_loops(kernel))
                        blocks.attributes[simt.GRAIN] = build.number(fusion.count)
                    _fuse(each, fusion)
