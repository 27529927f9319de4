"""Makes a block go round by round through a loop that only shares out work, as a grid-stride loop does.

    scf.while (%k) { A(%first + %x + %k * %step); the next index is below %n }
becomes
    scf.for %k to the most that any thread needs { scf.if this index is below %n { A }; simt.barrier }

Each round is then a plain thread loop with a bounds check, which later passes clip. The loop as it was serves
where the index would wrap around. A barrier only takes orders of execution away, so adding one is legal.
"""

from dataclasses import dataclass

from unwarp.dialects import arith, build, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis import induction
from unwarp.passes.analysis.conditions import Test
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.analysis.ranges import Range
from unwarp.passes.analysis.spans import Spans
from unwarp.passes.context import PassContext
from unwarp.passes.formulas import hoisted
from unwarp.passes.vectorizing.width import is_lockstep

_HEAVIEST_BODY, _WIDEST_SPACING, _FEWEST_ROWS = 600, 16, 4


@dataclass(frozen=True)
class Stride:
    """After iteration k, a loop goes on if `first + k * step < end`."""

    spans: Spans
    counter: Value
    first: Form
    step: Form
    end: Form
    largest: int
    """Between zero and this, the index equals its form, and reads the same signed or not."""

    @staticmethod
    def of(loop: scf.Loop, threads: simt.ThreadLoop) -> "Stride | None":
        test, counter = Test(loop.condition).comparison(), induction.counter_of(loop.op)
        if test is None or counter is None or test.relation not in ("lt", "le") or ir.body_ops(loop.after):
            return None
        extension, spans = ir.defined_by(test.left, *arith.EXTENSIONS), Spans(threads.op, Indices())
        index = test.left if extension is None else extension.operands[0]
        form, end = spans.indices.modular(index), spans.indices.exact(test.right) + (test.relation == "le")
        step = form.stride(counter)
        if step is None or not all(map(spans.is_shared, (*step.atoms, *end.atoms))):
            return None
        first, largest = (
            form.substitute(counter, Form()),
            Range.of_width(min(types.width(index.type), 62)).high,
        )
        return (
            Stride(spans, counter, first, step, end, largest)
            if all(map(spans.covers, (first, step, end)))
            else None
        )

    def limits(self) -> tuple[Value, Value, Value, Value]:
        """Builds, in 128 bits, the lowest and the highest first index of any thread, the step and the end."""
        known: dict[Value, Value | None] = {}
        lowest, below_highest, step, end = (
            arith.resize(self.spans.least(each, known), 128, signed=True)
            for each in (self.first, self.first * -1, self.step, self.end)
        )
        return lowest, arith.multiply(below_highest, -1), step, end


def steps_in(room: Value, step: Value) -> Value:
    room, step = (arith.resize(each, 64, signed=True) for each in (room, step))
    return arith.binary("divui", arith.add(room, arith.add(step, -1)), step)


def _shares_out(stride: Stride, threads: simt.ThreadLoop) -> bool:
    """Whether neighbouring threads start side by side, and each step leaps past them all."""
    for coordinate, extent in zip(threads.coordinates, threads.extents, strict=True):
        apart = stride.first.stride(coordinate)
        if apart is not None and 0 < (apart.number or 0) <= _WIDEST_SPACING and extent != 1:
            return stride.step.number is None or stride.step.constant >= max(extent or 0, _FEWEST_ROWS)
    return False


def _only_rises(stride: Stride, loop: scf.Loop) -> bool:
    return all(stride.spans.is_shared(each) or not ir.is_inside(each, loop.op) for each in stride.first.atoms)


def _in_rounds(loop: scf.Loop, stride: Stride, threads: simt.ThreadLoop) -> Op:
    """Gives the loop over rounds."""
    with build.before(threads.op):
        lowest, highest, step, end = stride.limits()
        last = arith.binary("maxsi", highest, arith.add(end, step))
        positive = (arith.compare("sge", each, 0) for each in (lowest, end, arith.add(step, -1)))
        is_plain = arith.conjunction([*positive, arith.compare("sle", last, stride.largest)])
        rounds = arith.add(steps_in(arith.binary("maxsi", arith.binary("subi", end, lowest), 0), step), 1)
        rounds, end = arith.select(is_plain, rounds, arith.i64(0)), arith.resize(end, 64, signed=True)
    with build.before(loop.op), scf.for_(rounds) as number:
        known: dict[Value, Value | None] = {stride.counter: number}
        previous = stride.first + stride.step * (Form.of(stride.counter) - 1)
        index = stride.spans.indices.build(
            previous, source=lambda atom: hoisted(atom, loop.op, known) or atom
        )
        bound = arith.select(arith.compare("eq", number, 0), arith.i64(stride.largest), end)
        is_left = arith.compare("slt", index, bound)
        scf.if_(is_left, lambda: ir.clone_all(ir.body_ops(loop.before), {stride.counter: number}))
        simt.barrier()
    with build.after(loop.op):
        scf.if_(arith.invert(is_plain), lambda: ir.move_here(loop.op))
    return ir.owner(ir.defining_block(number))


def _is_plain(loop: scf.Loop, root: Op) -> bool:
    """Whether it carries only its counter, and lies only in branches with nothing in their other arms."""
    if (
        len(loop.before.arguments) > 1
        or any(map(ir.is_used, loop.op.results))
        or simt.barrier_holders(loop.op)
    ):
        return False
    return len(ir.walk(loop.op)) <= _HEAVIEST_BODY and all(map(scf.has_one_arm, ir.between(loop.op, root)))


def _visit(root: Op, threads: simt.ThreadLoop, context: PassContext) -> None:
    outermost = ir.outline(root, scf.is_loop)
    for loop in [scf.Loop(op) for op in outermost if scf.is_while(op)]:
        stride = Stride.of(loop, threads) if _is_plain(loop, root) else None
        if stride is not None and _shares_out(stride, threads) and _only_rises(stride, loop):
            context.remark(loop.op, "the block runs this loop round by round")
            _visit(_in_rounds(loop, stride, threads), threads, context)


def run(kernel: Op, context: PassContext) -> None:
    for threads in (each for each in simt.thread_loops(kernel) if scf.while_loops(each.op)):
        if threads.may_have_several_warps and not is_lockstep(threads) and not llvm.allocas(threads.op):
            _visit(threads.op, threads, context)
