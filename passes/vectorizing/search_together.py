"""Takes the first steps of a search once for a whole vector, as long as its lanes go the same way.

    scf.while (%low, %high) = (0, %n) { ... cmpi (load a[%middle]), %key ... }
becomes
    %resumed = scf.while (%low, %high) = (0, %n) { the same, with a simt.poll, while it is unanimous }
    scf.while (%low, %high) = %resumed { as before }

The first loop is then uniform. It follows the path of one lane, and forgets the step in which the lanes part
or the search ends. That is legal when the loop only reads, and lanes differ only through comparisons.
"""

from unwarp.dialects import arith, build, effects, ir, scf, simt
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes.analysis import uniformity
from unwarp.passes.context import PassContext
from unwarp.passes.vectorizing.width import is_search

_COMPARISONS = ("arith.cmpi", "arith.cmpf")


def _is_plain(loop: scf.Loop) -> bool:
    only_reads = all(map(effects.only_reads, ir.body_ops(loop.before))) and not ir.body_ops(loop.after)
    return only_reads and not ir.find(loop.op, "scf.for", "simt.thread_id")


def _deciding(loop: scf.Loop, along_x: uniformity.Uniformity) -> set[Op] | None:
    """The comparisons through which alone the lanes' own values act on the loop."""
    inside, found = set(ir.walk(loop.op)), set()
    pending = [each for each in ir.free_values([loop.op]) if not along_x.is_uniform(each)]
    seen = set(pending)
    while pending:
        for user in filter(inside.__contains__, ir.users(pending.pop())):
            if user.name in _COMPARISONS:
                found.add(user)
            elif not effects.is_pure(user):
                return None
            elif user.result not in seen:
                seen.add(user.result)
                pending.append(user.result)
    return found


def _poll(block: Block, comparisons: set[Op]) -> Value:
    """Gives whether the lanes agreed in all those that they came to."""
    agreements = []
    for op in ir.body_ops(block):
        if op in comparisons:
            uses = ir.uses(op.result)
            with build.after(op):
                first, unanimous = build.op("simt.poll", [op.result], [op.result.type] * 2).results
            for user, operand in uses:
                ir.set_operand(user, operand, first)
            agreements.append(unanimous)
        elif scf.is_branch(op) and len(op.results):
            agreements.append(scf.yield_more(op, *(_poll(arm, comparisons) for arm in ir.blocks(op))))
    with build.before(ir.terminator(block)):
        return arith.conjunction([arith.boolean(True), *agreements])


def _start_together(loop: scf.Loop, comparisons: set[Op]) -> None:
    with build.before(loop.op):
        together = scf.Loop(ir.clone(loop.op, {}))
    pairs = zip(ir.walk(loop.op), ir.walk(together.op), strict=True)
    is_unanimous = _poll(together.before, {new for old, new in pairs if old in comparisons})
    passed = dict(zip(together.after.arguments, together.forwarded, strict=True))
    following, condition = [passed.get(each, each) for each in together.carried], together.condition

    def step(state: list[Value]) -> tuple[Value, list[Value]]:
        known = dict(zip(together.before.arguments, state, strict=True))
        ir.clone_all(ir.body_ops(together.before), known)
        goes_on = arith.conjunction(known.get(each, each) for each in (is_unanimous, condition))
        return goes_on, scf.if_(goes_on, lambda: [known.get(each, each) for each in following], lambda: state)

    with build.before(loop.op):
        for position, value in enumerate(scf.while_(ir.operands(loop.op), step)):
            ir.set_operand(loop.op, position, value)
    together.op.erase()


def run(kernel: Op, context: PassContext) -> None:
    for threads in simt.thread_loops(kernel):
        for loop in map(scf.Loop, filter(is_search, scf.while_loops(threads.op))):
            along_x = uniformity.Uniformity(threads, threads.coordinates[:1])
            if _is_plain(loop) and (comparisons := _deciding(loop, along_x)):
                context.remark(loop.op, "lanes search together, as long as they agree")
                _start_together(loop, comparisons)
