"""The memory that every kernel starts from, and whose contents afterwards are its result."""

import numpy as np

_THREADS, _BLOCKS_ROOM = 2048, 4352
"""The most threads in a grid, and the words that its blocks share out among themselves."""
_ULPS = 8
"""CUDA's bound for a library function, plus that of the oracle's."""
_SHOWN = 8

_WORDS = {
    "OUT": _THREADS,  # Each thread's `h`.
    "WIDE": 1024,  # For grid-stride loops.
    "TOTALS": 256,  # For atomicAdd.
    "ZEROS": 256,  # Counters and locks, which start at 0.
    "FLAGS": 2 * _THREADS,  # What threads wait for, and what they are then handed.
    "MARKS": _THREADS,  # A second word for each thread.
    "RECORDS": 8 * _THREADS,
    "ROUGH_FLOATS": _THREADS,  # Results of library functions.
    "ROUGH_DOUBLES": 2 * _THREADS,
    "A": _BLOCKS_ROOM,
    "B": _BLOCKS_ROOM,
    "R": _BLOCKS_ROOM,
}
STARTS = {name: sum(list(_WORDS.values())[:number]) for number, name in enumerate(_WORDS)}
WORDS = sum(_WORDS.values())
_ROUGH = {"ROUGH_FLOATS": np.dtype(np.int32), "ROUGH_DOUBLES": np.dtype(np.int64)}


def declaration() -> str:
    starts = ", ".join(f"{name} = {start}" for name, start in STARTS.items())
    return f"enum {{ {starts}, WORDS = {WORDS} }};\n"


def differences(found: bytes, expected: bytes, *, exactly: bool) -> list[str]:
    """The first few. Unless `exactly`, the results of library functions may be off in their last bits."""
    lines: list[str] = []
    for name, words in _WORDS.items() if found != expected else ():
        type = _ROUGH.get(name, np.dtype(np.uint32))
        span = slice(4 * STARTS[name], 4 * (STARTS[name] + words))
        one, other = (np.frombuffer(each[span], type) for each in (found, expected))
        wrong = one != other
        if name in _ROUGH and not exactly:
            wrong &= ((one < 0) != (other < 0)) | (np.abs(one - other) > _ULPS)
        lines += (
            f"{name}[{at}] is {one[at]:#x}, not {other[at]:#x}" for at in np.flatnonzero(wrong)[:_SHOWN]
        )
    return lines
