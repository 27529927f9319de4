"""Gives each of several threads its own copy of a local array, inside one allocation.

Where the array is only ever read and written in elements of one size, the copies are interleaved, so that
threads that use the same index touch neighbouring addresses:

    element i of copy t is at (i * copies + t) * size

Otherwise, or when its address goes anywhere else, the copies lie one after the other.
"""

from collections.abc import Callable

from unwarp.dialects import build, effects, ir, llvm, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis.memory_objects import is_address


def _interleavable(array: Value) -> tuple[int, list[Op]] | None:
    """The one size of the array's accesses, and the ops that compute their addresses."""
    sizes, offsets, pending = set(), [], [array]
    while pending:
        for user, operand in ir.uses(pending.pop()):
            access = effects.access(user)
            if llvm.is_offset(user):
                offsets.append(user)
                pending.append(user.result)
            elif access and is_address(user, operand) and llvm.alignment_of(user) >= access.size:
                sizes.add(access.size)
            else:
                return None
    return (sizes.pop(), offsets) if len(sizes) == 1 else None


def can_interleave(array: Value) -> bool:
    return _interleavable(array) is not None


def interleave(array: Value, copies: int) -> int | None:
    """Spreads an array's elements out, and gives how far apart its copies start. None if it cannot."""
    if (found := _interleavable(array)) is None:
        return None
    for old in found[1]:
        pointer, index, scale = llvm.offset_parts(old)
        with build.before(old):
            ir.replace(old, [llvm.offset(pointer, index, scale * copies)])
    return found[0]


def replicate(alloca: Op, copies: int, which: Value, allocate: Callable[[int], Value]) -> None:
    """`which` is the thread's copy, and `allocate` provides memory for all."""
    alignment = llvm.alignment_of(alloca)
    size = -(-llvm.alloca_size(alloca) // alignment) * alignment
    stride, memory = interleave(alloca.result, copies) or size, allocate(size * copies)
    with build.before(alloca):
        copy = build.value("arith.extui", [which], types.integer(64))
        ir.replace(alloca, [llvm.offset(memory, copy, stride)])
