"""Records, unions and bytes. Each thread owns the 16 to 32 bytes at `record`, and as many in local memory."""

from fuzz.builder import Builder, Scope, braces, lines
from fuzz.tree import Body

_BYTES = {"u8": 1, "u16": 2, "u32": 4, "u64": 8}
_UNION = (
    "union Overlay { u64 whole; u32 words[2]; i16 halves[4]; u8 bytes[8];"
    " float2 pair; Cell cell; Fields fields; };"
)
_PADDED = "struct Padded { u8 tag; u64 wide; i16 parts[3]; Cell cell; bool flag; };"


def _record(b: Builder) -> str:
    if "record" not in b.variables:
        step = b.pick((16, 16, 16, 32, 32, 24, 20, 17))
        b.variables["record"] = f"u8* const record = (u8*)(out + RECORDS) + {step} * g;"
    return "record"


def _put(b: Builder) -> str:
    return b.function("put", "void put(u8* to, T value) { memcpy(to, &value, sizeof value); }", "class T")


def stray(b: Builder, scope: Scope) -> Body:
    """Stores to all fields of a record, which tempt a compiler to join them, and one that overlaps."""
    type = b.pick(("u32", "u32", "u16", "u64"))
    offsets = list(range(0, 16, _BYTES[type]))[: b.pick((2, 2, 3, 4))]
    offsets.insert(b.random.randrange(1, len(offsets)), b.random.randrange(1, _BYTES[type]))
    return lines(*(f"{_put(b)}({_record(b)} + {at}, ({type})(h * 77ull + {at} * t));" for at in offsets))


def unaligned(b: Builder, scope: Scope) -> Body:
    """Loads and stores at any offset, which often overlap."""
    put = _put(b)
    text = "T get(const u8* from) { T value; memcpy(&value, from, sizeof value); return value; }"
    get, usual = b.function("get", text, "class T"), b.pick(("u32", "u32", "u16", "u64"))
    bytes = _record(b) if b.chance(0.75) else b.variable("buffer", "u8", "[16] = {1, 2, 3}")
    texts, offset = [], 0
    for _ in range(b.pick((2, 3, 3, 4, 5))):
        type = usual if b.chance(0.85) else b.pick(list(_BYTES))
        at = f"{bytes} + {offset % (17 - _BYTES[type]) if b.chance(0.93) else 'h % 9'}"
        value = f"h * {b.random.randrange(1, 1 << 40, 2)}ull"
        texts.append(
            f"{put}({at}, ({type})({value}));" if b.chance(0.85) else f"h += fold((u64){get}<{type}>({at}));"
        )
        offset += b.pick((1, 3, _BYTES[type], _BYTES[type] - 1, -1))
    if bytes != "record":
        texts.append(f"h += fold({get}<u64>({bytes}) + 3 * {get}<u64>({bytes} + 8));")
    return braces(*texts)


def bytewise(b: Builder, scope: Scope) -> Body:
    record, length = _record(b), b.pick(("3", "8", "13", "p.three", "t % 9"))
    forms = (
        f"memset({record} + {b.pick((0, 1, 3))}, h, {length});",
        f"memcpy({record} + {b.pick((0, 2))}, (const u8*)in + {b.pick(('g', '3 * g', 'h % 99'))}, {length});",
        f"for (u32 k = 0; k < {length}; k++) {record}[k + 1] = {record}[k] + h;",
        f"for (u32 k = 0; k < {length}; k++) h = h * 31 + (i8){record}[k];",
        f"{record}[0] = h; {record}[2] = h >> 8; {record}[1] += {record}[2]; {record}[h % 4] ^= t;",
    )
    return lines(b.pick(forms))


def union(b: Builder, scope: Scope) -> Body:
    b.functions["Overlay"] = _UNION

    def part() -> str:
        index = b.pick(("0", "1", "3", "7", "t", "h"))
        parts = (f"words[{index} % 2]", f"halves[{index} % 4]", f"bytes[{index} % 8]", "cell.middle", "whole")
        return f"both.{b.pick((*parts, 'fields.low', 'fields.middle'))}"

    texts = [b.pick((f"{part()} = {b.value()};", f"h = h * 31 + {part()};")) for _ in range(3)]
    texts.insert(
        1, f"if ({b.expressions.condition(0)}) {b.pick((f'{part()} ^= t', 'both.pair.y = (i16)h'))};"
    )
    last = f"h += fold(both.{b.pick(('whole', 'pair', 'cell'))});"
    return braces(*texts, last, first="Overlay both = {h * 0x100000003ull};")


def structure(b: Builder, scope: Scope) -> Body:
    """Records with padding, which are copied, chosen between, passed and returned."""
    b.functions["Padded"] = _PADDED
    made = "{(u8)seed, seed * 77ull << 9, {1, (i16)seed, -3}, {seed, 2, 3, (u8)~seed}, seed % 3 == 0}"
    make = b.function("made", f"Padded made(u32 seed) {{ return {made}; }}")
    text = "Padded turned(Padded v, u32 k) { v.parts[k % 3] ^= v.tag; v.flag ^= 1; v.wide += k; return v; }"
    turn, condition = b.function("turned", text), b.expressions.condition(0)
    forms = (
        f"one = {turn}(other, {b.value()});",
        f"if ({condition}) one = other;",
        f"one = {condition} ? other : {make}(in[g]);",
        f"({condition} ? one : other).cell = ((const Cell*)in)[g];",
        f"{{ Padded pair[2] = {{one, other}}; pair[h % 2].tag++; one = pair[{b.pick(('t % 2', '1'))}]; }}",
        "for (u32 k = 0; k < t % 3; k++) { Padded old = one; one = other; other = old; other.wide++; }",
    )
    last = "h += one.tag + fold(one.wide) + one.parts[1] + fold(one.cell) + one.flag;"
    return braces(*b.random.sample(forms, 2), last, first=f"Padded one = {make}(h), other = {make}(g);")
