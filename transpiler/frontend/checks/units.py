"""Tells the checker, when a file is loaded, which checks it was built for and where its variables are."""

from unwarp.frontend import builtins, device
from unwarp.frontend.checks import hooks
from unwarp.frontend.checks.provenance import variable_name
from unwarp.frontend.checks.sites import Flag, Sites
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import AddressSpace, Function, Global, Linkage, Value
from unwarp.frontend.llvm.module import Builder, Module
from unwarp.frontend.llvm.source_lines import NOWHERE
from unwarp.options import Options

_CHECKS = {"memory": 0b00011, "all": 0b11111}
"""As `Checks` in `runtime/check/abi.h`."""
_PRIORITY = 100
_ALIGNMENT = 16
_SHARED_GAP_BYTES = 1024


def _procedure(module: Module, name: str) -> tuple[Function, Builder]:
    function = module.declare(name, module.context.void, [])
    function.linkage = Linkage.INTERNAL
    return function, Builder(module).start(function)


def _describe(module: Module, sites: Sites, variable: Global) -> Value:
    space = variable.type.address_space
    is_constant = space == AddressSpace.CONSTANT or api.IsGlobalConstant(variable)
    flags = Flag.SHARED if space == AddressSpace.SHARED else Flag.READ_ONLY * bool(is_constant)
    return sites.make([NOWHERE], flags, variable_name(variable.name), module.size_of(variable.value_type))


def _add_gap(module: Module, variable: Global) -> None:
    size = module.size_of(variable.value_type) + _SHARED_GAP_BYTES
    wider = module.declare_variable("", module.context.bytes_type(size), AddressSpace.SHARED)
    api.SetInitializer(wider, wider.value_type.zero())
    api.SetThreadLocal(wider, True)
    api.SetAlignment(wider, variable.alignment)
    name, wider.linkage = variable.name, variable.linkage
    api.SetVisibility(wider, api.GetVisibility(variable))
    variable.replace_with(wider)
    api.DeleteGlobal(variable)
    wider.name = name


def _lister(module: Module, sites: Sites) -> Function:
    """Shared variables have another address on each system thread, so each calls this."""
    variables = [
        each
        for each in module.variables
        if each.name == builtins.DYNAMIC_SHARED
        or (not each.is_declaration and (each.name.startswith(device.PREFIX) or each.type.address_space))
    ]
    function, builder = _procedure(module, "check.variables")
    for variable in variables:
        if not variable.is_declaration:
            # Programs count on this where a GPU's compiler happens to give it.
            api.SetAlignment(variable, max(variable.alignment, _ALIGNMENT))
        address = Value(api.ConstPointerCast(variable, module.context.pointer()))
        hooks.call(builder, "variable", None, _describe(module, sites, variable), address)
        if variable.type.address_space == AddressSpace.SHARED and not variable.is_declaration:
            _add_gap(module, variable)
    builder.return_void()
    return function


def register(module: Module, sites: Sites, options: Options) -> None:
    assert options.check
    context = module.context
    word = context.integer(32)
    unit = module.add_constant(context.struct([word.integer(_CHECKS[options.check]), _lister(module, sites)]))
    for table, hook in (("llvm.global_ctors", "add_unit"), ("llvm.global_dtors", "remove_unit")):
        function, builder = _procedure(module, f"check.{hook}")
        hooks.call(builder, hook, None, unit)
        builder.return_void()
        entries = context.array(
            [context.struct([word.integer(_PRIORITY), function, context.pointer().zero()])]
        )
        variable = module.declare_variable(table, entries.type)
        api.SetInitializer(variable, entries)
        variable.linkage = Linkage.APPENDING
