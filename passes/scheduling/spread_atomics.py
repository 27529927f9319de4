"""Gives each lane a total of its own, where all threads update one place.

    scf.parallel (%x) { llvm.atomicrmw fadd %total, %v }
becomes
    scf.parallel (%x) { totals[%x % 128] += %v }; scf.parallel (%i) to 128 { %total += totals[%i] }

The lanes are then combined once, and not for each vector. That is one of the orders in which the atomics
could have run, but for how floats round. It is legal when the results are unused, no other worker can reach
that place, and nothing else in the loop may touch it.
"""

from collections.abc import Callable

from unwarp.dialects import arith, build, effects, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis.effects import Effects
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.analysis.memory_objects import Kind
from unwarp.passes.analysis.spans import Spans
from unwarp.passes.context import PassContext
from unwarp.passes.formulas import hoisted
from unwarp.passes.lowering.lower_atomics import is_private_sum

_TOTALS, _FEWEST_THREADS, _MOST_SPREAD = 128, 1024, 4


def _for_each_total(totals: Value, size: int, body: Callable[[Value], object]) -> None:
    with simt.thread_loop(simt.block_shape([arith.i32(each) for each in (_TOTALS, 1, 1)])) as (x, _, _):
        body(llvm.offset(totals, arith.resize(x, 64, signed=True), size))


def _spread(op: Op, threads: simt.ThreadLoop) -> None:
    type, size = op.result.type, types.size(op.result.type)
    with build.before(threads.op):
        totals, address = simt.shared_alloc(_TOTALS * size), hoisted(llvm.address(op), threads.op, {})
        _for_each_total(totals, size, lambda place: llvm.store(arith.constant(-0.0, type), place))

    def add_up(place: Value) -> None:
        total = llvm.load(type, place)
        bits = arith.cast("bitcast", total, types.integer(8 * size)) if types.is_float(type) else total
        is_touched = arith.compare("ne", bits, types.is_float(type) << 8 * size - 1)
        scf.if_(is_touched, lambda: ir.clone_all([op], {llvm.address(op): address, llvm.stored(op): total}))

    with build.after(threads.op):
        _for_each_total(totals, size, add_up)
    with build.before(op):
        x = arith.cast("index_cast", threads.coordinates[0], types.integer(64))
        llvm.set_address(op, llvm.offset(totals, arith.binary("andi", x, _TOTALS - 1), size))


def _is_alone(op: Op, threads: simt.ThreadLoop) -> bool:
    """A worker's private copy has no other accesses, but shared memory may."""
    analysis = Effects(threads)
    others = (
        each
        for each in ir.walk(threads.op)
        if each.name not in effects.STRUCTURE and not is_private_sum(each)
    )
    return not analysis.places.objects.is_only(llvm.address(op), Kind.SHARED) or not any(
        analysis.may_touch(analysis.own(each), analysis.places.of(op)) for each in others
    )


def _is_long(threads: simt.ThreadLoop) -> bool:
    x = threads.extents[0]
    return threads.starts_at_zero and (x >= _FEWEST_THREADS if x else threads.max_threads > simt.MAX_THREADS)


def _only_counts_threads(op: Op, threads: simt.ThreadLoop) -> bool:
    return op.block == threads.body and ir.constant_of(llvm.stored(op)) is not None


def run(kernel: Op, context: PassContext) -> None:
    for threads in simt.thread_loops(kernel) if llvm.atomic_updates(kernel) else ():
        if _is_long(threads):
            spans, sums = Spans(threads.op, Indices()), filter(is_private_sum, ir.walk(threads.op))
            for op in [each for each in sums if spans.is_shared(llvm.address(each))][:_MOST_SPREAD]:
                if _is_alone(op, threads) and not _only_counts_threads(op, threads):
                    context.remark(op, "each lane keeps a total of its own")
                    _spread(op, threads)
