"""Turns shared memory that each thread keeps to itself into registers, and drops what is never read.

    scf.if %c { llvm.store %v, s[%t] }; ...; %w = llvm.load s[%t]
becomes
    %w = scf.if %c { yield %v } else { yield %earlier }

This is legal when the array's address goes nowhere else, and every access to it is a plain one of one type,
at one address that is different for each thread and never changes. An array that is written in a loop with
barriers stays, since splitting that loop would only make another.
"""

from unwarp.dialects import arith, build, effects, ir, llvm, scf, simt
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes.analysis.memory_objects import plain_accesses
from unwarp.passes.analysis.places import Places
from unwarp.passes.context import PassContext


def _is_one_private_slot(accesses: list[Op], places: Places, holders: set[Op]) -> bool:
    slots = {(places.of(access), effects.accessed_type(access)) for access in accesses}
    place, _ = next(iter(slots))
    loops = tuple(
        {
            each
            for access in accesses
            for each in ir.ancestors(access)
            if scf.is_loop(each) and simt.RUN not in each.attributes
        }
    )
    stored_in = (each for access in accesses if llvm.is_store(access) for each in ir.ancestors(access))
    carried = any(each in holders and each in loops for each in stored_in)
    return len(slots) == 1 and not carried and places.are_private(place, place, loops)


def _thread_through(
    block: Block, current: Value, accesses: set[Op], storing: set[Op], holding: set[Op]
) -> Value:
    """Rewrites a block in which the slot starts as `current`, and gives what the slot ends as."""

    def inside(inner: Block, start: Value) -> Value:
        return _thread_through(inner, start, accesses, storing, holding)

    for op in [each for each in ir.body_ops(block) if each in holding]:
        if op in accesses and llvm.is_load(op):
            op.result.replace_all_uses_with(current)
        elif op in accesses:
            current = llvm.stored(op)
        elif op not in storing:
            for inner in ir.blocks(op):
                inside(inner, current)
        elif scf.is_branch(op):
            ends = [inside(arm, current) for arm in ir.blocks(op)]
            current = scf.yield_more(op, ends[0], ends[1] if len(ends) > 1 else current)
        elif scf.is_counted(op):
            counted = scf.Counted(op)
            carried = inside(counted.body, counted.body.add_argument(current.type, op.location))
            current = ir.results(scf.count_with_more(counted, [current], [carried]).op)[-1]
        else:
            loop = scf.Loop(op)
            leaving = inside(loop.before, loop.before.add_argument(current.type, op.location))
            carried = inside(loop.after, loop.after.add_argument(current.type, op.location))
            current = ir.results(scf.carry_more(loop, [current], [leaving], [carried]).op)[-1]
    return current


def _promote(accesses: list[Op], loop: simt.ThreadLoop) -> None:
    holding = {each for access in accesses for each in (access, *ir.ancestors(access))}
    storing = {each for access in accesses if llvm.is_store(access) for each in ir.ancestors(access)}
    with build.at_start(loop.body), loop.op.location:
        initial = arith.zero(effects.accessed_type(accesses[0]))
    _thread_through(loop.body, initial, set(accesses), storing, holding)


def _run(loop: simt.ThreadLoop, context: PassContext) -> None:
    places, holders, doomed = Places(loop), simt.barrier_holders(loop.op), []
    for allocation in loop.arrays:
        accesses = plain_accesses(allocation)
        if not accesses or not all(loop.op in ir.ancestors(access) for access in accesses):
            continue
        is_read = any(llvm.is_load(access) for access in accesses)
        if not is_read or _is_one_private_slot(accesses, places, holders):
            doomed.append((accesses, is_read))
    for accesses, is_read in doomed:
        first = min(accesses, key=lambda access: ir.source_line(access) or ("", 0))
        context.remark(first, "shared array removed: no thread reads what another wrote to it")
        if is_read:
            _promote(accesses, loop)
        for access in accesses:
            access.erase()


def run(kernel: Op, context: PassContext) -> None:
    for loop in simt.thread_loops(kernel):
        _run(loop, context)
