"""Threads that wait for each other's writes, as compute capability 7.0 and later allow within a warp too."""

from fuzz.builder import Builder, Scope, lines
from fuzz.tree import Body, Role, Statement

_LOCK, _GUARDED, _NEXT, _SERVING, _GUARDED_IN_TURN, _INSIDE = (f"out[ZEROS + {at}]" for at in range(2, 8))


def _critical(word: str) -> str:
    return f"__threadfence(); {{ const u32 old = POLL({word}); POLL({word}) = old + h; }} __threadfence();"


def lock(b: Builder, scope: Scope) -> Body:
    b.may_fall_back = True
    take = b.pick((f"atomicCAS(&{_LOCK}, 0u, 1u)", f"atomicExch(&{_LOCK}, 1u)", f"atomicOr(&{_LOCK}, 1u)"))
    inside = f"{_critical(_GUARDED)} atomicExch(&{_LOCK}, 0u);"
    forms = (
        f"while ({take}) {{}} {inside}",
        f"while (POLL({_LOCK}) || {take}) {{}} {inside}",
        f"for (bool done = false; !done;) if (!{take}) {{ {inside} done = true; }}",
        f"const u32 turn = atomicAdd(&{_NEXT}, 1u); while (POLL({_SERVING}) != turn) {{}}"
        f" {_critical(_GUARDED_IN_TURN)} atomicAdd(&{_SERVING}, 1u);",
        f"u32 seen; do seen = POLL({_INSIDE});"
        f" while (seen >= 2 || atomicCAS(&{_INSIDE}, seen, seen + 1) != seen);"
        f" atomicAdd(&out[TOTALS], h); atomicSub(&{_INSIDE}, 1u);",
    )
    return lines(f"if ({b.pick(('t % 8 == 1', 't < 6', 'h % 8 == 0', 't == n - 1'))}) {{ {b.pick(forms)} }}")


def chain(b: Builder, scope: Scope) -> Body:
    """Each thread waits for another of its block, and passes on what it is handed."""
    if scope.depth or b.some_have_returned:
        return ()
    b.may_fall_back = True
    if b.chance(0.5):
        start, barrier = "u32* const flags = out + FLAGS + 2 * block * n;", "__threadfence();"
    else:
        start, barrier = f"__shared__ u32 flags[{2 * b.launch.threads}];", "__threadfence_block();"
    waits, other = b.pick(
        (("t % 4", "t - 1"), ("t % 4 < 3 && t + 1 < n", "t + 1"), ("t", "t / 2"), ("t + 1 < n", "n - 1"))
    )
    flag = f"flags[{other}]"
    wait = b.pick(
        (
            f"while (!POLL({flag})) {{}}",
            f"while (atomicAdd(&{flag}, 0u) == 0) {{}}",
            f"for (u32 k = 0; k < 2;) if (POLL(flags[{other} + k * p.zero])) k++;",
            f"for (u32 seen = 0; !seen;) seen = atomicMax(&{flag}, seen);",
        )
    )
    receive = f"if ({waits}) {{ {wait} {barrier} h = h * 31 + POLL(flags[n + {other}]); }}"
    send = f"POLL(flags[n + t]) = h; {barrier} {b.pick(('POLL(flags[t]) = 1', 'atomicExch(&flags[t], 1u)'))};"
    reset = "__syncthreads(); flags[t] = 0; __syncthreads();"
    return (Statement(f"{{ {start} {reset} {receive} {send} }}", role=Role.BARRIER),)
