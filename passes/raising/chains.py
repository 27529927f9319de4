"""Finds sums of products, whether a loop adds them up, or straight code, or loops around straight code."""

from dataclasses import dataclass, replace

from unwarp.dialects import effects, ir, llvm, scf
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.indices import Indices

MULTIPLY_ADDS = ("llvm.intr.fmuladd", "math.fma")


@dataclass(frozen=True)
class Factor:
    """In step k it is `scale * load(address + k * step)`, or the negative of that."""

    address: Form
    step: Form | None = None
    """None while there is only one."""
    scale: tuple[Value, ...] = ()
    """One value, or none."""
    is_negated: bool = False

    def followed_by(self, later: "Factor", depth: int) -> "Factor | None":
        """The same factor going on after `depth` steps."""
        step = self.step or later.address - self.address
        expected = replace(self, address=self.address + step * depth, step=later.step and step)
        return replace(self, step=step) if later == expected else None

    def repeated(self, loop: scf.Counted, depth: int) -> "Factor | None":
        """The factor over all iterations, if each goes on where the one before left off."""
        stride = self.address.stride(loop.counter, lambda atom: ir.is_inside(atom, loop.op))
        step = self.step or stride
        if stride is None or step is None or stride != step * depth or loop.counter in step.atoms:
            return None
        if any(ir.is_inside(each, loop.op) for each in self.scale):
            return None
        return replace(self, address=self.address.substitute(loop.counter, Form()), step=step)


@dataclass(frozen=True)
class Chain:
    """`sum = initial; for k < depth: sum = fma(a[k], b[k], sum)`."""

    initial: Value
    depth: Form
    a: Factor
    b: Factor
    readers: tuple[Op, ...]
    """The loads, or the loop that holds them."""
    sums: tuple[Value, ...]
    """The values that it passes through, with its result last."""


def has_one_use(value: Value) -> bool:
    return len(ir.uses(value)) == 1


class Chains:
    def __init__(self, indices: Indices) -> None:
        self._indices = indices
        self._known: dict[Value, Chain | None] = {}

    def __getitem__(self, value: Value) -> Chain | None:
        """The longest one that gives a value, within the value's block."""
        if value not in self._known:
            op = ir.defined_by(value, "scf.for", *MULTIPLY_ADDS)
            self._known[value] = op and (self._of_loop(value) if scf.is_counted(op) else self._of_step(op))
        return self._known[value]

    def _factor(self, value: Value) -> tuple[Factor, Op] | None:
        op = ir.definition(value)
        if op is not None and effects.is_plain_load(op):
            return Factor(self._indices.modular(llvm.address(op))), op
        if op is not None and op.name == "arith.negf" and (found := self._factor(op.operands[0])):
            return replace(found[0], is_negated=not found[0].is_negated), found[1]
        if op is not None and op.name == "arith.mulf":
            for scale, scaled in (ir.operands(op), ir.operands(op)[::-1]):
                found = self._factor(scaled)
                if found and not found[0].scale and ir.defining_block(scale) != op.block:
                    return replace(found[0], scale=(scale,)), found[1]
        return None

    def _of_step(self, op: Op) -> Chain | None:
        left, right, addend = self._factor(op.operands[0]), self._factor(op.operands[1]), op.operands[2]
        if left is None or right is None or not left[1].block == right[1].block == op.block:
            return None
        step = Chain(addend, Form(constant=1), left[0], right[0], (left[1], right[1]), (op.result,))
        earlier = self[addend] if ir.defining_block(addend) == op.block and has_one_use(addend) else None
        if earlier is None or (depth := earlier.depth.number) is None:
            return step
        a, b = earlier.a.followed_by(step.a, depth), earlier.b.followed_by(step.b, depth)
        if a is None or b is None:
            return step
        return Chain(
            earlier.initial, earlier.depth + 1, a, b, earlier.readers + step.readers, earlier.sums + step.sums
        )

    def _of_loop(self, result: Value) -> Chain | None:
        loop, index = scf.Counted(ir.defining_op(result)), ir.position(result)
        argument, carried = loop.arguments[index], loop.carried[index]
        is_own = ir.defining_block(carried) == loop.body and has_one_use(argument) and has_one_use(carried)
        inner = self[carried] if is_own else None
        if inner is None or inner.initial != argument or (depth := inner.depth.number) is None:
            return None
        a, b = inner.a.repeated(loop, depth), inner.b.repeated(loop, depth)
        if a is None or b is None or not effects.only_reads(loop.op):
            return None
        return Chain(
            loop.initial[index], self._indices.exact(loop.count) * depth, a, b, (loop.op,), (result,)
        )
