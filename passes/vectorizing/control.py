"""Emits a thread loop's body for one vector of threads. Divergent control flow becomes masks.

A branch or loop that only checks bounds gets a second copy without masks, for the vectors that are wholly
inside them.
"""

import functools
from collections.abc import Callable, Sequence

from unwarp.dialects import arith, effects, ir, llvm, scf, simt, types, vector
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes.analysis.conditions import Test
from unwarp.passes.analysis.weights import is_slow
from unwarp.passes.vectorizing import bounds, collectives, memory, parts, records
from unwarp.passes.vectorizing.masks import (
    Mask,
    any_carried,
    blend,
    both,
    explicit,
    for_each_lane,
    from_carried,
    lowest_bits,
    narrowed_carried,
    to_carried,
)
from unwarp.passes.vectorizing.memory import Pattern
from unwarp.passes.vectorizing.values import Values
from unwarp.passes.vectorizing.width import Plan

_COPY_BUDGET = 1200
"""How many ops of one thread loop may be emitted a second time."""
_LIGHT_ARM_OPS, _SHORT_ARM_OPS = 12, 16


def _is_cheaper_than_a_test(arm: Block) -> bool:
    """Whether an arm may as well run with no active lane."""
    ops = ir.body_ops(arm)
    return len(ops) <= _LIGHT_ARM_OPS and all(effects.is_pure(op) and not is_slow(op) for op in ops)


class Emitter:
    def __init__(self, values: Values, plan: Plan, is_full: Value | None = None) -> None:
        """`is_full` says whether the mask that `values` starts with has every lane, if it ever may."""
        self.values, self.lanes, self.plan = values, values.lanes, plan
        self.scalar_parts = plan.cost.scalar_parts
        self.fullness: dict[Mask, Value | None] = {None: None} | ({values.mask: is_full} if is_full else {})
        self.explained: set[Op] = set()
        self.budget = 0 if "full-vectors" in values.context.disabled else _COPY_BUDGET

    def block(self, block: Block) -> None:
        grouped = records.find(block, self.lanes)
        for op in ir.body_ops(block):
            members = (
                grouped[op] if op in grouped and records.is_worthwhile(grouped[op], self.values) else (op,)
            )
            if op != records.turn(members):
                continue
            with op.location:
                built = records.emit(members, self.values) if len(members) > 1 else self._op(op)
            if built is not None:
                for old, new in zip((each for op in members for each in op.results), built, strict=False):
                    self.values.define(old, new)

    def _op(self, op: Op) -> Sequence[Value] | None:
        """The op's results, or None if they will be built when they are needed."""
        values, name = self.values, op.name
        if name == "scf.if":
            return self._divergent_branch(op) if self.lanes.diverges(op) else self._uniform_branch(op)
        if op in self.scalar_parts:
            if name != "scf.for" or not scf.Counted(op).has_lanes:
                self._remark(op, "scalar: this loop is mostly gathers and scatters, so lanes take turns")
            return self._by_lane([op], ir.results(op), values.mask)
        if name == "scf.while":
            return self._loop(scf.Loop(op))
        if name == "scf.for":
            return self._counted_loop(scf.Counted(op))
        if name in simt.WARP_OPS:
            return collectives.emit_warp_op(op, values)
        if name == "simt.poll":
            return collectives.emit_poll(op, values)
        if name == "ub.poison":
            return [arith.zero(op.result.type)]
        if name == "llvm.fence" or (len(op.results) and self.lanes.is_uniform(op.result)):
            return ir.results(values.on_bases(op))
        if effects.is_pure(op):
            return None if values.is_deferred(op) else [values.widen(op)]
        if name in ("llvm.load", "llvm.store"):
            if memory.pattern(op, self.lanes, values.context.target) == Pattern.SCATTERED:
                self._remark(op, "gather" if name == "llvm.load" else "scatter")
            return memory.emit(op, values)
        if collectives.is_combinable(op, self.lanes):
            return collectives.emit_combined_atomic(op, values)
        what = (
            f"the call of {llvm.callee_of(op) or 'a function pointer'}"
            if name == "llvm.call"
            else "the atomic"
        )
        self._remark(op, f"scalar: {what} runs once for each lane")
        return self._by_lane([op], ir.results(op), values.mask)

    def _remark(self, op: Op, text: str) -> None:
        if op not in self.explained:
            self.explained.add(op)
            self.values.context.remark(op, text)

    def _by_lane(
        self, ops: list[Op], outputs: list[Value], lanes: Mask, others: list[Value] | None = None
    ) -> list[Value]:
        """Runs ops as they are, for each of some lanes in turn. The rest get `others`."""
        inner = ir.defined_values(ops)
        inputs = dict.fromkeys([*ir.free_values(ops), *(each for each in outputs if each not in inner)])
        parts = {value: self.values.by_lane(value) for value in inputs}

        def one(lane: Value) -> list[Value]:
            known = {value: part(lane) for value, part in parts.items()}
            ir.clone_all(ops, known)
            return [known[each] for each in outputs]

        return for_each_lane(lanes, self.values.width, one, others or self._zeros(outputs))

    def _zeros(self, like: list[Value]) -> list[Value]:
        return [arith.zero(types.vector(self.values.width, each.type)) for each in like]

    def _nested(self, block: Block, receivers: list[Value], mask: Mask) -> list[Value]:
        with self.values.scope(mask):
            self.block(block)
            return self._passed(scf.yielded(block), receivers)

    def _passed(self, given: list[Value], receivers: list[Value]) -> list[Value]:
        return [self.values.like(value, receiver) for value, receiver in zip(given, receivers, strict=True)]

    def _affords_copy(self, op: Op, test: Test) -> bool:
        if (
            self.values.mask not in self.fullness
            or not self.budget
            or not bounds.is_made_of_bounds(test, self.lanes)
        ):
            return False
        inside = ir.walk(op)
        worthwhile = bounds.spans_vectors(test, self.lanes) or any(scf.is_loop(each) for each in inside)
        self.budget = max(self.budget - len(inside) * worthwhile, 0)
        return worthwhile and self.budget > 0

    def _uniform_branch(self, op: Op) -> list[Value]:
        arms, results, mask = ir.blocks(op), ir.results(op), self.values.mask
        otherwise = (lambda: self._nested(arms[1], results, mask)) if len(arms) > 1 else None
        return scf.if_(
            self.values.scalar(scf.condition_of(op)), lambda: self._nested(arms[0], results, mask), otherwise
        )

    def _divergent_branch(self, op: Op) -> list[Value]:
        values, arms = self.values, ir.blocks(op)
        main = max(arms, key=lambda arm: len(arm.operations))
        test = Test(scf.condition_of(op), main == arms[0])
        if not self._affords_copy(op, test):
            return self._masked_branch(op)

        def masked() -> list[Value]:
            with values.scope(values.mask):
                return self._masked_branch(op)

        everyone = both(self.fullness[values.mask], bounds.holds_for_all(test, values))
        return scf.if_(arith.likely(everyone), lambda: self._nested(main, ir.results(op), None), masked)

    def _masked_branch(self, op: Op) -> list[Value]:
        """Each arm with work to do blends its results into those of the other."""
        results = ir.results(op)
        tests = {arm: Test(scf.condition_of(op), number == 0) for number, arm in enumerate(ir.blocks(op))}
        idle = next((arm for arm in tests if not ir.body_ops(arm)), None)
        outcome = self._zeros(results) if idle is None else self._passed(scf.yielded(idle), results)
        for arm in (each for each in tests if each is not idle):
            outcome = self._arm(arm, tests[arm], results, outcome)
        return outcome

    def _arm(self, arm: Block, test: Test, results: list[Value], others: list[Value]) -> list[Value]:
        uniform, tests = bounds.parts_of(test, self.values)
        mask = functools.reduce(both, tests, self.values.mask)
        if uniform is None and _is_cheaper_than_a_test(arm):
            return [blend(mask, *pair) for pair in zip(self._nested(arm, results, mask), others, strict=True)]

        count = bounds.passing_count(test, self.values)
        if count is None:
            has_any = vector.any_of(explicit(mask, self.values.width))
        else:
            has_any = arith.compare("sgt", count, 0)

        def run() -> list[Value]:
            is_live_only = "live-lanes" not in self.values.context.disabled
            width = (
                parts.live_width(arm, test, self.lanes, self.values.context.target) if is_live_only else None
            )
            if width == 1 or (width is None and arm in self.scalar_parts):
                self._remark(
                    ir.ops(arm)[0],
                    "scalar: few lanes take this branch, or it mostly gathers, so they take turns",
                )
                with self.values.scope(mask):
                    return self._by_lane(ir.body_ops(arm), scf.yielded(arm), count or mask, others)
            if width is not None and mask is not None:
                bits = vector.bits(mask) if count is None else lowest_bits(count)
                return self._in_parts(arm, test, self.plan.narrowed(width), mask, bits, others)
            return [blend(mask, *pair) for pair in zip(self._nested(arm, results, mask), others, strict=True)]

        return scf.if_(both(uniform, has_any), run, lambda: others)

    def _in_parts(
        self, arm: Block, test: Test, plan: Plan, mask: Value, bits: Value, others: list[Value]
    ) -> list[Value]:
        def body(part: parts.Part) -> list[Value]:
            Emitter(part, plan).block(arm)
            return list(map(part.vector, scf.yielded(arm)))

        self._remark(ir.ops(arm)[0], f"only the live lanes run, {plan.lanes.width} at a time")
        whole = self.values
        with whole.scope(whole.mask):
            if parts.leading_width(arm, test, self.lanes):
                return parts.leading(whole, plan.lanes, mask, body, others)
            is_short = sum(len(ir.walk(op)) for op in ir.body_ops(arm)) <= _SHORT_ARM_OPS
            return parts.each_live(whole, plan.lanes, mask, body, others, bits, is_short)

    def _counted_loop(self, loop: scf.Counted) -> list[Value]:
        def iteration(counter: Value, state: list[Value]) -> list[Value]:
            with self.values.scope(self.values.mask):
                self._enter(loop.body, [counter, *state])
                return self._passed(loop.carried, loop.arguments)

        return scf.counted(
            self.values.scalar(loop.count), self._passed(loop.initial, loop.arguments), iteration
        )

    def _loop(self, loop: scf.Loop) -> list[Value]:
        values, results = self.values, ir.results(loop.op)
        initial = self._passed(ir.operands(loop.op), ir.arguments(loop.before))
        if not self.lanes.diverges(loop.op):
            return self._unmasked_loop(loop, initial, lambda: (values.scalar(loop.condition), []))
        test = Test(loop.condition)
        if values.mask is not None or ir.body_ops(loop.after) or not self._affords_copy(loop.op, test):
            return self._masked_loop(loop, initial, explicit(values.mask, values.width), self._zeros(results))

        # The loop runs without a mask until the first lane leaves.
        final = self._unmasked_loop(
            loop, initial, lambda: (bounds.holds_for_all(test, values), [values.vector(loop.condition)])
        )
        with values.scope(None):
            for argument, value in zip(loop.after.arguments, final, strict=False):
                values.define(argument, value)
            finished = [values.vector(argument) for argument in loop.after.arguments]
            resumed = self._passed(loop.carried, ir.arguments(loop.before))
        return scf.if_(
            vector.any_of(final[-1]),
            lambda: self._masked_loop(loop, resumed, final[-1], finished),
            lambda: finished,
        )

    def _enter(self, block: Block, state: list[Value]) -> None:
        for old, new in zip(block.arguments, state, strict=False):
            self.values.define(old, new)
        self.block(block)

    def _unmasked_loop(
        self, loop: scf.Loop, initial: list[Value], decide: Callable[[], tuple[Value, list[Value]]]
    ) -> list[Value]:
        """Keeps the mask as it is. `decide` gives the condition, and any further results."""

        def before(state: list[Value]) -> tuple[Value, list[Value]]:
            with self.values.scope(self.values.mask):
                self._enter(loop.before, state)
                again, extra = decide()
                return again, [*self._passed(loop.forwarded, ir.arguments(loop.after)), *extra]

        def after(state: list[Value]) -> list[Value]:
            with self.values.scope(self.values.mask):
                self._enter(loop.after, state)
                return self._passed(loop.carried, ir.arguments(loop.before))

        return scf.while_(initial, before, after)

    def _masked_loop(
        self, loop: scf.Loop, initial: list[Value], mask: Value, finished: list[Value]
    ) -> list[Value]:
        """Also carries the lanes that are still in the loop, and the results of those that have left."""
        values, entering, leaving = self.values, ir.arguments(loop.before), ir.arguments(loop.after)
        kept = [index for index, result in enumerate(loop.op.results) if ir.is_used(result)]

        def before(state: list[Value]) -> tuple[Value, list[Value]]:
            held, *earlier = state[len(entering) :]
            running = from_carried(held)
            with values.scope(running):
                self._enter(loop.before, state)
                latest = [values.vector(loop.forwarded[index]) for index in kept]
                results = [arith.select(running, *pair) for pair in zip(latest, earlier, strict=True)]
                uniform, tests = bounds.parts_of(Test(loop.condition), values)
                staying = functools.reduce(narrowed_carried, tests, held)
                again = llvm.freeze(any_carried(staying, values.context.target))
                again = both(again, uniform)
                return again, [*self._passed(loop.forwarded, leaving), staying, *results]

        def after(state: list[Value]) -> list[Value]:
            with values.scope(from_carried(state[len(leaving)])):
                self._enter(loop.after, state)
                return [*self._passed(loop.carried, entering), *state[len(leaving) :]]

        mask = to_carried(mask, values.context.target)
        final = scf.while_([*initial, mask, *(finished[index] for index in kept)], before, after)
        outcome = dict(zip(kept, final[len(leaving) + 1 :], strict=True))
        return [outcome.get(index, unused) for index, unused in enumerate(finished)]
