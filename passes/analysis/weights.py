"""Which ops cost nothing, and which cost much more than an addition."""

from unwarp.dialects import llvm
from unwarp.dialects.ir import Op

SLOW_OPS = dict.fromkeys(
    ("arith.divf", "math.sqrt", "arith.divsi", "arith.divui", "arith.remsi", "arith.remui"), 10
)
FREE_OPS = (
    "arith.constant",
    "arith.index_cast",
    "arith.extsi",
    "arith.extui",
    "llvm.getelementptr",
    "scf.yield",
    "scf.condition",
    "scf.reduce",
    "simt.poll",
)


def is_slow(op: Op) -> bool:
    return op.name in SLOW_OPS or llvm.is_call(op)
