"""Answers questions about a divergent condition with scalars, where it compares linear values to bounds."""

from unwarp.dialects import arith, types
from unwarp.dialects.ir import Value
from unwarp.passes.analysis.conditions import Comparison, Test, conjuncts
from unwarp.passes.analysis.lanes import Lanes
from unwarp.passes.vectorizing.masks import Mask, both
from unwarp.passes.vectorizing.values import Values


def _as_bound(test: Test, lanes: Lanes) -> Comparison | None:
    """The test as `linear value < uniform value`, or with any other order relation."""
    found = test.comparison()
    if found is None or found.relation in ("eq", "ne"):
        return None
    found = found.mirrored() if lanes.is_uniform(found.left) else found
    return (
        found
        if lanes[found.left].stride and not lanes[found.left].doubtful and lanes.is_uniform(found.right)
        else None
    )


def is_made_of_bounds(test: Test, lanes: Lanes) -> bool:
    return all(lanes.is_uniform(part.value) or _as_bound(part, lanes) for part in conjuncts(test))


def spans_vectors(test: Test, lanes: Lanes) -> bool:
    """Whether the bounded indices range over several vectors, so that only some vectors straddle a bound."""
    spans = (lanes.ranges[bound.left] for part in conjuncts(test) if (bound := _as_bound(part, lanes)))
    return all(span.high - span.low >= 2 * lanes.width for span in spans)


def _scalar(test: Test, values: Values) -> Value:
    value = values.scalar(test.value)
    return value if test.expected else arith.invert(value)


def holds_for_all(test: Test, values: Values) -> Value:
    """True only if every lane passes a test that `is_made_of_bounds`. All lanes must be active."""
    answer: Mask = None
    for part in conjuncts(test):
        bound = None if values.lanes.is_uniform(part.value) else _as_bound(part, values.lanes)
        if bound is None:
            answer = both(answer, _scalar(part, values))
            continue
        stride = values.lanes[bound.left].stride or 0
        base, is_ordered = values.unwrapped(bound.left, bound.signed)
        last_is_worst = (stride > 0) == (bound.relation in ("lt", "le"))
        worst = arith.add(base, stride * (values.width - 1)) if last_is_worst else base
        limit = arith.resize(values.scalar(bound.right), types.width(base.type), bound.signed)
        answer = both(both(answer, is_ordered), arith.compare(bound.predicate, worst, limit))
    assert answer is not None
    return answer


def separate(test: Test, values: Values) -> tuple[Value | None, Mask]:
    """A scalar for the uniform parts of a test, and the active lanes that pass the other parts."""
    uniform: Value | None = None
    mask = values.mask
    for part in conjuncts(test):
        if values.lanes.is_uniform(part.value):
            uniform = both(uniform, _scalar(part, values))
        else:
            passing = values.vector(part.value)
            mask = both(mask, passing if part.expected else arith.invert(passing))
    return uniform, mask
