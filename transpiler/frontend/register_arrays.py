"""Has LLVM write out the loops that keep a local array from being registers, as nvcc does unasked.

    float sums[8][8]; for (i < 8) for (j < 8) sums[i][j] += a[i] * b[j];

An array can be registers if each of its indices follows from constants and from the counters of loops of
known length. LLVM's own limit on the size of an unrolled loop is too low for a thread's tile of sums.
A table of constants, such as a filter's weights, becomes literals in the same way.
"""

import itertools
import operator
from collections import Counter
from dataclasses import dataclass

from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import Block, Function, Value, ValueKind
from unwarp.frontend.llvm.module import INTEGER_PREDICATES, Module

_MOST_INSTRUCTIONS = 4000
"""In the loops that are written out, afterwards."""
_MOST_STEPS = 64
_ARITHMETIC = frozenset(
    {"add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor"}
    | {"trunc", "zext", "sext", "icmp", "select"}
)
_ADDRESSING = ("getelementptr", "addrspacecast")
_LOOP_MARK = b"llvm.loop"
_MARKED_LOOP = b"""
define void @loop() {
  br label %again
again:
  br label %again, !llvm.loop !0
}
!0 = distinct !{!0, !{!"llvm.loop.unroll.full"}}
"""


@dataclass(frozen=True)
class _Loop:
    header: Block
    latch: Block
    steps: int

    @property
    def blocks(self) -> set[Block]:
        found, pending = {self.header}, [self.latch]
        while pending:
            if (block := pending.pop()) not in found:
                found.add(block)
                pending += block.predecessors
        return found


def _passes(test: Value, number: int, limit: int) -> bool:
    predicate, modulus = INTEGER_PREDICATES[api.GetICmpPredicate(test) - 32], 1 << test.operands[0].type.width
    bias = modulus // 2 * predicate.startswith("s")
    return bool(getattr(operator, predicate[-2:])((number + bias) % modulus, (limit + bias) % modulus))


def _loop_of(counter: Value) -> _Loop | None:
    """The loop in which a phi goes from a constant to a constant, in a few constant steps."""
    incoming = sorted(counter.incoming.items(), key=lambda each: each[1].integer is None)
    if len(incoming) != 2 or (start := incoming[0][1].integer) is None:
        return None
    latch, following = incoming[1]
    if following.opcode not in ("add", "sub") or following.operands[0] != counter:
        return None
    test, step = latch.terminator.operands[0], following.operands[1].integer
    if not step or test.opcode != "icmp" or test.operands[0] not in (counter, following):
        return None
    if (end := test.operands[1].integer) is None:
        return None
    step, goes_on = step if following.opcode == "add" else -step, latch.successors[0] == counter.block
    tested = itertools.count(start if test.operands[0] == counter else start + step, step)
    for steps, number in enumerate(itertools.islice(tested, _MOST_STEPS + 1), 1):
        if _passes(test, number, end) != goes_on:
            return _Loop(counter.block, latch, steps)
    return None


def is_table(instruction: Value) -> bool:
    """Whether it is an address in a constant whose contents are known."""
    if instruction.opcode != "getelementptr":
        return False
    start = instruction.operands[0]
    while start.kind == ValueKind.EXPRESSION and start.opcode in _ADDRESSING:
        start = start.operands[0]
    return start.kind == ValueKind.VARIABLE and bool(
        api.IsGlobalConstant(start) and not (api.IsDeclaration(start) or api.IsExternallyInitialized(start))
    )


def _only_accesses(user: Value, pointer: Value) -> bool:
    if user.opcode == "store":
        return user.operands[0] != pointer
    return user.opcode == "load" or (user.callee is not None and user.callee.name.startswith("llvm."))


def _indices(array: Value) -> list[Value] | None:
    """None if its address is put to any use but an access."""
    indices, pending = array.operands[1:], [array]
    while pending:
        for user in (pointer := pending.pop()).users:
            if user.opcode in _ADDRESSING:
                indices += user.operands[1:]
                pending.append(user)
            elif not _only_accesses(user, pointer):
                return None
    return indices


def _loops_behind(indices: list[Value]) -> set[_Loop] | None:
    """None unless their counters are all that the indices depend on."""
    loops, seen, pending = set[_Loop](), set[Value](), list(indices)
    while pending:
        if (value := pending.pop()) in seen or value.kind == ValueKind.INTEGER:
            continue
        seen.add(value)
        if value.opcode in _ARITHMETIC:
            pending += value.operands
        elif value.opcode == "phi" and (loop := _loop_of(value)) is not None:
            loops.add(loop)
        else:
            return None
    return loops


def _unrolled_size(loops: set[_Loop]) -> int:
    copies = Counter[Block]()
    for loop in {each.header: each for each in loops}.values():
        for block in loop.blocks:
            copies[block] = max(copies[block], 1) * loop.steps
    return sum(len(block.instructions) * count for block, count in copies.items())


def mark_loops(function: Function, module: Module) -> None:
    chosen = set[_Loop]()
    tables = filter(is_table, function.instructions_of("getelementptr"))
    for array in (*function.instructions_of("alloca"), *tables):
        loops = _loops_behind(indices) if (indices := _indices(array)) else None
        if loops and _unrolled_size(chosen | loops) <= _MOST_INSTRUCTIONS:
            chosen |= loops
    if chosen:
        kind = api.GetMDKindIDInContext(module.context, _LOOP_MARK, len(_LOOP_MARK))
        model = module.context.parse(_MARKED_LOOP).definitions[0].blocks[-1].terminator
        for loop in chosen:
            api.SetMetadata(loop.latch.terminator, kind, api.GetMetadata(model, kind))
