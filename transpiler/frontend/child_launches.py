"""Readies relocatable device code to launch kernels.

There, a kernel's address becomes that of its mangled name, by which the runtime finds it in any file.
"""

from unwarp.frontend.llvm.ir import Function, ValueKind
from unwarp.frontend.llvm.module import Module

_LAUNCH = "_ZL16cudaLaunchDevice"


def _launched(module: Module) -> list[Function]:
    """Another file's kernel is known only by this, since its declaration looks like any function's."""
    calls = (call for each in module.functions if each.name.startswith(_LAUNCH) for call in each.calls)
    return [call.arguments[0].as_function() for call in calls if call.arguments[0].kind == ValueKind.FUNCTION]


def name_kernels(module: Module, kernels: list[Function]) -> list[Function]:
    """Returns those whose address was taken."""
    taken = [kernel for kernel in dict.fromkeys((*kernels, *_launched(module))) if kernel.users]
    for kernel in taken:
        kernel.replace_with(module.add_constant(module.context.string(kernel.name)))
    return taken
