"""Picks kernels out of a file's device code, for a library that holds only those.

Each such library defines all of the file's variables, and reaches them through its table of global offsets.
So whoever loads several can point them all at one definition.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from unwarp.frontend import device
from unwarp.frontend.checks.sites import Texts
from unwarp.frontend.clang import requests
from unwarp.frontend.launches import Shape
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import AddressSpace, Global, Linkage
from unwarp.frontend.llvm.module import Context, Module
from unwarp.frontend.module_table import table_symbol
from unwarp.options import Options


def _make_preemptible(module: Module, variable: Global, name: str) -> None:
    """The C API cannot clear `dso_local`, so a new variable takes the place of the old."""
    variable.name = ""
    fresh = module.declare_variable(name, variable.value_type, variable.type.address_space)
    api.SetInitializer(fresh, variable.initializer)
    api.SetAlignment(fresh, variable.alignment)
    variable.replace_with(fresh)
    api.DeleteGlobal(variable)


def take_requests(module: Module) -> tuple[str, ...]:
    """The mangled name of each thing that the lines of `requests` asked for. Those lines become dead code."""
    symbols: list[str] = []
    while request := module.variable(f"{requests.PREFIX}{len(symbols)}"):
        address = request.initializer
        symbols.append(address.name or address.operands[0].name)
        request.linkage = Linkage.INTERNAL
    return tuple(symbols)


def forget_used(module: Module) -> None:
    for name in ("llvm.used", "llvm.compiler.used"):
        if kept := module.variable(name):
            api.DeleteGlobal(kept)


def _is_static(variable: Global) -> bool:
    in_memory = variable.type.address_space in (AddressSpace.GLOBAL, AddressSpace.CONSTANT)
    return in_memory and variable.linkage == Linkage.INTERNAL and variable.name.startswith("_ZL")


def survey(bitcode: bytes) -> tuple[bytes, tuple[str, ...], list[str]]:
    """Device code without its requests, their mangled names, and those of its kernels.

    Whoever loads an image may write to a static variable too, by its name.
    """
    module = Context().parse(bitcode)
    forget_used(module)
    requested = take_requests(module)
    for symbol in (*filter(None, map(module.variable, requested)), *filter(_is_static, module.variables)):
        api.SetComdat(symbol, None)
        api.SetExternallyInitialized(symbol, True)
        symbol.linkage = Linkage.EXTERNAL
    return module.bitcode(), requested, [each.name for each in device.kernel_functions(module)]


def keep_kernels(module: Module, names: Collection[str]) -> None:
    for function in device.kernel_functions(module):
        if function.name not in names:
            api.SetComdat(function, None)
            function.linkage = Linkage.INTERNAL
    module.optimize("globaldce")


@dataclass(frozen=True)
class Selection:
    source: Path
    unit: str
    host: bytes
    """Any bitcode for this machine."""
    device: bytes
    kernels: Mapping[str, tuple[Shape, ...]]
    """By mangled name, with the block shapes to compile each for."""
    variables: Mapping[str, str]
    """The symbol to export each variable as, by mangled name. All have external linkage."""
    table: str
    """The symbol of the table of kernels."""
    texts: Texts | None = None

    def modules(self) -> tuple[Module, Module]:
        context = Context()
        device_code = context.parse(self.device)
        keep_kernels(device_code, self.kernels)
        return context.parse(self.host), device_code

    def export(self, support: Module, options: Options) -> None:
        """Names the table and the variables in finished device code."""
        symbols = {table_symbol(self.unit): self.table}
        for name, exported in self.variables.items():
            symbols[device.PREFIX + name] = symbols[device.managed_symbol(name, self.unit, options)] = (
                exported
            )
        for variable in support.variables:
            if variable.name in symbols:
                _make_preemptible(support, variable, symbols[variable.name])
