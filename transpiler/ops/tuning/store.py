"""Writes the file of tuned schedules. `operators/tuned.cpp` is the one reader that judges it."""

import fcntl
import os
import sys
from pathlib import Path

from unwarp.build import files
from unwarp.errors import CompileError
from unwarp.ops.binding import ffi, lib
from unwarp.ops.tuning.schedule import Problem, Schedule

_HEADER = b"unwarp schedules 1"
_BETWEEN = b" : "


def file() -> Path:
    name = os.fsdecode(ffi.string(lib.unwarp_schedules_file()))
    if not name:
        raise CompileError("unwarp: error: there is no home directory; set UNWARP_SCHEDULES to a file")
    return Path(name)


def _fields(**values: object) -> bytes:
    parts = {name: value if isinstance(value, tuple) else (value,) for name, value in values.items()}
    return " ".join(f"{name}={','.join(map(str, value))}" for name, value in parts.items()).encode()


def _key(problem: Problem) -> bytes:
    return _fields(
        cpu=ffi.string(lib.unwarp_cpu_name()).decode(),
        features=lib.unwarp_features(),
        threads=problem.threads,
        operation=problem.operation,
        type=problem.type,
        sizes=(problem.batch, problem.m, problem.n, problem.k),
        orders=(problem.a_order, problem.b_order),
        taps=problem.taps,
        image=(problem.winograd_height, problem.winograd_width),
    )


def _value(schedule: Schedule) -> bytes:
    m, n, k, batch, copy_a, copy_b, winograd = schedule
    return _fields(m=m, n=n, k=k, batch=batch, copies=(copy_a, copy_b), winograd=winograd)


def _sound_lines(path: Path) -> list[bytes]:
    """The entries of the file. A damaged one is moved aside, and one of a later version is refused."""
    status = lib.unwarp_load_schedules()
    if not status:
        return [line for line in path.read_bytes().splitlines()[1:] if line.strip()] if path.exists() else []
    cause = ffi.string(lib.unwarp_last_error()).decode()
    if status != lib.UNWARP_INVALID or not os.access(path, os.R_OK):
        raise CompileError(f"{path}: error: {cause}; set UNWARP_SCHEDULES to another file")
    spare = path.with_name(f"{path.name}.damaged")
    path.replace(spare)
    print(f"{path}: warning: {cause}; it is now {spare.name}, and a new file is begun", file=sys.stderr)
    return []


def update(schedules: dict[Problem, Schedule]) -> None:
    """Adds these, and keeps all else that the file holds, even what another tuner has just put there."""
    path = file().resolve()
    if path.exists() and not path.is_file():
        raise CompileError(f"{path}: error: this is not a plain file; set UNWARP_SCHEDULES to one")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_name(f"{path.name}.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        lines = {line.partition(_BETWEEN)[0]: line for line in _sound_lines(path)}
        if schedules:
            lines |= {
                _key(problem): _key(problem) + _BETWEEN + _value(best) for problem, best in schedules.items()
            }
            files.replace(path, b"\n".join([_HEADER, *sorted(lines.values()), b""]))
            lib.unwarp_load_schedules()
