"""Writes out the iterations of a short loop whose counter follows from constants and thread coordinates.

    scf.while (%i = %x) { A(%i); %i += 32; %i < 36 }
becomes, with 32 threads along x
    A(%x); scf.if %x + 32 < 36 { A(%x + 32) }

Indices and tests that depended on the counter are then plain functions of the thread, which later passes
can reason about: the halo of a tile, the taps of a stencil, the steps of a tree reduction.
"""

from collections.abc import Mapping

from unwarp.dialects import build, effects, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis.conditions import Test, conjuncts
from unwarp.passes.analysis.memory_objects import Kind, MemoryObjects
from unwarp.passes.analysis.ranges import Range, Ranges
from unwarp.passes.analysis.uniformity import Uniformity
from unwarp.passes.context import PassContext
from unwarp.passes.formulas import Formulas

_MOST_TRIPS, _MOST_TRIPS_WITH_BARRIERS, _MOST_UNCERTAIN_TRIPS = 9, 16, 2
_MOST_OPS = 640
_KERNEL_BUDGET = 1500
"""How many ops one thread loop may grow by."""


def _goes_on(loop: scf.Loop, ranges: Ranges) -> bool | None:
    outcomes = [(ranges.outcome(each.value), each.expected) for each in conjuncts(Test(loop.condition))]
    passed = {None if found is None else found == expected for found, expected in outcomes}
    return False if False in passed else None if None in passed else True


def _repeats(loop: scf.Loop, most: int, assumed: Mapping[Value, Range]) -> list[bool] | None:
    """For each iteration but the last, whether every thread goes on to the next. None if there are more."""
    counters = [each for each in loop.before.arguments if types.is_integer(each.type)]
    ranges, certain = Ranges(assumed), list[bool]()
    current = {each: ranges[scf.sources(each)[0]] for each in counters}
    forwarded = dict(zip(loop.after.arguments, loop.forwarded, strict=True))
    carried = {each: scf.sources(each)[1] for each in counters}
    for _ in range(most):
        ranges = Ranges({**assumed, **current})
        outcome = _goes_on(loop, ranges)
        if outcome is False:
            return certain
        certain.append(outcome is True)
        current = {each: ranges[forwarded.get(value, value)] for each, value in carried.items()}
    return None


def _picks_threads(loop: scf.Loop, uniformity: Uniformity) -> bool:
    """Whether the counter decides which threads work in an iteration."""
    counted = Formulas(filter(uniformity.is_uniform, loop.before.arguments))
    return any(uniformity.diverges(op) and scf.condition_of(op) in counted for op in scf.branches(loop.op))


def _is_in_place(inside: list[Op], repeats: list[bool]) -> bool:
    """Whether a few steps update the block's own arrays, so that `rename-arrays` may save their copies."""
    objects, barriers = MemoryObjects(), sum(op.name in simt.BARRIERS for op in inside)
    is_own = all(objects.is_only(llvm.address(op), Kind.SHARED) for op in inside if effects.access(op))
    return is_own and barriers > 1 and len(repeats) < _MOST_TRIPS


def plan(op: Op, threads: simt.ThreadLoop, assumed: Mapping[Value, Range]) -> list[bool] | None:
    """What `_repeats` gives, if a loop is to be written out."""
    loop, inside = scf.Loop(op), ir.walk(op)
    if ir.body_ops(loop.after) or any(each.name in ("scf.while", "llvm.alloca") for each in inside[1:]):
        return None
    has_barriers = any(each.name in simt.BARRIERS for each in inside)
    most = _MOST_TRIPS_WITH_BARRIERS if has_barriers else _MOST_TRIPS
    repeats = _repeats(loop, min(most, _MOST_OPS // len(inside)), assumed)
    if repeats is None or repeats.count(False) > (0 if has_barriers else _MOST_UNCERTAIN_TRIPS):
        return None
    is_worthwhile = not has_barriers or (
        all(threads.extents) and (_is_in_place(inside, repeats) or _picks_threads(loop, Uniformity(threads)))
    )
    return repeats if is_worthwhile else None


def _iterate(loop: scf.Loop, state: list[Value], repeats: list[bool]) -> list[Value]:
    copies = dict(zip(loop.before.arguments, state, strict=True))
    ir.clone_all(ir.body_ops(loop.before), copies)
    results = [copies.get(each, each) for each in loop.forwarded]
    if not repeats:
        return results
    copies.update(zip(loop.after.arguments, results, strict=True))

    def rest() -> list[Value]:
        return _iterate(loop, [copies.get(each, each) for each in loop.carried], repeats[1:])

    return (
        rest() if repeats[0] else scf.if_(copies.get(loop.condition, loop.condition), rest, lambda: results)
    )


def _shares_out_a_tile(loop: Op, uniformity: Uniformity) -> bool:
    """Whether each thread divides a number of its own, as in `tile[k / 18][k % 18]`."""
    own = [each for each in ir.body(loop).arguments if not uniformity.is_uniform(each)]
    return any(op.operands[0] in own for op in ir.find(loop, "arith.divsi", "arith.divui"))


def steps(kernel: Op, context: PassContext) -> None:
    """Writes out a few steps that each go over a tile in a loop, so that each knows its own arrays."""
    for threads in (each for each in simt.thread_loops(kernel) if each.arrays and all(each.extents)):
        for op in filter(scf.is_while, ir.body_ops(threads.body)):
            loop, inner = scf.Loop(op), scf.while_loops(op)[1:]
            if not (inner and simt.barrier_holders(op)) or ir.body_ops(loop.after) or llvm.allocas(op):
                continue
            uniformity, most = Uniformity(threads), min(_MOST_TRIPS, _MOST_OPS // len(ir.walk(op)))
            has_tile = any(_shares_out_a_tile(each, uniformity) for each in inner)
            if has_tile and (repeats := _repeats(loop, most, {})) is not None and all(repeats):
                _write_out(loop, repeats, context)


def _write_out(loop: scf.Loop, repeats: list[bool], context: PassContext) -> None:
    context.remark(loop.op, f"loop unrolled {len(repeats) + 1} times")
    with build.before(loop.op):
        ir.replace(loop.op, _iterate(loop, ir.operands(loop.op), repeats))


def run(kernel: Op, context: PassContext) -> None:
    for threads in simt.thread_loops(kernel):
        budget = _KERNEL_BUDGET
        for op in reversed(scf.while_loops(threads.op)):
            if budget > 0 and (repeats := plan(op, threads, {})) is not None:
                budget -= len(ir.walk(op)) * len(repeats)
                _write_out(scf.Loop(op), repeats, context)
