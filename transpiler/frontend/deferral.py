"""Leaves a file's kernels as bitcode in its object, so that each is compiled at its first launch.

Templates dispatched on many types make far more kernels than one run uses, and a launch knows its shape.
"""

from unwarp import jit_code
from unwarp.frontend import device, module_table
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import AddressSpace, Global
from unwarp.frontend.llvm.module import Module
from unwarp.options import Options


def _is_state(variable: Global) -> bool:
    """The host may write to what is initialized externally. A `constexpr` variable can be that, unused."""
    if variable.is_declaration or not variable.users or variable.type.address_space == AddressSpace.SHARED:
        return False
    return bool(api.IsExternallyInitialized(variable) or not api.IsGlobalConstant(variable))


def is_possible(module: Module, options: Options) -> bool:
    """Kernels that are compiled apart cannot share variables."""
    return not (options.relocatable or options.check) and not any(map(_is_state, module.variables))


def defer(module: Module, unit: str, options: Options) -> None:
    """Reduces device code, as clang wrote it, to its table. Refuses what no kernel may do, as usual."""
    bitcode = module.bitcode()
    code = device.prepare(module, unit, options)
    if options.deferred == "jit":
        module_table.add_deferred(code, jit_code.pack(bitcode, options), unit, "__unwarp_jit")
    else:
        module_table.add_deferred(code, bitcode, unit, None)
    module.optimize("globaldce")
    module.strip_debug_info()
