"""Names the line of the user's code that an LLVM instruction came from."""

import ctypes
import functools
from pathlib import Path

from unwarp import toolchain
from unwarp.errors import CompileError
from unwarp.frontend.llvm.ir import SourceLine, Value

NOWHERE = SourceLine("<device code>", 0)


@functools.cache
def is_library(file: str) -> bool:
    return toolchain.is_toolkit_header(Path(file)) or "/include/c++/" in str(Path(file).resolve())


def user_line(instruction: Value) -> SourceLine | None:
    """The innermost line that is not in our headers or the standard library's."""
    return next((line for line in instruction.source_lines() if not is_library(line.file)), None)


def user_lines(instruction: Value) -> list[SourceLine]:
    """That line, then each of the program's own calls that it was inlined through."""
    return [line for line in instruction.source_lines() if not is_library(line.file)]


def nearest_line(instruction: Value) -> SourceLine:
    return user_line(instruction) or instruction.block.function.source_line or NOWHERE


def refusal(instruction: Value, cause: str) -> CompileError:
    return CompileError(f"{nearest_line(instruction)}: error: {cause}")


def demangle(name: str) -> str:
    demangler = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
    demangler.restype = ctypes.c_char_p
    text = demangler(name.encode(), None, None, None) if name.startswith("_Z") else None
    return text.decode().removeprefix("void ") if text else name
