"""What the values in a loop or a branch depend on."""

from collections.abc import Callable, Collection, Iterable

from unwarp.dialects import effects, ir, scf
from unwarp.dialects.ir import Op, Value


class Influences:
    """Looks no further than the ops that `holder` holds."""

    def __init__(self, holder: Op) -> None:
        self._inside = ir.defined_values([holder]) - set(holder.results)

    def on(self, values: Iterable[Value], more: Callable[[Op], Iterable[Value]] = lambda op: ()) -> set[Op]:
        """By operands and by control flow. `more` names whatever else an op's result depends on."""
        pending = list(values)
        found, seen = set(), set(pending)
        while pending:
            if (current := pending.pop()) not in self._inside:
                continue
            origins = scf.sources(current)
            if (op := ir.definition(current)) is not None:
                found.add(op)
                origins += [scf.condition_of(op)] if len(op.regions) else [*op.operands, *more(op)]
            pending += [each for each in origins if each not in seen]
            seen.update(origins)
        return found

    def is_invariant(self, value: Value) -> bool:
        """Whether it is the same each time, unless memory that is read with plain loads changes."""
        if value not in self._inside:
            return True
        ops = self.on([value])
        used = (each for op in ops for each in op.operands)
        carried = any(each in self._inside and ir.definition(each) is None for each in used)
        return (
            bool(ops) and not carried and all(effects.is_pure(op) or effects.is_plain_load(op) for op in ops)
        )


def _originals(value: Value) -> list[Value]:
    op = ir.defined_by(value, "arith.select", "arith.bitcast")
    return ir.operands(op)[-2:] if op is not None else scf.sources(value)


def copies(value: Value, stop: Collection[Value] = ()) -> set[Value]:
    """It and each value of which it may be a mere copy, by way of choices, control flow and bit casts."""
    seen, pending = {value}, [value]
    while pending:
        if (current := pending.pop()) not in stop:
            pending += (fresh := set(_originals(current)) - seen)
            seen |= fresh
    return seen


def copied_from(value: Value, stop: Collection[Value] = ()) -> set[Value]:
    """Those of `copies` that are no copies themselves."""
    return {each for each in copies(value, stop) if not _originals(each) and not ir.is_poison(each)}
