"""Fetches ahead of the accesses that stream through global memory, since hardware follows few streams."""

import math
from collections.abc import Collection

from unwarp.dialects import ir, llvm, scf, simt
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis import induction
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.lanes import Lanes
from unwarp.passes.analysis.memory_objects import GLOBAL_MEMORY

_LINE_BYTES = 64
_NEAREST, _FARTHEST = 256, 4096
_LONG_ROW_BYTES, _ALONG_ROW = 1024, 512
_CACHED_BYTES, _UNBOUNDED = 256 * 1024, 1 << 24
"""What is fetched further ahead is evicted before its use. A count that high is as good as unknown."""


def _is_near(one: Form, other: Form) -> bool:
    return one.terms == other.terms and abs(one.constant - other.constant) < _LINE_BYTES


class Prefetches:
    def __init__(self, loop: simt.ThreadLoop, lanes: Lanes) -> None:
        """The distances are built here, ahead of the code that uses them."""
        self._lanes, self._loop = lanes, loop
        self._distances: dict[Op, Value] = {}
        streams: dict[Form, Op] = {}
        for op in llvm.loads_and_stores(loop.op):
            shape = lanes[address := llvm.address(op)]
            if (
                (shape.stride or 0) > 0
                and not shape.doubtful
                and lanes.objects.is_only(address, *GLOBAL_MEMORY)
            ):
                form = lanes.ranges.likely(address)
                if not any(_is_near(form, each) for each in streams):
                    streams[form] = op
        for form, op in streams.items():
            if not self._is_fetched_by_earlier_row(form, streams):
                distance = self._distance(op, form)
                self._distances[op] = lanes.ranges.build(distance)

    def _is_fetched_by_earlier_row(self, address: Form, streams: Collection[Form]) -> bool:
        """As with all but the lowest row of a stencil, once blocks are fused."""
        steps = (
            address.stride(each) for each in self._loop.coordinates[1:] if self._lanes.ranges[each].high > 1
        )
        return self._lanes.row_length is None and any(
            _is_near(address + step, each)
            for step in steps
            if step and not _is_near(step, Form())
            for each in streams
        )

    def emit(self, access: Op, base: Value) -> None:
        if (distance := self._distances.get(access)) is not None:
            for start in range(
                0, (self._lanes[llvm.address(access)].stride or 0) * self._lanes.width, _LINE_BYTES
            ):
                llvm.prefetch(llvm.offset(llvm.offset(base, start), distance))

    def _most_runs(self, access: Op) -> int:
        """Of an access, in one thread loop."""
        counts = (
            self._lanes.ranges[scf.Counted(op).count].high
            for op in ir.between(access, self._loop.op)
            if scf.is_counted(op)
        )
        return self._loop.max_threads * math.prod(each for each in counts if each < _UNBOUNDED)

    def _distance(self, access: Op, address: Form) -> Form:
        """To what the block's own loop wants next, or else to the blocks that follow along x."""
        stride = self._lanes[llvm.address(access)].stride or 0
        row_bytes = stride * (self._lanes.ranges[self._lanes.x].high + 1)
        holder = next((op for op in ir.ancestors(self._loop.op) if scf.is_loop(op)), None)
        counter = induction.counter_of(holder) if holder and simt.RUN not in holder.attributes else None
        step = address.stride(counter) if counter is not None else None
        if (
            step is not None
            and step != Form()
            and row_bytes <= _LONG_ROW_BYTES
            and stride * self._most_runs(access) <= _CACHED_BYTES
            and not any(ir.is_inside(each, self._loop.op) for each in step.atoms)
        ):
            return step
        return Form(
            constant=_ALONG_ROW
            if row_bytes > _LONG_ROW_BYTES
            else min(max(2 * row_bytes, _NEAREST), _FARTHEST)
        )
