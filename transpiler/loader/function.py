"""One kernel's C function, with the checks of its arguments and its versions for each block shape."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from unwarp.build import specializer
from unwarp.build.specializer import ANY_SHAPE, Shape
from unwarp.loader import shapes, values
from unwarp.loader.interface import Signature
from unwarp.loader.libraries import Binding
from unwarp.loader.refusals import REFUSALS, reworded

_MOST_VERSIONS = 8
"""Each costs a compilation. Further block shapes share one version."""


class Function:
    def __init__(self, signature: Signature, binding: Binding) -> None:
        self.signature = signature
        self.call = binding.function(signature.symbol)
        self.converters = tuple(values.converter(each.type) for each in signature.parameters)
        self._binding = binding
        self._new = binding.ffi.new
        self._launch_type = binding.ffi.typeof(self.call).args[0]
        self._versions: dict[Shape, Any] = {}

    def _code(self, block: Shape) -> Any:
        if self.signature.uses_function_pointers:
            return self._binding.ffi.NULL
        if block in self._versions:
            return self._versions[block]
        with specializer.lock:
            shape = block if block in self._versions or len(self._versions) < _MOST_VERSIONS else ANY_SHAPE
            if shape not in self._versions:
                self._versions[shape] = self._binding.code(self.signature.symbol, shape)
            return self._versions[shape]

    def configure(self, grid: Shape, block: Shape, shared_mem: object) -> Any:
        """An `unwarp_launch`. A new block shape is compiled here."""
        shared_bytes = shapes.check_resources(self.signature, block, shared_mem)
        return self._new(self._launch_type, (grid, block, shared_bytes, self._code(block)))

    def in_order(self, arguments: Sequence[object], keywords: Mapping[str, object]) -> list[object]:
        kernel, names = self.signature.name, [each.name for each in self.signature.parameters]
        for name in keywords:
            if name not in names[len(arguments) :]:
                problem = "got two values for the" if name in names else "has no"
                raise TypeError(f"kernel '{kernel}' {problem} parameter '{name}'")
        missing = [at for at in range(len(arguments), len(names)) if names[at] not in keywords]
        if missing or len(arguments) > len(names):
            listed = ", ".join(f"{each.spelling} {each.name}".rstrip() for each in self.signature.parameters)
            count = f"{len(names)} argument{'s' * (len(names) != 1)}"
            raise TypeError(
                f"kernel '{kernel}' takes {count} ({listed}), not {len(arguments) + len(keywords)}"
                + (f": nothing was given for {self._parameter(missing[0])}" if missing else "")
            )
        return [*arguments, *(keywords[name] for name in names[len(arguments) :])]

    def _parameter(self, position: int) -> str:
        name = self.signature.parameters[position].name
        return f"parameter '{name}'" if name else f"parameter {position + 1}"

    def convert(self, arguments: Sequence[object], keywords: Mapping[str, object]) -> list[Any]:
        """Raises for the first thing that is wrong."""
        converted = []
        for position, value in enumerate(self.in_order(arguments, keywords)):
            try:
                converted.append(self.converters[position](value))
            except REFUSALS as error:
                spelling = self.signature.parameters[position].spelling
                place = f"kernel '{self.signature.name}', {self._parameter(position)} ({spelling})"
                raise reworded(error, place) from None
        return converted

    @functools.cached_property
    def unchecked_call(self) -> Any:
        """The same function, taking an integer for each pointer."""
        ffi = self._binding.ffi
        launch, *parameters = ffi.typeof(self.call).args
        names = ["uintptr_t" if each.kind == "pointer" else ffi.getctype(each) for each in parameters]
        with specializer.lock:
            return ffi.cast(f"int (*)({', '.join((ffi.getctype(launch), *names))})", self.call)
