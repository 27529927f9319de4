"""Makes a block go through a grid-stride loop together, one iteration at a time.

    scf.while (%i) { load a[%i]; %i += %grid_size; %i < %n }
becomes
    scf.while (%i) { load a[%i]; %i += %grid_size; simt.barrier; the whole block goes on }
    the original loop, for the threads that have an iteration left

A vector of threads that ran the whole loop alone would touch one cache line of each page. With the barrier,
splitting puts the thread loop inside, and each iteration covers the block's whole stretch of memory. A
barrier only takes orders of execution away, so adding one is legal wherever `split` can lower it.
"""

import itertools
from dataclasses import dataclass

from unwarp.dialects import arith, build, ir, scf, simt
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis import induction
from unwarp.passes.analysis.affine import Sums
from unwarp.passes.analysis.conditions import Test
from unwarp.passes.analysis.memory_objects import GLOBAL_MEMORY, MemoryObjects
from unwarp.passes.analysis.ranges import Ranges
from unwarp.passes.analysis.uniformity import Uniformity
from unwarp.passes.context import PassContext
from unwarp.passes.formulas import Formulas, recomputed

_HEAVIEST_BODY = 200
_WIDEST_SPACING = 64


@dataclass(frozen=True)
class _GridStride:
    loop: scf.Loop
    index: Value
    initial: Value
    step: Value
    following: Value


def _unextended(value: Value) -> Value:
    extension = ir.defined_by(value, "arith.extsi", "arith.extui")
    return value if extension is None else extension.operands[0]


def _rises_with_x(initial: Value, threads: simt.ThreadLoop, uniformity: Uniformity) -> bool:
    """Whether the threads' first indices lie between those of the first and the last thread in x."""
    terms = Sums(Ranges()).modular(_unextended(initial)).terms
    varying = {value: coefficient for value, coefficient in terms if not uniformity.is_uniform(value)}
    x = threads.coordinates[0]
    return varying.keys() == {x} and 0 < varying[x] <= _WIDEST_SPACING


def _grid_stride(
    op: Op, threads: simt.ThreadLoop, grid_width: Value, uniformity: Uniformity
) -> _GridStride | None:
    loop = scf.Loop(op)
    bound = Test(loop.condition).comparison()
    if bound is None or bound.relation not in ("lt", "le") or ir.body_ops(loop.after):
        return None
    for index in loop.before.arguments:
        found = induction.find(index, uniformity.is_uniform)
        if found is None or len(found.steps) != 1 or found.steps[0][0].result != _unextended(bound.left):
            continue
        addition, running = found.steps[0]
        step = addition.operands[1 - running]
        is_fixed = uniformity.is_uniform(bound.right) and not any(
            ir.is_inside(each, op) for each in (step, bound.right)
        )
        if (
            addition.name == "arith.addi"
            and is_fixed
            and step in Formulas([grid_width])
            and _rises_with_x(found.initial, threads, uniformity)
        ):
            return _GridStride(loop, index, found.initial, step, addition.result)
    return None


def _streams_through_memory(found: _GridStride) -> bool:
    objects, indexed = MemoryObjects(), Formulas([found.index])
    addresses = (op.operands[-1] for op in ir.find(found.loop.op, "llvm.load", "llvm.store"))
    return any(each in indexed and objects.is_only(each, *GLOBAL_MEMORY) for each in addresses)


def _going_on(found: _GridStride, ends: list[Value], offset: Value) -> tuple[Value, Value]:
    """Whether every thread has an iteration at `offset`, and whether any may have."""
    first, last = (arith.add(end, offset) for end in ends)
    unwrapped = arith.binary("andi", arith.compare("sle", first, last), arith.compare("ule", first, last))
    by_first, by_last = (recomputed(found.loop.condition, {found.following: each}) for each in (first, last))
    return arith.binary("andi", unwrapped, by_last), arith.binary("ori", arith.invert(unwrapped), by_first)


def _joint_loop(found: _GridStride, ends: list[Value]) -> scf.Loop:
    """Stops once some thread has no further iteration. Its last result is the offset that it reached."""
    start, joint = arith.zero(found.step.type), scf.Loop(ir.clone(found.loop.op, {}))
    with build.before(ir.terminator(joint.before)):
        offset = arith.add(joint.before.add_argument(start.type, joint.op.location), found.step)
        ir.set_operand(ir.terminator(joint.before), 0, _going_on(found, ends, offset)[0])
        simt.barrier()
    return scf.carry_more(joint, [start], [offset], [joint.after.add_argument(start.type, joint.op.location)])


def _reorder(found: _GridStride, threads: simt.ThreadLoop) -> None:
    op = found.loop.op
    with build.before(op):
        edges = (arith.i32(0), arith.add(threads.shape.operands[0], -1))
        x = threads.coordinates[0]
        ends = [recomputed(found.initial, {x: arith.cast("index_cast", edge, x.type)}) for edge in edges]
        joint = _joint_loop(found, ends)
        *finished, offset = ir.results(joint.op)
        final = dict(zip(joint.after.arguments, joint.op.results, strict=True))
        resumed = [final.get(value, value) for value in joint.carried[:-1]]
        index = resumed[ir.position(found.index)] = arith.add(found.initial, offset)

        def alone() -> list[Value]:
            rest = ir.clone(op, {})
            for position, value in enumerate(resumed):
                ir.set_operand(rest, position, value)
            return ir.results(rest)

        def stragglers() -> list[Value]:
            return scf.if_(
                recomputed(found.loop.condition, {found.following: index}), alone, lambda: finished
            )

        ir.replace(op, scf.if_(_going_on(found, ends, offset)[1], stragglers, lambda: finished))


def _is_candidate(loop: Op, threads: simt.ThreadLoop) -> bool:
    """A light loop that is nested only in branches with nothing in their other arms."""
    inside = ir.walk(loop)
    if len(inside) > _HEAVIEST_BODY or any(op.name in ("scf.while", *simt.BARRIERS) for op in inside[1:]):
        return False
    around = itertools.takewhile(lambda op: op != threads.op, ir.ancestors(loop))
    return all(
        op.name == "scf.if" and sum(bool(ir.body_ops(arm)) for arm in ir.blocks(op)) == 1 for op in around
    )


def run(kernel: Op, context: PassContext) -> None:
    grid_width = ir.body(kernel).arguments[0]
    for threads in simt.thread_loops(kernel):
        uniformity = Uniformity(threads)
        loops = [op for op in ir.find(threads.op, "scf.while") if _is_candidate(op, threads)]
        for found in [_grid_stride(op, threads, grid_width, uniformity) for op in reversed(loops)]:
            if found is not None and _streams_through_memory(found):
                context.remark(found.loop.op, "grid-stride loop: the block runs it in address order")
                _reorder(found, threads)
