"""The rule for each instruction, and those few that move a register or change the flow of control."""

from unwarp.frontend import builtins
from unwarp.frontend.ptx import (
    barriers,
    comparisons,
    conversions,
    floats,
    integers,
    matrices,
    memory,
    video,
    warps,
)
from unwarp.frontend.ptx.operation import Operation, Rule
from unwarp.frontend.ptx.syntax import Name
from unwarp.frontend.ptx.terms import Term


def _arithmetic(it: Operation) -> Term | None:
    """Some names stand for an integer and a floating-point instruction."""
    is_floating = any(format.floating for format in it.formats)
    rule = (floats.RULES if is_floating else integers.RULES).get(it.name)
    if rule is None or any(format.width > 64 or format.element in ("e4m3", "e5m2") for format in it.formats):
        raise it.refusal()
    return rule(it)


def _branch(it: Operation) -> None:
    it.ignore("uni")
    (target,) = it.expect(1)
    if not isinstance(target, Name):
        raise it.misuse()
    it.code.leave(it.registers.label(target.text, it.instruction.scope))


def _end_thread(it: Operation) -> None:
    if it.name == "exit":
        it.code.do(builtins.TRAP, it.code.integer(0))
    else:
        builtins.trap(it.code.builder)
    it.code.leave(None)


def _sleep(it: Operation) -> None:
    """PTX allows any delay from zero on. Memory may have changed afterwards."""
    it.code.fence(compiler_only=True)


RULES: dict[str, Rule] = {
    **dict.fromkeys((*integers.RULES, *floats.RULES), _arithmetic),
    **barriers.RULES,
    **comparisons.RULES,
    **conversions.RULES,
    **matrices.RULES,
    **memory.RULES,
    **video.RULES,
    **warps.RULES,
    **dict.fromkeys(("exit", "trap", "brkpt"), _end_thread),
    "bra": _branch,
    "mov": lambda it: it.alike(1)[0],
    "nanosleep": _sleep,
    "pmevent": lambda it: it.ignore("mask"),
}
