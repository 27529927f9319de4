"""Recognizes the reads that race by design, and counts them as atomic.

old = *p; do { ... atomicCAS(p, old, new) ... }      the first guess of a compare-and-swap
if (x > *p) atomicMax(p, x);                         a test that spares an atomic
while (*(volatile int*)flag == 0) {}                 a poll
"""

from collections.abc import Hashable, Iterator, Sequence

from unwarp.frontend import builtins
from unwarp.frontend.llvm.ir import Block, Value, ValueKind

_BARRIERS = (builtins.BARRIER, builtins.BARRIER_COUNT, builtins.GRID_BARRIER)
_CASTS = ("trunc", "zext", "sext", "bitcast", "addrspacecast", "fpext", "freeze")
_DEEPEST = 12


def _is_barrier(instruction: Value) -> bool:
    return instruction.callee is not None and instruction.callee.name in _BARRIERS


def _form(value: Value, depth: int = _DEEPEST) -> Hashable:
    """Equal for two copies of one expression."""
    if not depth or value.kind != ValueKind.INSTRUCTION or value.opcode in ("phi", "alloca"):
        return value
    if value.opcode in ("addrspacecast", "bitcast"):
        return _form(value.operands[0], depth)
    return (value.opcode, *(_form(each, depth - 1) for each in value.operands))


def _only_tested(value: Value) -> bool:
    return all(
        user.opcode in ("icmp", "fcmp") or (user.opcode in (*_CASTS, "and", "lshr") and _only_tested(user))
        for user in value.users
    )


def _branches_on(load: Value) -> Iterator[Value]:
    seen, pending = {load}, [load]
    while pending and len(seen) < 4 * _DEEPEST:
        for user in set(pending.pop().users) - seen:
            seen.add(user)
            if user.opcode in ("br", "switch"):
                yield user
            elif user.opcode not in ("store", "load", "getelementptr"):
                pending.append(user)


def _polls(load: Value, busy: set[Block]) -> bool:
    """Whether a branch on its value may lead back to it, with nothing done in between."""
    pending = [following for branch in _branches_on(load) for following in branch.block.successors]
    seen = set(pending)
    while pending:
        block = pending.pop()
        if block == load.block:
            return True
        if block not in busy:
            pending += set(block.successors) - seen
            seen.update(block.successors)
    return False


def polls(instructions: Sequence[Value]) -> set[Value]:
    loads = [each for each in instructions if each.opcode == "load" and each.is_ordered_access]
    busy = {each.block for each in instructions if loads and (each.opcode == "store" or _is_barrier(each))}
    return {each for each in loads if _polls(each, busy)}


def _is_fixed(form: Hashable) -> bool:
    if isinstance(form, tuple):
        return all(map(_is_fixed, form[1:]))
    return isinstance(form, Value) and form.opcode != "phi"


def plain_polls(instructions: Sequence[Value]) -> set[Value]:
    """Reads that may wait for another thread without being volatile. Those are no idiom, and stay races."""
    loads = (each for each in instructions if each.opcode == "load" and not each.is_ordered_access)
    busy = {each.block for each in instructions if _is_barrier(each)}
    return {each for each in loads if _polls(each, busy) and _is_fixed(_form(each.operands[0]))}


def guesses(instructions: Sequence[Value]) -> set[Value]:
    found: set[Value] = set()
    if not any(each.opcode in ("atomicrmw", "cmpxchg") for each in instructions):
        return found
    recent: dict[Hashable, list[Value]] = {}
    for instruction in instructions:
        if instruction.opcode == "load":
            recent.setdefault(_form(instruction.operands[0]), []).append(instruction)
        elif instruction.opcode in ("atomicrmw", "cmpxchg"):
            earlier = recent.get(_form(instruction.operands[0]), ())
            found.update(each for each in earlier if instruction.opcode == "cmpxchg" or _only_tested(each))
        elif _is_barrier(instruction):
            recent.clear()
    return found
