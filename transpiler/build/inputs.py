"""Records the files that a build step depended on, and tells later whether any of that has changed.

A step depends on the files that it read, and also on those that it looked for in vain: a new header early
on the search path hides the one that was read. So a record lists files present and paths absent.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

_PROBED_HEADER = re.compile(rb'__has_include(?:_next)?\s*\(\s*[<"]([^>"\n\0]+)[>"]')
_QUOTED_HEADER = re.compile(rb'include\s*"([^"\n\0]+)"')
_CLOCK_MACRO = re.compile(rb"__(?:DATE|TIME|TIMESTAMP)__")
# Some file systems keep times this coarsely, so a younger file can change without its times changing.
_COARSEST_TICK_NS = 2_000_000_000
_MOST_HASHED_BYTES = 16 << 20


class Present(NamedTuple):
    path: str
    digest: str
    status: str
    """While a file has this status its digest need not be computed again."""


class Inputs(NamedTuple):
    present: Sequence[Present] = ()
    absent: Sequence[str] = ()


def digest(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()


def status(path: str | Path) -> str:
    found = os.stat(path)  # noqa: PTH116 - making a Path for each header would double the time of a cache hit
    return f"{found.st_ino}:{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}"


def unchanged(inputs: Inputs) -> bool:
    try:
        same = all(
            status(file.path) == file.status or digest(Path(file.path).read_bytes()) == file.digest
            for file in inputs.present
        )
    except OSError:
        return False
    return same and not any(os.access(path, os.F_OK) for path in inputs.absent)


def _absent(directories: Iterable[Path], names: Iterable[str]) -> list[str]:
    """Where these names do not exist. One missing directory stands for all that would lie in it."""
    split_names = [name.split("/") for name in set(names) if not name.startswith("/")]
    exists: dict[str, bool] = {}
    for directory in map(str, set(directories)):
        for parts in split_names:
            for length in range(len(parts) + 1):
                path = "/".join((directory, *parts[:length]))
                if path not in exists:
                    exists[path] = os.access(path, os.F_OK)
                if not exists[path]:
                    break
    return sorted(path for path, found in exists.items() if not found)


def _read(files: Iterable[Path], started_ns: int) -> dict[Present, bytes] | None:
    """The files' contents, unless one is no plain file or has changed since the step started."""
    contents = {}
    for file in files:
        try:
            if not file.is_file():
                return None
            # Hashing a library of this size would take longer than linking with it again.
            is_huge = file.suffix == ".so" and file.stat().st_size > _MOST_HASHED_BYTES
            text = b"" if is_huge else file.read_bytes()
            age = started_ns - file.stat().st_ctime_ns
            trusted_status = status(file) if age > _COARSEST_TICK_NS else ""
        except OSError:
            return None
        if age < 0:
            return None
        contents[Present(str(file), "" if is_huge else digest(text), trusted_status)] = text
    return contents


def of_compilation(files: Sequence[Path], search_path: Sequence[Path], started_ns: int) -> Inputs | None:
    """None when the result must not be reused."""
    contents = _read(files, started_ns)
    if contents is None or any(_CLOCK_MACRO.search(text) for text in contents.values()):
        return None
    prefixes = ["" if directory == Path() else f"{directory}/" for directory in search_path]
    names = {
        file.path.removeprefix(start)
        for file in contents
        for start in prefixes
        if file.path.startswith(start)
    }
    absent = []
    for file, text in contents.items():
        probed = [os.fsdecode(name) for name in _PROBED_HEADER.findall(text)]
        quoted = [os.fsdecode(name) for name in _QUOTED_HEADER.findall(text)]
        names.update(probed)
        absent += _absent([Path(file.path).parent], [*probed, *quoted])
    return Inputs(list(contents), sorted({*absent, *_absent(search_path, names)}))


def of_link(files: Iterable[Path], directories: Sequence[Path], started_ns: int) -> Inputs | None:
    """None when the result must not be reused."""
    contents = _read(files, started_ns)
    if contents is None:
        return None
    stems = {Path(file.path).stem for file in contents if Path(file.path).name.startswith("lib")}
    names = [stem + suffix for stem in stems for suffix in (".a", ".so")]
    return Inputs(list(contents), _absent(directories, names))
