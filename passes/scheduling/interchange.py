"""Makes a block go through a loop together, where each thread walks down a column of memory.

    scf.for %k to %n { load a[%k * %pitch + %x] }
becomes
    scf.for %strip to %n / 4 { four iterations; simt.barrier }; the remaining iterations

A vector of threads that ran the whole loop alone would touch one cache line of each page. With the barrier,
splitting puts the thread loop inside, and each strip covers whole rows. Of a grid-stride loop, the iterations
that all threads have are first made a counted loop. A barrier only takes orders of execution away, so adding
one is legal wherever `split` can lower it.
"""

from unwarp.dialects import arith, build, ir, llvm, scf, simt
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis.uniformity import Uniformity
from unwarp.passes.analysis.walks import Walks
from unwarp.passes.context import PassContext
from unwarp.passes.scheduling import strides
from unwarp.passes.scheduling.strides import Stride

_HEAVIEST_BODY = 200
_MOST_STREAMS = 8
"""How many rows a strip may read at once, and still be fetched ahead."""


def _joint_trips(stride: Stride) -> Value:
    """For how many iterations every thread surely goes on to another."""
    lowest, highest, step, end = stride.limits()
    room = arith.binary("subi", arith.binary("minsi", end, stride.largest), highest)
    tests = [arith.compare("sge", lowest, 0), arith.compare("sgt", step, 0), arith.compare("sge", room, step)]
    return arith.select(arith.conjunction(tests), strides.steps_in(room, step), arith.i64(0))


def _peel(loop: scf.Loop, strip: int, walks: Walks) -> bool:
    """The loop stays, for what each thread has left after the whole strips. That is never nothing."""
    if (stride := Stride.of(loop, walks.threads)) is None:
        return False
    with build.before(walks.threads.op):
        counter, trips = stride.counter, _joint_trips(stride)
    arguments = [each for each in loop.before.arguments if each != counter]

    def iteration(number: Value, state: list[Value]) -> list[Value]:
        copies = {counter: number, **dict(zip(arguments, state, strict=True))}
        ir.clone_all(ir.body_ops(loop.before), copies)
        copies.update(
            (new, copies.get(old, old)) for new, old in zip(loop.after.arguments, loop.forwarded, strict=True)
        )
        return [copies.get(each, each) for each in (scf.sources(argument)[1] for argument in arguments)]

    def together(number: Value, state: list[Value]) -> list[Value]:
        first = arith.without_overflow("muli", number, length)
        state = scf.counted(
            length, state, lambda step, inner: iteration(arith.without_overflow("addi", first, step), inner)
        )
        simt.barrier()
        return state

    with build.before(loop.op):
        length = arith.i64(strip)
        strips = arith.binary("divui", arith.binary("maxsi", trips, 0), length)
        resumed = scf.counted(strips, [scf.sources(each)[0] for each in arguments], together)
        done = arith.without_overflow("muli", strips, length)
    for argument, value in zip((counter, *arguments), (done, *resumed), strict=True):
        ir.set_operand(loop.op, ir.position(argument), value)
    return True


def _interchange(loop: scf.Counted, strip: int) -> None:
    def together(first: Value, state: list[Value]) -> list[Value]:
        state = loop.copy_iterations(first, arith.constant(strip, first.type), state)
        simt.barrier()
        return state

    with build.before(loop.op):
        loop.replace_by_strips(strip, together)


def _is_candidate(loop: Op, threads: simt.ThreadLoop) -> bool:
    """A light loop that is nested only in branches with nothing in their other arms."""
    return len(ir.walk(loop)) <= _HEAVIEST_BODY and all(map(scf.has_one_arm, ir.between(loop, threads.op)))


def _run(threads: simt.ThreadLoop, context: PassContext) -> None:
    walks, uniformity = Walks(threads), Uniformity(threads)
    plans = {}
    for op in scf.loops(threads.op):
        if _is_candidate(op, threads) and (columns := walks.columns(op)):
            streams = len({walks.address(each).terms for each in columns})
            is_counted = scf.is_counted(op)
            if not (is_counted and uniformity.diverges(op)):
                carries = len(ir.body(op).arguments) > 1
                plans[op] = 1 << max(_MOST_STREAMS // streams, 1).bit_length() - 1 if carries else 1
    for op, strip in plans.items():
        if scf.is_counted(op) or _peel(scf.Loop(op), strip, Walks(threads)):
            context.remark(op, "the block runs this loop together, in address order")
        if scf.is_counted(op):
            _interchange(scf.Counted(op), strip)


def run(kernel: Op, context: PassContext) -> None:
    for threads in simt.thread_loops(kernel):
        if threads.may_have_several_warps and not llvm.allocas(threads.op):
            _run(threads, context)
