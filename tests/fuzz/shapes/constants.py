"""Constant operands on which C++ and a GPU part ways, written in place or passed to a function."""

from fuzz.builder import Builder, Scope, lines
from fuzz.expressions import REALS
from fuzz.reals import suffix
from fuzz.tree import Body

_PATTERNS = ("0xff8040c0u", "0x7f800001u", "0x7fc12345u", "0xffffffffu", "0x80000000u", "0x00000001u")
_WIDE_PATTERNS = ("0x7ff0000000000001ll", "0xfff4000012345678ull", "0x7ff8000000abcdefll", "1ll")


def _use(b: Builder, value: str) -> Body:
    """Some of these let an undefined value take the code around with it."""
    forms = (
        f"h = h * 31 + fold((u64){value});",
        f"h += min((int){value}, (int)in[g]);",
        f"if ({value} > 5) h += in[g]; else out[MARKS + g] = h;",
        f"h += {b.expressions.condition(0)} ? (u32){value} : in[g];",
    )
    return lines(b.pick(forms))


def conversion(b: Builder, scope: Scope) -> Body:
    type = b.pick(REALS)
    if b.chance(0.4):
        return _use(b, b.reals.conversion(type, b.reals.literal(type)))
    name, converted = b.name("to_fixed"), b.reals.conversion(type, f"real * 256.0{suffix(type)}")
    b.function(name, f"i64 {name}({type} real) {{ return {converted}; }}")
    return _use(b, f"{name}({b.reals.literal(type)})")


def shift(b: Builder, scope: Scope) -> Body:
    type, width = b.pick((("u32", 32), ("u32", 32), ("int", 32), ("u64", 64), ("i64", 64)))
    direction, distance = b.pick(("LEFT", "RIGHT")), b.pick((width, width, width + 1, 2 * width, width - 1))
    if b.chance(0.3):
        mask = b.function("low_bits", "T low_bits(u32 count) { return LEFT((T)1, count) - 1; }", "class T")
        return _use(b, f"(h & {mask}<u{width}>({distance}))")
    if b.chance(0.2):
        text = "u32 rotated(u32 word, u32 by) { return LEFT(word, by) | RIGHT(word, 32 - by); }"
        return _use(b, f"{b.function('rotated', text)}(h, {b.pick(('0', '32', 't % 33'))})")
    if b.chance(0.3):
        shifted = f"fold((u64){direction}(({type})in[g], k))"
        return lines(f"for (u32 k = 0; k <= {width}; k += {width // 2}) h = h * 31 + {shifted};")
    name = f"{direction.lower()}_by"
    b.function(name, f"T {name}(T value, u32 distance) {{ return {direction}(value, distance); }}", "class T")
    return _use(b, f"{name}(({type}){b.pick(('h', 'in[g]', '-5', '1'))}, {distance})")


def bit_pattern(b: Builder, scope: Scope) -> Body:
    """A float that is only moved keeps its bits, also those of a signalling NaN."""
    if b.chance(0.3):
        type, value = "double", f"__longlong_as_double({b.pick(_WIDE_PATTERNS)})"
        seen = "fold((u64)__double_as_longlong({}))"
    else:
        type, value, seen = "float", f"__uint_as_float({b.pick(_PATTERNS)})", "__float_as_uint({})"
    if b.chance(0.4):
        value = f"{b.function('passed', 'T passed(T value) { return value; }', 'class T')}({value})"
    if b.chance(0.4):
        value = f"({b.expressions.condition(0)} ? {value} : {b.reals.load(type)})"
    if type == "float" and b.chance(0.6):
        return lines(f"((float*)out)[MARKS + g] = {value};")
    table = f"{type} table[3] = {{1, {value}, 2}};"
    return lines(f"{{ {table} h = h * 31 + {seen.format('table[h % 3]')}; }}")
