"""Answers questions about a divergent condition with scalars, where it compares linear values to bounds."""

from unwarp.dialects import arith, types
from unwarp.dialects.ir import Value
from unwarp.passes.analysis.conditions import Comparison, Test, conjuncts
from unwarp.passes.analysis.lanes import Lanes, Shape
from unwarp.passes.vectorizing.masks import Mask, both
from unwarp.passes.vectorizing.values import Values


def as_bound(test: Test, lanes: Lanes) -> Comparison | None:
    """The test as `linear value < uniform value`, or with any other relation but equality."""
    found = test.comparison()
    if found is None or found.relation == "eq":
        return None
    found = found.mirrored() if lanes.is_uniform(found.left) else found
    if found.relation == "ne" and lanes[found.left] != Shape(1, True):
        return None
    return (
        found
        if lanes[found.left].stride and not lanes[found.left].doubtful and lanes.is_uniform(found.right)
        else None
    )


def is_made_of_bounds(test: Test, lanes: Lanes) -> bool:
    return all(lanes.is_uniform(part.value) or as_bound(part, lanes) for part in conjuncts(test))


def spans_vectors(test: Test, lanes: Lanes) -> bool:
    """Whether the bounded indices range over several vectors, so that only some vectors straddle a bound."""
    spans = (lanes.ranges[bound.left] for part in conjuncts(test) if (bound := as_bound(part, lanes)))
    return all(span.high - span.low >= 2 * lanes.width for span in spans)


def _scalar(test: Test, values: Values) -> Value:
    value = values.scalar(test.value)
    return value if test.expected else arith.invert(value)


def holds_for_all(test: Test, values: Values) -> Value:
    """True only if every lane passes a test that `is_made_of_bounds`. All lanes must be active."""
    answer: Mask = None
    for part in conjuncts(test):
        bound = None if values.lanes.is_uniform(part.value) else as_bound(part, values.lanes)
        if bound is None:
            answer = both(answer, _scalar(part, values))
            continue
        if bound.relation == "ne":
            distance = arith.binary("subi", values.scalar(bound.right), values.linear(bound.left).base)
            answer = both(answer, arith.compare("uge", distance, values.width))
            continue
        stride = values.lanes[bound.left].stride or 0
        base, is_ordered = values.unwrapped(bound.left, bound.signed)
        last_is_worst = (stride > 0) == (bound.relation in ("lt", "le"))
        worst = arith.add(base, stride * (values.width - 1)) if last_is_worst else base
        limit = arith.resize(values.scalar(bound.right), types.width(base.type), bound.signed)
        answer = both(both(answer, is_ordered), arith.compare(bound.predicate, worst, limit))
    assert answer is not None
    return answer


def parts_of(test: Test, values: Values) -> tuple[Value | None, list[Value]]:
    """A scalar for the uniform parts of a test, and the lanes that pass each of the others."""
    uniform: Value | None = None
    vectors = []
    for part in conjuncts(test):
        if values.lanes.is_uniform(part.value):
            uniform = both(uniform, _scalar(part, values))
        else:
            passing = values.vector(part.value)
            vectors.append(passing if part.expected else arith.invert(passing))
    return uniform, vectors


def passing_count(test: Test, values: Values) -> Value | None:
    """How many lanes are below one bound. A branch that waits for a vector is slower to correct."""
    bound, *others = (as_bound(each, values.lanes) for each in conjuncts(test))
    if others or bound is None or values.mask is not None or types.width(bound.left.type) != 32:
        return None
    base, is_ordered = values.unwrapped(bound.left, bound.signed)
    if is_ordered is not None or (values.lanes[bound.left].stride, bound.relation) != (1, "lt"):
        return None
    room = arith.binary("subi", arith.resize(values.scalar(bound.right), 64, bound.signed), base)
    return arith.resize(arith.binary("minsi", arith.binary("maxsi", room, 0), values.width), 32, signed=False)
