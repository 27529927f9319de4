"""Lets x and y change places, among threads or among blocks, where memory runs along y.

    scf.parallel (%by, %bx) { scf.parallel (%y, %x) { load a[(%bx * 16 + %x) * %n + %by * 16 + %y] } }
becomes
    scf.parallel (%bx, %by) { scf.parallel (%x, %y) { the same } }

Runs, fused blocks and lanes all follow the innermost axis. Blocks may run in any order, and so may threads
between two barriers, wherever they need not form warps.
"""

from unwarp.dialects import build, effects, ir, scf, simt
from unwarp.dialects.ir import Op, Value
from unwarp.passes import axes
from unwarp.passes.analysis import induction
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.walks import Walks
from unwarp.passes.context import PassContext
from unwarp.passes.vectorizing.width import is_lockstep

_SHORTEST_AXIS, _IN_LOOP = 4, 8
_NEAREST_BLOCKS = 4096
"""In elements: blocks that lie closer than this go on from one another."""


def _at_start(address: Form, walks: Walks) -> Form:
    """In the first iteration of the loops that advance it, which have no counters yet."""
    for atom in address.atoms:
        if (found := induction.find(atom, lambda _: True)) is not None:
            address = address.substitute(atom, _at_start(walks.indices.likely(found.initial), walks))
    return address


def _weight(walks: Walks, axis: Value, farthest: int) -> int:
    """Of the global accesses that a step along an axis moves by a few elements."""
    total = 0
    for op in walks.global_accesses(walks.threads.op):
        step = _at_start(walks.address(op), walks).stride(axis)
        if step is not None and 0 < abs(step.number or 0) <= farthest * effects.accessed_size(op):
            total += _IN_LOOP ** sum(scf.is_loop(each) for each in ir.between(op, walks.threads.op))
    return total


def _is_asked_for(axis: Value) -> bool:
    return any(ir.is_used(each) for op in ir.users(axis) for each in op.results)


def _turn_blocks(blocks: Op) -> None:
    (_, y, x), bounds = ir.body(blocks).arguments, scf.parallel_bounds(blocks)
    for user, operand, other in [(*use, other) for own, other in ((x, y), (y, x)) for use in ir.uses(own)]:
        ir.set_operand(user, operand, other)
    for place, bound in zip((4, 5), bounds[:0:-1], strict=True):
        ir.set_operand(blocks, place, bound)
    blocks.attributes[simt.TURNED] = build.unit()


def _turn(blocks: Op, threads: simt.ThreadLoop, context: PassContext) -> None:
    walks, (_, block_y, block_x), (x, y, _) = Walks(threads), ir.body(blocks).arguments, threads.coordinates
    are_free = not (threads.arrays or is_lockstep(threads) or simt.barrier_holders(threads.op))
    turns_threads = are_free and (threads.extents[1] or _SHORTEST_AXIS) >= _SHORTEST_AXIS
    turns_threads = turns_threads and _weight(walks, y, 1) > _weight(walks, x, 1)
    along_y, along_x = (_weight(walks, each, _NEAREST_BLOCKS) for each in (block_y, block_x))
    if _is_asked_for(block_y) and (not _is_asked_for(block_x) or along_y > 2 * along_x):
        context.remark(threads.op, "blocks follow one another along y")
        _turn_blocks(blocks)
    if turns_threads:
        context.remark(threads.op, "lanes run along y")
        old = threads.shape
        axes.reorder(threads, (1, 0, 2))
        old.erase()


def run(kernel: Op, context: PassContext) -> None:
    for blocks in simt.block_loops(kernel):
        if (
            len(found := simt.thread_loops(blocks)) == 1
            and len(set(ir.users(found[0].shape.results[0]))) == 1
        ):
            _turn(blocks, found[0], context)
