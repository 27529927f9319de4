"""Puts threads in SIMD lanes.

    scf.parallel (%z, %y, %x) { %v = llvm.load a[%x] : f32 }
becomes
    scf.for %z, %y, and each 16 of x { %v = llvm.load a[%x0] : vector<16xf32> }

Threads between two barriers may run in any order, so running some of them in step is always legal. Code
with warp collectives or volatile memory runs 32 lanes wide, so that a warp is a vector. Shuffles within
smaller groups only need a group to be one.
"""

from unwarp.dialects import arith, build, effects, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes import axes, local_arrays, simplify
from unwarp.passes.analysis.lanes import Lanes, Shape
from unwarp.passes.analysis.uniformity import Uniformity
from unwarp.passes.context import PassContext
from unwarp.passes.lowering import lower_atomics
from unwarp.passes.vectorizing import rows
from unwarp.passes.vectorizing.width import Plan, is_lockstep, iterates_in_registers, natural_width, widened

_NARROWEST_ROW = 4
"""Blocks with shorter rows are flattened."""


def _arrange(loop: simt.ThreadLoop) -> list[simt.ThreadLoop]:
    if is_lockstep(loop):
        return axes.along_warps(loop)
    x, y, z = loop.extents
    if x is None or y == z == 1 or not loop.starts_at_zero:
        return [loop]
    is_short = x < _NARROWEST_ROW or (x < simt.WARP_SIZE and iterates_in_registers(loop))
    return [axes.flatten(loop) if is_short else loop]


def _replicate_local_arrays(loop: simt.ThreadLoop, width: int) -> None:
    def allocate(size: int) -> Value:
        with build.before(loop.op):
            return simt.shared_alloc(size)

    for alloca in llvm.allocas(loop.op):
        with build.before(alloca):
            lane = arith.binary(
                "andi", arith.cast("index_cast", loop.coordinates[0], types.integer(32)), width - 1
            )
        local_arrays.replicate(alloca, width, lane, allocate)


def _expand_side_by_side_atomics(loop: simt.ThreadLoop, width: int) -> bool:
    """Where each lane has the next element, and no other worker can reach it, a load and a store serve.

    Says whether there were any. The width must then stay, since further lanes might share an element.
    """
    if atomics := list(filter(lower_atomics.is_uncontended, llvm.atomic_updates(loop.op))):
        lanes = Lanes(loop, width)
        atomics = [op for op in atomics if lanes[llvm.address(op)] == Shape(effects.accessed_size(op), True)]
    for op in atomics:
        lower_atomics.expand(op)
    return bool(atomics)


def _reason_for_scalar(loop: simt.ThreadLoop, plan: Plan, context: PassContext) -> str | None:
    if "vectorize" in context.disabled and not is_lockstep(loop):
        return "vectorizing is switched off"
    if plan.lanes.width == 1:
        return "the block has one thread"
    return "vector code would be slower" if plan.cost.prefers_scalar else None


def _lower(loop: simt.ThreadLoop, context: PassContext) -> None:
    width, has_local_arrays = natural_width(loop, context.target), bool(llvm.allocas(loop.op))
    _replicate_local_arrays(loop, width)
    if counted := [op for op in scf.counted_loops(loop.op) if not scf.Counted(op).has_lanes]:
        for op in list(filter(Uniformity(loop, loop.coordinates[:1]).diverges, reversed(counted))):
            scf.Counted(op).as_while()
    is_width_fixed = _expand_side_by_side_atomics(loop, width) or has_local_arrays
    plan = Plan.at(width, loop, context.target)
    if not is_width_fixed and "wide-vectors" not in context.disabled:
        plan = widened(loop, plan, context.target)
    reason = _reason_for_scalar(loop, plan, context)
    context.remark(loop.op, f"scalar: {reason}" if reason else f"vector width {plan.lanes.width}")
    with build.before(loop.op):
        rows.emit(loop, None if reason else plan, context)
    loop.op.erase()


def run(kernel: Op, context: PassContext) -> None:
    for original in simt.thread_loops(kernel):
        for loop in _arrange(original):
            axes.spell_out_thread_ids(loop)
    simplify.run(kernel, context)
    for loop in simt.thread_loops(kernel):
        _lower(loop, context)
    for op in ir.find(kernel, "simt.block_shape", "simt.poll"):
        if op.name == "simt.poll":  # in scalar code
            with build.before(op):
                ir.replace(op, [op.operands[0], arith.boolean(True)])
        else:
            op.erase()
