"""Reads the symbols of objects, archives and shared libraries."""

from collections.abc import Iterable
from pathlib import Path

from unwarp import toolchain

_UNDEFINED, _FUNCTIONS = "Uwv", "TWi"


def _table(files: Iterable[Path]) -> set[tuple[str, str]]:
    """Each name, with nm's letter for its kind. A file that is no object has none."""
    paths = list(files)
    listing = toolchain.attempt("nm", ["--portability", *paths]).stdout if paths else ""
    rows = (line.split() for line in listing.splitlines() if not line.endswith(":"))
    return {(row[0].partition("@")[0], row[1]) for row in rows if len(row) > 1}


def names(files: Iterable[Path]) -> set[str]:
    return {name for name, _ in _table(files)}


def undefined(files: Iterable[Path]) -> set[str]:
    """What any of them leaves to another file."""
    return {name for name, kind in _table(files) if kind in _UNDEFINED}


def functions(files: Iterable[Path]) -> set[str]:
    """Those that they define for others to call."""
    return {name for name, kind in _table(files) if kind in _FUNCTIONS}
