"""Keeps in a register what a loop stores to one place again and again.

    scf.for %k { %old = llvm.load c[%i]; llvm.store (%old + a[%k]), c[%i] }
becomes
    %sum = scf.for %k from (llvm.load c[%i]) { yield %old + a[%k] }; llvm.store %sum, c[%i]

This is legal when every iteration makes the store, and nothing else in the loop may touch that place. A loop
with barriers is left alone, since its register would only become another place in memory.
"""

from unwarp.dialects import build, effects, ir, llvm, scf, simt
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis.effects import Effects
from unwarp.passes.context import PassContext


def _promotable(loop: Op, analysis: Effects) -> list[list[Op]]:
    """The accesses of each such place."""
    ops, found = [op for op in ir.body_ops(ir.body(loop)) if not effects.is_pure(op)], {}
    for store in filter(effects.is_plain_store, ops):
        place, type = analysis.places.of(store), effects.accessed_type(store)
        if place in found or ir.is_inside(llvm.address(store), loop):
            continue
        plain = (op for op in ops if effects.is_plain_load(op) or effects.is_plain_store(op))
        own = [op for op in plain if analysis.places.of(op) == place and effects.accessed_type(op) == type]
        others = (effect for op in ops if op not in own for effect in analysis.of(op))
        if not analysis.may_touch(others, place):
            found[place] = sorted(own, key=ops.index)
    return list(found.values())


def _carry(accesses: list[Op], loop: Op, initial: Value) -> Value:
    """Gives the place's value after the loop, which is rebuilt."""
    current = ir.body(loop).add_argument(initial.type, loop.location)
    for op in accesses:
        if llvm.is_store(op):
            current = llvm.stored(op)
        ir.replace(op, [current] * len(op.results))
    if scf.is_counted(loop):
        return ir.results(scf.count_with_more(scf.Counted(loop), [initial], [current]).op)[-1]
    carried = scf.Loop(loop).after.add_argument(initial.type, loop.location)
    return ir.results(scf.carry_more(scf.Loop(loop), [initial], [current], [carried]).op)[-1]


def _promote(accesses: list[Op], loop: Op) -> Op:
    store = next(op for op in accesses if llvm.is_store(op) and not ir.is_inside(llvm.address(op), loop))
    (stored, address), alignment = store.operands, llvm.alignment_of(store)
    if len(accesses) == 1 and scf.is_counted(loop) and stored in scf.Counted(loop).carried:
        final = loop.results[scf.Counted(loop).carried.index(stored)]
        store.erase()
    else:
        with build.before(loop):
            initial = llvm.load(stored.type, address, alignment)
        final = _carry(accesses, loop, initial)
    with build.after(ir.defining_op(final)):
        llvm.store(final, address, alignment)
    return ir.defining_op(final)


def run(kernel: Op, context: PassContext) -> None:
    for threads in simt.thread_loops(kernel):
        analysis, holders = Effects(threads), simt.barrier_holders(threads.op)
        for loop in [op for op in reversed(scf.loops(threads.op)) if op not in holders]:
            is_whole = scf.is_counted(loop) or not ir.body_ops(scf.Loop(loop).after)
            if is_whole and analysis.places.indices.always_runs(loop):
                found = _promotable(loop, analysis)
                for accesses in found:
                    context.remark(accesses[-1], "store moved out of its loop")
                    loop = _promote(accesses, loop)
                analysis = Effects(threads) if found else analysis
