"""Moves the loops of a very large kernel into functions of their own.

LLVM's loop passes take time quadratic in the number of loops in a function. Small kernels stay whole, since
LLVM then knows that their shared arrays are distinct.
"""

from unwarp.dialects import build, ir
from unwarp.dialects.ir import Op
from unwarp.passes.context import PassContext
from unwarp.passes.lowering.outlining import Outlined

_MOST_LOOPS = 64
_LOOPS = ("scf.for", "scf.while")


def _loop_counts(op: Op, counts: dict[Op, int]) -> int:
    inner = (each for block in ir.blocks(op) for each in ir.ops(block) if len(each.regions))
    counts[op] = (op.name in _LOOPS) + sum(_loop_counts(each, counts) for each in inner)
    return counts[op]


def run(kernel: Op, context: PassContext) -> None:
    counts: dict[Op, int] = {}
    if _loop_counts(kernel, counts) <= _MOST_LOOPS:
        return
    small = {op for op, count in counts.items() if op.name in _LOOPS and count <= _MOST_LOOPS}
    largest = [op for op in counts if op in small and small.isdisjoint(ir.ancestors(op))]
    for number, loop in enumerate(largest):
        function = Outlined([loop], kernel, f"{ir.symbol_name(kernel)}.loop{number}")
        with build.before(loop):
            ir.replace(loop, function.call(function.inputs))
