"""Warp collectives whose members reach different calls, or the same call on different trips of a loop."""

from collections.abc import Callable

from fuzz.builder import Builder, Scope, lines
from fuzz.shapes import warps
from fuzz.tree import Body


def _calls(b: Builder, members: str) -> Callable[[], str]:
    """Makes calls that can meet, since they have one kind and one mask."""
    if kind := b.pick(("", "", "ballot", "any")):
        return lambda: warps.vote(b, members, kind)
    return lambda: f"__shfl_sync({members}, {b.pick(('h', 'h + t', 'in[g]'))}, {warps.member(b, members)})"


def meeting(b: Builder, scope: Scope) -> Body:
    if scope.members is None:
        return ()
    b.may_fall_back = True
    call, test = _calls(b, scope.members), b.variable("c", "bool")
    decide, phase = f"{test} = {b.expressions.condition(0)};", b.pick(("t", "in[g] % 4", "lane / 16"))
    forms = (
        f"{decide} if ({test}) h += {call()}; else h ^= {call()};",
        f"{decide} if ({test}) out[MARKS + g] = {call()}; else h ^= {call()} + 1;",
        f"{decide} if ({test}) h += {call()}; out[MARKS + g] += h; if (!{test}) h ^= {call()};",
        f"{decide} if ({test}) h += {call()}; h = h * 3 + {call()}; if (!{test}) h ^= {call()};",
        f"switch (h % 3) {{ case 0: h += {call()}; break; case 1: h -= {call()}; break;"
        f" default: h ^= {call()}; }}",
        f"for (u32 k = 0; k < {b.pick(('6', '2 * p.three'))}; k++) {{"
        f" if ((k + {phase}) % 2) continue; h = h * 3 + k + {call()}; }}",
        f"for (u32 k = 0; k < 4; k++) if (k == ({phase}) % 4) h += {call()};",
        f"for (u32 k = 0;; k++) {{ h += in[g + k]; if (k == ({phase}) % 4) {{ h ^= {call()}; break; }} }}",
    )
    return lines(b.pick(forms))
