"""Respelled copies of source files, which clang reads under the names of the originals."""

import functools
import itertools
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from unwarp.frontend.clang import repairs, spelling
from unwarp.frontend.clang.diagnostics import Diagnostic
from unwarp.frontend.clang.repairs.complaint import Edit
from unwarp.frontend.clang.repairs.sources import Sources

Overlay = Mapping[Path, bytes]
"""The text of each file that clang must not read as it is, by its real path."""

_WIDE_HEADER = re.compile(r"byte order mark detected in '(.*)', but")
_BAD_UNROLL_HINT = re.compile(r"error: .*(#pragma unroll|\n.*\|\s*#\s*pragma\s+unroll)")


def _text(overlay: Overlay, file: Path) -> bytes:
    return overlay[file] if file in overlay else file.read_bytes()


def unreadable_headers(complaints: str) -> list[Path]:
    """clang does not count these among the files that it read."""
    return list(map(Path, _WIDE_HEADER.findall(complaints)))


def respelled(overlay: Overlay, files: Iterable[Path], complaints: str = "") -> Overlay:
    """With the changes that a file's text alone calls for."""
    unroll_hints = not _BAD_UNROLL_HINT.search(complaints)
    changed = {}
    for file in filter(Path.is_file, dict.fromkeys(map(Path.resolve, files))):
        text = _text(overlay, file)
        if (better := spelling.respell(text, unroll_hints=unroll_hints)) != text:
            changed[file] = better
    return {**overlay, **changed}


def _edited(text: bytes, edits: Iterable[Edit]) -> bytes:
    pieces: list[bytes] = []
    done = 0
    for edit in edits:
        if edit.start >= done:
            pieces += (text[done : edit.start], edit.text)
            done = edit.end
    return b"".join((*pieces, text[done:]))


def repaired(
    overlay: Overlay,
    sides: Sequence[Sequence[Diagnostic]],
    files: Sequence[Path],
    system: Sequence[Path],
    *,
    is_cuda: bool,
) -> Overlay:
    """With the changes that clang's diagnostics about `files` call for. `system` has header directories."""
    sources = Sources(functools.partial(_text, overlay), files, system, is_cuda=is_cuda)
    by_file = itertools.groupby(sorted(set(repairs.edits(sides, sources))), key=lambda edit: edit.file)
    return {**overlay, **{file: _edited(_text(overlay, file), each) for file, each in by_file}}


def flags(overlay: Overlay, names: Iterable[Path], workdir: Path) -> list[str | Path]:
    """`names` are those by which clang has opened files, since it follows no link to find a copy."""
    if not overlay:
        return []
    copies = {file: workdir.absolute() / f"respelled-{index}" for index, file in enumerate(overlay)}
    for file, copy in copies.items():
        copy.write_bytes(overlay[file])
    covered = {name.absolute(): name.resolve() for name in (*names, *overlay)}
    roots = [
        {"type": "file", "name": str(name), "external-contents": str(copies[file])}
        for name, file in covered.items()
        if file in copies
    ]
    path = workdir / "overlay.json"
    description = {"version": 0, "use-external-names": False, "roots": roots}
    path.write_bytes(os.fsencode(json.dumps(description, ensure_ascii=False)))
    return ["-ivfsoverlay", path]
