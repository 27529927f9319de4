"""Variables that only some threads set. They are copied and shuffled, but never observed while unset."""

from fuzz.builder import FULL_MASK, Builder, Scope, lines
from fuzz.shapes import atomics
from fuzz.tree import Body


def _setting(b: Builder, target: str) -> str:
    """With an effect, which shows if threads take the branch that should not."""
    effect = b.pick(("", "out[MARKS + g] += 5; ", "atomicAdd(&out[TOTALS + 1], g); ", "h ^= 9; "))
    return f"{{ {effect}{target} = {b.pick(('(u16)in[g]', '(u16)h', '7'))}; }}"


def passed(b: Builder, scope: Scope) -> Body:
    type = b.pick(("u32", "u32", "u16", "i64", "float", "double"))
    text = "T either(bool first, T one, T other) { return first ? one : other; }"
    either, setting = b.function("either", text, "class T"), _setting(b, "v")
    fetch = b.function(
        "fetched", "T fetched(bool wanted, T from) { T v; if (wanted) v = from; return v; }", "class T"
    )
    forms = (
        f"{type} v; if (set) {setting} h += (u32){either}<{type}>(set, v, 3);",
        f"{type} v; if (set) {setting} {type} copy = v; out[MARKS + g] ^= h; if (set) h += (u32)copy;",
        f"u32 v; if (set) {setting} h += {either}(!set, h, v * 3 + t);",
        f"{type} v = {fetch}<{type}>(set, (u16)h); if (set) h += (u32)v;",
        f"Cell v; v.low = t; if (set) {_setting(b, 'v.first')} Cell copy = {either}(t < 999, v, v);"
        " h += copy.low + (set ? copy.first : 1);",
        f"u32 v[4]; v[t % 4] = h; if (set) {_setting(b, 'v[(t + 1) % 4]')} h += v[(t + set) % 4];",
        f"u32 v; for (u32 k = 0; k < p.three + set; k++) {{ h += {either}(k > 0, v, k); v = in[g + k]; }}",
    )
    return lines(f"{{ const bool set = {b.expressions.condition(0)}; {b.pick(forms)} }}")


def shuffled(b: Builder, scope: Scope) -> Body:
    """One lane sets a value, or takes tickets for all, and hands it round."""
    if (members := scope.members) is None:
        return ()
    leader = b.pick(("0", "31", "p.three") if members == FULL_MASK else (f"__ffs({members}) - 1",))
    spread = f"v = __shfl_sync({members}, v, {leader});"
    if b.chance(0.5):
        type = b.pick(("u32", "int", "u64", "float"))
        return lines(f"{{ {type} v; if (lane == {leader}) {_setting(b, 'v')} {spread} h += (u32)v; }}")
    count = (
        f"const bool wants = {b.expressions.condition(0)}; const u32 all = __ballot_sync({members}, wants);"
    )
    take = f"u32 v; if (lane == {leader}) v = atomicAdd({atomics.TICKETS}, __popc(all));"
    use = atomics.use_ticket("v + __popc(all & ((1u << lane) - 1))")
    return lines(f"{{ {count} {take} {spread} if (wants) {use} }}")
