"""Runs unmodified CUDA on CPUs, as SIMD code under OpenMP."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from unwarp.errors import CheckError, CompileError, DeviceError
    from unwarp.loader import Kernel, Launch, Module, compile, load

__all__ = ["CheckError", "CompileError", "DeviceError", "Kernel", "Launch", "Module", "compile", "load"]

_ERRORS = ("CheckError", "CompileError", "DeviceError")
_SUBPACKAGES = ("ops", "torch")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Imports on first use, so that the command line does not pay for the Python interface."""
        if name in _SUBPACKAGES:
            return importlib.import_module(f"{__name__}.{name}")
        if name not in __all__:
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        home = importlib.import_module(f"{__name__}.{'errors' if name in _ERRORS else 'loader'}")
        globals()[name] = getattr(home, name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
