"""Moves what threads pass through barrier-holding branches and loops into memory, one slot a thread.

Afterwards only uniform values flow through such ops, so the block can run them on its threads' behalf.
"""

import enum
from collections.abc import Sequence
from dataclasses import dataclass, field

from unwarp.dialects import arith, build, effects, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Block, Op, Type, Value
from unwarp.passes import local_arrays
from unwarp.passes.analysis.uniformity import Uniformity


def _stored_type(type: Type) -> Type:
    return types.integer(8 * types.size(type)) if types.is_integer(type) else type


class Owner(enum.Enum):
    THREAD = enum.auto()
    ROW = enum.auto()
    BLOCK = enum.auto()


@dataclass(frozen=True)
class Slot:
    """Room for one value of each thread, of each row of threads, or of the whole block."""

    memory: Value
    type: Type
    owner: Owner = Owner.THREAD

    def _address(self) -> Value:
        if self.owner == Owner.BLOCK:
            return self.memory
        number = simt.thread_id() if self.owner == Owner.THREAD else simt.row_id()
        return llvm.offset(self.memory, arith.resize(number, 64, signed=False), slot_bytes(self.type))

    def store(self, value: Value) -> None:
        if value.type != _stored_type(self.type):
            value = arith.resize(value, 8 * types.size(self.type), signed=False)
        llvm.store(value, self._address())

    def load(self) -> Value:
        value = llvm.load(_stored_type(self.type), self._address())
        return value if value.type == self.type else arith.resize(value, types.width(self.type), signed=False)


def slot_bytes(type: Type) -> int:
    return 1 << (types.size(type) - 1).bit_length()


@dataclass
class Storage:
    loop: simt.ThreadLoop
    holders: set[Op]
    uniform: set[Value]
    copies: int
    """Of each thread's slot."""
    of_row: set[Value] = field(default_factory=set)
    """Integers and pointers that a row of threads shares, so that its lanes still do after a barrier."""
    homes: dict[Value, Slot] = field(default_factory=dict)
    """Values that were loaded from a slot which keeps them for as long as they can be used."""
    destinations: dict[Value, Slot] = field(default_factory=dict)
    """Where a branch will put what it passes on. A loop that computes such a value can work there."""
    guards: dict[Block, Value] = field(default_factory=dict)
    """Whether a thread takes part in a block of a divergent branch or loop."""
    counters: dict[Op, Value] = field(default_factory=dict)
    """Where threads add up a `barrier_count`, or their wish to go round a divergent loop again."""

    def allocate(self, size: int) -> Value:
        with build.after(self.loop.shape):
            return simt.shared_alloc(size)

    def slot(self, type: Type, owner: Owner = Owner.THREAD) -> Slot:
        counts = {Owner.THREAD: self.copies, Owner.ROW: self.copies // (self.loop.extents[0] or 1)}
        return Slot(self.allocate(slot_bytes(type) * counts.get(owner, 1)), type, owner)

    def counter(self) -> Value:
        """Starts at zero, and is left at zero by `take_count`."""
        memory = self.allocate(4)
        with build.after(ir.defining_op(memory)):
            llvm.store(arith.i32(0), memory)
        return memory

    def reload(self, slot: Slot) -> Value:
        value = slot.load()
        self.homes[value] = slot
        return value

    def save(self, value: Value, slot: Slot) -> None:
        if self.homes.get(value) != slot and not ir.is_poison(value):
            slot.store(value)


def count(predicate: Value, counter: Value) -> None:
    llvm.atomic("add", counter, arith.resize(predicate, 32, signed=False))


def take_count(counter: Value) -> Value:
    total = llvm.load(types.integer(32), counter)
    llvm.store(arith.i32(0), counter)
    return total


def _needs_slot(value: Value, storage: Storage) -> bool:
    return value not in storage.uniform and ir.is_used(value)


def _demote_branch(branch: Op, storage: Storage) -> list[tuple[Block, int, Slot]]:
    """Gives what each arm must save, once the loops in it have taken their slots."""
    unsaved = []
    for index, result in enumerate(ir.results(branch)):
        if _needs_slot(result, storage):
            slot = storage.slot(result.type)
            for block in ir.blocks(branch):
                if ir.defining_block(passed := scf.yielded(block)[index]) == block:
                    storage.destinations[passed] = slot
                unsaved.append((block, index, slot))
            with build.after(branch):
                result.replace_all_uses_with(storage.reload(slot))
    return unsaved


def _demote_loop(loop: scf.Loop, storage: Storage) -> None:
    """Where a value goes round unchanged, the slot that leaves `before` is the slot that enters it."""
    leaving: dict[int, Slot] = {}
    for index, (result, argument) in enumerate(
        zip(ir.results(loop.op), ir.arguments(loop.after), strict=True)
    ):
        wanted = [value for value in (result, argument) if _needs_slot(value, storage)]
        if not wanted:
            continue
        slot = leaving[index] = storage.destinations.get(result) or storage.slot(result.type)
        for value in wanted:
            with build.after(loop.op) if value == result else build.before(ir.ops(loop.after)[0]):
                value.replace_all_uses_with(storage.reload(slot))
    free = set(leaving.values())
    entering: dict[int, Slot] = {}
    for index, argument in enumerate(ir.arguments(loop.before)):
        if _needs_slot(argument, storage):
            home = storage.homes.get(loop.carried[index])
            slot = entering[index] = home if home in free else storage.slot(argument.type)
            free.discard(slot)
            with build.before(ir.ops(loop.before)[0]):
                argument.replace_all_uses_with(old := storage.reload(slot))
            for place in (place for place, each in leaving.items() if each == slot):
                _update_in_place(loop.forwarded[place], old, slot, storage)
    for index, slot in entering.items():
        with build.before(loop.op):
            storage.save(loop.op.operands[index], slot)
        with build.before(ir.terminator(loop.after)):
            storage.save(loop.carried[index], slot)
    for index, slot in leaving.items():
        with build.before(ir.terminator(loop.before)):
            storage.save(loop.forwarded[index], slot)


def _update_in_place(value: Value, old: Value, slot: Slot, storage: Storage) -> None:
    """Where a branch only sometimes replaces the slot's value, only that arm stores."""
    branch = ir.defined_by(value, "scf.if")
    if branch is None or branch in storage.holders or branch.block != ir.defining_block(old):
        return
    if old not in scf.sources(value) or any(branch not in ir.ancestors(user) for user in ir.users(old)):
        return
    for arm, source in zip(ir.blocks(branch), scf.sources(value), strict=True):
        with build.before(ir.terminator(arm)):
            storage.save(source, slot)
    with build.after(branch):
        value.replace_all_uses_with(storage.reload(slot))


def _demote_counted(loop: scf.Counted, storage: Storage) -> None:
    """One slot serves a value from before the loop until after it."""
    slots: dict[int, tuple[Slot, Value]] = {}
    for index, (argument, result) in enumerate(zip(loop.arguments, loop.op.results, strict=True)):
        if _needs_slot(argument, storage) or _needs_slot(result, storage):
            slot = storage.destinations.get(result) or storage.slot(result.type)
            with build.before(ir.ops(loop.body)[0]):
                slots[index] = slot, storage.reload(slot)
                argument.replace_all_uses_with(slots[index][1])
            with build.after(loop.op):
                result.replace_all_uses_with(storage.reload(slot))
    for index, (slot, old) in slots.items():
        _update_in_place(loop.carried[index], old, slot, storage)
        with build.before(loop.op):
            storage.save(loop.initial[index], slot)
        with build.before(ir.terminator(loop.body)):
            storage.save(loop.carried[index], slot)


def _guard_branch(branch: Op, storage: Storage) -> None:
    with build.before(branch):
        conditions = (scf.condition_of(branch), arith.invert(scf.condition_of(branch)))
    storage.guards.update(zip(ir.blocks(branch), conditions, strict=False))


def _guard_loop(loop: scf.Loop, storage: Storage) -> None:
    running, counter = storage.slot(types.integer(1)), storage.counter()
    storage.counters[loop.op] = counter
    with build.before(loop.op):
        running.store(arith.boolean(True))
        # Each thread loop will read the slot afresh.
        storage.guards[loop.before] = storage.guards[loop.after] = storage.reload(running)
    with build.before(ir.terminator(loop.before)):
        running.store(loop.condition)
        count(loop.condition, counter)


def _closing_barrier(block: Block, holders: set[Op]) -> Op | None:
    last = next((op for op in reversed(ir.body_ops(block)) if not effects.is_pure(op)), None)
    return (
        last
        if last is not None and last.name in ("simt.barrier", "simt.grid_barrier") and last in holders
        else None
    )


def demote(loop: simt.ThreadLoop, meetings: Sequence[str], copies: int) -> Storage:
    uniformity = Uniformity(loop)
    counted = [op for op in reversed(scf.counted_loops(loop.op)) if uniformity.diverges(op)]
    for op in counted:
        scf.Counted(op).as_while()
    uniformity = Uniformity(loop) if counted else uniformity
    values = ir.defined_values([loop.op])
    uniform = set(filter(uniformity.is_uniform, values))
    storage = Storage(loop, simt.barrier_holders(loop.op, meetings), uniform, copies)
    if copies > 1 and loop.extents[1:] != [1, 1]:
        along_x = Uniformity(loop, loop.coordinates[:1])
        storage.of_row = {
            each for each in values if along_x.is_uniform(each) and not types.is_float(each.type)
        }
    holders = [op for op in ir.walk(loop.op) if op in storage.holders]
    divergent = {op for op in holders if len(op.regions) and uniformity.diverges(op)}
    closing = [
        barrier
        for op in holders
        for block in ir.blocks(op)
        if (barrier := _closing_barrier(block, storage.holders))
    ]
    unsaved = []
    for op in holders:
        if scf.is_branch(op):
            unsaved += _demote_branch(op, storage)
        elif scf.is_while(op):
            _demote_loop(scf.Loop(op), storage)
        elif scf.is_counted(op):
            _demote_counted(scf.Counted(op), storage)
        elif op.name == "simt.barrier_count":
            counter = storage.counters[op] = storage.counter()
            with build.before(op):
                count(op.operands[0], counter)
    for block, index, slot in unsaved:
        with build.before(ir.terminator(block)):
            storage.save(scf.yielded(block)[index], slot)
    for op in (each for each in holders if each in divergent):
        if scf.is_branch(op):
            _guard_branch(op, storage)
        else:
            _guard_loop(scf.Loop(op), storage)
    # The new stores need no thread loop of their own.
    for barrier in closing:
        barrier.move_before(ir.terminator(barrier.block))
    for alloca in llvm.allocas(loop.op):
        with build.before(alloca):
            local_arrays.replicate(alloca, copies, simt.thread_id(), storage.allocate)
    return storage
