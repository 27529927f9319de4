"""Values that follow from constants and a thread's coordinates, worked out for every thread of the block.

However an index is spelled (`k / 18`, `t % (2 * s) == 0`, `n + (n >> 5)`), its table says which element each
thread touches. A table's first three dimensions are x, y and z. The others are the counters of short loops.
"""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from unwarp.dialects import arith, ir, scf, simt, types
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes.analysis import induction
from unwarp.passes.analysis.conditions import Test, conjuncts
from unwarp.passes.analysis.forms import Form, Monomial

Table: TypeAlias = NDArray[Any]
Coefficients: TypeAlias = dict[Monomial, Table]
"""A form for each thread: what multiplies each product of the atoms that have no table."""

_DIMENSIONS = 6
_MOST_TRIPS, _MOST_ENTRIES = 64, 1 << 17
_SIGNLESS: dict[str, Callable[[Table, Table], Table]] = {
    **{"addi": operator.add, "subi": operator.sub, "muli": operator.mul, "minsi": np.minimum},
    **{"andi": operator.and_, "ori": operator.or_, "xori": operator.xor, "maxsi": np.maximum},
    **{"shli": np.left_shift, "shrsi": np.right_shift, "remsi": np.fmod},
    "divsi": lambda a, b: (a - np.fmod(a, b)) // b,
}


def filled(number: int) -> Table:
    return np.full((1,) * _DIMENSIONS, number, np.int64)


def _along(dimension: int, count: int) -> Table:
    return np.arange(count).reshape([count if each == dimension else 1 for each in range(_DIMENSIONS)])


def _wrapped(table: Table, width: int) -> Table:
    return table.astype(np.int64) << (64 - width) >> (64 - width)


def _evaluate(op: Op, inputs: list[Table]) -> Table | None:
    name, width = op.name.removeprefix("arith."), types.width(op.operands[0].type)
    relation = arith.predicate_of(op) if name == "cmpi" else ""
    if name.endswith("ui") or relation.startswith("u"):
        if width == 64 and any((each < 0).any() for each in inputs):
            return None
        inputs = [each & (1 << min(width, 63)) - 1 for each in inputs]
    if name in ("extsi", "extui", "trunci", "index_cast"):
        return inputs[0]
    if name == "select":
        return np.where(*inputs)
    if relation:
        compared: Table = getattr(operator, relation[-2:])(*inputs)
        return compared
    rule = _SIGNLESS.get(name.replace("ui", "si"))
    if rule is None or (name.startswith(("div", "rem")) and (inputs[1] <= 0).any()):
        return None
    return None if name.startswith("sh") and ((inputs[1] < 0) | (inputs[1] >= width)).any() else rule(*inputs)


@dataclass(frozen=True)
class Presence:
    """Which threads may run an op, in which iterations."""

    table: Table
    is_certain: bool

    def pick(self, *tables: Table) -> list[Table]:
        """The entries of those threads, as one list for each table."""
        present, *spread = np.broadcast_arrays(self.table, *tables)
        return [each[present] for each in spread]


class Tables:
    def __init__(self, loop: simt.ThreadLoop, scope: Block | None = None) -> None:
        """Only loops inside `scope` get dimensions, and only branches inside it count."""
        self._loop, self._outermost = loop, ir.owner(loop.body if scope is None else scope)
        self._known: dict[Value, Table | None] = {}
        self._running: dict[Op, Table | None] = {}
        for dimension, (coordinate, extent) in enumerate(zip(loop.coordinates, loop.extents, strict=True)):
            self._known[coordinate] = _along(dimension, extent) if extent and loop.starts_at_zero else None
        self._everyone = np.ones([each or 1 for each in loop.extents] + [1] * (_DIMENSIONS - 3), bool)

    def along_warp(self, lanes: Iterable[Value]) -> None:
        """Where x has no table, lets its dimension run over one warp, whose lanes these values number."""
        self._known.update(dict.fromkeys(lanes, _along(0, simt.WARP_SIZE)))

    def __getitem__(self, value: Value) -> Table | None:
        if value not in self._known:
            self._known[value] = None
            found = (
                self._find(value) if types.is_integer(value.type) and types.width(value.type) <= 64 else None
            )
            self._known[value] = None if found is None else _wrapped(found, types.width(value.type))
        return self._known[value]

    def passing(self, test: Test) -> Presence:
        table, is_certain = self._everyone, True
        for part in conjuncts(test):
            if (found := self[part.value]) is None:
                is_certain = False
            else:
                table = table & ((found != 0) == part.expected)
        return Presence(table, is_certain)

    def presence(self, op: Op) -> Presence:
        """For an op beside the thread loop, it is as if every thread ran it."""
        table, is_certain = self._everyone, True
        for holder in ir.between(op, self._outermost) if op.block != self._loop.op.block else ():
            if scf.is_branch(holder):
                found = self.passing(Test(holder.operands[0], op.block == ir.body(holder)))
                table, is_certain = table & found.table, is_certain and found.is_certain
            elif op.block == ir.body(holder) and (running := self._iterations(holder)) is not None:
                table = table & running
            else:
                is_certain = False
            op = holder
        return Presence(table, is_certain)

    def coefficients(self, form: Form) -> Coefficients:
        found: Coefficients = {}
        for monomial, coefficient in form.all_terms:
            table = filled(arith.wrap(coefficient, 64))
            for atom in monomial:
                table = table if (factor := self[atom]) is None else table * factor
            rest = tuple(atom for atom in monomial if self[atom] is None)
            found[rest] = found.get(rest, filled(0)) + table
        return found

    def fit(self, coefficients: Coefficients, presence: Presence, atoms: Sequence[Value]) -> Form | None:
        """A form that gives those coefficients for the threads present, and is linear in the `atoms`."""
        basis = {(): filled(1), **{(atom,): table for atom in atoms if (table := self[atom]) is not None}}
        picked = presence.pick(*basis.values(), *coefficients.values())
        if not picked[0].size:
            return None
        columns, wanted = np.stack(picked[: len(basis)], 1), np.stack(picked[len(basis) :], 1)
        gram, kept = columns.T.astype(float) @ columns, list[int]()
        for index in range(len(basis)):
            kept += [index] * int(
                np.linalg.matrix_rank(gram[np.ix_([*kept, index], [*kept, index])]) > len(kept)
            )
        solved = np.linalg.lstsq(columns[:, kept], wanted, rcond=None)[0].round().astype(np.int64)
        if (columns[:, kept] @ solved != wanted).any():
            return None
        names = list(basis)
        form = Form.summing(
            (names[index] + symbols, int(solved[row, column]))
            for row, index in enumerate(kept)
            for column, symbols in enumerate(coefficients)
        )
        # `a + y * (b - a)` fits two rows from two buffers, but is no address.
        return form if len(form.where(lambda atom: types.is_pointer(atom.type)).terms) <= 1 else None

    def _find(self, value: Value) -> Table | None:
        op = ir.definition(value)
        if op is None:
            holder = ir.owner(ir.defining_block(value))
            if induction.is_counter(value):
                self._iterations(holder)
            return self._known[value]
        if (number := ir.constant_of(value)) is not None:
            return filled(number)
        if op.name == "simt.thread_id":
            x, y, z = (self[each] for each in self._loop.coordinates)
            return None if x is None or y is None or z is None else x + x.size * (y + y.size * z)
        is_branch = scf.is_branch(op)
        if not (is_branch or op.name.startswith("arith.")) or not len(op.operands):
            return None
        inputs = []
        for each in (op.operands[0], *scf.sources(value)) if is_branch else op.operands:
            if (table := self[each]) is None:
                return None
            inputs.append(table)
        return np.where(*inputs) if is_branch else _evaluate(op, inputs)

    def _iterations(self, loop: Op) -> Table | None:
        """Which threads run each iteration, if the loop is short enough for a dimension."""
        if loop not in self._running:
            self._running[loop] = None
            counter = induction.counter_of(loop)
            if counter is not None and self._outermost in ir.ancestors(loop):
                around = [each for each in ir.between(loop, self._outermost) if scf.is_loop(each)]
                outer = [found for each in around if (found := self._iterations(each)) is not None]
                size = math.prod(np.broadcast_shapes(self._everyone.shape, *(each.shape for each in outer)))
                most = min(_MOST_TRIPS, _MOST_ENTRIES // size) if len(outer) < _DIMENSIONS - 3 else 0
                self._running[loop] = self._count(loop, counter, 3 + len(outer), most)
        return self._running[loop]

    def _count(self, loop: Op, counter: Value, dimension: int, most: int) -> Table | None:
        if scf.is_counted(loop):
            trips = self[scf.Counted(loop).count]
        elif most:
            earlier, self._known = self._known, {**self._known, counter: _along(dimension, most)}
            again = self.passing(Test(scf.Loop(loop).condition))
            self._known, going = (
                earlier,
                np.logical_and.accumulate(again.table & (_along(dimension, most) >= 0), dimension),
            )
            trips = going.sum(dimension, keepdims=True) + 1 if again.is_certain else None
        else:
            return None
        if trips is None or not 0 < trips.max() <= most:
            return None
        counted = self._known[counter] = _along(dimension, int(trips.max()))
        running: Table = counted < trips
        return running
