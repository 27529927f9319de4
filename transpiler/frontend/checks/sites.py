"""Builds the records that tell the checker where in the source something is."""

import enum
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from unwarp.frontend.clang import spelling
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import SourceLine, Value
from unwarp.frontend.llvm.module import Module
from unwarp.frontend.llvm.source_lines import nearest_line, user_lines

Texts = Mapping[str, bytes]
"""The sources that are not on disk, by name."""

_LONGEST_TEXT = 160


class Flag(enum.IntFlag):
    """As `SiteFlags` in `runtime/check/abi.h`."""

    WRITES = 1
    ATOMIC = 2
    VOLATILE = 4
    BLOCK_SCOPE = 8
    EXACT = 16
    AGGREGATE = 32
    DECLARATION = 64
    ALIGNED = 128
    UPDATES = 256
    SHARED = 512
    READ_ONLY = 1024
    SHUFFLE = 2048
    CHEVRONS = 4096
    FOR_CALLER = 8192
    HANDS_OVER = 16384
    TEXEL = 32768


def plain_name(value: Value) -> str:
    """Without what clang, inlining and SROA append."""
    return value.name.partition(".")[0]


class Sites:
    def __init__(self, module: Module, texts: Texts) -> None:
        self._module, self._texts = module, texts
        self._lines: dict[str, list[bytes]] = {}
        self._strings: dict[bytes, Value] = {}
        self._records: dict[object, Value] = {}

    def text_of(self, line: SourceLine) -> bytes:
        if line.file not in self._lines:
            path = Path(line.file)
            text = self._texts.get(line.file) or (path.read_bytes() if path.is_file() else b"")
            self._lines[line.file] = spelling.respell(text).splitlines()
        lines = self._lines[line.file]
        return lines[line.line - 1] if 0 < line.line <= len(lines) else b""

    def _string(self, text: bytes) -> Value:
        if text not in self._strings:
            self._strings[text] = self._module.add_constant(self._module.context.string(text))
        return self._strings[text]

    def make(
        self, lines: Sequence[SourceLine], flags: int = 0, name: str = "", size: int = 0, alignment: int = 1
    ) -> Value:
        """`lines` are a place, then the calls that it was inlined through."""
        key = (*lines, flags, name, size, alignment)
        if key not in self._records:
            context, (line, *callers) = self._module.context, lines
            text = self.text_of(line).strip().decode(errors="replace")
            shown = text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}..."
            fields = [
                *(self._string(os.fsencode(each)) for each in (line.file, shown, name)),
                self.make(callers) if callers else context.pointer().zero(),
                *map(context.integer(32).integer, (line.line, size, alignment, flags, 0)),
            ]
            self._records[key] = self._module.add_constant(context.struct(fields))
            api.SetGlobalConstant(self._records[key], False)
        return self._records[key]

    def at(
        self, instruction: Value, flags: int = 0, name: str = "", size: int = 0, alignment: int = 1
    ) -> Value:
        lines = user_lines(instruction)
        flags |= Flag.FOR_CALLER * (not lines)
        return self.make(lines or [nearest_line(instruction)], flags, name, size, alignment)
