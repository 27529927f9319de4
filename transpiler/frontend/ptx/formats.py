"""PTX's types, and how its floating-point ones widen and round."""

from __future__ import annotations

from dataclasses import dataclass, replace

from unwarp.frontend.ptx.terms import Term


@dataclass(frozen=True)
class Format:
    """A type such as `.s32` or `.f16x2`: `count` elements of `width` bits, which are of type `element`."""

    element: str
    width: int
    count: int = 1

    def __str__(self) -> str:
        return self.element + "x2" * (self.count == 2)

    @property
    def bits(self) -> int:
        return self.width * self.count

    @property
    def signed(self) -> bool:
        return self.element.startswith("s")

    @property
    def floating(self) -> bool:
        return self.element in _FLOATS

    @property
    def single(self) -> Format:
        return replace(self, count=1)


_FLOATS = {"e4m3": 8, "e5m2": 8, "f16": 16, "bf16": 16, "tf32": 32, "f32": 32, "f64": 64}
_WIDTHS = {
    **{f"{kind}{width}": width for kind in "bus" for width in (2, 4, 8, 16, 32, 64)},
    **{"pred": 1, "b1": 1, "b128": 128, **_FLOATS},
}
FORMATS = {
    **{name: Format(name, width) for name, width in _WIDTHS.items()},
    **{f"{name}x2": Format(name, _WIDTHS[name], 2) for name in ("e4m3", "e5m2", "f16", "bf16", "u16", "s16")},
}
PRED, U32, S32, U64, F32 = (FORMATS[name] for name in ("pred", "u32", "s32", "u64", "f32"))
ROUNDINGS = ("rn", "rz", "rp", "rm")
"""In the order of cudaRoundMode."""
LARGEST = {"e4m3": 448.0, "e5m2": 57344.0, "f16": 65504.0, "bf16": 255 * 2.0**120, "tf32": 2047 * 2.0**117}
_EXPONENT_BITS = {"e4m3": 4, "e5m2": 5, "f16": 5, "bf16": 8, "tf32": 8, "f32": 8, "f64": 11}


def _sign_bit(bits: Term) -> int:
    return 1 << bits.width - 1


def is_negative(x: Term) -> Term:
    """Also for -0."""
    return x.bits().as_signed() < 0


def is_below_normal(bits: Term, format: Format) -> Term:
    return (bits & _sign_bit(bits) - 1) < 1 << bits.width - 1 - _EXPONENT_BITS[format.element]


def flushed(bits: Term, format: Format) -> Term:
    """A subnormal number becomes the zero of its sign."""
    return is_below_normal(bits, format).choose(bits & _sign_bit(bits), bits)


def widen(bits: Term, format: Format) -> Term:
    """One element's exact value, as a float or a double."""
    if format.element == "e4m3":
        # Moved into the fields of a half, it is 256 times too small.
        size = bits.to(16) & 0x7F
        half = (bits.to(16) & 0x80) << 8 | size.equals(0x7F).choose(0x7FFF, size << 7)
        return half.as_float().to(32) * 256
    if format.element in ("e5m2", "bf16"):
        bits = bits.to(2 * bits.width) << bits.width
    return bits.as_float().to(max(bits.width, 32))


def _redirected(nearest: Term, is_smaller: Term, is_larger: Term, rounding: str, step: int = 1) -> Term:
    """The bits of a number that was rounded to the nearest, had it been rounded another way.

    Rounding to `odd` keeps the knowledge that something was lost, so that a later one is the only rounding.
    """
    inward = is_larger.choose(nearest - step, nearest)
    if rounding == "odd":
        return (is_smaller | is_larger).choose(inward | step, inward)
    if rounding == "rz":
        return inward
    goes_outward = is_negative(nearest) if rounding == "rm" else ~is_negative(nearest)
    return goes_outward.choose(is_smaller.choose(nearest + step, nearest), inward)


def rounded_sum(a: Term, b: Term, rounding: str) -> Term:
    """The sum must not overflow. Knuth's two-sum gives what the addition loses."""
    total = a + b
    if rounding == "rn":
        return total
    share = total - a
    lost = (a - (total - share)) + (b - share)
    lost = is_negative(total).choose(-lost, lost)
    return _redirected(total.bits(), lost > 0, lost < 0, rounding).as_float()


def _without_low_bits(bits: Term, count: int) -> Term:
    """Ties go to even."""
    return (bits + ((1 << count - 1) - 1) + (bits >> count & 1)) >> count


def _nearest_byte(x: Term, format: Format) -> Term:
    """For a number that the format can hold."""
    exponent_bits = _EXPONENT_BITS[format.element]
    fraction_bits, bias = 7 - exponent_bits, (1 << exponent_bits - 1) - 1
    normal = _without_low_bits(abs(x).bits() - (127 - bias << 23), 23 - fraction_bits)
    # Adding a number whose last bit is worth the smallest subnormal one leaves the code in the low bits.
    subnormal = (abs(x) + 2.0 ** (24 - bias - fraction_bits)).bits()
    return ((abs(x) < 2.0 ** (1 - bias)).choose(subnormal, normal) | x.bits() >> 24 & 0x80).to(8)


def _nearest(x: Term, format: Format, ties_away: bool) -> Term:
    if format.width == 8:
        return _nearest_byte(x, format)
    if format.element == "bf16":
        return _without_low_bits(x.bits(), 16).to(16)
    if format.element == "tf32":
        return ((x.bits() + 0x1000) >> 13 if ties_away else _without_low_bits(x.bits(), 13)) << 13
    return x.to(format.width).bits()


def narrow(x: Term, format: Format, rounding: str = "rn") -> Term:
    """The bits of a float or a double as one element. NaN has all but the sign set."""
    if format.element in ("f32", "f64") and format.width >= x.width:
        return x.to(format.width).bits()
    if x.width == 64 and format != F32:
        x = narrow(x, F32, "odd").as_float()
    step = 1 << 13 if format.element == "tf32" else 1
    bits = _nearest(x, format, rounding == "rna")
    if rounding not in ("rn", "rna"):
        size = abs(widen(bits, format).to(x.width))
        bits = _redirected(bits, size < abs(x), size > abs(x), rounding, step)
    return x.is_nan().choose(_sign_bit(bits) - step, bits)
