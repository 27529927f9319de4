"""The ways in which a part of PyTorch is replaced."""

import functools
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, NoReturn

Function = Callable[..., Any]


def wrap(owner: Any, name: str, make: Callable[[Function], Function]) -> Function:
    """Replaces an attribute by what `make` makes of it, under the same name."""
    original = getattr(owner, name)
    replacement = functools.wraps(original)(make(original))
    setattr(owner, name, replacement)
    return replacement


def ignore(owner: Any, *names: str) -> None:
    for name in names:
        setattr(owner, name, lambda *args, **kwargs: None)


def unsupported(what: str, reason: str) -> NoReturn:
    raise NotImplementedError(f"unwarp: {what} is not supported: {reason}")


def refuse(owner: ModuleType, names: Sequence[str], reason: str) -> None:
    """Makes functions and constructors raise an error that names them. Classes can still be subclassed."""

    def refusal(name: str) -> Function:
        return lambda *args, **kwargs: unsupported(f"{owner.__name__}.{name}", reason)

    for name in names:
        if isinstance(getattr(owner, name, None), type):
            setattr(owner, name, type(name, (), {"__init__": refusal(name), "__module__": owner.__name__}))
        else:
            setattr(owner, name, refusal(name))
