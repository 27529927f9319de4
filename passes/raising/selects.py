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
from unwarp.passes.context import PassContext
from unwarp.passes.vectorizing.cost import is_slow

_MOST_OPS, _NEARBY_BYTES = 16, 256


class _Flattener:
    def __init__(self, loop: simt.ThreadLoop) -> None:
        self.indices, self.along_x = Indices(), Uniformity(loop, loop.coordinates[:1])

    def visit(self, block: ir.Block, touched: list[tuple[Form, int]]) -> None:
        """`touched` has the address and the size of each access that surely came before."""
        touched = list(touched)
        for op in ir.body_ops(block):
            if (access := effects.access(op)) is not None:
                touched.append((self._address(op), access.size))
            elif op.name == "llvm.call" and not effects.is_pure(op):
                touched.clear()  # It may free memory.
            for inner in ir.blocks(op):
                self.visit(inner, touched if op.name == "scf.if" else [])
            if op.name == "scf.if" and self.along_x.diverges(op):
                self._flatten(op, touched)

    def _address(self, access: Op) -> Form:
        return self.indices.modular(llvm.address(access))

    def _is_safe(self, op: Op, touched: list[tuple[Form, int]]) -> bool:
        if not effects.is_plain_load(op):
            return effects.is_pure(op) and not is_slow(op)
        address, size = self._address(op), effects.accessed_size(op)
        near = [
            (form.constant - address.constant, length)
            for form, length in touched
            if form.terms == address.terms and abs(form.constant - address.constant) <= _NEARBY_BYTES
        ]
        return any(start <= 0 for start, _ in near) and any(start + length >= size for start, length in near)

    def _common_stores(self, arms: list[list[Op]]) -> list[Op]:
        """The last op of each arm, if both store to one place."""
        last = [each[-1] for each in arms if each and effects.is_plain_store(each[-1])]
        places = {(self._address(op), effects.accessed_type(op)) for op in last}
        return last if len(last) == 2 and len(places) == 1 else []

    def _flatten(self, branch: Op, touched: list[tuple[Form, int]]) -> None:
        blocks, condition = ir.blocks(branch), scf.condition_of(branch)
        arms = list(map(ir.body_ops, blocks))
        stores = self._common_stores(arms)
        ops = [op for arm in arms for op in arm if op not in stores]
        if len(blocks) < 2 or len(ops) > _MOST_OPS or not all(self._is_safe(op, touched) for op in ops):
            return
        # An arm's own way to an address may only be right where the arm is taken.
        addresses = {op: self._address(op) for op in (*filter(llvm.is_load, ops), *stores[:1])}
        for op in ops:
            arith.drop_flags(op)
            op.move_before(branch)
            if op in addresses:
                with build.before(op):
                    llvm.set_address(op, self.indices.build(addresses[op]))
        with build.before(branch):
            if stores:
                value = arith.select(condition, *map(llvm.stored, stores))
                address = self.indices.build(addresses[stores[0]])
                llvm.store(value, address, min(map(llvm.alignment_of, stores)))
            pairs = zip(*map(scf.yielded, blocks), strict=True)
            ir.replace(branch, [_choice(condition, *pair) for pair in pairs])
        self.indices = Indices()


def _choice(condition: ir.Value, one: ir.Value, other: ir.Value) -> ir.Value:
    if ir.is_poison(one) or ir.is_poison(other):
        return other if ir.is_poison(one) else one
    return arith.select(condition, one, other)


def run(kernel: Op, context: PassContext) -> None:
    for loop in simt.thread_loops(kernel):
        if ir.find(loop.op, "scf.if"):
            _Flattener(loop).visit(loop.body, [])
