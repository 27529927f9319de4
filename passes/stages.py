"""The passes, in the order in which they take a kernel from one stage to the next."""

from collections.abc import Callable
from dataclasses import dataclass

from unwarp.dialects import ir, simt
from unwarp.dialects.ir import Op
from unwarp.passes import settle, simplify
from unwarp.passes.barriers import (
    eliminate_barriers,
    forward_loads,
    forward_tiles,
    hoist_invariants,
    merge_arms,
    move_barriers,
    promote_shared,
    promote_sums,
    reload_shared,
    split,
    split_grid,
)
from unwarp.passes.context import PassContext
from unwarp.passes.lowering import (
    gpu_arithmetic,
    landings,
    lower_atomics,
    lower_products,
    merge_parallel,
    openmp,
    outline_loops,
    shield,
    shortcut_openmp,
)
from unwarp.passes.raising import count_loops, flags, products, scans, step_warps, structure, unroll
from unwarp.passes.scheduling import (
    choose_lanes,
    clip_threads,
    collapse,
    compact_arrays,
    drop_axes,
    fill_by_rows,
    fuse_blocks,
    interchange,
    jam_rows,
    privatize_atomics,
    thin_threads,
    transpose_arrays,
    transpose_rows,
    unswitch,
)
from unwarp.passes.scheduling.interior import blocks, threads
from unwarp.passes.vectorizing import forward_lanes, lower_scans, narrow_integers, search_together, vectorize


@dataclass(frozen=True)
class Pass:
    name: str
    run: Callable[[Op, PassContext], None]
    optional: bool = False


_SIMPLIFY = Pass("simplify", simplify.run)
_PROMOTE = Pass("promote-shared", promote_shared.run, optional=True)
_FORWARD = Pass("forward-loads", forward_loads.run, optional=True)
_LICM = Pass("licm", hoist_invariants.serial, optional=True)
_PARALLEL_LICM = Pass("parallel-licm", hoist_invariants.parallel, optional=True)
_ELIMINATE = Pass("eliminate-barriers", eliminate_barriers.run, optional=True)
_COLLAPSE = Pass("collapse-rows", collapse.run, optional=True)
_SETTLE = Pass("settle-tests", settle.run, optional=True)

STAGES: dict[str, tuple[Pass, ...]] = {
    "parallel": (Pass("structure", structure.run),),
    "optimized": (
        Pass("step-warps", step_warps.run),
        Pass("split-grid", split_grid.run),
        _FORWARD,
        _PROMOTE,
        _SIMPLIFY,
        _LICM,
        _ELIMINATE,
        _FORWARD,
        _PROMOTE,
        _PARALLEL_LICM,
        Pass("move-barriers", move_barriers.run, optional=True),
        _SIMPLIFY,
    ),
    "openmp": (
        Pass("drop-axes", drop_axes.run, optional=True),
        Pass("raise-flags", flags.run, optional=True),
        _SIMPLIFY,
        Pass("fill-by-rows", fill_by_rows.run, optional=True),
        Pass("unroll", unroll.run, optional=True),
        Pass("count-loops", count_loops.run, optional=True),
        _SIMPLIFY,
        Pass("interior-blocks", blocks.run, optional=True),
        _SIMPLIFY,
        _LICM,
        _PARALLEL_LICM,
        Pass("forward-tiles", forward_tiles.run, optional=True),
        _SIMPLIFY,
        _PROMOTE,
        Pass("merge-arms", merge_arms.run, optional=True),
        _SIMPLIFY,
        _ELIMINATE,
        _FORWARD,
        Pass("promote-sums", promote_sums.run, optional=True),
        _SIMPLIFY,
        Pass("reload-shared", reload_shared.run, optional=True),
        Pass("transpose-arrays", transpose_arrays.run, optional=True),
        _SIMPLIFY,
        Pass("fuse-blocks", fuse_blocks.run, optional=True),
        _SIMPLIFY,
        Pass("raise-products", products.run, optional=True),
        Pass("interchange", interchange.run, optional=True),
        _SIMPLIFY,
        Pass("split", split.run),
        _SIMPLIFY,
        _COLLAPSE,
        Pass("interior-threads", threads.run, optional=True),
        _SIMPLIFY,
        Pass("unswitch", unswitch.run, optional=True),
        Pass("clip-threads", clip_threads.run, optional=True),
        Pass("thin-threads", thin_threads.run, optional=True),
        _SETTLE,
        _SIMPLIFY,
        _COLLAPSE,
        Pass("narrow-integers", narrow_integers.run, optional=True),
        _SIMPLIFY,
        Pass("raise-scans", scans.run, optional=True),
        Pass("compact-arrays", compact_arrays.run, optional=True),
        Pass("choose-lanes", choose_lanes.run, optional=True),
        Pass("transpose-rows", transpose_rows.run, optional=True),
        Pass("jam-rows", jam_rows.run, optional=True),
        _SIMPLIFY,
        _FORWARD,
        Pass("privatize-atomics", privatize_atomics.run, optional=True),
        Pass("mark-atomics", lower_atomics.mark, optional=True),
        _SETTLE,
        Pass("search-together", search_together.run, optional=True),
        Pass("vectorize", vectorize.run),
        Pass("lower-scans", lower_scans.run),
        Pass("lower-products", lower_products.run),
        Pass("lower-atomics", lower_atomics.run),
        Pass("openmp", openmp.run),
        Pass("merge-parallel", merge_parallel.run, optional=True),
        _SIMPLIFY,
        Pass("forward-lanes", forward_lanes.run, optional=True),
        Pass("gpu-arithmetic", gpu_arithmetic.run),
        Pass("shield", shield.run),
        Pass("outline-loops", outline_loops.run, optional=True),
    ),
    "llvm": (Pass("shortcut-openmp", shortcut_openmp.run, optional=True), Pass("landings", landings.run)),
}

BY_NAME = {each.name: each for passes in STAGES.values() for each in passes}
SWITCHES = (
    *(name for name, each in BY_NAME.items() if each.optional),
    "minimum-cut",
    "vectorize",
    "full-vectors",
    "live-lanes",
    "prefetch",
    "wide-vectors",
)
"""What can be switched off. Those that are no pass of their own are parts of `split` or `vectorize`."""


def run(step: Pass, module: Op, context: PassContext) -> None:
    for kernel in simt.kernels(module):
        context.kernel = ir.symbol_name(kernel)
        step.run(kernel, context)


def advance(module: Op, start: str, end: str, context: PassContext) -> None:
    names = list(STAGES)
    for stage in names[names.index(start) + 1 : names.index(end) + 1]:
        for step in STAGES[stage]:
            if not (step.optional and step.name in context.disabled):
                run(step, module, context)
        module.verify()
