"""Joins the device code of several files, so that a kernel can take in what it calls."""

from collections.abc import Collection, Sequence

from unwarp.frontend import child_launches, device, selection
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.call_graph import is_indirect_call
from unwarp.frontend.llvm.ir import AddressSpace, Global, Linkage
from unwarp.frontend.llvm.module import Context, Module

_DEVICE_MEMORY = (AddressSpace.GLOBAL, AddressSpace.CONSTANT)


def _is_state(variable: Global) -> bool:
    if variable.is_declaration or variable.type.address_space not in _DEVICE_MEMORY:
        return False
    return bool(api.IsExternallyInitialized(variable) or not api.IsGlobalConstant(variable))


def for_device_link(module: Module, unit: str) -> bytes:
    """The bitcode. Code that is inlined elsewhere must be able to reach this file's static variables."""
    for variable in module.variables:
        if variable.is_local and _is_state(variable):
            variable.name, variable.linkage = f"{variable.name}.{unit}", Linkage.EXTERNAL
    return module.bitcode()


def _defines(module: Module, name: str) -> bool:
    found = module.function(name) or next((each for each in module.aliases if each.name == name), None)
    return found is not None and not found.is_declaration and not found.is_local


def _calls_indirectly(module: Module) -> bool:
    return any(is_indirect_call(each) for function in module.definitions for each in function.instructions)


def _next_needed(joined: Module, others: Sequence[Module]) -> Module | None:
    """A pointer may lead to a function of any file."""
    missing = [each.name for each in joined.functions if each.is_declaration and each.users]
    definers = (other for other in others if any(_defines(other, name) for name in missing))
    return next(definers, None) or (others[0] if others and _calls_indirectly(joined) else None)


def _reduce(module: Module, kernels: Collection[str], unit: str) -> None:
    """Leaves these kernels and what they may call. Variables stay in their own files' objects."""
    module.optimize("globaldce")
    child_launches.name_kernels(module, device.kernel_functions(module))
    targets = [each for each in module.functions if len(each.calls) < len(each.users)]
    for variable in filter(_is_state, module.variables):
        api.SetComdat(variable, None)
        api.SetInitializer(variable, None)
        variable.linkage = Linkage.EXTERNAL
    for symbol in (*module.definitions, *module.variables):
        if not symbol.is_declaration and symbol.name not in kernels and not symbol.name.startswith("llvm."):
            api.SetComdat(symbol, None)
            symbol.linkage = Linkage.INTERNAL
    for alias in module.aliases:
        alias.linkage = Linkage.INTERNAL
    if targets and _calls_indirectly(module):
        module.add_constant(module.context.array(targets), f"targets.{unit}").linkage = Linkage.EXTERNAL
    module.optimize("globaldce")


def join(files: Sequence[bytes], kernels: Collection[str], unit: str) -> bytes:
    """The kernels are the first file's. Another takes part only if it may hold something that is called."""
    context = Context()
    joined, *others = (context.parse(bitcode) for bitcode in files)
    selection.forget_used(joined)
    while other := _next_needed(joined, others):
        others.remove(other)
        selection.forget_used(other)
        joined.link(other)
    _reduce(joined, kernels, unit)
    return joined.bitcode()
