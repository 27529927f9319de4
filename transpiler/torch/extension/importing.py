"""Loads a built extension into this process, once."""

import contextlib
import importlib.machinery
import importlib.util
import re
from pathlib import Path
from types import ModuleType

import torch

from unwarp.build import specializer, symbols
from unwarp.torch import device
from unwarp.torch.extension import dispatch, kernels
from unwarp.torch.extension.build import Built

# The variable that TORCH_LIBRARY and STABLE_TORCH_LIBRARY define, in a mangled name.
_NAMESPACE_OWNER = re.compile(r"L(\d\d+)((?:STABLE_)?TORCH_LIBRARY_static_init_)(\w+)")

_modules: dict[Path, ModuleType] = {}
_libraries: set[Path] = set()
_owners: dict[str, Path] = {}


def has_loaded() -> bool:
    return bool(_libraries)


def _claim_namespaces(file: Path) -> None:
    """PyTorch would end the process at a second definition of a namespace."""
    found = _NAMESPACE_OWNER.findall(" ".join(symbols.names([file])))
    namespaces = [rest[: int(length) - len(prefix)] for length, prefix, rest in found]
    for namespace in namespaces:
        if _owners.get(namespace, file) != file:
            raise RuntimeError(
                f"another build has defined the operators of torch.ops.{namespace} in this process;"
                " restart Python to load this one"
            )
    _owners.update(dict.fromkeys(namespaces, file))


def library(built: Built) -> str:
    file = built.file
    redirected = contextlib.nullcontext() if device.is_installed() else dispatch.cuda_kernels_for_cpu()
    with specializer.lock, redirected:
        _claim_namespaces(file)
        torch.ops.load_library(str(file))  # type: ignore[no-untyped-call]
        kernels.serve(file, built.options)
        _libraries.add(file)
    return str(file)


def module(name: str, built: Built) -> ModuleType:
    file = built.file
    with specializer.lock:
        if file not in _modules:
            library(built)
            # pybind11 keeps modules by their full names, and would answer with an earlier build.
            is_taken = any(each.__name__ == name for each in _modules.values())
            full_name = f"v{len(_modules)}.{name}" if is_taken else name
            loader = importlib.machinery.ExtensionFileLoader(full_name, str(file))
            spec = importlib.machinery.ModuleSpec(full_name, loader, origin=str(file))
            spec.has_location = True
            loaded = importlib.util.module_from_spec(spec)
            loader.exec_module(loaded)
            _modules[file] = loaded
        return _modules[file]
