"""Shows that each loop ends without the help of a thread that may not be running.

A poll is a read that may give something new when it is repeated: a volatile load, an atomic, or in a kernel
with fences a plain load. A read of shared memory is none if barriers part it from every write. A loop whose
end depends on no poll is safe. So is one that:

- repeats only if another thread has changed memory meanwhile, as a retried compare-and-swap does;
- counts up to a bound, and never polls one address twice;
- polls only where it cannot be kept waiting: see `_Loop.is_harmless`.
"""

import functools
import math

from unwarp.dialects import arith, effects, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis import induction
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.analysis.influence import Influences, copied_from, copies
from unwarp.passes.analysis.memory_objects import Kind, MemoryObjects
from unwarp.passes.analysis.paths import Facts, Paths

_COUNTING = ("add", "sub", "uinc_wrap", "udec_wrap")
_MONOTONIC = ("max", "min", "umax", "umin", "fmax", "fmin")
_CASTS = ("arith.bitcast", *arith.EXTENSIONS)


def _operation(op: Op) -> str | None:
    return llvm.atomic_operation(op) if llvm.is_atomic_update(op) else None


def _uncast(value: Value) -> Value:
    while (op := ir.defined_by(value, *_CASTS)) is not None:
        value = op.operands[0]
    return value


def _is_parted(first: Op, second: Op, top: Op) -> bool:
    """Whether a barrier stands on every way from one to the other."""
    chains = [
        {each.block: each for each in (op, *ir.ancestors(op)) if top in ir.ancestors(each)}
        for op in (first, second)
    ]
    block = next(each for each in chains[0] if each in chains[1])
    ops = ir.ops(block)
    low, high = sorted(ops.index(chain[block]) for chain in chains)
    barriers = [place for place, op in enumerate(ops) if op.name in simt.BARRIERS]
    between = sum(low < place < high for place in barriers)
    comes_round = any(scf.is_while(each) for each in ir.ancestors(ops[low]))
    return between > 0 and (len(barriers) > between or not comes_round)


class _Memory:
    def __init__(self, threads: simt.ThreadLoop) -> None:
        self.threads, self.objects, self.ranges = threads, MemoryObjects(), Indices()
        self.accesses = {op: found for op in ir.walk(threads.op) if (found := effects.access(op))}
        self.writes = [op for op, access in self.accesses.items() if access.writes]
        self.has_fences = bool(ir.find(threads.op, "llvm.fence"))

    def may_meet(self, first: Op, second: Op) -> bool:
        """Whether they are known to use one array, and not known to use different fields of its elements."""
        if not self.objects[llvm.address(first)] & self.objects[llvm.address(second)]:
            return False
        sums = [self.ranges.modular(llvm.address(op)) for op in (first, second)]
        pointers = [each.pointer for each in sums]
        steps = (step for each in sums for term, step in each.terms if not types.is_pointer(term[0].type))
        period = math.gcd(*steps) or 2**64
        distance = (sums[1].constant - sums[0].constant) % period
        is_apart = self.accesses[first].size <= distance <= period - self.accesses[second].size
        return pointers[0] != pointers[1] or not is_apart

    def is_private_to_block(self, access: Op) -> bool:
        """Whether all that can write the place is in sight."""
        found = self.objects[llvm.address(access)]
        return all(each.kind == Kind.SHARED and not self.objects.escapes(each) for each in found)

    def rivals(self, read: Op) -> list[Op]:
        """The writes to a read's place that no barrier keeps away from it."""
        found = [
            each for each in self.writes if self.objects.may_alias(llvm.address(read), llvm.address(each))
        ]
        if not self.is_private_to_block(read):
            return found
        return [each for each in found if not _is_parted(read, each, self.threads.op)]

    def _claim(self, write: Op) -> object | None:
        """How an atomic takes something. Nobody gains by waiting for that, unless another kind undoes it."""
        if llvm.is_store(write) or not ir.is_used(write.result):
            return None
        if write.name == "simt.compare_exchange":
            return None if ir.is_inside(free := write.operands[1], self.threads.op) else free
        operation, mark = _operation(write), ir.constant_of(llvm.stored(write))
        if operation in ("xchg", "or", "and") and mark is not None:
            return (operation, mark) if operation == "xchg" else operation
        return operation if operation in _MONOTONIC else None

    def _sets_flag(self, write: Op) -> bool:
        sets = llvm.is_store(write) or _operation(write) == "xchg"
        return sets and self.accesses[write].ordered and ir.constant_of(llvm.stored(write)) is not None

    def is_answered(self, poll: Op) -> bool:
        """Whether some thread may write what a poll waits for. A flag may also be set under another name."""
        writes = (each for each in self.rivals(poll) if self.may_meet(poll, each) or self._sets_flag(each))
        claims = set(map(self._claim, writes))
        return None in claims or len(claims) > 1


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
        for write in self.writes if llvm.is_load(op) else ():
            if self.memory.may_meet(op, write):
                around = list(ir.ancestors(write))
                found += [*write.operands, *map(scf.condition_of, around[: around.index(self.loop.op)])]
        return found

    def _stays(self, access: Op) -> bool:
        return self.influences.is_invariant(llvm.address(access))

    def _is_poll(self, op: Op) -> bool:
        if llvm.is_store(op) or self.memory.objects.is_only(llvm.address(op), Kind.LOCAL, Kind.CONSTANT):
            return False
        if self.memory.is_private_to_block(op) and not self.memory.rivals(op):
            return False
        if self.memory.accesses[op].ordered:
            return not self._takes_ticket(op)
        if not self.memory.has_fences or not self.memory.is_answered(op):
            return False
        is_link = any(op.result in copied_from(each) for each in self.loop.before.arguments)
        return self._stays(op) or (op in self.influences.on([llvm.address(op)]) and not is_link)

    def _takes_ticket(self, op: Op) -> bool:
        """Whether it advances a counter by its own efforts, and not in the hope that another sets it back."""
        if _operation(op) not in _COUNTING:
            return False
        step = self.memory.ranges[op.operands[1]]
        undoing = [each for each in self.memory.rivals(op) if self._may_undo(each, op)]
        if step == (0, 0) or any(
            each in self.writes and llvm.address(each) == llvm.address(op) for each in undoing
        ):
            return False
        if self._stays(op) and op in self.influences.on(
            map(llvm.address, self.accesses), self._through_memory
        ):
            return True
        is_reset = self._stays(op) and any(self.memory.may_meet(op, each) for each in undoing)
        return (step.low > 0 or step.high < 0) and not is_reset

    @staticmethod
    def _may_undo(write: Op, ticket: Op) -> bool:
        return _operation(write) != _operation(ticket) or bool(llvm.stored(write) != llvm.stored(ticket))

    def _next(self, value: Value) -> set[Value]:
        """What a value is a copy of, in any iteration but the first."""
        arguments = ir.arguments(self.loop.before)
        return copied_from(scf.sources(value)[1] if value in arguments else value, stop=arguments)

    def _differ_by_others(self, found: Value, expected: Value) -> bool:
        """Whether two values only differ if memory has changed since the thread last looked or wrote."""
        if expected in ir.arguments(self.loop.before) and self._next(expected) == {found}:
            return True
        op = ir.defined_by(found, "simt.compare_exchange", "llvm.load")
        if op is None or op not in self.accesses:
            return False
        if llvm.is_load(op):
            stores = (each for each in self.writes if llvm.is_store(each) and each.block == op.block)
            return any(
                llvm.address(each) == llvm.address(op)
                and _uncast(llvm.stored(each)) == expected
                and each.is_before_in_block(op)
                for each in stores
            )
        reads = [ir.definition(each) for each in self._next(expected)]
        is_fresh = bool(reads) and all(
            each is not None and each in self.accesses and self.memory.may_meet(each, op) for each in reads
        )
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

    def _may_linger(self, poll: Op) -> bool:
        """Whether a search may look at one place again and again, and leave it to others to change it."""
        arguments, computing = ir.arguments(self.loop.before), self.influences.on([llvm.address(poll)])
        moving = {llvm.address(poll), *(each for op in computing for each in op.operands)}.intersection(
            arguments
        )
        return (
            all(each in copies(scf.sources(each)[1], stop=arguments) for each in moving)
            and not any(self.memory.may_meet(poll, each) for each in self.writes)
            and any(self.memory.accesses[each].ordered for each in self.memory.rivals(poll))
        )

    def is_harmless(self, poll: Op) -> bool:
        """The block's own flags are, where all its threads run between one look and the next. A flag in
        global memory is the block's own if the loop both clears and sets it.

        So is a search among places that no thread gives back, such as the slots of a hash table.
        """
        is_own = sum(llvm.address(each) == llvm.address(poll) for each in self.writes) > 1
        if (
            is_own or self.memory.objects.is_only(llvm.address(poll), Kind.SHARED)
        ) and self._iterates_with_block:
            return True
        return not (self._stays(poll) or self.memory.is_answered(poll) or self._may_linger(poll))

    def doubt(self) -> Op | None:
        doubts = [each for each in self.polls if not self.is_harmless(each)]
        if not doubts or self.is_retry() or (not any(map(self._stays, doubts)) and self.is_counted()):
            return None
        return doubts[0]


def find(threads: simt.ThreadLoop) -> Op | None:
    """A poll in a loop that may be a wait."""
    if not (loops := scf.while_loops(threads.op)):
        return None
    memory = _Memory(threads)
    reads = [
        op
        for op, each in memory.accesses.items()
        if not llvm.is_store(op) and (each.ordered or memory.has_fences)
    ]
    polling = {each for op in reads if ir.is_used(op.result) for each in ir.ancestors(op)}
    doubts = (_Loop(loop, memory).doubt() for loop in loops if loop in polling)
    return next((op for op in doubts if op is not None), None)
