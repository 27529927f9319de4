"""Puts threads in SIMD lanes.

    scf.parallel (%z, %y, %x) { %v = llvm.load a[%x] : f32 }
becomes
    scf.for %z, %y, and each 16 of x { %v = llvm.load a[%x0] : vector<16xf32> }

Threads between two barriers may run in any order, so running some of them in step is always legal. Code
with warp collectives or volatile memory runs 32 lanes wide, so that a warp is a vector.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from unwarp.dialects import arith, build, ir, scf, simt, types, vector
from unwarp.dialects.ir import Op, Value
from unwarp.passes import local_arrays, simplify
from unwarp.passes.analysis.conditions import Test, conjuncts
from unwarp.passes.context import PassContext
from unwarp.passes.formulas import follows_from
from unwarp.passes.vectorizing import bounds, layout
from unwarp.passes.vectorizing.control import Emitter
from unwarp.passes.vectorizing.values import Values
from unwarp.passes.vectorizing.width import Plan, is_lockstep, iterates_in_registers, natural_width, widened

_NARROWEST_ROW = 4
"""Blocks with shorter rows are flattened."""
_LIGHT_LOOP_OPS, _MOST_UNROLLED_OPS = 32, 800


def _arrange(loop: simt.ThreadLoop) -> list[simt.ThreadLoop]:
    if is_lockstep(loop):
        return layout.along_warps(loop)
    x, y, z = loop.extents
    if x is None or y == z == 1:
        return [loop]
    is_short = x < _NARROWEST_ROW or (x < simt.WARP_SIZE and iterates_in_registers(loop))
    return [layout.flatten(loop) if is_short else loop]


def _replicate_local_arrays(loop: simt.ThreadLoop, width: int) -> None:
    def allocate(size: int) -> Value:
        with build.before(loop.op):
            return simt.shared_alloc(size)

    for alloca in ir.find(loop.op, "llvm.alloca"):
        with build.before(alloca):
            lane = arith.binary(
                "andi", arith.cast("index_cast", loop.coordinates[0], types.integer(32)), width - 1
            )
        local_arrays.replicate(alloca, width, lane, allocate)


@contextmanager
def _vectors(extents: list[Value], width: int, unrolled: bool = False) -> Iterator[list[Value]]:
    """Loops over a block, and gives the x, y and z of each vector's first thread."""
    count = arith.binary("divui", arith.add(extents[0], width - 1), width)
    with scf.for_(extents[2]) as z, scf.for_(extents[1]) as y, scf.for_(count, unrolled) as step:
        yield [arith.without_overflow("muli", step, arith.i32(width)), y, z]


def _emit_scalar(loop: simt.ThreadLoop, extents: list[Value]) -> None:
    with _vectors(extents, 1) as coordinates:
        indices = [arith.cast("index_cast", each, types.index()) for each in coordinates]
        ir.clone_all(ir.body_ops(loop.body), dict(zip(loop.coordinates, indices, strict=True)))


def _has_fixed_masks(loop: simt.ThreadLoop, extent: Value, plan: Plan) -> bool:
    """Whether a short row has branches whose masks become constants once its vectors are written out."""
    vectors, ops = (ir.constant_of(extent) or 0) // plan.lanes.width, ir.walk(loop.op)
    if not 1 < vectors * len(ops) <= _MOST_UNROLLED_OPS or any(op.name == "scf.while" for op in ops):
        return False
    tests = (part for op in ops if op.name == "scf.if" for part in conjuncts(Test(op.operands[0])))
    return any(
        not plan.lanes.is_uniform(each.value) and follows_from(each.value, loop.coordinates[0])
        for each in tests
    )


def _emit_vector(loop: simt.ThreadLoop, extents: list[Value], plan: Plan, context: PassContext) -> None:
    width, extent = plan.lanes.width, loop.extents[0]
    with _vectors(extents, width, _has_fixed_masks(loop, extents[0], plan)) as (x, y, z):
        mask = is_full = None
        if extent is None or extent % width:
            remaining = arith.binary("subi", loop.shape.operands[0], x)
            mask = arith.compare("slt", vector.steps(width, x.type), vector.splat(remaining, width))
            is_full = arith.compare("sge", remaining, width)
        values = Values(plan.lanes, context, mask)
        first, *others = (arith.cast("index_cast", each, types.index()) for each in (x, y, z))
        values.define_base(loop.coordinates[0], first)
        for old, new in zip(loop.coordinates[1:], others, strict=True):
            values.define(old, new)
        Emitter(values, plan.cost.scalar_parts, is_full).block(loop.body)


def _reason_for_scalar(loop: simt.ThreadLoop, plan: Plan, context: PassContext) -> str | None:
    if "vectorize" in context.disabled and not is_lockstep(loop):
        return "vectorizing is switched off"
    if plan.lanes.width == 1:
        return "the block has one thread"
    return "vector code would be slower" if plan.cost.prefers_scalar else None


def _lower(loop: simt.ThreadLoop, context: PassContext) -> None:
    width, has_local_arrays = natural_width(loop, context.target), bool(ir.find(loop.op, "llvm.alloca"))
    _replicate_local_arrays(loop, width)
    plan = Plan.at(width, loop, context.target)
    if not has_local_arrays and "wide-vectors" not in context.disabled:
        plan = widened(loop, plan, context.target)
    reason = _reason_for_scalar(loop, plan, context)
    context.remark(loop.op, f"scalar: {reason}" if reason else f"vector width {plan.lanes.width}")
    with build.before(loop.op):
        extents = bounds.working_extents(loop)
        is_narrowed = extents[0] != loop.shape.operands[0]
        if reason:
            _emit_scalar(loop, extents)
        elif is_narrowed and not is_lockstep(loop) and len(ir.walk(loop.op)) <= _LIGHT_LOOP_OPS:
            # A load of part of a recent masked store stalls, as in the last steps of a tree reduction.
            is_few = arith.compare("sle", extents[0], width // 2)
            scf.if_(
                is_few,
                lambda: _emit_scalar(loop, extents),
                lambda: _emit_vector(loop, extents, plan, context),
            )
        else:
            _emit_vector(loop, extents, plan, context)
    loop.op.erase()


def run(kernel: Op, context: PassContext) -> None:
    for original in simt.thread_loops(kernel):
        for loop in _arrange(original):
            layout.spell_out_thread_ids(loop)
    simplify.run(kernel, context)
    for loop in simt.thread_loops(kernel):
        _lower(loop, context)
    for shape in ir.find(kernel, "simt.block_shape"):
        shape.erase()
