"""Creates ops at the current insertion point and location."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from mlir import ir

from unwarp.dialects.ir import Block, Op, Type, Value


def op(
    name: str,
    operands: Sequence[Value] = (),
    results: Sequence[Type] = (),
    attributes: Mapping[str, ir.Attribute] | None = None,
    regions: int = 0,
    successors: Sequence[Block] | None = None,
) -> Op:
    created: Any = ir.Operation.create(
        name, list(results), list(operands), dict(attributes or {}), successors, regions
    )
    operation: Op = created.operation
    return operation


def value(
    name: str, operands: Sequence[Value], result: Type, attributes: Mapping[str, ir.Attribute] | None = None
) -> Value:
    return op(name, operands, [result], attributes).result


def number(content: int, width: int = 64) -> ir.Attribute:
    return ir.IntegerAttr.get(ir.IntegerType.get_signless(width), content)


def unit() -> ir.Attribute:
    return ir.UnitAttr.get()


def segments(*sizes: int) -> dict[str, ir.Attribute]:
    """Says how an op with several variadic operands divides them."""
    return {"operandSegmentSizes": ir.DenseI32ArrayAttr.get(list(sizes))}


def new_block(holder: Op, region: int = 0, argument_types: Sequence[Type] = ()) -> Block:
    return holder.regions[region].blocks.append(*argument_types)


@contextmanager
def before(anchor: Op) -> Iterator[None]:
    with ir.InsertionPoint(anchor), anchor.location:
        yield


@contextmanager
def after(anchor: Op) -> Iterator[None]:
    with ir.InsertionPoint.after(anchor), anchor.location:
        yield


def at_start(block: Block) -> ir.InsertionPoint:
    return ir.InsertionPoint.at_block_begin(block)


def at_end(block: Block) -> ir.InsertionPoint:
    return ir.InsertionPoint(block)
