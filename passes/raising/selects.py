"""Makes straight code of a short branch that threads take differently.

    %left = load a[%i - 1]; %right = load a[%i + 1]; %v = scf.if %c { yield (load a[%i]) } else { yield 0 }
    scf.if %d { store %v, b[%i] } else { store 0, b[%i] }
becomes
    ...; %v = select %c, (load a[%i]), 0; store (select %d, %v, 0), b[%i]

It then needs no masks, and its vectors may be as wide as its values allow. A load may run for every thread
if it lies between two nearby places that the thread has touched already, since it cannot fault there.
"""

from unwarp.dialects import arith, build, effects, ir, llvm, scf, simt
from unwarp.dialects.ir import Op
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.analysis.uniformity import Uniformity
from unwarp.passes.analysis.weights import FREE_OPS, is_slow
from unwarp.passes.context import PassContext

_MOST_OPS, _NEARBY_BYTES, _MOST_REMEMBERED = 16, 256, 128


class _Flattener:
    def __init__(self, loop: simt.ThreadLoop) -> None:
        self.indices, along_x = Indices(), Uniformity(loop, loop.coordinates[:1])
        self.branches = {
            op for op in scf.branches(loop.op) if len(ir.blocks(op)) == 2 and along_x.diverges(op)
        }

    def visit(self, block: ir.Block, touched: list[Op]) -> None:
        """`touched` has the accesses that surely came before."""
        touched = touched[-_MOST_REMEMBERED:]
        for op in ir.body_ops(block):
            if effects.access(op) is not None:
                touched.append(op)
            elif llvm.calls(op) and not effects.is_plain(op):
                touched.clear()  # It may free memory.
            for inner in ir.blocks(op):
                self.visit(inner, touched)
            if op in self.branches:
                self._flatten(op, touched)

    def _address(self, access: Op) -> Form:
        return self.indices.modular(llvm.address(access))

    def _safe_place(self, load: Op, touched: list[Op]) -> tuple[Op, int] | None:
        """An earlier access, and how far after it the load lies, if another ends no sooner than the load."""
        distances = {
            op: (self._address(load) - self._address(op)).number for op in touched[-_MOST_REMEMBERED:]
        }
        near = {op: each for op, each in distances.items() if each is not None and abs(each) <= _NEARBY_BYTES}
        if not any(
            each + effects.accessed_size(load) <= effects.accessed_size(op) for op, each in near.items()
        ):
            return None
        return next(((op, each) for op, each in near.items() if each >= 0), None)

    def _common_stores(self, arms: list[list[Op]]) -> list[Op]:
        """The last op of each arm, if both store to one place."""
        last = [each[-1] for each in arms if each and effects.is_plain_store(each[-1])]
        places = {(self._address(op), effects.accessed_type(op)) for op in last}
        return last if len(last) == 2 and len(places) == 1 else []

    def _flatten(self, branch: Op, touched: list[Op]) -> None:
        blocks, condition = ir.blocks(branch), scf.condition_of(branch)
        arms = list(map(ir.body_ops, blocks))
        stores = self._common_stores(arms)
        ops = [op for arm in arms for op in arm if op not in stores]
        if sum(op.name not in FREE_OPS for op in ops) > _MOST_OPS:
            return
        places = {op: self._safe_place(op, touched) for op in filter(effects.is_plain_load, ops)}
        if not all(places.get(op) or (effects.is_pure(op) and not is_slow(op)) for op in ops):
            return
        # An arm's own way to an address may only be right where the arm is taken.
        target = self._address(stores[0]) if stores else None
        for op in ops:
            arith.drop_flags(op)
            op.move_before(branch)
            if place := places.get(op):
                with build.before(op):
                    address = llvm.offset(llvm.address(place[0]), place[1])
                    ir.replace(op, [llvm.load(op.result.type, address, alignment=1)])
        with build.before(branch):
            if target is not None:
                value, alignment = (
                    arith.select(condition, *map(llvm.stored, stores)),
                    min(map(llvm.alignment_of, stores)),
                )
                llvm.store(value, self.indices.build(target), alignment)
            pairs = zip(*map(scf.yielded, blocks), strict=True)
            ir.replace(branch, [_choice(condition, *pair) for pair in pairs])
        self.indices = Indices()


def _choice(condition: ir.Value, one: ir.Value, other: ir.Value) -> ir.Value:
    if ir.is_poison(one) or ir.is_poison(other):
        return other if ir.is_poison(one) else one
    return arith.select(condition, one, other)


def run(kernel: Op, context: PassContext) -> None:
    for loop in simt.thread_loops(kernel):
        if scf.branches(loop.op):
            _Flattener(loop).visit(loop.body, [])
