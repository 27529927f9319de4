"""Checks what a launch has besides arguments: its grid, its block and its dynamic shared memory."""

import math
import operator
from typing import Any

from unwarp.build.specializer import Shape
from unwarp.dialects.limits import MAX_BLOCK, MAX_GRID, MAX_SHARED_BYTES, MAX_THREADS
from unwarp.loader.interface import Signature


def _extents(given: Any, what: str, limits: Shape, kernel: str) -> Shape:
    if type(given) is int and 0 < given <= limits[0]:
        return given, 1, 1
    if type(given) is tuple and 1 <= len(given) <= 3:
        x, y, z = (*given, 1, 1)[:3]
        if (
            type(x) is type(y) is type(z) is int
            and 0 < x <= limits[0]
            and 0 < y <= limits[1]
            and 0 < z <= limits[2]
        ):
            return x, y, z
    try:
        is_sequence = isinstance(given, tuple | list) or getattr(given, "ndim", 0) == 1
        extents = list(map(operator.index, given if is_sequence else (given,)))
    except TypeError:
        problem = f"the {what} must be an integer or a tuple of integers, not {given!r}"
        raise TypeError(f"kernel '{kernel}': {problem}") from None
    if not 1 <= len(extents) <= 3:
        raise ValueError(f"kernel '{kernel}': the {what} must have 1 to 3 extents, not {len(extents)}")
    for axis, extent, limit in zip("xyz", extents, limits, strict=False):
        if not 1 <= extent <= limit:
            raise ValueError(
                f"kernel '{kernel}': the {what}'s {axis} must be from 1 to {limit}, not {extent}"
            )
    x, y, z, *_ = (*extents, 1, 1)
    return x, y, z


def read(key: object, kernel: str) -> tuple[Shape, Shape]:
    """The grid and the block in `kernel[key]`."""
    if not isinstance(key, tuple) or len(key) != 2:
        raise TypeError(f"kernel '{kernel}': a launch is written kernel[grid, block](..., shared_mem=bytes)")
    grid, block = _extents(key[0], "grid", MAX_GRID, kernel), _extents(key[1], "block", MAX_BLOCK, kernel)
    if (threads := math.prod(block)) > MAX_THREADS:
        raise ValueError(f"kernel '{kernel}': a block has at most {MAX_THREADS} threads, not {threads}")
    return grid, block


def check_resources(kernel: Signature, block: Shape, shared_mem: Any) -> int:
    """Returns the bytes of dynamic shared memory."""
    if (threads := math.prod(block)) > kernel.max_threads:
        problem = f"its __launch_bounds__ allow a block {kernel.max_threads} threads, not {threads}"
        raise ValueError(f"kernel '{kernel.name}': {problem}")
    if not hasattr(shared_mem, "__index__"):
        raise TypeError(f"kernel '{kernel.name}': shared_mem must be a number of bytes, not {shared_mem!r}")
    room = max(MAX_SHARED_BYTES - kernel.shared_bytes, 0)
    if not 0 <= shared_mem <= room:
        raise ValueError(
            f"kernel '{kernel.name}': shared_mem must be from 0 to {room} bytes, not {shared_mem}"
        )
    return operator.index(shared_mem)
