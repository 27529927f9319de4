"""Makes each `simt.product` a call of the runtime's routine for its type and instruction set."""

from unwarp.dialects import build, ir, llvm
from unwarp.dialects.ir import Op
from unwarp.passes.context import PassContext


def run(kernel: Op, context: PassContext) -> None:
    for op in ir.find(kernel, "simt.product"):
        with build.before(op):
            llvm.call(f"__unwarp_product_{op.operands[-1].type}_{context.target.name}", ir.operands(op))
        op.erase()
