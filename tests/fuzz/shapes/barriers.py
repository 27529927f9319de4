"""Barriers beyond those that `races.py` places, and short exchanges that lean on one barrier each."""

from fuzz.builder import Builder, Scope
from fuzz.places import Focus
from fuzz.tree import BARRIER, READ, WRITE, Access, Body, Compound, Flow, Node, Role, Statement


def _under(condition: str, *body: Node) -> Compound:
    return Compound(Flow.DIVERGENT, (f"if ({condition}) {{", "}"), (body,))


def barrier(b: Builder, scope: Scope) -> Body:
    if not scope.converged:
        return ()
    if b.chance(0.75):
        return (BARRIER,)
    vote = f"__syncthreads_{b.pick(('or', 'and', 'count'))}({b.expressions.condition(0)})"
    return (Statement(f"u = {vote}; h += u;", role=Role.BARRIER),)


def straddle(b: Builder, scope: Scope) -> Body:
    """The same test on both sides of a barrier, which tempts a compiler to give each outcome its own copy."""
    if not scope.converged:
        return ()
    test, make = b.variable("c", "bool"), b.expressions
    effects = (f"out[MARKS + g] = {b.value()};", "out[MARKS + g]++;", "atomicAdd(&out[TOTALS], h);")
    before: Node = _under(test, Statement(b.pick(effects)))
    store, load = (b.places.pick(list(scope.counters)) for _ in range(2))
    between, own = (store.store("h"), BARRIER, load.load()), "h"
    # The less that lies between the tests, the greater the temptation.
    if b.chance(0.5) and not (b.some_have_returned or scope.counters):
        last, own = b.launch.threads - 1, b.variable("w", "u32")
        slots = b.variable("slots", "__shared__ u32", f"[{last + 1}]")
        write, read = frozenset({Access(slots, WRITE, "t")}), frozenset({Access(slots, READ)})
        first = Statement(f"{slots}[t] = {own};", write, Role.INITIALIZER)
        between = (first, BARRIER, Statement(f"out[MARKS + g] = {slots}[{last} - t];", read))
    if b.chance(0.7):
        before = _under(make.condition(0), Statement(f"{own} += in[g];"), before)
    after = _under(b.pick((test, test, f"!{test}")), Statement(b.pick(effects)))
    decide = Statement(f"{test} = {make.condition(0) if b.chance(0.6) else make.rare_condition()};")
    return (decide, before, *between, after)


def _exchange(b: Builder, counters: list[str]) -> Body:
    """A few loads and stores, of which some are guarded or followed by a barrier that is not needed."""
    nodes: list[Node] = []
    for kind in b.pick(("LSL", "SLSL", "SSL", "LSSL", "SLLS")):
        place = b.places.pick(counters)
        access = place.load() if kind == "L" else place.store(b.pick(("h + t", "h * 3")))
        nodes.append(_under(b.expressions.condition(0), access) if b.chance(0.15) else access)
        nodes += [BARRIER] * b.chance(0.15)
    return tuple(nodes)


def focused(b: Builder, scope: Scope) -> Body:
    """The barriers at the ends hide the rest of the kernel from those inside."""
    if b.recipe.focus != Focus.MOVING_INDEX and b.chance(0.7):
        return (BARRIER, *_exchange(b, []), BARRIER)
    i = b.counter()
    frame = (f"for ({i} = 0; {i} < {b.pick(('3', 'p.three', 'p.three', 'same[t]'))}; {i}++) {{", "}")
    return (BARRIER, Compound(Flow.LOOP, frame, ((*_exchange(b, [i]), BARRIER),), i), BARRIER)
