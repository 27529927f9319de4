"""Lets each thread do the work of several rows of its block, op by op.

    scf.parallel (%y, %x) { %b = load b[%k][%x]; %a = load a[%y][%k]; %sum = fma %a, %b, %sum }
becomes, for two rows
    scf.parallel (%y2, %x) { %b = load b[%k][%x]; the rest once for row 2 * %y2 and once for the next }

What does not depend on the row is done once, and the rows' chains of dependent ops overlap. Threads between
two barriers may run in step, so this is legal wherever they need not form warps.
"""

from dataclasses import dataclass

from unwarp.dialects import arith, build, effects, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes import axes
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.analysis.uniformity import Uniformity

_MOST_ROWS = 4
_MOST_OPS = 1600
_MOST_CARRIED = 16
_FEWEST_SHARED_LOADS = 8


@dataclass(frozen=True)
class Jam:
    axis: int
    count: int


class _Jam:
    def __init__(self, rows: list[dict[Value, Value]], sameness: Uniformity) -> None:
        self.rows, self.sameness = rows, sameness

    def block(self, block: Block) -> None:
        for op in ir.body_ops(block):
            with op.location:
                self._op(op)

    def _op(self, op: Op) -> None:
        if len(op.regions) and not self.sameness.diverges(op):
            together = {"scf.if": self._branch, "scf.while": self._loop, "scf.for": self._counted_loop}[
                op.name
            ]
            self._receive(ir.results(op), together(op))
        elif scf.is_branch(op) and _is_guarded_loop(op):
            self._receive(ir.results(op), self._guarded_loop(op))
        elif all(map(self.sameness.is_uniform, (*op.operands, *op.results))) and not len(op.regions):
            self._receive(ir.results(op), ir.results(ir.clone(op, self.rows[0])))
        else:
            self._separately(op)

    def _separately(self, op: Op) -> None:
        for row in self.rows:
            ir.clone_all([op], row)

    def _passed(self, given: list[Value], receivers: list[Value]) -> list[Value]:
        pairs = zip(given, receivers, strict=True)
        return [row.get(value, value) for value, receiver in pairs for row in self._rows_of(receiver)]

    def _rows_of(self, value: Value) -> list[dict[Value, Value]]:
        return self.rows[:1] if self.sameness.is_uniform(value) else self.rows

    def _receive(self, receivers: list[Value], values: list[Value]) -> None:
        remaining = iter(values)
        for receiver in receivers:
            copies = [next(remaining) for _ in self._rows_of(receiver)]
            for number, row in enumerate(self.rows):
                row[receiver] = copies[number % len(copies)]

    def _arm(self, arm: Block, results: list[Value]) -> list[Value]:
        self.block(arm)
        return self._passed(scf.yielded(arm), results)

    def _branch(self, op: Op) -> list[Value]:
        arms, results, condition = ir.blocks(op), ir.results(op), scf.condition_of(op)
        otherwise = (lambda: self._arm(arms[1], results)) if len(arms) > 1 else None
        return scf.if_(self.rows[0].get(condition, condition), lambda: self._arm(arms[0], results), otherwise)

    def _guarded_loop(self, op: Op) -> list[Value]:
        """The rows go together if all of them take the arm with the loop, and one by one otherwise."""
        arms, results = ir.blocks(op), ir.results(op)
        main = max(arms, key=lambda arm: len(arm.operations))
        conditions = [row[scf.condition_of(op)] for row in self.rows]
        everyone = arith.conjunction(conditions if main == arms[0] else map(arith.invert, conditions))

        def one_by_one() -> list[Value]:
            self._separately(op)
            return self._passed(results, results)

        return scf.if_(everyone, lambda: self._arm(main, results), one_by_one)

    def _counted_loop(self, op: Op) -> list[Value]:
        loop = scf.Counted(op)

        def iteration(counter: Value, state: list[Value]) -> list[Value]:
            self._receive(ir.arguments(loop.body), [counter, *state])
            return self._arm(loop.body, loop.arguments)

        count = self.rows[0].get(loop.count, loop.count)
        return scf.counted(count, self._passed(loop.initial, loop.arguments), iteration)

    def _loop(self, op: Op) -> list[Value]:
        loop = scf.Loop(op)
        entering, leaving = ir.arguments(loop.before), ir.arguments(loop.after)

        def before(state: list[Value]) -> tuple[Value, list[Value]]:
            self._receive(entering, state)
            self.block(loop.before)
            return self.rows[0].get(loop.condition, loop.condition), self._passed(loop.forwarded, leaving)

        def after(state: list[Value]) -> list[Value]:
            self._receive(leaving, state)
            return self._arm(loop.after, entering)

        return scf.while_(self._passed(ir.operands(loop.op), entering), before, after)


def _is_guarded_loop(branch: Op) -> bool:
    return bool(scf.loops(branch))


def _loads_that_rows_combine(loop: simt.ThreadLoop, y: Value, along_x: Uniformity) -> int:
    """How many loads go, where a stencil's rows overlap or a column's elements lie side by side."""
    indices, x = Indices(), loop.coordinates[0]
    accesses = (op for op in ir.body_ops(loop.body) if effects.access(op) is not None)
    places = {
        op: indices.modular(llvm.address(op)) for op in accesses if not along_x.is_uniform(llvm.address(op))
    }
    loaded, saved = {place for op, place in places.items() if llvm.is_load(op)}, 0
    has_records = sum(map(llvm.is_store, places)) > 1
    for op, place in places.items():
        down, along = place.stride(y), place.stride(x)
        is_field = along is not None and effects.accessed_size(op) < (along.number or 0) and has_records
        if (
            down is not None
            and along is not None
            and along.number != down.number == effects.accessed_size(op)
        ):
            saved += _FEWEST_SHARED_LOADS
        elif down is not None and y in place.atoms and llvm.is_load(op) and not is_field:
            saved += place + down in loaded
    return saved


def _row_count(loop: simt.ThreadLoop, axis: int, more_ops: int) -> int:
    ops, y = ir.walk(loop.op), loop.extents[axis]
    if y is None or y % 2 or not effects.is_plain(loop.op):
        return 1
    along_x, sameness = (Uniformity(loop, [loop.coordinates[each]]) for each in (0, axis))
    neighbourly = _loads_that_rows_combine(loop, loop.coordinates[axis], along_x)
    shared = [
        op
        for op in ops
        if llvm.is_load(op) and sameness.is_uniform(op.result) and not along_x.is_uniform(op.result)
    ]
    in_loops = {each for op in shared for each in ir.between(op, loop.op) if scf.is_loop(each)}
    if any(sameness.diverges(each) for each in in_loops) or (
        len(shared) + neighbourly < _FEWEST_SHARED_LOADS and not in_loops
    ):
        return 1
    carried = max(
        (sum(not sameness.is_uniform(each) for each in ir.body(op).arguments) for op in in_loops),
        default=1,
    )
    fitting = (
        rows
        for rows in (_MOST_ROWS, 2)
        if y % rows == 0 and rows * (len(ops) + more_ops) <= _MOST_OPS and rows * carried <= _MOST_CARRIED
    )
    return next(fitting, 1)


def _jam(loop: simt.ThreadLoop, axis: int, count: int) -> None:
    extents = loop.sizes
    extents[axis] = arith.i32((loop.extents[axis] or 0) // count)
    with simt.thread_loop(simt.block_shape(extents, loop.max_threads)) as coordinates:
        first, rows = arith.without_overflow("muli", coordinates[axis], arith.i32(count)), []
        for number in range(count):
            coordinates[axis] = arith.without_overflow("addi", first, arith.i32(number))
            indices = (arith.cast("index_cast", each, types.index()) for each in coordinates)
            rows.append(dict(zip(loop.coordinates, indices, strict=True)))
        _Jam(rows, Uniformity(loop, [loop.coordinates[axis]])).block(loop.body)


def choose(loop: simt.ThreadLoop, more_ops: int) -> Jam | None:
    """The loop will have grown by `more_ops`."""
    axis = 1 if loop.extents[1] else 2
    count = _row_count(loop, axis, more_ops) if loop.starts_at_zero else 1
    return Jam(axis, count) if count > 1 else None


def apply(loop: simt.ThreadLoop, jam: Jam) -> None:
    axes.spell_out_thread_ids(loop)
    with build.before(loop.op):
        _jam(loop, jam.axis, jam.count)
    loop.op.erase()
