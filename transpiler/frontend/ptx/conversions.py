"""`cvt`, in all its forms."""

from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import Value
from unwarp.frontend.ptx import floats, formats
from unwarp.frontend.ptx.formats import F32, S32, U32, Format
from unwarp.frontend.ptx.operation import Operation, Rule
from unwarp.frontend.ptx.terms import Term, joined

_TO_WHOLE = {"rni": "roundeven", "rzi": "trunc", "rmi": "floor", "rpi": "ceil"}


def _pack(it: Operation) -> Term:
    """Two integers, saturated, below what fits of a third."""
    it.need("sat")
    target = it.types(2 if it.formats and it.formats[0].width == 16 else 3)[0]
    a, b, *rest = it.sources(S32, S32, *[U32] * (target.width < 16))
    pair = joined([each.saturated(target.width, target.signed).to(target.width) for each in (b, a)]).to(32)
    return pair | rest[0] << 2 * target.width if rest else pair


def _to_integer(x: Term, target: Format, source: Format) -> Term:
    """Saturates. NaN gives 0, or only the top bit when either type has 64 bits."""
    type = x.code.context.integer(max(32, target.width))
    # LLVM would fold a constant that is out of range to poison.
    frozen = x.like(Value(api.BuildFreeze(x.code.builder, x.value, b"")))
    wide = frozen.cast("fptosi" if target.signed else "fptoui", type).as_signed(target.signed)
    result = wide.saturated(target.width, target.signed).to(target.width)
    return x.is_nan().choose(1 << target.width - 1, result) if source.width == 64 else result


def _from_integer(a: Term, target: Format, rounding: str) -> Term:
    """A float or a double, from which `target` is at most the one rounding away."""
    if a.width <= 16:
        return a.converted(32)
    if rounding == "rn" and target.width >= 32:
        return a.converted(target.width)
    if a.width == 32:
        return a.converted(64)
    high, low = a.field(32, 32, a.signed).converted(64), a.field(0, 32).converted(64)
    return formats.rounded_sum(high * 2.0**32, low, rounding if target.width == 64 else "odd")


def _convert(it: Operation) -> Term:
    if it.take("pack"):
        return _pack(it)
    target, source = it.types(2)
    count = target.count // source.count
    if not count or (target.count > 1 and not (target.floating and source.floating)) or target.width > 64:
        raise it.refusal()
    inputs = it.sources(*[source] * count)[::-1]
    if not target.floating and not source.floating:
        (a,) = inputs
        a = a.saturated(target.width, target.signed) if it.take("sat") else a
        return a.to(target.width).as_signed(target.signed)

    flushes, rounding = bool(it.take("ftz")), it.take("rna", *formats.ROUNDINGS) or "rn"
    if source.floating:
        numbers = [x for each in inputs for x in floats.values(each, source, flushes and source == F32)]
    else:
        numbers = [_from_integer(inputs[0], target, rounding)]
    if whole := it.take(*_TO_WHOLE):
        numbers = [x.call(_TO_WHOLE[whole]) for x in numbers]
    if not target.floating:
        it.ignore("sat")
        return _to_integer(numbers[0], target, source)

    if target.element in formats.LARGEST and (it.need if target.width == 8 else it.take)("satfinite"):
        largest = formats.LARGEST[target.element]
        numbers = [(abs(x) > largest).choose(x.of(largest).call("copysign", x), x) for x in numbers]
    results = [formats.narrow(x, target.single, rounding) for x in map(floats.clamp_of(it), numbers)]
    return formats.flushed(results[0], F32) if flushes and target == F32 else joined(results)


RULES: dict[str, Rule] = {"cvt": _convert}
