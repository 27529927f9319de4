"""What tracing recorded about a node. Symbolic sizes are read from their examples, which adds no guard."""

import operator
import weakref
from collections.abc import Sequence
from typing import Any, cast

import torch
from torch import fx

from unwarp.torch import device
from unwarp.torch.backend.operators.base import Order, dense_strides, stride_order

aten: Any = torch.ops.aten
_devices: weakref.WeakKeyDictionary[fx.Graph, torch.device] = weakref.WeakKeyDictionary()


def value(node: object) -> Any:
    return node.meta.get("val") if isinstance(node, fx.Node) else None


def _examples(sizes: Sequence[int | torch.SymInt]) -> tuple[Any, ...]:
    return tuple(size if isinstance(size, int) else size.node.hint for size in sizes)


def shape(node: object) -> tuple[int, ...]:
    return _examples(value(node).shape)


def strides(node: object) -> tuple[int, ...]:
    return _examples(value(node).stride())


def device_of(graph: fx.Graph) -> torch.device:
    """Where our operators run in this graph: on the first `cuda` device that it uses, or else on the CPU."""
    if graph not in _devices:
        used = (tensor.device for tensor in map(value, graph.nodes) if isinstance(tensor, torch.Tensor))
        ours = (each for each in used if each.type == "cuda" and device.is_installed())
        _devices[graph] = next(ours, torch.device("cpu"))
    return _devices[graph]


def is_plain(node: object, *dtypes: torch.dtype) -> bool:
    """Whether it is an ordinary tensor in memory, not empty, and of a size that no data decides."""
    tensor = value(node)
    return (
        isinstance(tensor, torch.Tensor)
        and (not dtypes or tensor.dtype in dtypes)
        and tensor.device == device_of(cast(fx.Node, node).graph)
        and tensor.layout == torch.strided
        and not (tensor.is_nested or tensor.is_neg() or tensor.is_conj() or tensor._is_zerotensor())
        and all(shape(node))
        and None not in strides(node)
    )


def are_floats(*nodes: object) -> bool:
    """Whether each is a plain float32 tensor, or absent."""
    return all(node is None or is_plain(node, torch.float32) for node in nodes)


def dense_order(node: object) -> Order | None:
    """The order of its axes in memory, if it fills its storage from the start."""
    if not is_plain(node) or _examples([value(node).storage_offset()]) != (0,):
        return None
    sizes, steps = shape(node), strides(node)
    order = stride_order(sizes, steps)
    fits = all(n == 1 or a == b for n, a, b in zip(sizes, steps, dense_strides(sizes, order), strict=True))
    return order if fits else None


def arguments(node: fx.Node) -> list[Any]:
    """All of an ATen call's arguments in the order of its schema, defaults included."""
    later = node.target._schema.arguments[len(node.args) :]  # type: ignore[union-attr]
    return [*node.args, *(node.kwargs.get(each.name, each.default_value) for each in later)]


def are_constants(*values: Any) -> bool:
    found: list[fx.Node] = []
    fx.node.map_arg(values, found.append)
    return not found


def viewed(node: fx.Node) -> fx.Node | None:
    """The node that this one is a view or a part of."""
    is_view = isinstance(node.target, torch._ops.OpOverload) and node.target.is_view
    source = node.args[0] if is_view or node.target in (operator.getitem, aten._unsafe_view.default) else None
    return source if isinstance(source, fx.Node) else None


def root(node: fx.Node) -> fx.Node:
    """The node that made the memory which this one views."""
    while source := viewed(node):
        node = source
    return node


def mutates(node: fx.Node) -> bool:
    return isinstance(node.target, torch._ops.OpOverload) and node.target._schema.is_mutable


def outputs(graph: fx.Graph) -> list[Any]:
    results = graph.output_node().args[0]
    return list(results) if isinstance(results, list | tuple) else [results]
