"""Warp collectives whose members all reach the same call together, under full and voted masks."""

from dataclasses import replace

from fuzz.builder import FULL_MASK, Builder, Scope, lines
from fuzz.tree import Body, Compound, Flow

_VALUES = {
    "h": "{}",
    "h ^ t": "{}",
    "t": "{}",
    "(u64)h << 9": "fold({})",
    "(float)(i16)h": "bits({})",
    "doubles[g]": "fold(bits({}))",
}


def member(b: Builder, members: str) -> str:
    """A lane among the members."""
    if members == FULL_MASK:
        return b.pick(("0", "5", "31", "(t + 1) % 32", "h & 31", "p.three"))
    text = "int lane_in(u32 mask, u32 wish) { return mask >> wish % 32 & 1 ? wish % 32 : __ffs(mask) - 1; }"
    if b.chance(0.5):
        return f"{b.function('lane_in', text)}({members}, {b.pick(('t + 1', 'h', '~t', '7'))})"
    return b.pick((f"__ffs({members}) - 1", f"31 - __clz({members})"))


def vote(b: Builder, members: str, kind: str = "") -> str:
    return f"__{kind or b.pick(('ballot', 'any', 'all'))}_sync({members}, {b.expressions.condition(0)})"


def _shuffle(b: Builder, members: str) -> str:
    value, seen = b.pick(list(_VALUES.items()))
    if b.chance(0.4):
        width = b.pick(("", "", ", 8", ", 16")) if members == FULL_MASK else ""
        return f"h = h * 31 + {seen.format(f'__shfl_sync({members}, {value}, {member(b, members)}{width})')};"
    kind, step = b.pick(("up", "down", "xor")), b.pick((1, 4, 16, "p.three"))
    if members == FULL_MASK:
        call = f"__shfl_{kind}_sync({members}, {value}, {step}{b.pick(('', '', ', 8', ', 16'))})"
        return f"h = h * 31 + {seen.format(call)};"
    source = f"(u32)(lane {({'up': '-', 'down': '+', 'xor': '^'})[kind]} {step})"
    call = f"__shfl_{kind}_sync({members}, {value}, {step})"
    return (
        f"{{ auto got = {call}; if ({source} > 31 || {members} >> {source} & 1) h += {seen.format('got')}; }}"
    )


def collective(b: Builder, scope: Scope) -> Body:
    if (members := scope.members) is None:
        return ()
    roll = b.random.random()
    if roll < 0.5:
        return lines(_shuffle(b, members))
    if roll < 0.75:
        return lines(f"h = h * 31 + {vote(b, members)};")
    if roll < 0.82:
        return lines(f"h = h * 31 + __match_any_sync({members}, {b.pick(('h & 3', 't / 5', '(u64)in[g]'))});")
    if roll < 0.9 and members == FULL_MASK:
        step = b.pick(("h += __shfl_down_sync(~0u, h, k);", "h = max(h, __shfl_xor_sync(~0u, h, k)) + t;"))
        return lines(f"for (int k = {b.pick((16, 4))}; k; k /= 2) {step}")
    slots = b.variable("slots", "__shared__ u32", f"[{b.launch.threads}]")
    read = f"h += {slots}[t - lane + ({member(b, members)})];"
    return lines(f"{slots}[t] = h; __syncwarp({members}); {read} __syncwarp({members});")


def voted_branch(b: Builder, scope: Scope) -> Body:
    """Each arm's collectives name the lanes of that arm."""
    if scope.members is None or not b.may_nest(scope):
        return ()
    test, mask, inner = b.variable("c", "bool"), b.variable("m", "u32"), replace(scope.diverged(), jumps=())
    head = f"{test} = {b.expressions.condition(0)}; {mask} = __ballot_sync({scope.members}, {test});"
    masks, frame = [mask], [f"{head} if ({test}) {{", "}"]
    if b.chance(0.5):
        masks.append(other := b.variable("m", "u32"))
        rest = b.pick((f"{scope.members} & ~{mask}", f"__ballot_sync({scope.members}, !{test})"))
        frame = [f"{head} {other} = {rest}; if ({test}) {{", "} else {", "}"]
    arms = tuple(_arm(b, replace(inner, members=each)) for each in masks)
    return (Compound(Flow.DIVERGENT, tuple(frame), arms),)


def _arm(b: Builder, scope: Scope) -> Body:
    return collective(b, scope) + (b.arm(scope) if b.chance(0.5) else ())


def voted_loop(b: Builder, scope: Scope) -> Body:
    """Lanes leave one by one, and those that stay vote on who is left."""
    if scope.members is None or not b.may_nest(scope):
        return ()
    i, mask, trips = b.counter(), b.variable("m", "u32"), b.pick(("t % 4", "(in[g] & 3)", "lane / 9"))
    first, again = (f"{mask} = __ballot_sync({each}, {i} < {trips})" for each in (scope.members, mask))
    frame = (f"for ({i} = 0, {first}; {i} < {trips}; {i}++, {again}) {{", "}")
    return (Compound(Flow.DIVERGENT, frame, (_arm(b, replace(scope.diverged(), jumps=(), members=mask)),)),)


def voted_return(b: Builder, scope: Scope) -> Body:
    if scope.members != "live" or scope.depth:
        return ()
    b.some_have_returned = True
    test = b.variable("c", "bool")
    decide = f"{test} = {b.expressions.rare_condition()}; live = __ballot_sync(live, !{test});"
    return lines(f"{decide} if ({test}) {{ out[g] = h; return; }}")
