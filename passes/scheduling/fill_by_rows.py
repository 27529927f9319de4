"""Has a block fill a tile one row at a time, so that no vector of threads straddles two rows.

    scf.while (%i = %thread) { store ..., tile[%i / 18][%i % 18]; %i += 256; %i < 324 }
becomes
    simt.barrier; scf.if %thread < 18 { each %row of 18 { store ..., tile[%row][%thread] } }; simt.barrier

Other threads then do some of the iterations. That is legal when an iteration knows its thread only by the
counter, and touches nothing that another writes. The barriers keep its order with the code around it.
"""

from dataclasses import dataclass

import numpy as np

from unwarp.dialects import arith, build, effects, ir, llvm, scf, simt
from unwarp.dialects.ir import Op, Value
from unwarp.passes import simplify
from unwarp.passes.analysis import induction
from unwarp.passes.analysis.conditions import Test
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.analysis.memory_objects import Kind
from unwarp.passes.analysis.places import Places
from unwarp.passes.analysis.ranges import Range
from unwarp.passes.analysis.tables import Tables
from unwarp.passes.context import PassContext

_QUOTIENTS, _REMAINDERS = ("arith.divsi", "arith.divui"), ("arith.remsi", "arith.remui")
_MOST_ELEMENTS, _OFFSETS = 1 << 16, Range.of_width(32)


@dataclass(frozen=True)
class _Fill:
    loop: scf.Loop
    counter: Value
    count: int
    row_length: int
    divisions: list[Op]

    @property
    def stepping(self) -> list[Op]:
        return [ir.defining_op(each) for each in (self.loop.forwarded[0], self.loop.condition)]

    @property
    def work(self) -> list[Op]:
        return [op for op in ir.body_ops(self.loop.before) if op not in self.stepping]


def _read(loop: scf.Loop, threads: simt.ThreadLoop) -> _Fill | None:
    """A loop in which the block's threads take the numbers below a constant in turn, and divide them."""
    if len(loop.before.arguments) != 1 or len(loop.forwarded) != 1 or ir.is_used(loop.op.results[0]):
        return None
    (counter,), (following,), test = loop.before.arguments, loop.forwarded, Test(loop.condition).comparison()
    divisions = [op for op in ir.users(counter) if op.name in (*_QUOTIENTS, *_REMAINDERS)]
    lengths = {ir.constant_of(op.operands[1]) for op in divisions}
    if len(lengths) != 1 or test is None or (test.left, test.relation) != (following, "lt"):
        return None
    found = induction.find(counter, lambda step: ir.constant_of(step) == threads.max_threads)
    if found is None or [op.name for op, _ in found.steps] != ["arith.addi"] or ir.body_ops(loop.after):
        return None
    starts, count, length = (
        Tables(threads)[found.initial],
        ir.constant_of(test.right) or 0,
        lengths.pop() or 0,
    )
    is_shared_out = starts is not None and sorted(starts.ravel()) == list(range(threads.max_threads))
    is_only_counting = len(ir.uses(following)) == 2 and len(ir.uses(loop.condition)) == 1
    is_fill = is_shared_out and is_only_counting and threads.max_threads < count <= _MOST_ELEMENTS
    return _Fill(loop, counter, count, length, divisions) if is_fill and length > 0 else None


def _is_one_to_one(address: Form, size: int, fill: _Fill) -> bool:
    numbers = np.arange(fill.count)
    tables = {fill.counter: numbers} | {
        op.result: divmod(numbers, fill.row_length)[op.name in _REMAINDERS] for op in fill.divisions
    }
    moving = address.where(lambda atom: ir.is_inside(atom, fill.loop.op)).terms
    if not all(len(monomial) == 1 and monomial[0] in tables for monomial, _ in moving):
        return False
    offsets = sum((tables[monomial[0]] * coefficient for monomial, coefficient in moving), 0 * numbers)
    return bool(np.diff(np.sort(offsets)).min() >= size)


def _may_meet(one: Op, other: Op, fill: _Fill, places: Places) -> bool:
    """In any two iterations. The two halves of one array do not."""
    if not places.objects.may_alias(llvm.address(one), llvm.address(other)):
        return False
    indices = Indices({fill.counter: Range(0, fill.count - 1)})
    first, second = (indices.modular(llvm.address(op)) for op in (one, other))
    a, b = indices.span(first), indices.span(second)
    is_apart = a.high + effects.accessed_size(one) <= b.low or b.high + effects.accessed_size(other) <= a.low
    return not (
        first.pointer == second.pointer and is_apart and all(each.within(_OFFSETS) for each in (a, b))
    )


def _is_legal(fill: _Fill, places: Places) -> bool:
    around, uniformity = ir.between(fill.loop.op, places.loop.op), places.uniformity
    if any(uniformity.diverges(op) and places.indices.outcome(scf.condition_of(op)) is None for op in around):
        return False
    ops = [each for op in fill.work for each in ir.walk(op)]
    inputs = (each for each in ir.free_values(fill.work) if each != fill.counter)
    if not all(map(uniformity.is_uniform, inputs)):
        return False
    loads, stores = (
        [op for op in ops if each(op)] for each in (effects.is_plain_load, effects.is_plain_store)
    )
    others = (op for op in ops if op not in loads and op not in stores and op.name not in effects.STRUCTURE)
    if not all(effects.is_pure(op) and op.name != "simt.thread_id" for op in others):
        return False
    for store in stores:
        place, address = places.of(store), llvm.address(store)
        meeting = (op for op in (*loads, *stores) if _may_meet(op, store, fill, places))
        if not places.objects.is_only(address, Kind.SHARED) or any(places.of(op) != place for op in meeting):
            return False
        if not _is_one_to_one(places.indices.likely(address), place.size, fill):
            return False
    return bool(stores)


def _by_rows(fill: _Fill) -> None:
    column, length = fill.loop.op.operands[0], fill.row_length

    def one_row(state: list[Value]) -> tuple[Value, list[Value]]:
        (row,), one = state, arith.constant(1, column.type)
        start = arith.without_overflow("muli", row, arith.constant(length, row.type))
        number = arith.without_overflow("addi", start, column)
        for op in fill.divisions:
            ir.replace(op, [column if op.name in _REMAINDERS else row])
        is_inside = arith.compare("slt", number, fill.count) if fill.count % length else arith.boolean(True)
        scf.if_(is_inside, lambda: ir.clone_all(fill.work, {fill.counter: number}))
        following = arith.without_overflow("addi", row, one)
        return arith.compare("slt", following, -(-fill.count // length)), [following]

    def rows() -> None:
        scf.while_([arith.zero(column.type)], one_row)

    with build.before(fill.loop.op):
        simt.barrier()
        scf.if_(arith.compare("slt", column, length), rows)
        simt.barrier()
    fill.loop.op.erase()


def _gains(fill: _Fill, threads: simt.ThreadLoop, lanes: int) -> bool:
    """Lanes divide by a power of two for nothing, and never straddle such rows."""
    return fill.row_length.bit_count() > 1 and lanes < fill.row_length <= threads.max_threads


def run(kernel: Op, context: PassContext) -> None:
    changed = False
    for threads in (each for each in simt.thread_loops(kernel) if each.arrays and all(each.extents)):
        for op in reversed(scf.while_loops(threads.op)):
            fill = _read(scf.Loop(op), threads)
            if fill and _gains(fill, threads, context.target.lanes) and _is_legal(fill, Places(threads)):
                context.remark(op, "the tile is filled row by row")
                _by_rows(fill)
                changed = True
    if changed:
        simplify.run(kernel, context)
