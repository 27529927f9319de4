"""Shows that each loop ends without the help of a thread that may not be running.

A poll is a read that may give something new when it is repeated: a volatile load, an atomic, or in a kernel
with fences a plain load. A loop whose end depends on no poll is safe. So is one that:

- repeats only if another thread has changed memory meanwhile, as a retried compare-and-swap does;
- counts up to a bound, and never polls one address twice;
- polls only where it cannot be kept waiting: see `_Loop.is_harmless`.
"""

import functools
import math

from unwarp.dialects import arith, effects, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis import induction
from unwarp.passes.analysis.affine import Sums
from unwarp.passes.analysis.influence import Influences, copied_from
from unwarp.passes.analysis.memory_objects import Kind, MemoryObjects
from unwarp.passes.analysis.paths import Facts, Paths
from unwarp.passes.analysis.ranges import Ranges

_COUNTING = ("add", "sub", "uinc_wrap", "udec_wrap")
_MONOTONIC = ("max", "min", "umax", "umin", "fmax", "fmin")
_CASTS = ("arith.bitcast", "arith.extsi", "arith.extui")


def _address(access: Op) -> Value:
    return access.operands[1 if access.name == "llvm.store" else 0]


def _written(write: Op) -> Value:
    return write.operands[0 if write.name == "llvm.store" else -1]


def _operation(op: Op) -> str | None:
    return llvm.atomic_operation(op) if op.name == "llvm.atomicrmw" else None


def _uncast(value: Value) -> Value:
    while (op := ir.defined_by(value, *_CASTS)) is not None:
        value = op.operands[0]
    return value


class _Memory:
    def __init__(self, threads: simt.ThreadLoop) -> None:
        self.threads, self.objects, self.ranges = threads, MemoryObjects(), Ranges()
        self._sums = Sums(self.ranges)
        self.accesses = {op: found for op in ir.walk(threads.op) if (found := effects.access(op))}
        self.writes = [op for op, access in self.accesses.items() if access.writes]
        self.has_fences = bool(ir.find(threads.op, "llvm.fence"))

    def may_meet(self, first: Op, second: Op) -> bool:
        """Whether they are known to use one array, and not known to use different fields of its elements."""
        if not self.objects[_address(first)] & self.objects[_address(second)]:
            return False
        sums = [self._sums.modular(_address(op)) for op in (first, second)]
        pointers = [{value for value, _ in each.terms if types.is_pointer(value.type)} for each in sums]
        steps = (step for each in sums for value, step in each.terms if not types.is_pointer(value.type))
        period = math.gcd(*steps) or 2**64
        distance = (sums[1].constant - sums[0].constant) % period
        is_apart = self.accesses[first].size <= distance <= period - self.accesses[second].size
        return pointers[0] != pointers[1] or not is_apart

    def _only_claims(self, write: Op) -> bool:
        """Whether an atomic takes something for good, so that nobody gains by waiting for it."""
        if write.name == "llvm.store" or not ir.is_used(write.result):
            return False
        if write.name == "simt.compare_exchange":
            return not ir.is_inside(write.operands[1], self.threads.op)
        is_mark = _operation(write) in ("xchg", "or", "and") and ir.constant_of(_written(write)) is not None
        return is_mark or _operation(write) in _MONOTONIC

    def is_answered(self, poll: Op) -> bool:
        """Whether some thread may write what a poll waits for. A flag may also be set under another name."""
        for write in (each for each in self.writes if not self._only_claims(each)):
            sets = write.name == "llvm.store" or _operation(write) == "xchg"
            is_flag = sets and self.accesses[write].ordered and ir.constant_of(_written(write)) is not None
            if self.may_meet(poll, write) or (
                is_flag and self.objects.may_alias(*map(_address, (poll, write)))
            ):
                return True
        return False


class _Loop:
    def __init__(self, op: Op, memory: _Memory) -> None:
        self.loop, self.memory, self.influences = scf.Loop(op), memory, Influences(op)
        self.accesses = [each for each in ir.walk(op) if each in memory.accesses]
        self.writes = [each for each in self.accesses if memory.accesses[each].writes]
        self.deciding = self.influences.on([self.loop.condition], self._through_memory)
        self.polls = [each for each in self.accesses if each in self.deciding and self._is_poll(each)]

    def _through_memory(self, op: Op) -> list[Value]:
        """What decides the loop's own writes to the place that a load reads."""
        found = []
        for write in self.writes if op.name == "llvm.load" else ():
            if self.memory.may_meet(op, write):
                around = list(ir.ancestors(write))
                found += [*write.operands, *map(scf.condition_of, around[: around.index(self.loop.op)])]
        return found

    def _stays(self, access: Op) -> bool:
        return self.influences.is_invariant(_address(access))

    def _is_poll(self, op: Op) -> bool:
        if op.name == "llvm.store" or self.memory.objects.is_only(_address(op), Kind.LOCAL, Kind.CONSTANT):
            return False
        if self.memory.accesses[op].ordered:
            return not self._takes_ticket(op)
        if not self.memory.has_fences or not self.memory.is_answered(op):
            return False
        is_link = any(op.result in copied_from(each) for each in self.loop.before.arguments)
        return self._stays(op) or (op in self.influences.on([_address(op)]) and not is_link)

    def _takes_ticket(self, op: Op) -> bool:
        """Whether it advances a counter by its own efforts, which the loop never undoes."""
        if _operation(op) not in _COUNTING:
            return False
        step = self.memory.ranges[op.operands[1]]
        for other in self.writes:
            if other != op and _address(other) == _address(op) and self._may_undo(other, op):
                return False
        if step.low > 0 or step.high < 0:
            return True
        picks_work = self._stays(op) and op in self.influences.on(
            map(_address, self.accesses), self._through_memory
        )
        return step != (0, 0) and picks_work

    @staticmethod
    def _may_undo(write: Op, ticket: Op) -> bool:
        return _operation(write) != _operation(ticket) or bool(_written(write) != _written(ticket))

    def _next(self, value: Value) -> set[Value]:
        """What a value is a copy of, in any iteration but the first."""
        arguments = ir.arguments(self.loop.before)
        carried = scf.sources(value)[1] if value in arguments else value
        return set() if carried in arguments else copied_from(carried, stop=arguments)

    def _differ_by_others(self, found: Value, expected: Value) -> bool:
        """Whether two values only differ if memory has changed since the thread last looked or wrote."""
        if expected in ir.arguments(self.loop.before) and self._next(expected) == {found}:
            return True
        op = ir.defined_by(found, "simt.compare_exchange", "llvm.load")
        if op is None or op not in self.accesses:
            return False
        if op.name == "llvm.load":
            stores = (each for each in self.writes if each.name == "llvm.store" and each.block == op.block)
            return any(
                _address(each) == _address(op)
                and _uncast(_written(each)) == expected
                and each.is_before_in_block(op)
                for each in stores
            )
        reads = [ir.definition(each) for each in self._next(expected)]
        is_fresh = bool(reads) and all(each is not None and each in self.accesses for each in reads)
        return _uncast(op.operands[1]) == expected and is_fresh

    def _can_repeat(self, known: dict[Value, int]) -> bool:
        return Paths(lambda op: False).can_repeat(self.loop, Facts(known))

    def is_retry(self) -> bool:
        undisturbed = {}
        for op in (each for each in self.deciding if each.name in ("arith.cmpi", "arith.cmpf")):
            left, right = map(_uncast, op.operands)
            if self._differ_by_others(left, right) or self._differ_by_others(right, left):
                undisturbed[op.result] = int(arith.predicate_of(op).endswith(("eq", "le", "ge")))
        return bool(undisturbed) and not self._can_repeat(undisturbed)

    def is_counted(self) -> bool:
        counters, is_invariant = set(), self.influences.is_invariant
        for argument in self.loop.before.arguments:
            found = induction.find(argument, is_invariant)
            steps = [step for step, _ in found.steps] if found else []
            if steps and all(ir.constant_of(each) != 0 for step in steps for each in step.operands):
                counters |= {argument, *(step.result for step in steps)}
        for op in (each for each in self.deciding if each.name in ("arith.cmpi", "llvm.icmp")):
            counting = [_uncast(each) in counters for each in op.operands]
            is_bound = any(counting) and is_invariant(op.operands[counting[0]])
            if is_bound and not all(self._can_repeat({op.result: outcome}) for outcome in (0, 1)):
                return True
        return False

    @functools.cached_property
    def _iterates_with_block(self) -> bool:
        return not Paths(lambda op: op.name in simt.BARRIERS).can_repeat(self.loop, Facts())

    def is_harmless(self, poll: Op) -> bool:
        """The block's own flags are, where all its threads run between one look and the next.

        So is a search among places that no thread gives back, such as the slots of a hash table.
        """
        resets = any(each.name == "llvm.store" and _address(each) == _address(poll) for each in self.writes)
        if (resets or self.memory.objects.is_only(_address(poll), Kind.SHARED)) and self._iterates_with_block:
            return True
        return not self._stays(poll) and not self.memory.is_answered(poll)

    def doubt(self) -> Op | None:
        doubts = [each for each in self.polls if not self.is_harmless(each)]
        if not doubts or self.is_retry() or (not any(map(self._stays, doubts)) and self.is_counted()):
            return None
        return doubts[0]


def find(threads: simt.ThreadLoop) -> Op | None:
    """A poll in a loop that may be a wait."""
    if not (loops := ir.find(threads.op, "scf.while")):
        return None
    memory = _Memory(threads)
    reads = [
        op
        for op, each in memory.accesses.items()
        if op.name != "llvm.store" and (each.ordered or memory.has_fences)
    ]
    polling = {each for op in reads if ir.is_used(op.result) for each in ir.ancestors(op)}
    doubts = (_Loop(loop, memory).doubt() for loop in loops if loop in polling)
    return next((op for op in doubts if op is not None), None)
