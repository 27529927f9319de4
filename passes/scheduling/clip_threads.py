"""Shrinks a thread loop to the threads that have work, in place of masking the others.

    scf.parallel (%x) to 256 { scf.if %x % 8 == 0 && %x < 64 { A } }
    scf.parallel (%x) to 256 { scf.if %x > %step && %x < 255 - %step { B } }
becomes
    scf.parallel (%i) to 8 { %x = 8 * %i; A }
    scf.parallel (%x) from %step + 1 to 255 - %step { B }

Tables settle the tests that only involve coordinates, and the others must be linear in one coordinate. This
is legal once barriers are gone. Where threads must form warps, only whole warps at the end are dropped.
A long row with holes, as from `%x != %width - 1`, runs in the pieces between them.
"""

from collections.abc import Iterator

import numpy as np

from unwarp.dialects import arith, build, ir, llvm, scf, simt
from unwarp.dialects.ir import Op, Value
from unwarp.passes import axes
from unwarp.passes.analysis import workers
from unwarp.passes.analysis.conditions import Comparison, Test
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.analysis.spans import Spans
from unwarp.passes.analysis.tables import Table, Tables
from unwarp.passes.context import PassContext
from unwarp.passes.settle import CLAMPS
from unwarp.passes.vectorizing.width import is_lockstep

_Bound = tuple[int, bool, Form]
"""An axis, whether the bound is its start or its end, and the bound."""


def _take_as_passed(tests: list[Test], loop: simt.ThreadLoop) -> None:
    with build.before(loop.op):
        ir.substitute(loop.op, {each.value: arith.boolean(each.expected) for each in tests})


def _covering(passing: Table, axis: int) -> range:
    """The sparsest progression with every coordinate along an axis at which some thread passes."""
    found = np.unique(passing.nonzero()[axis])
    return range(found[0], found[-1] + 1, np.gcd.reduce(np.diff(found)) or 1)


def _narrow(loop: simt.ThreadLoop) -> simt.ThreadLoop | None:
    """By the tests that tables settle. None if no thread has work."""
    tables = Tables(loop)
    tests = {
        each: found.table for each in workers.requirements(loop) if (found := tables.passing(each)).is_certain
    }
    if not tests:
        return loop
    passing = np.logical_and.reduce(np.broadcast_arrays(*tests.values()))
    if not passing.any():
        loop.op.erase()
        return None
    kept = [_covering(passing, axis) for axis in range(3)]
    if is_lockstep(loop):
        if loop.extents[1:] != [1, 1] or (x := loop.extents[0]) is None:
            return loop
        kept[0] = range(min(-(-kept[0].stop // simt.WARP_SIZE) * simt.WARP_SIZE, x))
    axes.spell_out_thread_ids(loop)
    box = np.ix_(*kept)
    _take_as_passed([test for test, table in tests.items() if table[box].all()], loop)
    with build.before(loop.op):
        extents = [
            arith.i32(len(each)) if known else old
            for each, known, old in zip(kept, loop.extents, loop.sizes, strict=True)
        ]

    def coordinates(new: list[Value]) -> list[Value]:
        steps = [
            int(each.step) * (len(each) > 1 or known is None)
            for each, known in zip(kept, loop.extents, strict=True)
        ]
        return [
            arith.add(arith.multiply(n, step), int(each.start))
            for n, step, each in zip(new, steps, kept, strict=True)
        ]

    return axes.rebuild(loop, extents, coordinates)


class _Bounds:
    """Reads tests as bounds on coordinates."""

    def __init__(self, loop: simt.ThreadLoop, lanes: int) -> None:
        self.loop, self.indices = loop, Indices()
        self.spans = Spans(loop.op, self.indices)
        # A mask costs no more than a bound where the row is one vector, and local arrays need aligned ones.
        is_masked = (loop.extents[0] or lanes + 1) <= lanes or bool(llvm.allocas(loop.op))
        self.axes = [axis for axis in range(is_masked, 3) if loop.extents[axis] != 1]

    def of(self, test: Comparison) -> Iterator[_Bound | None]:
        """None stands for a part of the test that is no bound."""
        for side in (test, test.mirrored()):
            clamp = ir.defined_by(side.left, *CLAMPS)
            if clamp is not None and not self.spans.is_shared(side.left) and side.relation[0] in "lg":
                is_both = CLAMPS[clamp.name][0] != side.relation[0]
                if is_both and (
                    clamp.name.endswith("si") == side.signed or self._are_natural(*clamp.operands, side.right)
                ):
                    for each in clamp.operands:
                        yield from self.of(Comparison(each, side.relation, side.right, side.signed))
                    return
        if test.relation == "ne" or not (test.signed or self._are_natural(test.left, test.right)):
            yield None
            return
        excess = self.indices.exact(test.left) - self.indices.exact(test.right)
        if test.relation in ("ge", "gt", "eq"):
            yield self._where_not_negative(excess - (test.relation == "gt"))
        if test.relation in ("le", "lt", "eq"):
            yield self._where_not_negative(excess * -1 - (test.relation == "lt"))

    def hole(self, test: Test) -> Form | None:
        """The only x that fails a test, in a row that is long enough to be cut there."""
        is_long = self.loop.extents == [None, 1, 1] and self.loop.max_threads > simt.MAX_THREADS
        if not is_long or (found := test.comparison()) is None or found.relation != "ne":
            return None
        bound = self._where_not_negative(self.indices.exact(found.left) - self.indices.exact(found.right))
        return None if bound is None else bound[2] - (not bound[1])

    def _are_natural(self, *values: Value) -> bool:
        return all(map(self.indices.is_non_negative, values))

    def _where_not_negative(self, form: Form) -> _Bound | None:
        for axis in self.axes:
            coordinate = self.loop.coordinates[axis]
            stride = form.stride(coordinate, lambda atom: not self.spans.is_shared(atom))
            if stride is not None and stride.number in (1, -1) and self.spans.covers(form):
                rest = form.substitute(coordinate, Form())
                return (axis, True, rest * -1) if stride.constant > 0 else (axis, False, rest + 1)
        return None


def _around_holes(loop: simt.ThreadLoop, starts: list[Value], ends: list[Value], holes: list[Value]) -> None:
    def piece(state: list[Value]) -> tuple[Value, list[Value]]:
        first, end = arith.binary("minsi", arith.binary("maxsi", state[0], 0), ends[0]), ends[0]
        for hole in holes:
            end = arith.binary("minsi", end, arith.select(arith.compare("sge", hole, first), hole, end))
        shape = simt.block_shape([end, *ends[1:]], loop.max_threads)
        with simt.thread_loop(shape, [first, *starts[1:]]) as coordinates:
            axes.adopt_body(loop, coordinates)
        following = arith.add(end, 1)
        return arith.compare("slt", following, ends[0]), [following]

    with build.before(loop.op):
        scf.while_([starts[0]], piece)
    loop.op.erase()


def _clip(loop: simt.ThreadLoop, context: PassContext) -> None:
    reader, bounds, passed = _Bounds(loop, context.target.lanes), list[_Bound](), list[Test]()
    holes = []
    for test in workers.requirements(loop):
        found = list(reader.of(comparison)) if (comparison := test.comparison()) else [None]
        bounds += filter(None, found)
        if (hole := reader.hole(test)) is not None:
            holes.append(hole)
        passed += [test] * (all(found) or hole is not None)
    if not bounds and not holes:
        return
    axes.spell_out_thread_ids(loop)
    known: dict[Value, Value | None] = {}

    def clamped(form: Form, least: int) -> Value:
        """Saying again what is known of it lets later passes see the coordinate's range."""
        low, high = (min(max(end, least), loop.max_threads) for end in reader.indices.span(form))
        value = arith.binary("minsi", arith.binary("maxsi", reader.spans.least(form, known), low), high)
        return arith.resize(value, 32, signed=True)

    with build.before(loop.op):
        starts, ends = [arith.i32(0)] * 3, loop.sizes
        for axis, is_start, form in bounds:
            bound = arith.binary("minsi", clamped(form, 0), loop.sizes[axis])
            limits = starts if is_start else ends
            limits[axis] = arith.binary("maxsi" if is_start else "minsi", limits[axis], bound)
        places = [clamped(each, -1) for each in holes]
    _take_as_passed(passed, loop)
    context.remark(loop.op, "only the threads with work run")
    if places:
        _around_holes(loop, starts, ends, places)
    else:
        axes.rebuild(loop, ends, starts=starts)


def run(kernel: Op, context: PassContext) -> None:
    for whole in simt.thread_loops(kernel):
        loop = None if simt.barrier_holders(whole.op) else _narrow(whole)
        if loop is not None and not is_lockstep(loop):
            _clip(loop, context)
