"""The `simt` dialect, and the form of a kernel.

    func.func @kernel(%grid.x, .y, .z, %block.x, .y, .z, %dynamic_shared_bytes, %chunks, parameters...) {
      scf.parallel (%z, %y, %x) over the grid {
        %bounds:3 = simt.block_shape(%block.x, %block.y, %block.z)
        %tile = simt.shared_alloc(%bytes)
        scf.parallel (%z, %y, %x) over %bounds {
          ... simt.barrier ...

`block_shape` hides even constant extents from upstream passes, and stands between the two loops, so that
`canonicalize` can neither fuse them nor drop a loop with one iteration.

`shared_alloc` is memory of one block. `thread_id` is the linear id in the block. `barrier` waits for every
thread of the block that has not finished, and `barrier_count` also counts their true predicates.
`grid_barrier` follows a `barrier`, and waits for the other blocks too. `wait_point` is a barrier in place of,
or inside, a polling loop, which is only valid if the whole block polls together.
`sync_warp`, `shuffle`, `ballot` and `active_mask` act on 32 consecutive linear ids. So does `mma`, one small
matrix product, whose operands `runtime/include/unwarp/matrix_product.h` describes.

The other ops only live inside the `openmp` stage. `blocks_left` says how many blocks of this row, counting
this one, its worker may run next, and `blocks_done` how many of those it did run. `separate` gives a pointer
into an allocation that, if it is written, no other `separate` pointer leads to. At `product` the block's
threads wait while it adds a matrix product to `sums`, with the arguments of `runtime/kernels/products.cpp`.
`scan` replaces each of some integers by the combination of all up to it, and `reduce` only the last.
`reduce` takes floats too, and adds them in pairs of neighbours, then in pairs of pairs, and so on.
`poll` gives the first answer of the threads that happen to run together, and whether they all gave it.

Inside a kernel, `arith` has the GPU's semantics: division never traps, shifts clamp their distance, and
conversion from float to integer saturates. The `gpu-arithmetic` pass spells that out for the CPU.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mlir import ir as mlir
from mlir._mlir_libs import _mlirDialectsIRDL

from unwarp.dialects import arith, build, ir, limits, scf, types
from unwarp.dialects.ir import Block, Op, Type, Value

WARP_SIZE, MAX_THREADS = limits.WARP_SIZE, limits.MAX_THREADS
MAX_BLOCK, MAX_GRID = limits.MAX_BLOCK, limits.MAX_GRID
LONGEST_RUN = 4096
"""The most that `blocks_left` gives."""
LAUNCH_PARAMETERS = 8

BARRIERS = ("simt.barrier", "simt.barrier_count", "simt.wait_point")
MEETINGS = (*BARRIERS, "simt.product")
"""Where a thread loop must be cut."""
WARP_OPS = ("simt.sync_warp", "simt.shuffle", "simt.ballot", "simt.active_mask", "simt.mma")
KERNEL = "simt.kernel"
"""Marks a kernel, and gives its name in the source."""
ALLOCATION = "simt.allocation"
"""Numbers pointer parameters. Those with different numbers lead to different allocations."""
USUAL = "simt.usual"
"""The value that most launches are likely to give an integer parameter."""
FLUSHES = "simt.flushes"
"""Marks a kernel whose arithmetic takes subnormal operands and results for zero."""
INTEGER_COMBINERS = ("addi", "ori", "xori", "andi", "minsi", "maxsi", "minui", "maxui")
"""The `arith` ops that give the same bits in any order."""
COMBINERS = (*INTEGER_COMBINERS, "minnumf", "maxnumf", "addf")
IN_PARTS = "simt.in_parts"
"""Marks a kernel whose block loop has been cut at its grid barriers."""
COMBINER = "combiner"
"""Names the `arith` op of a `reduce` or a `scan`."""
RUN = "simt.run"
"""Marks the loop over a run of neighbouring blocks."""
GRAIN = "simt.grain"
"""Of a block loop: how many neighbouring blocks a worker should get at once, if there are enough."""
TURNED = "simt.turned"
"""Marks a block loop whose x and y have changed places."""
_MOST_THREADS, _MARGIN = "most_threads", "margin"
_UPSTREAM_DIALECTS = ["arith", "cf", "func", "irdl", "llvm", "math", "omp", "scf", "ub", "vector"]


def new_context() -> mlir.Context:
    # The bindings would look for this module again at each of the dialect's ops.
    sys.modules.setdefault("mlir.dialects.simt", sys.modules[__name__])
    context = mlir.Context(load_on_create_dialects=_UPSTREAM_DIALECTS)
    context.enable_multithreading(False)
    with context:
        _mlirDialectsIRDL.load_dialects(mlir.Module.parse(Path(__file__).with_suffix(".mlir").read_text()))
    return context


def kernels(module: Op) -> list[Op]:
    return [op for op in ir.ops(ir.body(module)) if KERNEL in op.attributes]


def new_kernel(symbol: str, title: str, parameters: Sequence[tuple[Type, dict[str, mlir.Attribute]]]) -> Op:
    """Each parameter comes with its attributes: `llvm.noalias`, `llvm.readonly`, ALLOCATION or USUAL."""
    everything = [*[(types.integer(32), {})] * LAUNCH_PARAMETERS, *parameters]
    argument_types = [type for type, _ in everything]
    marks = [mlir.DictAttr.get(each) for _, each in everything]
    attributes = {
        "sym_name": mlir.StringAttr.get(symbol),
        "function_type": mlir.TypeAttr.get(mlir.FunctionType.get(argument_types, [])),
        "arg_attrs": mlir.ArrayAttr.get(marks),
        KERNEL: mlir.StringAttr.get(title),
    }
    kernel = build.op("func.func", [], [], attributes, regions=1)
    build.new_block(kernel, 0, argument_types)
    return kernel


def parameter_marks(parameter: Value) -> dict[str, mlir.Attribute]:
    marks = ir.attribute(ir.owner(ir.defining_block(parameter)), "arg_attrs")
    return {} if marks is None else {each.name: each.attr for each in marks[ir.position(parameter)]}


def usual_value(parameter: Value) -> int | None:
    found: mlir.IntegerAttr | None = parameter_marks(parameter).get(USUAL)
    return None if found is None else int(found.value)


def block_shape(extents: Sequence[Value], most_threads: int = MAX_THREADS) -> Op:
    """Only several blocks that run as one have more threads than CUDA allows."""
    attributes = {} if most_threads <= MAX_THREADS else {_MOST_THREADS: build.number(most_threads)}
    return build.op("simt.block_shape", extents, [types.index()] * 3, attributes)


def shared_alloc(size: Value | int) -> Value:
    return build.value(
        "simt.shared_alloc", [arith.i32(size) if isinstance(size, int) else size], types.pointer()
    )


@dataclass(frozen=True)
class Array:
    """A `shared_alloc`. Sizes are in bytes."""

    op: Op

    @property
    def size(self) -> Value:
        return self.op.operands[0]

    @property
    def known_size(self) -> int | None:
        return ir.constant_of(self.size)

    @property
    def margin(self) -> int:
        """How much code may touch on either side, as long as it leaves that as it was."""
        return 0 if (found := ir.attribute(self.op, _MARGIN)) is None else int(found.value)

    def pad(self, margin: int) -> None:
        self.op.attributes[_MARGIN] = build.number(max(margin, self.margin))


def dynamic_shared_bytes() -> Value:
    """Of the kernel that is being built."""
    kernel = next(
        op for op in ir.ancestors(ir.owner(mlir.InsertionPoint.current.block)) if KERNEL in op.attributes
    )
    return ir.arguments(ir.body(kernel))[6]


def thread_id() -> Value:
    return build.value("simt.thread_id", [], types.integer(32))


def row_id() -> Value:
    """Numbers the rows of the thread loop that is being built."""
    around = ir.owner(mlir.InsertionPoint.current.block)
    loop = ThreadLoop(next(filter(is_thread_loop, (around, *ir.ancestors(around)))))
    _, y, z = (arith.cast("index_cast", each, types.integer(32)) for each in loop.coordinates)
    return arith.without_overflow("addi", y, arith.without_overflow("muli", z, loop.sizes[1]))


def barrier() -> Op:
    return build.op("simt.barrier")


@contextmanager
def thread_loop(shape: Op, starts: Sequence[Value] = ()) -> Iterator[list[Value]]:
    """Gives the thread's x, y and z."""
    lowest = [arith.cast("index_cast", each, types.index()) for each in starts[::-1]]
    with scf.parallel(ir.results(shape)[::-1], lowest) as coordinates:
        yield coordinates[::-1]


def is_thread_loop(op: Op) -> bool:
    return op.name == "scf.parallel" and bool(ir.defined_by(scf.parallel_bounds(op)[0], "simt.block_shape"))


@dataclass(frozen=True)
class ThreadLoop:
    op: Op

    @property
    def body(self) -> Block:
        return ir.body(self.op)

    @property
    def shape(self) -> Op:
        return ir.defining_op(scf.parallel_bounds(self.op)[0])

    @property
    def coordinates(self) -> list[Value]:
        """The induction variables for x, y and z."""
        return ir.arguments(self.body)[::-1]

    @property
    def sizes(self) -> list[Value]:
        """Where x, y and z end."""
        return ir.operands(self.shape)

    @property
    def extents(self) -> list[int | None]:
        """The sizes that are known."""
        return [ir.constant_of(size) for size in self.sizes]

    @property
    def starts(self) -> list[Value]:
        """Where x, y and z start, as indices. That is at zero, until the loop is clipped."""
        return ir.operands(self.op)[2::-1]

    @property
    def starts_at_zero(self) -> bool:
        return all(ir.constant_of(each) == 0 for each in self.starts)

    @property
    def arrays(self) -> list[Op]:
        """The `shared_alloc` ops beside it."""
        return [op for op in ir.ops(self.op.block) if op.name == "simt.shared_alloc"]

    @property
    def kernel(self) -> Op:
        return next(op for op in ir.ancestors(self.op) if KERNEL in op.attributes)

    @property
    def max_threads(self) -> int:
        x, y, z = self.extents
        most = ir.attribute(self.shape, _MOST_THREADS)
        return x * y * z if x and y and z else MAX_THREADS if most is None else int(most.value)

    @property
    def may_have_several_warps(self) -> bool:
        return self.extents[0] is None or self.max_threads > WARP_SIZE


def loop_around(value: Value) -> ThreadLoop:
    """The thread loop that has just been built, from one of its coordinates."""
    return ThreadLoop(ir.owner(ir.defining_block(value)))


def thread_loops(kernel: Op) -> list[ThreadLoop]:
    return [ThreadLoop(op) for op in ir.outline(kernel, is_thread_loop) if is_thread_loop(op)]


def block_loops(kernel: Op) -> list[Op]:
    return [
        op
        for op in ir.outline(kernel, lambda op: op.name == "scf.parallel")
        if op.name == "scf.parallel" and not is_thread_loop(op)
    ]


def runs(kernel: Op) -> list[scf.Counted]:
    return [scf.Counted(op) for op in ir.outline(kernel, is_thread_loop) if RUN in op.attributes]


def barrier_holders(root: Op, names: Sequence[str] = MEETINGS) -> set[Op]:
    """Each barrier under `root`, and each op below `root` that holds one."""
    holders: set[Op] = set()
    for barrier in ir.find(root, *names):
        for op in (barrier, *ir.ancestors(barrier)):
            if op == root or op in holders:
                break
            holders.add(op)
    return holders
