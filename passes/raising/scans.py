"""Finds trees and scans, and computes them directly.

    threads { s[%t] = %v }; threads { s[%t] += s[%t - 1] }; ... s[%t - 2] ...; threads { out[%t] = s[%t] }
becomes
    threads { p[%t] = %v }; simt.scan p; threads { out[%t] = p[%t] }

For each thread, the pass follows which run of the first values each later value combines. One that starts at
the first is a prefix, by whatever steps it was reached, and is read from the scan. The steps that nothing
reads then go. Integers give the same bits in any order, and so do the least and the greatest of floats.
A sum of floats is only raised if it joins neighbours in pairs, as `simt.reduce` does.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np
from mlir import ir as mlir

from unwarp.dialects import arith, build, effects, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes import simplify
from unwarp.passes.analysis import elements
from unwarp.passes.analysis.elements import Access
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.analysis.ranges import Range
from unwarp.passes.analysis.tables import Table, Tables, filled
from unwarp.passes.context import PassContext

_UNKNOWN = -1
_FEWEST_STEPS = 4
_MULTIPLE = 16
"""Of the number of values, so that vectors of any width cover them."""


def _neutral(combiner: str, type: ir.Type) -> float:
    if types.is_float(type):
        return -0.0 if combiner == "addf" else math.nan
    low, high = Range.of_width(types.width(type))
    return {"andi": -1, "minui": -1, "minsi": high, "maxsi": low}.get(combiner, 0)


@dataclass(frozen=True)
class _Runs:
    """For each thread, the first values from `start` up to `end` combined. An empty run is from 0 to 0."""

    start: Table
    end: Table

    def where(self, chosen: Table, other: "_Runs") -> "_Runs":
        return _Runs(np.where(chosen, self.start, other.start), np.where(chosen, self.end, other.end))

    def joined(self, other: "_Runs") -> "_Runs":
        is_known = (self.start != _UNKNOWN) & (other.start != _UNKNOWN)
        touching = _Runs(np.minimum(self.start, other.start), np.maximum(self.end, other.end))
        touching = touching.where((self.end == other.start) | (other.end == self.start), _NOTHING_KNOWN)
        return other.where(self.end == 0, self.where(other.end == 0, touching)).where(
            is_known, _NOTHING_KNOWN
        )

    def paired(self, other: "_Runs") -> "_Runs":
        """Joins the two halves of a run that starts at a multiple of its length."""
        both, half = self.joined(other), self.end - self.start
        is_even = (half > 0) & (half == other.end - other.start)
        return both.where(is_even & (both.start % np.maximum(2 * half, 1) == 0), _NOTHING_KNOWN)


_NOTHING_KNOWN = _Runs(filled(_UNKNOWN), filled(_UNKNOWN))


class _Follower:
    def __init__(self, arrays: dict[Op, list[Access]], first: list[Access], combiner: str) -> None:
        self.first, self.combiner, self.type = first, combiner, effects.accessed_type(first[0].op)
        self.accesses = {each.op: (array, each) for array, found in arrays.items() for each in found}
        self.places = np.unique(np.concatenate([each.touched for each in first]))
        self.runs: dict[Value, _Runs] = {}
        self.prefixes: dict[Value, tuple[Tables, Table]] = {}
        self._contents = {each: np.full((2, elements.MOST_ELEMENTS), _UNKNOWN) for each in arrays}
        for store in first:
            rank = np.searchsorted(self.places, store.elements)
            self.runs[llvm.stored(store.op)] = _Runs(rank, rank + 1).where(
                store.presence.table, _NOTHING_KNOWN
            )

    def follow(self, step: Op, tables: Tables) -> None:
        def visit(op: Op) -> None:
            for inner in (
                (each for block in ir.blocks(op) for each in ir.body_ops(block)) if scf.is_branch(op) else ()
            ):
                visit(inner)
            if op in self.accesses:
                self._access(*self.accesses[op])
            for result in (each for each in op.results if each.type == self.type):
                if result not in self.runs and (found := self._computed(op, result, tables)) is not None:
                    self.runs[result] = found
                if result in self.runs and step != self.first[0].step:
                    starts, ends = tables.presence(op).pick(self.runs[result].start, self.runs[result].end)
                    if starts.size and not starts.any() and ends.max() > 1:
                        self.prefixes[result] = tables, self.runs[result].end

        for op in ir.body_ops(ir.body(step)) if len(step.regions) else [step]:
            visit(op)

    def _of(self, value: Value) -> _Runs:
        if value.type == self.type and ir.constant_of(value) == _neutral(self.combiner, self.type):
            return _Runs(filled(0), filled(0))
        return self.runs.get(value, _NOTHING_KNOWN)

    def _access(self, array: Op, access: Access) -> None:
        contents = self._contents[array]
        if access.is_load:
            held = _Runs(*contents[:, np.clip(access.elements, 0, elements.MOST_ELEMENTS - 1)])
            if access.op != access.step:  # What the block loads is the same in thread loops of any shape.
                held = held.where(access.presence.table, _NOTHING_KNOWN)
            if access.op.result.type == self.type:
                self.runs.setdefault(access.op.result, held)
            return
        stored = self._of(llvm.stored(access.op)) if access.presence.is_certain else _NOTHING_KNOWN
        contents[:, access.touched] = access.presence.pick(access.elements, stored.start, stored.end)[1:]

    def _computed(self, op: Op, result: Value, tables: Tables) -> _Runs | None:
        inputs = scf.sources(result) if scf.is_branch(op) else ir.operands(op)[-2:]
        if not any(each in self.runs for each in inputs):
            return None
        if op.name == f"arith.{self.combiner}":
            one, other = map(self._of, inputs)
            return one.paired(other) if self.combiner == "addf" else one.joined(other)
        if op.name in ("scf.if", "arith.select") and (condition := tables[op.operands[0]]) is not None:
            return self._of(inputs[0]).where(condition != 0, self._of(inputs[1]))
        return None

    def needs(self, replaced: dict[Value, Form]) -> tuple[list[Op], list[Value]]:
        """The stores that nothing reads once those values are replaced, and the values still in use."""
        readers: dict[Access, list[Access]] = {}
        for _, access in self.accesses.values():
            for source in access.sources:
                readers.setdefault(source, []).append(access)

        @functools.cache
        def is_read(access: Access) -> bool:
            if access.is_load:
                return is_computed(access.op.result)
            return any(map(is_read, readers.get(access, ())))

        @functools.cache
        def is_used(value: Value) -> bool:
            return any(is_needed_by(*use) for use in ir.uses(value))

        def is_computed(value: Value) -> bool:
            return value not in replaced and is_used(value)

        def is_needed_by(user: Op, operand: int) -> bool:
            if user in self.accesses:
                return is_read(self.accesses[user][1])
            if user.name == "scf.yield" and ir.owner(user.block).name == "scf.if":
                return is_computed(ir.owner(user.block).results[operand])
            return is_computed(user.result) if effects.is_pure(user) else True

        dead = [op for op, (_, access) in self.accesses.items() if not access.is_load and not is_read(access)]
        return dead, list(filter(is_used, replaced))


def _raise(follower: _Follower, indices: Indices, context: PassContext) -> bool:
    start = follower.first[0].step

    def fit(table: Table, tables: Tables, op: Op) -> Form | None:
        return tables.fit(
            {(): table}, tables.presence(op), elements.coordinates(ir.holder_in(start.block, op))
        )

    ends = {
        value: form
        for value, (tables, end) in follower.prefixes.items()
        if (form := fit(end, tables, ir.defining_op(value)))
    }
    ranks = [fit(follower.runs[llvm.stored(each.op)].end, each.tables, each.op) for each in follower.first]
    dead, used = follower.needs(ends)
    count, type = len(follower.places), follower.type
    is_total, size = all(ends[each].number == count for each in used), types.size(type)
    if None in ranks or not used or len(dead) < _FEWEST_STEPS or (types.is_float(type) and not is_total):
        return False
    what = f"{'tree' if is_total else 'scan'} of {count} {'floats' if types.is_float(type) else 'integers'}"
    context.remark(follower.first[0].op, f"{what}, computed directly")
    with build.before(start):
        # The empty prefix lies just ahead of the values.
        neutral = arith.constant(_neutral(follower.combiner, type), type)
        values = llvm.offset(simt.shared_alloc((count + _MULTIPLE) * size), _MULTIPLE * size)
        llvm.store(neutral, llvm.offset(values, -size))
    for store, rank in zip(follower.first, filter(None, ranks), strict=True):
        with build.before(store.op):
            llvm.store(llvm.stored(store.op), llvm.offset(values, indices.build(rank - 1), size))
    with build.after(start):
        marks = {simt.COMBINER: mlir.StringAttr.get(follower.combiner)}
        build.op("simt.reduce" if is_total else "simt.scan", [values, arith.i32(count), neutral], [], marks)
    for value in used:
        with build.after(ir.defining_op(value)):
            value.replace_all_uses_with(
                llvm.load(type, llvm.offset(values, indices.build(ends[value] - 1), size))
            )
    for op in dead:
        op.erase()
    return True


def _first_stores(accesses: list[Access]) -> list[Access]:
    """Those of the array's first thread loop, if they write each element once, with values of their own."""
    first = [each for each in accesses if each.step == accesses[0].step]
    if not all(not each.is_load and each.presence.is_certain for each in first):
        return []
    values, touched = (
        {llvm.stored(each.op) for each in first},
        np.concatenate([each.touched for each in first]),
    )
    is_plain = all(
        not types.is_pointer(each.type)
        and types.width(each.type) in (32, 64)
        and ir.is_inside(each, first[0].step)
        for each in values
    )
    return (
        first
        if is_plain
        and len(values) == len(first)
        and len(np.unique(touched)) == len(touched)
        and len(touched) % _MULTIPLE == 0
        else []
    )


def _raise_one(kernel: Op, context: PassContext) -> bool:
    indices = Indices()
    arrays = elements.arrays(kernel, indices)
    for accesses in (each for each in arrays.values() if len(each) > 2 * _FEWEST_STEPS):
        block = accesses[0].step.block
        near = {array: each for array, each in arrays.items() if each[0].step.block == block}
        steps = {each.step: each.tables for found in near.values() for each in found}
        in_order = [op for op in ir.ops(block) if op in steps]
        users = {user.name for each in accesses if each.is_load for user in ir.users(each.op.result)}
        for combiner in (
            (each for each in simt.COMBINERS if f"arith.{each}" in users)
            if (first := _first_stores(accesses))
            else ()
        ):
            follower = _Follower(near, first, combiner)
            for step in in_order[in_order.index(first[0].step) :]:
                follower.follow(step, steps[step])
            if _raise(follower, indices, context):
                return True
    return False


def run(kernel: Op, context: PassContext) -> None:
    while _raise_one(kernel, context):
        simplify.run(kernel, context)
