"""Makes straight code of a branch on data that only updates the thread's own places in shared memory.

    scf.if (load v[%t + %s]) < (load v[%t]) { store (load v[%t + %s]), v[%t]; store (load i[%t + %s]), i[%t] }
becomes
    store (select %less, (load v[%t + %s]), (load v[%t])), v[%t]; the same for i

A tree that keeps an index beside its minimum, or a scan with flags, then writes known elements at each step.
Tables show that every access stays inside its array, whichever way the branch goes. Storing a value over
itself is legal if no other thread may write that place between the same two barriers.
"""

import itertools

from unwarp.dialects import arith, build, effects, ir, llvm, scf, simt
from unwarp.dialects.ir import Op
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.places import Places
from unwarp.passes.analysis.tables import Tables
from unwarp.passes.analysis.weights import FREE_OPS, is_slow
from unwarp.passes.context import PassContext

_MOST_OPS = 16


class _Updates:
    def __init__(self, loop: simt.ThreadLoop) -> None:
        self.places, self.tables = Places(loop), Tables(loop)

    def _is_inside_array(self, access: Op, branch: Op) -> bool:
        """For each thread that comes to the branch."""
        address = self.places.indices.modular(llvm.address(access))
        array = ir.defined_by(address.pointer, "simt.shared_alloc")
        offsets = self.tables.coefficients(address - Form.of(address.pointer))
        if array is None or len(offsets) > 1 or (size := simt.Array(array).known_size) is None:
            return False
        if any(ir.is_inside(each, branch) for each in address.atoms):
            return False
        (touched,) = self.tables.presence(branch).pick(offsets[()])
        return bool(((touched >= 0) & (touched + effects.accessed_size(access) <= size)).all())

    def _is_own(self, store: Op, phase: list[Op]) -> bool:
        place = self.places.of(store)
        writes = (op for op in phase if (each := effects.access(op)) and each.writes)
        return not any(self.places.overlap_across_threads(place, self.places.of(op), ()) for op in writes)

    def suits(self, branch: Op, phase: list[Op]) -> bool:
        is_on_data = self.tables[scf.condition_of(branch)] is None
        if len(branch.results) or not (scf.has_one_arm(branch) and is_on_data):
            return False
        ops = _arm_of(branch)
        accesses = [op for op in ops if effects.is_plain_load(op) or effects.is_plain_store(op)]
        return (
            sum(op.name not in FREE_OPS for op in ops) <= _MOST_OPS
            and all(op in accesses or (effects.is_pure(op) and not is_slow(op)) for op in ops)
            and all(self._is_inside_array(op, branch) for op in accesses)
            and all(self._is_own(op, phase) for op in filter(llvm.is_store, ops))
        )

    def flatten(self, branch: Op) -> None:
        ops, is_then = _arm_of(branch), bool(ir.body_ops(ir.body(branch)))
        addresses = {op: self.places.indices.modular(llvm.address(op)) for op in ops if effects.access(op)}
        for op in ops:
            arith.drop_flags(op)
            op.move_before(branch)
            with build.before(op):
                if op in addresses:
                    llvm.set_address(op, self.places.indices.build(addresses[op]))
                    llvm.loosen_alignment(op)
                if llvm.is_store(op):
                    new = llvm.stored(op)
                    old = llvm.load(new.type, llvm.address(op), llvm.alignment_of(op))
                    choices = (new, old) if is_then else (old, new)
                    ir.set_operand(op, 0, arith.select(scf.condition_of(branch), *choices))
        branch.erase()


def _arm_of(branch: Op) -> list[Op]:
    return [op for arm in ir.blocks(branch) for op in ir.body_ops(arm)]


def run(kernel: Op, context: PassContext) -> None:
    for loop in (each for each in simt.thread_loops(kernel) if each.arrays and all(each.extents)):
        updates, found = _Updates(loop), []
        for _, ops in itertools.groupby(ir.body_ops(loop.body), lambda op: op.name in simt.BARRIERS):
            phase = [each for op in ops for each in ir.walk(op)]
            if all(effects.is_plain(op) and not scf.is_loop(op) for op in phase):
                found += [op for op in phase if scf.is_branch(op) and updates.suits(op, phase)]
        for branch in found:
            context.remark(branch, "every thread stores here, and those with no update their old value")
            updates.flatten(branch)
