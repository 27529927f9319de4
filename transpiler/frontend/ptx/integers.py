"""Integer arithmetic, logic and bit fields."""

import functools
import operator
from collections.abc import Callable

from unwarp.frontend.ptx.formats import FORMATS, S32, U32
from unwarp.frontend.ptx.operation import Operation, Rule
from unwarp.frontend.ptx.terms import Term, joined

_PERMUTATIONS = {
    "f4e": (0x3210, 0x4321, 0x5432, 0x6543),
    "b4e": (0x5670, 0x6701, 0x7012, 0x0123),
    "rc8": (0x0000, 0x1111, 0x2222, 0x3333),
    "ecl": (0x3210, 0x3211, 0x3222, 0x3333),
    "ecr": (0x0000, 0x1110, 0x2210, 0x3210),
    "rc16": (0x1010, 0x3232, 0x1010, 0x3232),
}
"""The selectors that each mode of `prmt` chooses from."""


def _elementwise(count: int, compute: Callable[..., Term]) -> Rule:
    def rule(it: Operation) -> Term:
        parts = [each.fields(it.format.width, it.format.signed) for each in it.alike(count)]
        results = [compute(*each) for each in zip(*parts, strict=True)]
        return joined([each.max(0) for each in results] if it.take("relu") else results)

    return rule


def _with_carry(it: Operation, a: Term, b: Term, subtracts: bool = False) -> Term:
    """`addc`, `subc` and `madc` read the flag, and `.cc` sets it.

    A GPU subtracts by adding the complement, so there the flag is set when nothing is borrowed.
    """
    if it.take("sat"):
        return a.call("ssub.sat" if subtracts else "sadd.sat", b)
    result, overflows = a.as_unsigned(), a.code.integer(0, 1)
    for term in (b, (it.carry.get() ^ subtracts).to(a.width)) if it.name.endswith("c") else (b,):
        before, result = result, result - term if subtracts else result + term
        overflows |= before < term if subtracts else result < before
    if it.take("cc"):
        it.carry.set(overflows ^ subtracts)
    return result


def _add(it: Operation) -> Term:
    if it.format.count > 1:
        return joined([a + b for a, b in zip(*(each.fields(16) for each in it.alike(2)), strict=True)])
    a, b = it.alike(2)
    return _with_carry(it, a, b, it.name.startswith("sub"))


def _multiply(it: Operation) -> Term:
    format, part = it.format, it.need("lo", "hi", "wide")
    result = FORMATS[f"b{2 * format.width}"] if part == "wide" else format
    a, b, *addend = it.sources(format, format, *[result] * it.name.startswith("mad"))
    width = format.width
    if it.name.endswith("24"):
        a, b = (each.to(24).to(64) for each in (a, b))
        product = (a * b).field(16 if part == "hi" else 0, result.width)
    elif part == "lo":
        product = a * b
    else:
        product = (a.to(2 * width) * b.to(2 * width)).field(width if part == "hi" else 0, result.width)
    return _with_carry(it, product, addend[0]) if addend else product


def _dot_product(it: Operation) -> Term:
    first, second = it.types(2)
    a, b, total = it.sources(first, second, U32)
    left, right = a.fields(8 if it.name == "dp4a" else 16, a.signed), b.fields(8, b.signed)
    if it.name == "dp2a":
        right = right[:2] if it.need("lo", "hi") == "lo" else right[2:]
    return sum((x.to(32) * y.to(32) for x, y in zip(left, right, strict=True)), total)


def _shift(it: Operation) -> Term:
    a, distance = it.sources(it.format, U32)
    return a << distance if it.name == "shl" else a >> distance


def _limited(it: Operation, distance: Term) -> Term:
    return distance.min(32) if it.need("clamp", "wrap") == "clamp" else distance & 31


def _funnel_shift(it: Operation) -> Term:
    low, high, distance = it.sources(U32, U32, U32)
    distance = _limited(it, distance)
    if it.need("l", "r") == "l":
        distance = distance.of(32) - distance
    return low >> distance | high << distance.of(32) - distance


def _low_bits(model: Term, count: Term) -> Term:
    return ~(model.of(-1) << count)


def _extended(a: Term, length: Term) -> Term:
    """The low bits of `a`, and above them its sign."""
    spare = length.of(a.width) - length.min(a.width)
    return a << spare >> spare


def _extract_field(it: Operation) -> Term:
    a, start, length = it.sources(it.format, U32, U32)
    return _extended(a >> (start & 0xFF), length & 0xFF)


def _insert_field(it: Operation) -> Term:
    field, whole, start, length = it.sources(it.format, it.format, U32, U32)
    mask = _low_bits(whole, length & 0xFF) << (start & 0xFF)
    return whole & ~mask | field << (start & 0xFF) & mask


def _extend(it: Operation) -> Term:
    a, length = it.sources(it.format, U32)
    return _extended(a, _limited(it, length))


def _mask(it: Operation) -> Term:
    start, length = it.sources(U32, U32)
    if it.need("clamp", "wrap") == "wrap":
        start, length = start & 31, length & 31
    return _low_bits(start, length) << start


def _find_highest(it: Operation) -> Term:
    (a,) = it.alike(1)
    a = a ^ a >> a.width - 1 if a.signed else a
    zeros = a.leading_zeros().to(32)
    return a.equals(0).choose(-1, zeros if it.take("shiftamt") else zeros ^ a.width - 1)


def _find_nth(it: Operation) -> Term:
    """Counts set bits upward from `base`, or downward if the offset is negative."""
    mask, base, offset = it.sources(U32, U32, S32)
    is_downward = offset < 0
    ahead = is_downward.choose(mask.call("bitreverse") >> (base ^ 31), mask >> base)
    ahead, wanted, skipped = offset.equals(0).choose(ahead & 1, ahead), abs(offset).max(1), base.of(0)
    for step in (16, 8, 4, 2, 1):
        is_further = (ahead & _low_bits(ahead, skipped + step)).call("ctpop") < wanted
        skipped = is_further.choose(skipped + step, skipped)
    return (ahead.call("ctpop") < wanted).choose(-1, is_downward.choose(base - skipped, base + skipped))


def _permute(it: Operation) -> Term:
    """Each nibble of the selector picks a byte, or with its top bit set, that byte's sign."""
    low, high, selector = it.sources(U32, U32, U32)
    if mode := it.take(*_PERMUTATIONS):
        choices = joined([it.code.integer(each, 16) for each in _PERMUTATIONS[mode]])
        selector = choices.field((selector & 3) * 16, 32)

    def picked(nibble: Term) -> Term:
        byte = (nibble & 4).equals(0).choose(low, high).field((nibble & 3) * 8, 8, signed=True)
        return (nibble & 8).equals(0).choose(byte, byte >> 7)

    return joined([picked(selector >> 4 * position) for position in range(4)])


def _truth_table(it: Operation) -> Term:
    """Bit 4a + 2b + c of the table is the result for those inputs."""
    *inputs, table = it.sources(U32, U32, U32, U32)
    rows = [-(table >> row & 1) for row in range(8)]
    for each in reversed(inputs):
        rows = [low ^ (low ^ high) & each for low, high in zip(rows[::2], rows[1::2], strict=True)]
    return rows[0]


RULES: dict[str, Rule] = {
    **dict.fromkeys(("add", "addc", "sub", "subc"), _add),
    **dict.fromkeys(("mul", "mad", "madc", "mul24", "mad24"), _multiply),
    **dict.fromkeys(("dp4a", "dp2a"), _dot_product),
    **dict.fromkeys(("shl", "shr"), _shift),
    **{name: _elementwise(2, getattr(operator, f"__{name}__")) for name in ("and", "or", "xor")},
    "div": _elementwise(2, operator.truediv),
    "rem": _elementwise(2, operator.mod),
    "min": _elementwise(2, Term.min),
    "max": _elementwise(2, Term.max),
    "sad": _elementwise(3, lambda a, b, c: a.max(b) - a.min(b) + c),
    "abs": _elementwise(1, abs),
    "neg": _elementwise(1, operator.neg),
    "not": _elementwise(1, operator.invert),
    "cnot": _elementwise(1, lambda a: a.equals(0).to(a.width)),
    "popc": _elementwise(1, lambda a: a.call("ctpop").to(32)),
    "clz": _elementwise(1, lambda a: a.leading_zeros().to(32)),
    "brev": _elementwise(1, functools.partial(Term.call, intrinsic="bitreverse")),
    **{"shf": _funnel_shift, "bfe": _extract_field, "bfi": _insert_field, "szext": _extend, "bmsk": _mask},
    **{"bfind": _find_highest, "fns": _find_nth, "prmt": _permute, "lop3": _truth_table},
}
