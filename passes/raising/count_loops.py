"""Gives each loop one counter, and turns those whose length the whole block knows into counted loops.

    scf.while (%i = %first) { load a[%i]; %next = addi %i, 2; %next < %n }
becomes
    scf.for %k to 1 + ceil((%n - %first - 2) / 2) { %i = %first + 2 * %k; load a[%i] }

Whatever advances by a step that all threads share is then a formula of the counter, so it is plainly linear
in the thread id, and need not be stored across barriers. If no step may overflow, the formula is worked out
in 64 bits and keeps that promise. A loop that could only miss its bound by wrapping around in steps of a
power of two would never end, so it is counted too.
"""

from dataclasses import replace

from unwarp.dialects import arith, build, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes import simplify, upstream
from unwarp.passes.analysis import induction
from unwarp.passes.analysis.conditions import Comparison, Test
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.analysis.induction import Induction
from unwarp.passes.analysis.ranges import Range
from unwarp.passes.analysis.uniformity import Uniformity
from unwarp.passes.context import PassContext
from unwarp.passes.formulas import hoisted

_LONGEST_WIDE_STEP = 2**24
"""In longer steps, a loop could live to cover more than a signed 64-bit distance."""


def _total_step(found: Induction, type: ir.Type) -> Value:
    total = arith.zero(type)
    for op, running in found.steps:
        if llvm.is_offset(op):
            _, index, scale = llvm.offset_parts(op)
            total = arith.add(
                total, index * scale if isinstance(index, int) else arith.multiply(index, scale)
            )
        else:
            amount = arith.resize(op.operands[1 - running], types.width(type), signed=True)
            total = arith.binary(op.name.removeprefix("arith."), total, amount)
    return total


def _formula(found: Induction, counter: Value, loop: Op) -> Value:
    type = found.initial.type
    is_wide = all(llvm.is_offset(op) or arith.has_flag(op, "nsw") for op, _ in found.steps)
    with build.before(loop):
        step = _total_step(found, counter.type if is_wide else type)
    if types.is_pointer(type):
        return llvm.offset(found.initial, arith.multiply(counter, step))
    if step.type == type:
        return arith.add(found.initial, arith.multiply(arith.resize(counter, types.width(type), True), step))
    # The result fits, so nothing on the way to it wraps around either.
    offset = arith.without_overflow("muli", counter, step)
    wide = arith.without_overflow("addi", arith.resize(found.initial, 64, signed=True), offset)
    return arith.truncate(wide, type, fits=True)


def _add_counter(loop: scf.Loop, values: list[Value], diverges: bool) -> None:
    found = {value: each for value in values if (each := induction.find(value, lambda _: True))}
    counter = loop.before.add_argument(types.integer(64), loop.op.location)
    with build.at_start(loop.before), loop.op.location:
        for value, each in found.items():
            value.replace_all_uses_with(_formula(each, counter, loop.op))
        following = arith.without_overflow("addi", counter, arith.i64(1))
    with build.before(loop.op):
        start = arith.i64(0)
    loop = scf.carry_more(
        loop, [start], [following], [loop.after.add_argument(counter.type, loop.op.location)]
    )
    *results, count = ir.results(loop.op)
    # Where lanes leave at different times, each keeps its results, and the counter is wider than most.
    narrow = {each for each in results if diverges and types.width(each.type) < 64}
    with build.after(loop.op):
        last: dict[Value, Value | None] = {counter: arith.without_overflow("subi", count, arith.i64(1))}
        for result, value in zip(results, loop.forwarded, strict=False):
            if (
                ir.is_used(result)
                and result not in narrow
                and (formula := hoisted(value, loop.op, last, keeps_flags=True)) is not None
            ):
                result.replace_all_uses_with(formula)


def _inductions(loop: scf.Loop, uniformity: Uniformity) -> list[Value]:
    def is_step(value: Value) -> bool:
        return uniformity.is_uniform(value) and not ir.is_inside(value, loop.op)

    narrow = (each for each in loop.before.arguments if types.width(each.type) <= 64)
    return [each for each in narrow if induction.find(each, is_step)]


def _step_of(test: Comparison, counter: Value, loop: Op) -> int | None:
    """What each iteration adds to a test's left side, if the test then ends the loop where a sum would."""
    indices, extension = Indices(), ir.defined_by(test.left, *arith.EXTENSIONS)
    value = test.left if extension is None else extension.operands[0]
    stride = indices.modular(value).stride(counter, lambda atom: ir.is_inside(atom, loop))
    width = types.width(value.type)
    step = 0 if stride is None or stride.number is None else arith.wrap(stride.constant, width)
    if not step or width > 64 or (width == 64 and abs(step) > _LONGEST_WIDE_STEP):
        return None
    is_signed = test.signed if extension is None else extension.name == "arith.extsi"
    never_wraps = is_signed and not any(
        ir.is_inside(each, loop) for each in indices.exact(value).atoms - {counter}
    )
    if test.relation == "ne":
        return step if abs(step) == 1 and extension is None else None
    if test.relation not in (("lt", "le") if step > 0 else ("gt", "ge")):
        return None
    if is_signed and not test.signed and not never_wraps:
        return None
    whole = Range.of_width(width)
    has_room = indices[test.right].within(whole if is_signed else Range(-step, whole.high), abs(step))
    is_binary = abs(step) & (abs(step) - 1) == 0
    return step if is_binary or has_room or (never_wraps and test.signed) else None


def _trip_count(test: Comparison, first: Value, step: int) -> Value:
    """`first` is the test's left side in the first iteration."""
    ends = (first, test.right) if step > 0 else (test.right, first)
    if test.relation == "ne":
        return arith.add(arith.resize(arith.binary("subi", ends[1], ends[0]), 64, signed=False), 1)
    low, high = (arith.resize(each, 64, test.signed) for each in ends)
    distance = arith.add(arith.binary("subi", high, low), abs(step) - (test.relation in ("lt", "gt")))
    more = arith.binary("divui", arith.binary("maxsi", distance, 0), abs(step))
    if types.width(first.type) == 64:
        more = arith.select(arith.compare(test.predicate, first, test.right), more, arith.i64(0))
    return arith.without_overflow("addi", more, arith.i64(1))


def _count(loop: scf.Loop, counter: Value) -> Value | None:
    if (found := Test(loop.condition).comparison()) is None or ir.body_ops(loop.after):
        return None
    test = found.mirrored() if ir.is_inside(found.right, loop.op) else found
    if ir.is_inside(test.right, loop.op) or (step := _step_of(test, counter, loop.op)) is None:
        return None
    first = hoisted(test.left, loop.op, {counter: arith.zero(counter.type)})
    return None if first is None else _trip_count(test, first, step)


def _as_counted(loop: scf.Loop, counter: Value, count: Value) -> list[Value]:
    """A result that is not carried from one iteration to the next is now, so that the last one is at hand."""
    forwarded, passed = loop.forwarded, dict(zip(loop.after.arguments, loop.forwarded, strict=True))
    formulas = {passed[scf.sources(counter)[1]]: count}
    arguments = [each for each in loop.before.arguments if each != counter]
    initial = [scf.sources(each)[0] for each in arguments]
    outgoing = [passed.get(each, each) for each in (scf.sources(argument)[1] for argument in arguments)]
    for each in forwarded:
        if each not in formulas and each not in outgoing:
            initial.append(arith.poison(each.type))
            outgoing.append(each)

    def iteration(number: Value, state: list[Value]) -> list[Value]:
        renamed = dict(zip((counter, *arguments), (number, *state), strict=False))
        for old, new in renamed.items():
            old.replace_all_uses_with(new)
        for op in ir.body_ops(loop.before):
            ir.move_here(op)
        return [renamed.get(each, each) for each in outgoing]

    results = {**dict(zip(outgoing, scf.counted(count, initial, iteration), strict=True)), **formulas}
    return [results[each] for each in forwarded]


def as_counted(loop: Op) -> scf.Counted | None:
    """Replaces an `scf.while` that has a counter by an `scf.for`, if its length can be worked out."""
    with build.before(loop):
        counter = induction.counter_of(loop)
        if counter is None or (count := _count(scf.Loop(loop), counter)) is None:
            return None
        results = _as_counted(scf.Loop(loop), counter, count)
    counted = scf.Counted(ir.ops(loop.block)[ir.ops(loop.block).index(loop) - 1])
    ir.replace(loop, results)
    return counted


def _cancel_terms(threads: simt.ThreadLoop) -> None:
    """Threads agree on `start + k < start + n`, though each has a start of its own."""
    indices, uniformity, differences = Indices(), Uniformity(threads), {}
    for op in ir.find(threads.op, "arith.cmpi"):
        test = Test(op.result).comparison()
        if test and types.width(test.left.type) == 32 and not any(map(uniformity.is_uniform, op.operands)):
            difference = indices.exact(test.left) - indices.exact(test.right)
            is_signed = test.signed or all(map(indices.is_non_negative, op.operands))
            if is_signed and all(map(uniformity.is_uniform, difference.atoms)):
                differences[op] = replace(test, signed=True).predicate, difference
    for op, (predicate, difference) in differences.items():
        with build.before(op):
            op.result.replace_all_uses_with(arith.compare(predicate, indices.build(difference), 0))


def finish(kernel: Op, context: PassContext) -> None:
    """For loops that have their counters."""
    for threads in (each for each in simt.thread_loops(kernel) if scf.while_loops(each.op)):
        _cancel_terms(threads)
        uniformity = Uniformity(threads)
        for op in [each for each in reversed(scf.while_loops(threads.op)) if not uniformity.diverges(each)]:
            as_counted(op)


def run(kernel: Op, context: PassContext) -> None:
    if scf.counted_loops(kernel):
        upstream.run(kernel, "scf-for-to-while")
    for threads in simt.thread_loops(kernel):
        uniformity = Uniformity(threads)
        loops = [scf.Loop(op) for op in scf.while_loops(threads.op)]
        plans = [(each, _inductions(each, uniformity), uniformity.diverges(each.op)) for each in loops]
        for loop, found, diverges in plans:
            if found:
                _add_counter(loop, found, diverges)
    simplify.run(kernel, context)
    finish(kernel, context)
