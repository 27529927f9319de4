"""Values that pure ops compute from some inputs, and the same computations with other inputs."""

from collections.abc import Iterable

from unwarp.dialects import arith, effects, ir, types
from unwarp.dialects.ir import Op, Value


class Formulas:
    def __init__(self, inputs: Iterable[Value]) -> None:
        self._known = dict.fromkeys(inputs, True)

    def __contains__(self, value: Value) -> bool:
        """Whether pure ops lead from an input to this value."""
        if value not in self._known:
            op = ir.definition(value)
            self._known[value] = (
                op is not None and effects.is_pure(op) and any(each in self for each in op.operands)
            )
        return self._known[value]


def follows_from(value: Value, source: Value) -> bool:
    """Whether pure ops lead to a value from one other and from constants alone."""
    seen, pending = {source}, [value]
    while pending:
        if (each := pending.pop()) not in seen:
            op = ir.definition(each)
            if op is None or not op.name.startswith("arith."):
                return False
            seen.add(each)
            pending += op.operands
    return True


def pure_cone(values: Iterable[Value], holder: Op, most: int) -> list[Op] | None:
    """In order, the ops inside `holder` that compute some integers, if they are few and all pure."""
    cone: dict[Op, None] = {}

    def add(value: Value) -> bool:
        op = ir.definition(value)
        if not ir.is_inside(value, holder) or op in cone:
            return True
        if (
            op is None
            or not effects.is_pure(op)
            or types.is_float(value.type)
            or not all(map(add, op.operands))
        ):
            return False
        cone[op] = None
        return len(cone) <= most

    return list(cone) if all(map(add, values)) else None


def hoisted(
    value: Value, holder: Op, built: dict[Value, Value | None], keeps_flags: bool = False
) -> Value | None:
    """Copies the pure ops inside `holder` that compute a value, or gives None if it takes other ops.

    `built` keeps the answers, and may start with values that are at hand. The copy may overflow, unless it
    `keeps_flags` because it repeats what the ops themselves compute.
    """
    if value not in built:
        op, built[value] = ir.definition(value), None
        if not ir.is_inside(value, holder):
            built[value] = value
        elif op is not None and effects.is_pure(op):
            inputs = {
                each: new
                for each in op.operands
                if (new := hoisted(each, holder, built, keeps_flags)) is not None
            }
            if all(each in inputs for each in op.operands):
                copy = ir.clone(op, inputs)
                if not keeps_flags:
                    arith.drop_flags(copy)
                built[value] = copy.result
    return built[value]
