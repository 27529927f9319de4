"""Moves each stretch of code between barriers into a thread loop of its own.

Per-thread values that pass from one such loop to another are left dangling, for `crossing` to connect.
"""

import itertools
from collections.abc import Callable

from unwarp.dialects import arith, build, effects, ir, scf, simt
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes.barriers.split import slots
from unwarp.passes.barriers.split.slots import Storage

Guards = tuple[Value, ...]
"""The conditions under which a thread takes part, from the outermost in."""


def _phases(block: Block, holders: set[Op]) -> list[list[Op]]:
    """A block's ops, divided after each barrier that stands directly in it."""
    phases: list[list[Op]] = [[]]
    for op in ir.body_ops(block):
        phases[-1].append(op)
        if op in holders and not len(op.regions):
            phases.append([])
    return phases


class _Builder:
    def __init__(self, loop: simt.ThreadLoop, storage: Storage) -> None:
        self.loop, self.storage = loop, storage
        self.regions: list[simt.ThreadLoop] = []
        self.per_thread = ir.defined_values([loop.op])

    def sequence(self, ops: list[Op], guards: Guards) -> None:
        for holds_barrier, group in itertools.groupby(ops, self.storage.holders.__contains__):
            if not holds_barrier:
                self._stretch(list(group), guards)
                continue
            for op in group:
                with op.location:
                    if scf.is_branch(op):
                        self._branch(op, guards)
                    elif scf.is_while(op):
                        self._loop(scf.Loop(op), guards)
                    elif scf.is_counted(op):
                        self._counted_loop(scf.Counted(op), guards)
                    elif op.name == "simt.product":
                        ir.move_here(op)
                    elif op.name == "simt.barrier_count":
                        op.result.replace_all_uses_with(slots.take_count(self.storage.counters[op]))

    def _runs_once(self, op: Op, may_load: bool) -> bool:
        """Whether the block can run an op in place of its threads."""
        if not (effects.is_pure(op) or (may_load and effects.is_plain_load(op))):
            return False
        return op.name != "simt.thread_id" and not any(operand in self.per_thread for operand in op.operands)

    def _stretch(self, ops: list[Op], guards: Guards) -> None:
        kept, may_load = [], not guards
        for op in ops:
            if self._runs_once(op, may_load):
                ir.move_here(op)
                self.per_thread.difference_update(op.results)
            else:
                kept.append(op)
                may_load &= effects.is_pure(op) or effects.is_plain_load(op)
        if not kept:
            return
        inside = {each for op in kept for each in ir.walk(op)}
        exports = {
            value: self.storage.slot(value.type, slots.Owner.BLOCK)
            for op in kept
            for value in op.results
            if value in self.storage.uniform and any(user not in inside for user in ir.users(value))
        }
        outside_uses = {value: [use for use in ir.uses(value) if use[0] not in inside] for value in exports}

        def fill() -> None:
            for op in kept:
                ir.move_here(op)
            for value, slot in exports.items():
                slot.store(value)

        with next((op for op in kept if not effects.is_pure(op)), kept[0]).location:
            for slot in exports.values() if guards else ():
                slot.store(arith.zero(slot.type))
            self._region(guards, fill)
            for value, slot in exports.items():
                exported = slot.load()
                for user, operand in outside_uses[value]:
                    ir.set_operand(user, operand, exported)

    def _region(self, guards: Guards, fill: Callable[[], None]) -> None:
        with simt.thread_loop(self.loop.shape) as coordinates:
            self.regions.append(simt.loop_around(coordinates[0]))
            if not guards:
                fill()
                return
            active = guards[0]
            for guard in guards[1:]:
                active = arith.select(active, guard, arith.boolean(False))
            scf.if_(active, fill)

    def _inside(self, block: Block, guards: Guards) -> Guards:
        return (*guards, self.storage.guards[block]) if block in self.storage.guards else guards

    def _passed(self, values: list[Value], receivers: list[Value]) -> list[Value]:
        pairs = zip(values, receivers, strict=True)
        return [value for value, receiver in pairs if receiver in self.storage.uniform]

    def _receive(self, receivers: list[Value], values: list[Value]) -> None:
        for old, new in zip(self._passed(receivers, receivers), values, strict=True):
            old.replace_all_uses_with(new)

    def _branch(self, branch: Op, guards: Guards) -> None:
        arms, results = ir.blocks(branch), ir.results(branch)
        if arms[0] in self.storage.guards:
            # Threads that skip every barrier go first. Barriers in both arms are taken in pairs.
            arms.sort(key=lambda arm: any(op in self.storage.holders for op in ir.ops(arm)))
            for phases in itertools.zip_longest(*(_phases(arm, self.storage.holders) for arm in arms)):
                for arm, phase in zip(arms, phases, strict=True):
                    self.sequence(phase or [], self._inside(arm, guards))
            return

        def lower(arm: Block) -> list[Value]:
            self.sequence(ir.body_ops(arm), guards)
            return self._passed(scf.yielded(arm), results)

        otherwise = (lambda: lower(arms[1])) if len(arms) > 1 else None
        self._receive(results, scf.if_(scf.condition_of(branch), lambda: lower(arms[0]), otherwise))

    def _loop(self, loop: scf.Loop, guards: Guards) -> None:
        entering, leaving = ir.arguments(loop.before), ir.arguments(loop.after)
        counter, inner = self.storage.counters.get(loop.op), self._inside(loop.before, guards)

        def before(arguments: list[Value]) -> tuple[Value, list[Value]]:
            self._receive(entering, arguments)
            self.sequence(ir.body_ops(loop.before), inner)
            again = loop.condition if counter is None else arith.compare("ne", slots.take_count(counter), 0)
            return again, self._passed(loop.forwarded, leaving)

        def after(arguments: list[Value]) -> list[Value]:
            self._receive(leaving, arguments)
            self.sequence(ir.body_ops(loop.after), inner)
            return self._passed(loop.carried, entering)

        def lower() -> list[Value]:
            return scf.while_(self._passed(ir.operands(loop.op), entering), before, after)

        # A uniform condition means nothing where no thread computes it.
        results = scf.if_(self._any_thread(guards), lower) if guards and counter is None else lower()
        if counter is None:
            self._receive(ir.results(loop.op), results)

    def _counted_loop(self, loop: scf.Counted, guards: Guards) -> None:
        def iteration(counter: Value, arguments: list[Value]) -> list[Value]:
            loop.counter.replace_all_uses_with(counter)
            self._receive(loop.arguments, arguments)
            self.sequence(ir.body_ops(loop.body), guards)
            return self._passed(loop.carried, loop.arguments)

        count = (
            arith.select(self._any_thread(guards), loop.count, arith.zero(loop.count.type))
            if guards
            else loop.count
        )
        self._receive(
            ir.results(loop.op), scf.counted(count, self._passed(loop.initial, loop.arguments), iteration)
        )

    def _any_thread(self, guards: Guards) -> Value:
        counter = self.storage.counter()
        self._region(guards, lambda: slots.count(arith.boolean(True), counter))
        return arith.compare("ne", slots.take_count(counter), 0)


def build_regions(loop: simt.ThreadLoop, storage: Storage) -> list[simt.ThreadLoop]:
    builder = _Builder(loop, storage)
    with build.before(loop.op):
        builder.sequence(ir.body_ops(loop.body), ())
    return builder.regions
