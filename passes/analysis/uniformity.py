"""Which values are the same in all threads of a block that compute them.

A plain load from one address counts: in a program without races, nothing changes that address between one
thread's load and another's, unless a barrier or an ordered access stands between them.
"""

from collections.abc import Callable, Iterable, Sequence

from unwarp.dialects import effects, ir, scf, simt
from unwarp.dialects.ir import Op, Value


def differs_by_itself(op: Op) -> bool:
    if op.name == "simt.thread_id":
        return True
    return not (
        effects.is_pure(op) or effects.is_plain_load(op) or op.name in (*effects.STRUCTURE, *simt.BARRIERS)
    )


def dependents(user: Op, operand: int) -> list[Value]:
    """The values that may differ between threads when this operand does."""
    if user.name == "scf.condition" and operand == 0:
        return ir.results(ir.owner(user.block))
    return scf.targets(user, operand) or ([] if user.name in simt.BARRIERS else ir.results(user))


def spread(seeds: Iterable[Value], following: Callable[[Op, int], list[Value]] = dependents) -> set[Value]:
    pending = list(seeds)
    varying = set(pending)
    while pending:
        for user, operand in ir.uses(pending.pop()):
            fresh = [value for value in following(user, operand) if value not in varying]
            varying.update(fresh)
            pending += fresh
    return varying


class Uniformity:
    def __init__(self, loop: simt.ThreadLoop, axes: Sequence[Value] = ()) -> None:
        """Given some of the coordinates as `axes`, it only compares threads that agree in the others."""
        own = (result for op in ir.walk(loop.op) if differs_by_itself(op) for result in op.results)
        self._varying = spread([*(axes or loop.coordinates), *own])

    def is_uniform(self, value: Value) -> bool:
        return value not in self._varying

    def diverges(self, op: Op) -> bool:
        """Whether threads may disagree on the condition of a branch or a loop."""
        return scf.condition_of(op) in self._varying
