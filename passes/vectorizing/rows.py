"""Emits the loops over a block's rows, and over the vectors or the threads of each row."""

from collections.abc import Callable

from unwarp.dialects import arith, effects, ir, llvm, scf, simt, types, vector
from unwarp.dialects.ir import Value
from unwarp.passes.analysis.conditions import Test, conjuncts
from unwarp.passes.context import PassContext
from unwarp.passes.formulas import follows_from
from unwarp.passes.vectorizing.control import Emitter
from unwarp.passes.vectorizing.prefetches import Prefetches
from unwarp.passes.vectorizing.values import Values
from unwarp.passes.vectorizing.width import Plan, is_lockstep, natural_width

_LIGHT_LOOP_OPS, _MOST_COPIED_OPS, _MOST_UNROLLED_OPS = 32, 400, 800


def _over(start: Value, end: Value, body: Callable[[Value], None]) -> None:
    with scf.for_(arith.binary("subi", end, start)) as step:
        body(arith.without_overflow("addi", start, step))


def _index(coordinate: Value) -> Value:
    return arith.cast("index_cast", coordinate, types.index())


def _one_by_one(loop: simt.ThreadLoop, start: Value, end: Value, row: list[Value]) -> None:
    def thread(x: Value) -> None:
        ir.clone_all(ir.body_ops(loop.body), dict(zip(loop.coordinates, map(_index, (x, *row)), strict=True)))

    _over(start, end, thread)


class _Row:
    def __init__(self, loop: simt.ThreadLoop, plan: Plan, context: PassContext) -> None:
        self.loop, self.plan, self.context, self.width = loop, plan, context, plan.lanes.width
        self.ops = ir.walk(loop.op)
        self.prefetches = None if "prefetch" in context.disabled else Prefetches(loop, plan.lanes)

    def emit(self, start: Value, end: Value, row: list[Value]) -> None:
        width, lanes, is_aligned = self.width, self.plan.lanes, ir.constant_of(self.loop.starts[0]) == 0
        length = arith.binary("maxsi", arith.binary("subi", end, start), 0)
        is_whole = is_aligned and 1 << lanes.alignment(end) >= width
        may_copy = len(self.ops) <= _MOST_COPIED_OPS and "full-vectors" not in self.context.disabled
        if not is_whole and not (may_copy and lanes.ranges[lanes.x].high >= width - 1):
            with scf.for_(
                arith.binary("divui", arith.add(length, width - 1), width), self._has_fixed_masks() or None
            ) as step:
                self._vector(
                    arith.add(start, arith.without_overflow("muli", step, arith.i32(width))), row, end, True
                )
        elif not is_whole and (not is_aligned or self.loop.extents[0] is None) and self._is_repeatable():
            scf.if_(
                arith.compare("sge", length, width),
                lambda: self._overlapping(start, end, row),
                lambda: self._rest(start, end, row),
            )
        else:
            count = arith.binary("divui", length, width)
            with scf.for_(count, self._has_fixed_masks() or None) as step:
                self._vector(arith.add(start, arith.without_overflow("muli", step, arith.i32(width))), row)
            if (known := self._narrower_widths()) is not None:
                x = arith.add(start, arith.multiply(count, width))
                for each in known:
                    _Row(self.loop, self.plan.narrowed(each), self.context)._vector(x, row)
                    x = arith.add(x, each)
            elif not is_whole:
                self._rest(arith.add(start, arith.multiply(count, width)), end, row)

    def _narrower_widths(self) -> list[int] | None:
        """One or two vectors that cover the end of a row of known length, where a mask would cost more."""
        rest = (self.loop.extents[0] or 1) % self.width
        is_known = self.loop.extents[0] is not None and ir.constant_of(self.loop.starts[0]) == 0
        if not is_known or self.context.target.has_mask_registers or rest % 2 or is_lockstep(self.loop):
            return None
        widths = [1 << bit for bit in reversed(range(rest.bit_length())) if rest >> bit & 1]
        return widths if len(widths) <= 2 else None

    def _vector(
        self, x: Value, row: list[Value], end: Value | None = None, may_be_full: bool = False
    ) -> None:
        mask = is_full = None
        if end is not None:
            remaining = arith.binary("subi", end, x)
            mask = arith.compare("slt", vector.steps(self.width, x.type), vector.splat(remaining, self.width))
            is_full = arith.compare("sge", remaining, self.width) if may_be_full else None
        values = Values(self.plan.lanes, self.context, mask, self.prefetches)
        values.define_base(self.loop.coordinates[0], _index(x))
        for old, new in zip(self.loop.coordinates[1:], row, strict=True):
            values.define(old, _index(new))
        Emitter(values, self.plan, is_full).block(self.loop.body)

    def _overlapping(self, start: Value, end: Value, row: list[Value]) -> None:
        """Aligned vectors, but for the first and the last, which are shifted inward in place of a mask."""
        width, lanes, last = self.width, self.plan.lanes, arith.add(end, -self.width)
        if is_short := lanes.ranges[lanes.x].high < 2 * width:
            skipped, stop = arith.i32(0), arith.i32(2)
        else:
            first = arith.binary("andi", arith.add(start, width - 1), -width)
            with scf.for_(arith.binary("divui", arith.binary("subi", end, first), width)) as step:
                self._vector(arith.add(first, arith.without_overflow("muli", step, arith.i32(width))), row)
            skipped = arith.resize(arith.compare("eq", first, start), 32, signed=False)
            stop = arith.add(arith.binary("minui", arith.binary("andi", end, width - 1), 1), 1)
        shifted = _Row(
            self.loop, Plan.at(width, self.loop, self.context.target, is_shifted=True), self.context
        )
        with scf.for_(arith.binary("subi", stop, skipped), unrolled=is_short) as step:
            shifted._vector(arith.select(arith.compare("eq", arith.add(step, skipped), 0), start, last), row)

    def _rest(self, start: Value, end: Value, row: list[Value]) -> None:
        """Fewer threads than a vector has, and perhaps none."""
        narrow = natural_width(self.loop, self.context.target)
        if narrow < self.width and self._has_costly_masks():
            _Row(self.loop, self.plan.narrowed(narrow), self.context).emit(start, end, row)
            return
        length = arith.binary("subi", end, start)
        # A load of part of a recent masked store stalls, as in the last steps of a tree reduction.
        is_light = (
            len(self.ops) <= _LIGHT_LOOP_OPS and not is_lockstep(self.loop) and self.loop.extents[0] is None
        )
        scf.if_(
            arith.compare("sgt", length, self.width // 2 * is_light),
            lambda: self._vector(start, row, end),
            (lambda: _one_by_one(self.loop, start, end, row)) if is_light else None,
        )

    def _has_costly_masks(self) -> bool:
        """Whether lanes would have to take turns at a store."""
        stores = filter(llvm.is_store, self.ops)
        return not all(self.context.target.has_masked_access(effects.accessed_size(op)) for op in stores)

    def _is_repeatable(self) -> bool:
        """Whether a thread may as well run twice, since it reads nothing that it writes."""
        loads, stores = (
            [llvm.address(op) for op in self.ops if each(op)] for each in (llvm.is_load, llvm.is_store)
        )
        return effects.is_plain(self.loop.op) and not any(
            self.plan.lanes.objects.may_meet(load, store) for load in loads for store in stores
        )

    def _has_fixed_masks(self) -> bool:
        """Whether a short row has branches whose masks become constants once its vectors are written out."""
        vectors, x = (self.loop.extents[0] or 0) // self.width, self.loop.coordinates[0]
        if not 1 < vectors * len(self.ops) <= _MOST_UNROLLED_OPS or any(scf.is_loop(op) for op in self.ops):
            return False
        tests = (
            part for op in self.ops if scf.is_branch(op) for part in conjuncts(Test(scf.condition_of(op)))
        )
        return ir.constant_of(self.loop.starts[0]) == 0 and any(
            not self.plan.lanes.is_uniform(each.value) and follows_from(each.value, x) for each in tests
        )


def emit(loop: simt.ThreadLoop, plan: Plan | None, context: PassContext) -> None:
    """With no plan, the threads run as scalar code."""
    starts, ends = (
        [arith.cast("index_cast", each, types.integer(32)) for each in loop.starts],
        loop.sizes,
    )
    row = _Row(loop, plan, context).emit if plan else lambda *arguments: _one_by_one(loop, *arguments)
    _over(starts[2], ends[2], lambda z: _over(starts[1], ends[1], lambda y: row(starts[0], ends[0], [y, z])))
