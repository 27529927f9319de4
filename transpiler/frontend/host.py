"""Ties the host's bitcode to the device code that it registers."""

from unwarp.frontend import indices
from unwarp.frontend.device import MANAGED_SECTION, managed_symbol
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import Function, Value, ValueKind, handles
from unwarp.frontend.llvm.module import Builder, Module
from unwarp.frontend.module_table import table_symbol
from unwarp.options import Options

_REGISTRATION_PRIORITY = 100
"""Programs give their own constructors 101 and more."""


def _share_managed_variables(host: Module, unit: str, options: Options) -> None:
    device_names = {
        call.arguments[1]: call.arguments[2].as_global().text for call in host.calls_of("__cudaRegisterVar")
    }
    for shadow in host.variables:
        if shadow.section == MANAGED_SECTION:
            symbol = managed_symbol(device_names.get(shadow, shadow.name), unit, options)
            storage = host.declare_variable(symbol, shadow.value_type)
            api.SetAlignment(storage, host.alignment_of(shadow.value_type))
            shadow.replace_with(storage)
            api.DeleteGlobal(shadow)


def _register_alone(host: Module, linked_registration: Function) -> None:
    """Relocatable code expects a device linker to register it. Ours is linked like any other code."""
    pointer, void = host.context.pointer(), host.context.void
    for call in linked_registration.calls:
        register_globals, wrapper = call.arguments[:2]
        builder = Builder(host).before(call)
        handle = builder.call_named("__cudaRegisterFatBinary", pointer, [wrapper])
        builder.call(register_globals.as_function(), [handle])
        builder.call_named("__cudaRegisterFatBinaryEnd", void, [handle])
        call.erase()


def _register_first(host: Module) -> None:
    """A global object's constructor may launch a kernel of any file."""
    constructors = host.variable("llvm.global_ctors")
    if constructors is None or constructors.initializer.kind != ValueKind.ARRAY:
        return
    entries = []
    for entry in constructors.initializer.operands:
        priority, function, key = entry.operands
        if function.name == "__cuda_module_ctor":
            priority = priority.type.integer(_REGISTRATION_PRIORITY)
        entries.append(host.context.struct([priority, function, key]))
    api.SetInitializer(constructors, host.context.array(entries))


def bind(host: Module, unit: str, options: Options) -> None:
    _register_first(host)
    indices.define_on_host(host)
    _share_managed_variables(host, unit, options)
    for function in host.functions:
        if function.name.startswith("__cudaRegisterLinkedBinary"):
            _register_alone(host, function)
    if wrapper := host.variable("__cuda_fatbin_wrapper"):
        table = host.declare_variable(table_symbol(unit), host.context.bytes_type(0))
        table.hide()
        magic, version, _, unused = wrapper.initializer.operands
        architecture = api.ConstIntToPtr(host.context.integer(64).integer(options.architecture), unused.type)
        fields = handles([magic, version, table, Value(architecture)])
        api.SetInitializer(wrapper, api.ConstNamedStruct(wrapper.value_type, fields, 4))
        api.SetSection(wrapper, b"")
