"""What every part of a module is made from."""

import os
from dataclasses import dataclass

from unwarp.build import inputs
from unwarp.loader.header import Header
from unwarp.loader.interface import Interface
from unwarp.loader.source import Source


@dataclass(frozen=True)
class Unit:
    """A source after one pass of clang."""

    source: Source
    digest: str
    interface: Interface
    header: Header
    device: bytes


def variable_symbol(mangled: str) -> str:
    return f"__unwarp_variable_{inputs.digest(os.fsencode(mangled))[:24]}"
