"""Branches, loops, jumps and returns."""

from dataclasses import replace

from fuzz.builder import Builder, Scope
from fuzz.expressions import COMPARISONS
from fuzz.shapes import memory
from fuzz.tree import Body, Compound, Flow, Role, Statement


def _uniform_condition(b: Builder) -> str:
    return f"{b.uniform_count()} {b.pick(COMPARISONS)} {b.pick((1, 2, 3, b.expressions.counter()))}"


def leave(b: Builder, scope: Scope) -> Body:
    if b.recipe.warps or scope.in_function:
        return ()
    b.some_have_returned = True
    last_words = memory.shared(b, scope.diverged()) if b.chance(0.6) else ()
    last = Statement(b.pick(("{ out[g] = h; return; }", "{ out[g] = ~h; return; }", "return;")))
    frame = (f"if ({b.expressions.rare_condition()}) {{", "}")
    return (Compound(Flow.DIVERGENT, frame, ((*last_words, last),)),)


def jump(b: Builder, scope: Scope) -> Body:
    if not scope.jumps or (scope.converged and b.chance(0.8)):
        return ()
    word = b.pick(scope.jumps)
    if scope.converged:
        return (Statement(f"if ({_uniform_condition(b)}) {word};", role=Role[word.upper()]),)
    return (Statement(f"if ({b.expressions.condition()}) {word};", role=Role.LOCAL_JUMP),)


def _divergent_loop(b: Builder, scope: Scope) -> Compound:
    i, trips = b.counter(), b.pick(("t % 4", "(h & 3)", "(in[g] & 3)", "3", "p.three"))
    inner = replace(scope, jumps=(*scope.jumps, "break", "continue"))
    if b.chance(0.8):
        frame = (f"for ({i} = 0; {i} < {trips}; {i}++) {{", "}")
        return Compound(Flow.DIVERGENT, frame, (b.loop_body(inner, i),))
    entry = f"{i} = 0; if ({b.expressions.condition(0)}) goto into_{i}; do {{"
    arms = (b.arm(inner), b.arm(inner))
    return Compound(Flow.DIVERGENT, (entry, f"into_{i}:;", f"}} while (++{i} < {trips});"), arms)


def divergent(b: Builder, scope: Scope) -> Body:
    if not b.may_nest(scope):
        return ()
    inner, roll = scope.diverged(), b.random.random()
    frame: tuple[str, ...]
    if roll < 0.3:
        return (_divergent_loop(b, inner),)
    if roll < 0.42:
        label = b.name("after_")
        inner = replace(inner, jumps=(*inner.jumps, f"goto {label}", f"goto {label}"))
        frame = ("{", f"}} {label}:;")
    elif roll < 0.55:
        head = f"switch ({b.expressions.integer('u32', 1)} % 5) {{ case 0:;"
        frame = (head, f"{b.pick(('break; ', ''))}case 1: case 3:;", "break; default:;", "}")
    else:
        frame = (f"if ({b.expressions.condition()}) {{", *b.pick(((), ("} else {",))), "}")
    return (Compound(Flow.DIVERGENT, frame, tuple(b.arm(inner) for _ in frame[1:])),)


def _uniform_loop(b: Builder, scope: Scope) -> Compound:
    i, trips = b.counter(), b.uniform_count() if b.chance(0.6) else b.pick(("2", "3", "4", "p.three"))
    inner = replace(scope, counters=(*scope.counters, i), jumps=("break", "continue"))
    if b.chance(0.25):
        flow, frame = Flow.LOOP, (f"{i} = 0; do {{", f"}} while (++{i} < {trips});")
    else:
        flow = Flow.SKIPPABLE_LOOP if "&" in trips else Flow.LOOP
        frame = (f"for ({i} = 0; {i} < {trips}; {i}++) {{", "}")
    return Compound(flow, frame, (b.loop_body(inner, i),), i)


def uniform(b: Builder, scope: Scope) -> Body:
    if not (b.may_nest(scope) and scope.converged):
        return ()
    if b.chance(0.6):
        return (_uniform_loop(b, scope.deeper()),)
    frame = (f"if ({_uniform_condition(b)}) {{", *(("} else {",) if b.chance(0.4) else ()), "}")
    return (Compound(Flow.BRANCH, frame, tuple(b.arm(scope.deeper()) for _ in frame[1:])),)
