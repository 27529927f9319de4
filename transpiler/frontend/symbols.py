"""Makes each device variable that the host can name the same variable on both sides.

clang decides that from the device's parse alone, where it misses what only the host's parse sees, and every
use of a `const` variable.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from unwarp.frontend import limits
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import AddressSpace, Global, Linkage, ValueKind
from unwarp.frontend.llvm.module import Builder, Module

_REGISTER = "__cudaRegisterVar"
_SYMBOL_CALL = re.compile("Symbol|^cu[A-Z]|^dl(open|sym)|EntryPoint")
"""What may lead to a variable by its name."""
_STATIC_SUFFIX = "__static__"
"""In relocatable code this, and a name for the file, follow the name of a static variable."""


class _Registration(NamedTuple):
    shadow: Global
    name: str
    is_constant_memory: bool


def _registrations(host: Module) -> list[_Registration]:
    """Of the variables that this file defines."""
    calls = (call.arguments for call in host.calls_of(_REGISTER))
    return [
        _Registration(shadow.as_global(), name.as_global().text, bool(constant.integer))
        for _, shadow, name, _, external, _, constant, _ in calls
        if not external.integer
    ]


def _register_forgotten(host: Module, device: Module) -> None:
    """clang takes `extern __device__ const int n = 1;` for a mere declaration."""
    registrar = host.function("__cuda_register_globals")
    if registrar is None:
        return
    known = {each.shadow for each in _registrations(host)}
    context, builder = host.context, Builder(host).before(registrar.blocks[-1].terminator)
    for shadow in host.variables:
        if shadow.is_declaration or shadow in known or shadow.initializer.kind != ValueKind.UNDEF:
            continue
        variable = device.variable(shadow.name)
        if variable and variable.type.address_space == AddressSpace.CONSTANT and not variable.is_local:
            name, no = host.add_constant(context.string(shadow.name)), context.integer(32).zero()
            size = context.integer(64).integer(host.size_of(shadow.value_type))
            arguments = [registrar.parameters[0], shadow, name, name, no, size, no, no]
            builder.call_named(_REGISTER, context.void, arguments)


def _find(device: Module, name: str) -> Global | None:
    return device.variable(name) or device.variable(name.partition(_STATIC_SUFFIX)[0])


def _unite_static_names(device: Module) -> None:
    """What clang compiled before it met the host's first use of a static variable has the plain name."""
    for variable in [each for each in device.variables if _STATIC_SUFFIX in each.name]:
        if plain := device.variable(variable.name.partition(_STATIC_SUFFIX)[0]):
            plain.replace_with(variable)
            api.DeleteGlobal(plain)


def pair(host: Module, device: Module, with_every_variable: Callable[[], Module]) -> Module:
    """Returns the device's module, which is made anew if it lacks a variable that only the host uses."""
    _register_forgotten(host, device)
    registrations = _registrations(host)
    if any(len(each.shadow.users) > 1 and not _find(device, each.name) for each in registrations):
        device = with_every_variable()
        if kept := device.variable("llvm.compiler.used"):
            api.DeleteGlobal(kept)
    _unite_static_names(device)
    constants = []
    for shadow, name, is_constant_memory in registrations:
        variable = _find(device, name)
        if variable is None:
            continue
        if variable.is_local:
            variable.name, variable.linkage = name, Linkage.EXTERNAL
            api.SetExternallyInitialized(variable, not api.IsGlobalConstant(shadow))
        if is_constant_memory:
            constants.append(variable)
    limits.check_constant_memory(device, constants)
    return device


def settle_constants(host: Module, device: Module) -> None:
    """In a whole program that never asks for a symbol, `__constant__` variables keep their first values."""
    asks = any(
        each.is_declaration and each.users and _SYMBOL_CALL.search(each.name) for each in host.functions
    )
    if asks or (main := host.function("main")) is None or main.is_declaration:
        return
    for shadow, name, is_constant_memory in _registrations(host):
        if is_constant_memory and len(shadow.users) == 1 and (variable := _find(device, name)):
            api.SetExternallyInitialized(variable, False)
