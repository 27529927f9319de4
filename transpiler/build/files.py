"""Writes files so that a reader finds the old contents or the new, and nothing in between."""

import os
from pathlib import Path

from unwarp.errors import CompileError


def replace(path: Path, contents: bytes, *, executable: bool = False) -> None:
    temporary = path.with_name(f".unwarp-{os.urandom(8).hex()}")
    try:
        descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o777 if executable else 0o666)
        with os.fdopen(descriptor, "wb") as file:
            file.write(contents)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def update(path: Path, contents: bytes, *, executable: bool = False) -> None:
    """Leaves alone a file that has these contents already, so that it does not look changed."""
    if not path.is_file() or path.read_bytes() != contents:
        replace(path, contents, executable=executable)


def deliver(path: Path, contents: bytes, *, executable: bool = False) -> None:
    """Writes an output that the user named, which may be a symbolic link or a device such as /dev/null."""
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(contents)
        else:
            replace(path.resolve(), contents, executable=executable)
    except OSError as error:
        raise CompileError(f"{path}: error: cannot write this file: {error.strerror}") from error
