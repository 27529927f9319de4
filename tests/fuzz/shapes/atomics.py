"""Atomics on words that the whole grid shares. Each word takes one operation, whose order does not show."""

from fuzz.builder import Builder, Scope, lines
from fuzz.tree import Body

TICKETS = "&out[ZEROS]"
_FIRST_WORD = 32
"""Those of ZEROS before it are for tickets and locks."""
_UPDATES = (
    ("atomicAdd", "u64", "(u64)({}) << 20"),
    ("atomicAdd", "float", "(float)(({}) & 7)"),
    ("atomicAdd", "double", "(double)({})"),
    ("atomicSub", "u32", "{}"),
    ("atomicMin", "int", "(int)({})"),
    ("atomicMax", "i64", "(i64)(int)({})"),
    ("atomicMax", "u32", "{}"),
    ("atomicXor", "u64", "({}) * 0x100000001ull"),
    ("atomicOr", "u32", "1u << ({}) % 32"),
    ("atomicInc", "u32", "1000u"),
    ("atomicDec", "u32", "37u"),
)


def use_ticket(ticket: str) -> str:
    """Who gets which ticket is left open, but each is handed out once."""
    return f"atomicXor(&out[ZEROS + 1], ({ticket}) * 2654435761u >> 3);"


def update(b: Builder, scope: Scope) -> Body:
    if b.chance(0.25):
        return lines(f"atomicAdd(&out[TOTALS + {b.pick(('0', 't % 5', 'h % 64', 't'))}], {b.value()});")
    number = b.random.randrange(len(_UPDATES))
    name, type, value = _UPDATES[number]
    address = (
        f"({type}*)(out + ZEROS + {_FIRST_WORD + 16 * number}) + {b.pick(('0', 't % 8', 'h % 3', 'block'))}"
    )
    return lines(f"{name}({address}, {value.format(b.value())});")


def ticket(b: Builder, scope: Scope) -> Body:
    if b.chance(0.6):
        return lines(use_ticket(f"atomicAdd({TICKETS}, 1u)"))
    take = f"u32 first = 0; if (lane == __ffs(here) - 1) first = atomicAdd({TICKETS}, __popc(here));"
    use = use_ticket("__shfl_sync(here, first, __ffs(here) - 1) + __popc(here & ((1u << lane) - 1))")
    return lines(f"{{ const u32 here = __activemask(); {take} {use} }}")


def retry(b: Builder, scope: Scope) -> Body:
    """A loop round atomicCAS, in which some thread always gets ahead, so that none has to wait."""
    first, combined = b.pick(((8, "(old + 1) * (h | 1) - 1"), (16, "max(old, h)")))
    word = f"out[ZEROS + {first} + {b.pick(('t % 8', 'h % 8', 'block'))}]"
    swap = f"atomicCAS(&{word}, old, {combined})"
    forms = (
        f"{{ u32 old, seen = 0; do {{ old = seen; seen = {swap}; }} while (seen != old); }}",
        f"for (;;) {{ const u32 old = POLL({word}); if ({swap} == old) break; }}",
    )
    return lines(b.pick(forms))
