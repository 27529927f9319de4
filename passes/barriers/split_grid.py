"""Cuts the block loop at every grid barrier, as `split` cuts the thread loop at a block's.

    blocks { threads { scf.while { A; simt.grid_barrier; B } } }
becomes
    scf.while { blocks { threads { A } }; blocks { threads { B } } }

It is `split` that does it, to one loop whose threads are the whole grid's: a block's index is then just
another thing that differs between threads. What they keep from one part to the next, and the blocks' shared
and local arrays, move to the heap, with room for the whole grid.
"""

from mlir import ir as mlir

from unwarp.dialects import arith, build, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes.barriers import split
from unwarp.passes.context import PassContext

_MEETINGS = ("simt.grid_barrier",)
_STANDS_FOR = "stands_for"
"""Marks a `simt.thread_id` that means something else than the id in the grid: 0 to 2 are its axes."""
_ID_IN_BLOCK, _BLOCK_NUMBER = 3, 4
_ALIGNMENT = 256


def _placeholder(meaning: int) -> Value:
    return build.value("simt.thread_id", [], types.integer(32), {_STANDS_FOR: build.number(meaning)})


def _wide(value: Value) -> Value:
    return arith.resize(value, 64, signed=False)


class _Heap:
    """Memory for one launch."""

    def __init__(self, blocks: Op) -> None:
        self.blocks, self.end = blocks, ir.terminator(blocks.block)
        self.start = ir.ops(blocks.block)[0]

    def array(self, count: list[Value], size: Value) -> Value:
        """With an element for each point in a space of those extents."""
        with build.before(self.start):
            total = size
            for extent in count:
                total = arith.multiply(total, _wide(extent))
            memory = llvm.call("__unwarp_grid_memory", [total], types.pointer()).result
            separate = build.value("simt.separate", [memory], memory.type)
        with build.before(self.end):
            llvm.call("__unwarp_free", [memory])
        return separate

    def element_size(self, size: Value | int, alignment: int) -> Value:
        with build.before(self.start):
            known = size if isinstance(size, int) else ir.constant_of(size)
            wide = _wide(size) if known is None and not isinstance(size, int) else arith.i64(known or 0)
            return arith.binary("andi", arith.add(wide, alignment - 1), -alignment)


def _flatten(blocks: Op, threads: simt.ThreadLoop, heap: _Heap, launch: list[Value]) -> None:
    """Makes the thread loop independent of the block loop around it."""
    for op in ir.find(threads.op, "simt.thread_id"):
        op.attributes[_STANDS_FOR] = build.number(_ID_IN_BLOCK)
    for op in ir.find(threads.op, *_MEETINGS):
        ahead = ir.ops(op.block)[: ir.ops(op.block).index(op)]
        if ahead and ahead[-1].name == "simt.barrier":
            ahead[-1].erase()
    with build.before(ir.ops(threads.body)[0]):
        for axis, coordinate in enumerate(ir.arguments(ir.body(blocks))[::-1]):
            coordinate.replace_all_uses_with(arith.cast("index_cast", _placeholder(axis), types.index()))
        for op in threads.arrays:
            size = heap.element_size(simt.Array(op).size, _ALIGNMENT)
            own = arith.multiply(_wide(_placeholder(_BLOCK_NUMBER)), size)
            ir.replace(op, [llvm.offset(heap.array(launch[:3], size), own)])
        for op in llvm.allocas(threads.op):
            size = heap.element_size(llvm.alloca_size(op), llvm.alignment_of(op))
            op.result.replace_all_uses_with(
                llvm.offset(heap.array(launch, size), arith.multiply(_wide(simt.thread_id()), size))
            )
        for op in ir.body_ops(ir.body(blocks)):
            if op not in (threads.op, threads.shape) and not ir.defined_by(op.results[0], "arith.constant"):
                ir.move_here(op)
    for op in llvm.allocas(threads.op):
        op.erase()


def _wrap(part: simt.ThreadLoop, bounds: list[Value], launch: list[Value]) -> None:
    """Puts a block loop around one of the thread loops."""
    with build.before(part.op), scf.parallel(bounds) as (z, y, x):
        shape = simt.block_shape(part.sizes)
        number = arith.add(x, arith.multiply(launch[0], arith.add(y, arith.multiply(launch[1], z))))
        width, height, depth = shape.operands
        first = arith.without_overflow("muli", number, arith.multiply(width, arith.multiply(height, depth)))
        ir.substitute(part.op, dict(zip(part.shape.results, shape.results, strict=True)))
        ir.move_here(part.op)
    for op in ir.find(part.op, "simt.thread_id"):
        mark: mlir.IntegerAttr | None = ir.attribute(op, _STANDS_FOR)
        with build.before(op):
            own = simt.thread_id()
            ir.replace(
                op,
                [
                    arith.without_overflow("addi", first, own)
                    if mark is None
                    else (x, y, z, own, number)[mark.value]
                ],
            )


def _split(blocks: Op, threads: simt.ThreadLoop, context: PassContext) -> None:
    heap, launch, shape = _Heap(blocks), ir.arguments(ir.body(threads.kernel))[:6], threads.shape
    context.remark(threads.op, "the grid runs in parts, from one of its barriers to the next")
    _flatten(blocks, threads, heap, launch)
    split.cut(threads, _MEETINGS, 1, context)
    for op in ir.find(blocks, "simt.shared_alloc"):
        ir.replace(op, [heap.array(launch, heap.element_size(simt.Array(op).size, 1))])
    parts, bounds = simt.thread_loops(blocks), scf.parallel_bounds(blocks)
    with build.before(blocks):
        for op in ir.body_ops(ir.body(blocks)):
            ir.move_here(op)
    blocks.erase()
    for part in parts:
        _wrap(part, bounds, launch)
    shape.erase()


def run(kernel: Op, context: PassContext) -> None:
    for blocks in (each for each in simt.block_loops(kernel) if ir.find(each, *_MEETINGS)):
        (threads,) = simt.thread_loops(blocks)
        _split(blocks, threads, context)
        kernel.attributes[simt.IN_PARTS] = mlir.UnitAttr.get()
