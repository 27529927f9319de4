"""Loop-carried values that advance by additions."""

from collections.abc import Callable
from dataclasses import dataclass

from unwarp.dialects import ir, scf, types
from unwarp.dialects.ir import Op, Value


@dataclass(frozen=True)
class Induction:
    initial: Value
    steps: tuple[tuple[Op, int], ...]
    """Each `addi`, `subi` or `getelementptr` from one iteration's value to the next's, and which of its
    operands is the running value."""


def _steps(value: Value, start: Value, is_step: Callable[[Value], bool]) -> list[tuple[Op, int]] | None:
    if value == start:
        return []
    op = ir.defined_by(value, "arith.addi", "arith.subi", "llvm.getelementptr")
    if op is None or op.block != ir.defining_block(start):
        return None
    for running in (0, 1) if op.name == "arith.addi" else (0,):
        others = [operand for index, operand in enumerate(op.operands) if index != running]
        if (
            all(map(is_step, others))
            and (earlier := _steps(op.operands[running], start, is_step)) is not None
        ):
            return [*earlier, (op, running)]
    return None


def find(value: Value, is_step: Callable[[Value], bool]) -> Induction | None:
    """Describes an argument of a loop to which each iteration only adds values that pass `is_step`."""
    block = ir.defining_block(value)
    if ir.definition(value) is not None or ir.owner(block).name != "scf.while":
        return None
    loop = scf.Loop(ir.owner(block))
    if block != loop.before:
        return None
    initial, carried = scf.sources(value)
    if ir.definition(carried) is not None or ir.defining_block(carried) != loop.after:
        return None
    steps = _steps(scf.sources(carried)[0], value, is_step)
    return Induction(initial, tuple(steps)) if steps else None


def counter_of(loop: Op) -> Value | None:
    """The argument of a loop that numbers its iterations from zero."""
    if scf.is_counted(loop):
        return scf.Counted(loop).counter
    for argument in (each for each in scf.Loop(loop).before.arguments if types.width(each.type) == 64):
        found = find(argument, lambda step: ir.constant_of(step) == 1)
        if (
            found
            and ir.constant_of(found.initial) == 0
            and [op.name for op, _ in found.steps] == ["arith.addi"]
        ):
            return argument
    return None


def is_counter(value: Value) -> bool:
    holder = ir.owner(ir.defining_block(value))
    found = counter_of(holder) if ir.definition(value) is None and scf.is_loop(holder) else None
    return found is not None and found == value
