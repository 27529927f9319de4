"""What a rule is given, and what it gives back."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from unwarp import toolchain
from unwarp.frontend.clang.diagnostics import Remark
from unwarp.frontend.clang.repairs.sources import Sources
from unwarp.frontend.clang.tokens import Cursor


class Edit(NamedTuple):
    file: Path
    start: int
    end: int
    text: bytes


class Spot(NamedTuple):
    """A token that a diagnostic points at. Its methods edit the same file."""

    file: Path
    at: Cursor

    def before(self, token: Cursor, text: bytes) -> Edit:
        return Edit(self.file, token.start, token.start, text)

    def after(self, token: Cursor, text: bytes) -> Edit:
        return Edit(self.file, token.end, token.end, text)

    def instead(self, token: Cursor, text: bytes) -> Edit:
        return Edit(self.file, token.start, token.end, text)


@dataclass(frozen=True)
class Complaint:
    remarks: Sequence[Remark]
    host_only: bool
    """The device's parse of the file did not make it."""
    sources: Sources

    @property
    def text(self) -> str:
        return self.remarks[0].text

    def notes(self, pattern: str) -> list[Remark]:
        return [note for note in self.remarks[1:] if re.search(pattern, note.text)]

    def is_system(self, remark: Remark) -> bool:
        return any(self.sources.is_system(place.file) for place in remark.places[:1])

    def spots(self, remark: Remark | None = None) -> list[Spot]:
        """Of the headline or a note, from the innermost macro's body out to the code that used it."""
        places = reversed((remark or self.remarks[0]).places)
        return [Spot(*found) for found in map(self.sources.locate, places) if found]


Rule = Callable[[Complaint], Iterable[Edit]]


def is_ours(remark: Remark) -> bool:
    """Whether it points into unwarp's own headers."""
    ours = toolchain.INCLUDE_DIRECTORY.resolve()
    return any(place.file.resolve().is_relative_to(ours) for place in remark.places[:1])
