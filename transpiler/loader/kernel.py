"""What `module.name` and `module.name[grid, block]` are."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from operator import call
from typing import TYPE_CHECKING, Any, NoReturn, SupportsIndex

from unwarp.build.specializer import Shape
from unwarp.loader import checks, shapes
from unwarp.loader.libraries import finish
from unwarp.loader.overloads import Overloads
from unwarp.loader.refusals import REFUSALS

if TYPE_CHECKING:
    from unwarp.loader.function import Function
    from unwarp.loader.module import Module

Extents = SupportsIndex | Sequence[SupportsIndex]

_MOST_REMEMBERED = 256


class Kernel:
    """A kernel, or all the overloads of a name. `kernel[grid, block](*arguments)` runs it."""

    def __init__(self, module: Module, name: str, functions: Sequence[Function]) -> None:
        self._module, self._request, self._overloads = module, name, Overloads(name, functions)
        self._name = self._overloads.name
        self._launches: dict[object, Launch] = {}
        self._new_launch = CheckedLaunch if module._source.options.check else Launch

    def __getitem__(self, key: tuple[Extents, Extents]) -> Launch:
        try:
            launch = self._launches[key]
            # 4.0 finds what 4 left, and must still be refused.
            grid: Any = key[0]
            block: Any = key[1]
            if (
                type(sum(grid) if type(grid) is tuple else grid)
                is int
                is type(sum(block) if type(block) is tuple else block)
            ):
                return launch
        except KeyError:
            if len(self._launches) >= _MOST_REMEMBERED:
                self._launches.clear()
            launch = self._launches[key] = self._new_launch(self, *shapes.read(key, self._name))
            return launch
        except TypeError:
            pass
        return self._new_launch(self, *shapes.read(key, self._name))

    def __call__(self, *arguments: object, **keywords: object) -> NoReturn:
        raise TypeError(f"kernel '{self._name}' needs a grid and a block: write kernel[grid, block](...)")

    def __repr__(self) -> str:
        return f"<unwarp kernel {' or '.join(each.signature.title for each in self._overloads.functions)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return self._module.__getitem__, (self._request,)


class Launch:
    """A kernel with its grid and block. Calling it runs the kernel to its end, without the GIL."""

    __slots__ = ("_block", "_grid", "_kernel", "_last", "_only")

    def __init__(self, kernel: Kernel, grid: Shape, block: Shape) -> None:
        self._kernel, self._grid, self._block = kernel, grid, block
        functions = kernel._overloads.functions
        self._only = functions[0] if len(functions) == 1 else None
        self._last: tuple[Function | None, object, Any] = (None, None, None)
        """The last overload and `shared_mem`, and the `unwarp_launch` for them."""

    def __call__(self, /, *arguments: object, shared_mem: SupportsIndex = 0, **keywords: object) -> None:
        function = self._only
        if function is None or keywords or len(arguments) != len(function.converters):
            function, converted = self._kernel._overloads.choose(arguments, keywords)
        else:
            try:
                converted = [*map(call, function.converters, arguments)]
            except REFUSALS:
                converted = function.convert(arguments, keywords)  # Meets the same fault, and says where.
        last_function, last_shared_mem, configuration = self._last
        if function is not last_function or type(shared_mem) is not int or shared_mem != last_shared_mem:
            configuration = function.configure(self._grid, self._block, shared_mem)
            self._last = function, shared_mem.__index__(), configuration
        if status := function.call(configuration, *converted):
            finish(status, function.signature.name)

    def bind(
        self, /, *arguments: object, shared_mem: SupportsIndex = 0, **keywords: object
    ) -> Callable[[], None]:
        """Checks the arguments and compiles now. The result launches with them, and keeps arrays alive."""
        function, converted = self._kernel._overloads.choose(arguments, keywords)
        start = functools.partial(
            function.call, function.configure(self._grid, self._block, shared_mem), *converted
        )

        def launch() -> None:
            if status := start():
                finish(status, function.signature.name)

        vars(launch)["_kept"] = arguments, keywords
        return launch

    def unchecked(self, shared_mem: SupportsIndex = 0) -> Callable[..., None]:
        """Compiles now. The result takes an address for each pointer and each struct, and trusts them."""
        function = self._only
        if function is None:
            raise TypeError(f"kernel '{self._kernel._name}' is overloaded; name one: {self._kernel!r}")
        configuration, start = (
            function.configure(self._grid, self._block, shared_mem),
            function.unchecked_call,
        )

        def launch(*arguments: float) -> None:
            if status := start(configuration, *arguments):
                finish(status, function.signature.name)

        return launch

    def __repr__(self) -> str:
        return f"<unwarp launch {self._kernel._name}[{self._grid}, {self._block}]>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._kernel, self._grid, self._block)


class CheckedLaunch(Launch):
    """Tells the checker where its arrays are, and raises what that finds."""

    __slots__ = ()

    def __call__(self, /, *arguments: object, shared_mem: SupportsIndex = 0, **keywords: object) -> None:
        self.bind(*arguments, shared_mem=shared_mem, **keywords)()

    def bind(
        self, /, *arguments: object, shared_mem: SupportsIndex = 0, **keywords: object
    ) -> Callable[[], None]:
        launch = super().bind(*arguments, shared_mem=shared_mem, **keywords)
        return functools.partial(
            checks.run, launch, (arguments, keywords, self._kernel._module._storage.pointed_to)
        )

    def unchecked(self, shared_mem: SupportsIndex = 0) -> Callable[..., None]:
        launch = super().unchecked(shared_mem)
        return lambda *arguments: checks.run(functools.partial(launch, *arguments), ())
