"""The types that kernels compute with: integers, floats, pointers, and vectors of them."""

import functools

from mlir import ir

from unwarp.dialects.ir import Type

POINTER_BYTES = 8
_INTEGERS, _SIZED = (ir.IntegerType, ir.IndexType), (ir.IntegerType, ir.FloatType)
_NUMBERS = (*_INTEGERS, ir.FloatType, ir.VectorType)


def integer(width: int) -> Type:
    return ir.IntegerType.get_signless(width)


def index() -> Type:
    return ir.IndexType.get()


def pointer() -> Type:
    return ir.Type.parse("!llvm.ptr")


def byte_array(count: int) -> Type:
    return integer(8) if count == 1 else ir.Type.parse(f"!llvm.array<{count} x i8>")


@functools.lru_cache(64)
def byte_count(array: Type) -> int:
    """The inverse of `byte_array`."""
    return 1 if is_integer(array) else int(str(array).removeprefix("!llvm.array<").split()[0])


def vector(lanes: int, element: Type) -> Type:
    return ir.VectorType.get([lanes], element)


def lane_count(type: Type) -> int | None:
    return type.shape[0] if isinstance(type, ir.VectorType) else None


def element(type: Type) -> Type:
    return type.element_type if isinstance(type, ir.VectorType) else type


def like(shape: Type, scalar: Type) -> Type:
    """`scalar`, or a vector of it if `shape` is a vector."""
    lanes = lane_count(shape)
    return scalar if lanes is None else vector(lanes, scalar)


def is_integer(type: Type) -> bool:
    return isinstance(type, _INTEGERS)


def is_float(type: Type) -> bool:
    return isinstance(type, ir.FloatType)


def is_pointer(type: Type) -> bool:
    return not isinstance(type, _NUMBERS)


def width(type: Type) -> int:
    """The bits in a scalar, or in one lane of a vector."""
    scalar = element(type)
    return scalar.width if isinstance(scalar, _SIZED) else 8 * POINTER_BYTES


def size(type: Type) -> int:
    """The bytes in a scalar, or in one lane of a vector."""
    return (width(type) + 7) // 8
