"""How the accesses of a thread loop are likely to move through memory, from lane to lane and step to step."""

from collections.abc import Iterator

from unwarp.dialects import effects, ir, llvm, scf, simt
from unwarp.dialects.ir import Op
from unwarp.passes.analysis import induction
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.analysis.memory_objects import GLOBAL_MEMORY, MemoryObjects
from unwarp.passes.analysis.uniformity import Uniformity

_WIDEST_SPACING = 64
"""In bytes: lanes that lie further apart share no cache line."""
_FEWEST_TRIPS = 16


class Walks:
    def __init__(self, threads: simt.ThreadLoop) -> None:
        self.threads, self.indices, self.objects = threads, Indices(), MemoryObjects()
        self.along_x = Uniformity(threads, threads.coordinates[:1])

    def global_accesses(self, root: Op) -> list[Op]:
        found = llvm.loads_and_stores(root)
        return [op for op in found if self.objects.is_only(llvm.address(op), *GLOBAL_MEMORY)]

    def address(self, access: Op) -> Form:
        return self.indices.likely(llvm.address(access))

    def lane_stride(self, access: Op) -> Form | None:
        x = self.threads.coordinates[0]
        return self.address(access).stride(x, lambda atom: not self.along_x.is_uniform(atom))

    def is_coalesced(self, access: Op) -> bool:
        stride = self.lane_stride(access)
        return stride is not None and 0 < abs(stride.number or 0) <= _WIDEST_SPACING

    def steps(self, loop: Op) -> Iterator[tuple[Op, Form]]:
        """What each iteration of a long, innermost loop adds to the addresses of its global accesses."""
        counter = induction.counter_of(loop)
        is_short = scf.is_counted(loop) and self.indices[scf.Counted(loop).count].high < _FEWEST_TRIPS
        if counter is None or is_short or len(ir.find(loop, *scf.LOOPS, *simt.MEETINGS)) > 1:
            return
        for access in self.global_accesses(loop):
            if (
                step := self.address(access).stride(counter, lambda atom: ir.is_inside(atom, loop))
            ) is not None:
                yield access, step

    def columns(self, loop: Op) -> list[Op]:
        """The accesses in which lanes lie side by side, and each iteration leaps past a warp's data."""

        def leaps(access: Op, step: Form) -> bool:
            reach = simt.WARP_SIZE * abs((self.lane_stride(access) or Form()).constant)
            return step.number is None or abs(step.constant) > reach

        return [op for op, step in self.steps(loop) if self.is_coalesced(op) and leaps(op, step)]

    def rows(self, loop: Op) -> list[Op]:
        """The accesses in which each lane goes along a row of its own."""
        return [
            op
            for op, step in self.steps(loop)
            if step.number == effects.accessed_size(op)
            and self.lane_stride(op) not in (None, Form())
            and not self.is_coalesced(op)
        ]
