"""Comparisons, and the instructions that choose by one."""

import math
import operator
from collections.abc import Callable

from unwarp.frontend.ptx import floats, formats
from unwarp.frontend.ptx.formats import PRED, Format
from unwarp.frontend.ptx.operation import Operation, Rule
from unwarp.frontend.ptx.terms import Term, joined

Relation = Callable[[Term, Term], Term]
RELATIONS: dict[str, Relation] = {
    **{"eq": Term.equals, "ne": Term.differs},
    **{name: getattr(operator, name) for name in ("lt", "le", "gt", "ge")},
}
LOGIC: dict[str, Relation] = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
_UNSIGNED = {"lo": "lt", "ls": "le", "hi": "gt", "hs": "ge"}
_FLOAT_RELATIONS = (*RELATIONS, *(f"{name}u" for name in RELATIONS), "num", "nan")


def _compare_floats(relation: str, a: Term, b: Term) -> Term:
    """A relation that ends in `u` holds if either is NaN, and the others then do not."""
    is_unordered = a.is_nan() | b.is_nan()
    if relation in ("num", "nan"):
        return is_unordered if relation == "nan" else ~is_unordered
    holds = RELATIONS[relation[:2]](a, b)
    return holds | is_unordered if relation.endswith("u") else holds & ~is_unordered


def _outcomes(it: Operation, format: Format) -> list[Term]:
    """One for each element, or for a single element also the opposite. Each is then combined with `c`."""
    logic = it.take(*LOGIC)
    a, b, *c = it.sources(format, format, *[PRED] * bool(logic))
    if format.floating:
        relation, flushes = it.need(*_FLOAT_RELATIONS), bool(it.take("ftz"))
        pairs = zip(floats.values(a, format, flushes), floats.values(b, format, flushes), strict=True)
        outcomes = [_compare_floats(relation, *pair) for pair in pairs]
    else:
        relation = it.need(*RELATIONS, *_UNSIGNED)
        outcomes = [RELATIONS[_UNSIGNED.get(relation, relation)](a, b)]
    outcomes = [*outcomes, ~outcomes[0]][:2]
    return [LOGIC[logic](each, c[0]) for each in outcomes] if logic else outcomes


def _set_predicates(it: Operation) -> None:
    outcomes = _outcomes(it, it.format)
    for destination, outcome in zip(it.destinations(), outcomes, strict=True):
        it.write(destination, outcome)


def _set(it: Operation) -> Term:
    """True is 1.0 in a float, and all ones in an integer."""
    target, source = it.types(2)
    if target.floating:
        true = formats.narrow(it.code.real(1, 32), target.single)
    else:
        true = it.code.integer(-1, target.bits // source.count)
    return joined([each.choose(true, 0) for each in _outcomes(it, source)[: source.count]])


def _select(it: Operation) -> Term:
    a, b, condition = it.sources(it.format, it.format, PRED)
    return condition.choose(a, b)


def _select_by_sign(it: Operation) -> Term:
    format, tested = it.types(2)
    a, b, c = it.sources(format, format, tested)
    return ((floats.values(c, tested, bool(it.take("ftz")))[0] if tested.floating else c) >= 0).choose(a, b)


def _classify(it: Operation) -> Term:
    """Zero counts as normal."""
    if not it.format.floating or it.format.count > 1:
        raise it.refusal()
    (bits,) = it.alike(1)
    size = abs(formats.widen(bits, it.format))
    is_subnormal = formats.is_below_normal(bits, it.format) & size.differs(0)
    classes = {
        **{"finite": size < math.inf, "infinite": size.equals(math.inf)},
        **{"number": ~size.is_nan(), "notanumber": size.is_nan()},
        **{"normal": (size < math.inf) & ~is_subnormal, "subnormal": is_subnormal},
    }
    return classes[it.need(*classes)]


RULES: dict[str, Rule] = {
    **{"setp": _set_predicates, "set": _set, "selp": _select, "slct": _select_by_sign, "testp": _classify}
}
