"""What ran where, and for how long."""

import contextlib
import ctypes
import threading
import time
from collections.abc import Iterator
from typing import NamedTuple

from unwarp.torch import device

LIBRARY, KERNEL, PYTORCH = "library", "kernel", "pytorch"
_Recorder = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_bool, ctypes.c_int64, ctypes.c_double)


class Row(NamedTuple):
    operator: str
    place: str
    """`library` for the microkernels, `kernel` for transpiled CUDA, or `pytorch`."""
    calls: int
    seconds: float
    share: float


class Report:
    """The operators that compiled graphs and the `cuda` device ran. Printing it gives a table."""

    def __init__(self) -> None:
        self._totals: dict[tuple[str, str], tuple[int, float]] = {}
        self._lock = threading.Lock()

    def _add(self, operator: str, place: str, seconds: float, calls: int) -> None:
        with self._lock:
            earlier, before = self._totals.get((operator, place), (0, 0.0))
            self._totals[operator, place] = earlier + calls, before + seconds

    @property
    def rows(self) -> list[Row]:
        """The slowest first."""
        _collect_from_device()
        with self._lock:
            totals = dict(self._totals)
        whole = sum(seconds for _, seconds in totals.values()) or 1.0
        rows = [Row(*key, calls, seconds, seconds / whole) for key, (calls, seconds) in totals.items()]
        return sorted(rows, key=lambda row: -row.seconds)

    @property
    def share(self) -> float:
        """The fraction of operator time that was spent in unwarp's library and kernels."""
        return sum(row.share for row in self.rows if row.place != PYTORCH)

    def __str__(self) -> str:
        rows = self.rows
        if not rows:
            return "no operator ran in a compiled graph or on the device"
        lines = [f"{'share':>6} {'ms':>10} {'calls':>7}  {'where':8} operator"]
        lines += [
            f"{r.share:6.1%} {r.seconds * 1e3:10.3f} {r.calls:7}  {r.place:8} {r.operator}" for r in rows
        ]
        return "\n".join([*lines, f"{self.share:.1%} of operator time in unwarp's library and kernels"])


open_reports: list[Report] = []


class _Untimed(threading.local):
    seconds = 0.0


_untimed = _Untimed()


def clock() -> float:
    """Seconds, which stand still while an operator is being compiled."""
    return time.perf_counter() - _untimed.seconds


@contextlib.contextmanager
def untimed() -> Iterator[None]:
    start = clock()
    try:
        yield
    finally:
        _untimed.seconds += clock() - start


def record(operator: str, place: str, seconds: float, calls: int = 1) -> None:
    for each in tuple(open_reports):
        each._add(operator, place, seconds, calls)


def _record_for_device(name: bytes, is_ours: bool, calls: int, seconds: float) -> None:
    record(name.decode().replace("::", "."), LIBRARY if is_ours else PYTORCH, seconds, calls)


def _tell_device(name: str, argument: object) -> None:
    if device.is_installed():
        device.call(name, argument)


def _collect_from_device() -> None:
    _tell_device("take_timings", _Recorder(_record_for_device))


@contextlib.contextmanager
def timed_by_caller() -> Iterator[None]:
    """Keeps the device from counting this thread's operators a second time."""
    _tell_device("pause_timing", True)
    try:
        yield
    finally:
        _tell_device("pause_timing", False)


@contextlib.contextmanager
def report() -> Iterator[Report]:
    """Times every operator that a compiled graph or the device runs meanwhile, in any thread."""
    made = Report()
    _collect_from_device()
    open_reports.append(made)
    _tell_device("time_operators", True)
    try:
        yield made
    finally:
        _collect_from_device()
        open_reports.remove(made)
        _tell_device("time_operators", bool(open_reports))
