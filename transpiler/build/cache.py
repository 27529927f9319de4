"""The content-addressed cache of objects, the runtime library and linked programs.

    files/DIGEST   a product, named by the SHA-256 of its contents
    steps/KEY      a checksum, then what a step read, what it said and the digest of what it made
    work/          scratch directories of the builds in progress, and the sources that we write

Every file appears by a rename and is verified when it is read, so concurrent builds, killed builds and
damaged files cost at worst a rebuild.
"""

import contextlib
import fcntl
import json
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from unwarp import environment
from unwarp.build import files, inputs
from unwarp.build.inputs import Inputs, Present
from unwarp.errors import CompileError

_TRIM_INTERVAL_SECONDS = 60
_IN_USE_SECONDS = 600
_ABANDONED_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Entry:
    file: Path
    messages: str = ""
    """Warnings and notices, to be shown at each use."""
    explanation: str = ""
    dependencies: tuple[str, ...] = ()


Made = tuple[Entry, Inputs | None]
"""What `Cache.store` takes."""


def key(*parts: object) -> str:
    """The key of a step. Each part must print alike in every process."""
    return inputs.digest(ascii(parts).encode())


class Cache:
    def __init__(self, root: Path, max_bytes: int) -> None:
        self.root = root
        self._max_bytes = max_bytes
        self._grown = False

    def lookup(self, step: str) -> Entry | None:
        record_file = self.root / "steps" / step
        try:
            checksum, _, text = record_file.read_bytes().partition(b"\n")
            if checksum != inputs.digest(text).encode():
                return None
            name, messages, explanation, dependencies, present, absent = json.loads(text)
            if not inputs.unchanged(Inputs([Present(*file) for file in present], absent)):
                return None
            product = self.root / "files" / name
            if inputs.digest(product.read_bytes()) != name or not product.stat().st_mode & stat.S_IXUSR:
                return None
            os.utime(record_file)
            os.utime(product)
        except OSError:
            return None
        return Entry(product, messages, explanation, tuple(dependencies))

    def store(self, step: str, made: Entry, read: Inputs | None) -> Entry:
        """Moves a product into the cache. Without a record of what was `read`, no lookup will find it."""
        contents = made.file.read_bytes()
        product = self.root / "files" / inputs.digest(contents)
        files.replace(product, contents, executable=True)
        if read is not None:
            record = [product.name, made.messages, made.explanation, made.dependencies, *read]
            text = json.dumps(record).encode()
            files.replace(self.root / "steps" / step, inputs.digest(text).encode() + b"\n" + text)
        self._grown = True
        return Entry(product, made.messages, made.explanation, made.dependencies)

    @contextlib.contextmanager
    def workdir(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.root / "work", ignore_cleanup_errors=True) as name:
            yield Path(name)

    def directory_of(self, contents: Mapping[str, bytes]) -> Path:
        """Holds these files, at a path that only they decide. It is removed after a day without use."""
        directory = self.root / "work" / key(sorted(contents.items()))[:32]
        for name, text in contents.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            files.update(directory / name, text)
        os.utime(directory)
        return directory

    @contextlib.contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Spares concurrent builds from doing the same work. Nothing relies on it for correctness."""
        with (self.root / f"{name}.lock").open("w") as file:
            with contextlib.suppress(OSError):
                fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def trim_if_due(self) -> None:
        stamp = self.root / "trimmed"
        if self._grown and _age(stamp) > _TRIM_INTERVAL_SECONDS:
            stamp.touch()
            self.trim()

    def trim(self) -> None:
        """Removes the least recently used files beyond the size limit, and what killed builds left."""
        for directory in (self.root / "work").iterdir():
            if _age(directory) > _ABANDONED_SECONDS:
                shutil.rmtree(directory, ignore_errors=True)
        found: list[tuple[float, int, Path]] = []
        for path in (*(self.root / "files").iterdir(), *(self.root / "steps").iterdir()):
            with contextlib.suppress(FileNotFoundError):
                found.append((_age(path), path.stat().st_size, path))
        total = 0
        for age, size, path in sorted(found):
            total += size
            if total > self._max_bytes and age > _IN_USE_SECONDS:
                path.unlink(missing_ok=True)


def _age(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except FileNotFoundError:
        return float("inf")


def _prepare(root: Path) -> bool:
    parts = [root / name for name in ("files", "steps", "work")]
    try:
        for part in parts:
            part.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return all(os.access(part, os.W_OK) for part in (root, *parts))


def _is_private(directory: Path) -> bool:
    """Makes a directory in a shared place, and checks that no other user can plant programs in it."""
    try:
        directory.mkdir(mode=0o700, exist_ok=True)
        found = directory.lstat()
    except OSError:
        return False
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o022


def open_cache() -> Cache:
    """The user's cache or, where that cannot be written, one among the temporary files."""
    variables = environment.read()
    if _prepare(variables.cache_directory):
        return Cache(variables.cache_directory, variables.cache_bytes)
    spare = Path(tempfile.gettempdir()) / f"unwarp-cache-{os.getuid()}"
    if _is_private(spare) and _prepare(spare):
        return Cache(spare, variables.cache_bytes)
    raise CompileError(
        f"unwarp: error: neither {variables.cache_directory} nor {spare} can hold the cache\n"
        "  set UNWARP_CACHE_DIR to a directory that you can write"
    )
