"""`unwarp.load` and `unwarp.compile`, and the modules that they return."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unwarp.build import files, specializer
from unwarp.errors import CompileError
from unwarp.loader import build, names
from unwarp.loader import source as sources
from unwarp.loader.interface import Signature, Variable
from unwarp.loader.kernel import Kernel
from unwarp.loader.libraries import Binding, Storage
from unwarp.loader.source import OptionWords, Source
from unwarp.loader.unit import Unit

if TYPE_CHECKING:
    import numpy as np

    from unwarp.loader.function import Function


class Module:
    """The kernels and variables of one CUDA source: `module.name`, or `module["space::name<float>"]`.

    Whatever needs NumPy is imported when a kernel or a variable is first asked for.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        self._storage = Storage()
        self._bindings = [Binding(build.unit(source), self._storage)]
        """The source's own, then one for each instance that it lacks."""
        self._requests: list[str] = []
        self._functions: dict[str, Function] = {}
        self._kernels: dict[str, Kernel] = {}

    @property
    def header(self) -> str:
        """The C header: the source's kernels, the instances asked for so far, variables and structs."""
        return self._whole_unit().header.text

    def export(self, directory: str | os.PathLike[str]) -> tuple[Path, Path]:
        """Writes `NAME.h` and `libNAME.so` for C programs, and returns their paths."""
        unit, name = self._whole_unit(), self._source.name
        header, library = Path(directory, f"{name}.h"), Path(directory, f"lib{name}.so")
        contents = build.c_library(unit).read_bytes()
        header.parent.mkdir(parents=True, exist_ok=True)
        files.deliver(header, os.fsencode(unit.header.text))
        files.deliver(library, contents, executable=True)
        return header, library

    def dtype(self, name: str) -> np.dtype[Any]:
        """The NumPy dtype of a struct that a kernel's parameter or a variable uses."""
        from unwarp.loader import dtypes

        records = {each.name: each for binding in self._bindings for each in binding.unit.interface.records()}
        found = names.matching(name, records.values(), lambda each: each.name)
        if len(found) != 1:
            known = ", ".join(filter(None, records)) or "none"
            raise KeyError(f"{self._source.label} has no single struct '{name}'; its kernels use {known}")
        return dtypes.dtype_of(found[0])

    def __getitem__(self, name: str) -> Any:
        """A `Kernel`, or a NumPy view of a variable."""
        if not isinstance(name, str):
            raise TypeError(f"a module is indexed by the name of a kernel or a variable, not by {name!r}")
        if name in self._kernels:
            return self._kernels[name]
        with specializer.lock:
            if variable := self._variable(name):
                from unwarp.loader import variables

                return variables.view(variable, self._storage.addresses[variable.symbol])
            return self._kernels.setdefault(name, Kernel(self, name, self._overloads(name)))

    def __setitem__(self, name: str, value: object) -> None:
        from unwarp.loader import variables

        variable = self._variable(name)
        if variable is None:
            raise KeyError(f"{self._source.label} has no variable '{name}'{self._contents()}")
        address = self._storage.addresses[variable.symbol]
        self._storage.pointed_to[variable.symbol] = variables.assign(variable, address, value)

    def __contains__(self, name: str) -> bool:
        return bool(self._variable(name) or self._signatures(name))

    def __getattr__(self, name: str) -> Any:
        if "_kernels" not in self.__dict__ or (name.startswith("__") and name.endswith("__")):
            raise AttributeError(name)
        found = _member(self, name)
        if isinstance(found, Kernel):
            self.__dict__[name] = found
        return found

    def __setattr__(self, name: str, value: object) -> None:
        if "_kernels" not in self.__dict__:
            self.__dict__[name] = value
        else:
            _assign(self, name, value)

    def __dir__(self) -> list[str]:
        return sorted(
            {*super().__dir__(), *(names.without_arguments(each).split("::")[0] for each in self._names())}
        )

    def __repr__(self) -> str:
        return f"<unwarp module {self._source.label}{self._contents()}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process loads the module afresh, with its variables as the source sets them."""
        return Module, (self._source,)

    def _whole_unit(self) -> Unit:
        return build.unit(self._source, self._requests) if self._requests else self._bindings[0].unit

    def _names(self) -> list[str]:
        interface = self._bindings[0].unit.interface
        return list(
            dict.fromkeys(
                [each.name for each in interface.kernels] + [each.name for each in interface.variables]
            )
        )

    def _contents(self) -> str:
        return f"; it has {', '.join(self._names()) or 'no kernel outside templates'}"

    def _variable(self, name: str) -> Variable | None:
        known = {each.symbol: each for binding in self._bindings for each in binding.unit.interface.variables}
        found = names.matching(name, known.values(), lambda each: each.name)
        is_exact = any(each.name == names.normal(name) for each in found)
        if not found or (not is_exact and self._signatures(name)):
            return None
        self._require_one_name(name, [each.name for each in found])
        return found[0]

    def _require_one_name(self, wanted: str, found: list[str]) -> None:
        if len(choices := dict.fromkeys(found)) > 1:
            raise KeyError(
                f"'{wanted}' is ambiguous in {self._source.label}: it may be {' or '.join(choices)}"
            )

    def _signatures(self, name: str) -> list[Signature]:
        """Among those that the source itself defines or instantiates."""
        kernels = self._bindings[0].unit.interface.kernels
        if name.rstrip().endswith(")"):
            return names.matching(name, kernels, lambda each: each.title)
        if "<" in name:
            return names.matching(name, kernels, lambda each: each.name)
        found = names.matching(name, kernels, lambda each: names.without_arguments(each.name))
        return found or [each for each in kernels if each.symbol == name]

    def _overloads(self, name: str) -> list[Function]:
        if found := self._signatures(name):
            self._require_one_name(name, [names.without_arguments(each.name) for each in found])
            return [self._function(each, self._bindings[0]) for each in found]
        if "<" in name or "(" in name:
            return [self._instantiate(name)]
        hint = f'. A template needs its arguments, as in module["{name}<float>"]'
        problem = f"{self._source.label} has no kernel or variable '{name}'{self._contents()}"
        raise KeyError(problem + hint * self._source.mentions(name.rpartition("::")[2]))

    def _instantiate(self, request: str) -> Function:
        """Leaves the name to clang, which knows typedefs, default arguments and constant expressions."""
        unit = build.unit(self._source, [request])
        (symbol,) = unit.interface.requested
        for binding in self._bindings:
            for signature in binding.unit.interface.kernels:
                if signature.symbol == symbol:
                    return self._function(signature, binding)
        found = [each for each in unit.interface.kernels if each.symbol == symbol]
        if not found:
            raise CompileError(
                f"{self._source.label}: error: '{request}' is not a kernel that this source defines"
            )
        sizes = self._bindings[0].unit.interface.state
        if any(sizes.get(symbol, size) != size for symbol, size in unit.interface.state.items()):
            problem = "a header has changed its variables since it was loaded; load it again"
            raise CompileError(f"{self._source.label}: error: {problem}")
        self._bindings.append(Binding(unit, self._storage))
        self._requests.append(request)
        return self._function(found[0], self._bindings[-1])

    def _function(self, signature: Signature, binding: Binding) -> Function:
        from unwarp.loader.function import Function

        if signature.symbol not in self._functions:
            self._functions[signature.symbol] = Function(signature, binding)
        return self._functions[signature.symbol]


class _Namespace:
    """Lets `module.space.name` stand for `module["space::name"]`."""

    def __init__(self, module: Module, name: str) -> None:
        self.__dict__.update(_module=module, _name=name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name.endswith("__"):
            raise AttributeError(name)
        return _member(self._module, f"{self._name}::{name}")

    def __setattr__(self, name: str, value: object) -> None:
        _assign(self._module, f"{self._name}::{name}", value)

    def __getitem__(self, name: str) -> Any:
        return self._module[f"{self._name}::{name}"]

    def __repr__(self) -> str:
        return f"<unwarp namespace {self._name}>"


def _member(module: Module, name: str) -> Any:
    if name not in module._kernels and any(each.startswith(f"{name}::") for each in module._names()):
        return _Namespace(module, name)
    try:
        found = module[name]
    except KeyError as error:
        raise AttributeError(*error.args) from None
    # A number that was read must not change with later launches.
    return found if isinstance(found, Kernel) or found.ndim or found.dtype.names else found[()]


def _assign(module: Module, name: str, value: object) -> None:
    try:
        module[name] = value
    except KeyError as error:
        raise AttributeError(*error.args) from None


def load(path: str | os.PathLike[str], options: OptionWords = None) -> Module:
    """Loads a CUDA file. `options` are those of `unwarp run`, such as `["-DN=4", "-use_fast_math"]`."""
    file = Path(path)
    try:
        text = file.read_bytes()
    except OSError as error:
        raise CompileError(f"{file}: error: cannot read this file: {error.strerror}") from error
    return Module(sources.make(text, str(file), file.parent, options))


def compile(source: str | bytes, options: OptionWords = None, *, name: str = "source") -> Module:
    """Loads CUDA text, as if it were the file `NAME.cu` in the current directory."""
    if not isinstance(source, str | bytes):
        raise TypeError(f"compile() takes CUDA text, not a {type(source).__name__}; load() takes a path")
    text = source.encode(errors="surrogateescape") if isinstance(source, str) else source
    return Module(sources.make(text, f"{name.removesuffix('.cu')}.cu", Path(), options))
