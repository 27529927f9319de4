"""Folds, merges and drops pure ops: upstream's `canonicalize` and `cse`, and what they cannot see.

An op defined through IRDL, like any call, has unknown effects upstream. So unused thread ids, unused
allocations and unused calls of pure functions are removed here.
"""

from unwarp.dialects import effects, ir, llvm
from unwarp.dialects.ir import Op
from unwarp.passes import upstream
from unwarp.passes.context import PassContext

_OPAQUE_UPSTREAM = (
    "simt.thread_id",
    "simt.shared_alloc",
    "simt.separate",
    "simt.blocks_left",
    "llvm.alloca",
    "llvm.call",
)
# That pattern loses values, and loops are to stay in do-while form. GCC and clang name it differently.
_UNWANTED = '"{anonymous}::WhileMoveIfDown","(anonymous namespace)::WhileMoveIfDown"'
_CANONICALIZE = f"canonicalize{{disable-patterns={{{_UNWANTED}}}}},cse"


def _is_dead(op: Op) -> bool:
    return (not llvm.is_call(op) or effects.is_pure(op)) and not ir.is_used(op.result)


def run(kernel: Op, context: PassContext) -> None:
    while True:
        upstream.run(kernel, _CANONICALIZE)
        dead = [op for op in ir.find(kernel, *_OPAQUE_UPSTREAM) if _is_dead(op)]
        if not dead:
            return
        for op in dead:
            op.erase()
