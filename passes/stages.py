"""The passes, in the order in which they take a kernel from one stage to the next."""

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from unwarp.dialects import ir, simt
from unwarp.dialects.ir import Op
from unwarp.passes import effort, settle, simplify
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
    rename_arrays,
    split,
    split_grid,
    unused_arms,
)
from unwarp.passes.context import PassContext
from unwarp.passes.effort import Effort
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
from unwarp.passes.raising import (
    choices,
    count_loops,
    flags,
    products,
    scans,
    selects,
    step_warps,
    structure,
    unroll,
    updates,
    usual_counts,
)
from unwarp.passes.scheduling import (
    clip_threads,
    collapse,
    compact_arrays,
    cut_rows,
    drop_axes,
    end_sweeps,
    fill_by_rows,
    fuse_blocks,
    gather_first,
    interchange,
    lift_loops,
    pool_tickets,
    privatize_atomics,
    reroll,
    schedule,
    share_halos,
    spread_atomics,
    strides,
    thin_threads,
    transpose_arrays,
    turn_axes,
    unswitch,
)
from unwarp.passes.scheduling.interior import blocks, columns, threads
from unwarp.passes.vectorizing import forward_lanes, lower_scans, narrow_integers, search_together, vectorize


@dataclass(frozen=True)
class Pass:
    name: str
    run: Callable[[Op, PassContext], None]
    optional: bool = False
    effort: Effort = Effort.LEAST
    """What a kernel must be worth to get it."""


def _optional(name: str, run: Callable[[Op, PassContext], None], effort: Effort = Effort.LOW) -> Pass:
    return Pass(name, run, True, effort)


def _with_effort(effort: Effort, *steps: Pass) -> Iterable[Pass]:
    return (replace(each, effort=max(effort, each.effort)) for each in steps)


_SIMPLIFY = Pass("simplify", simplify.run)
_TIDY = replace(_SIMPLIFY, effort=Effort.LOW)
_PROMOTE = _optional("promote-shared", promote_shared.run)
_FORWARD = _optional("forward-loads", forward_loads.run)
_LICM = _optional("licm", hoist_invariants.serial)
_PARALLEL_LICM = _optional("parallel-licm", hoist_invariants.parallel)
_ELIMINATE = _optional("eliminate-barriers", eliminate_barriers.run)
_COLLAPSE = _optional("collapse-rows", collapse.run)
_SETTLE = _optional("settle-tests", settle.run)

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
        *_with_effort(Effort.FULL, _FORWARD, _PROMOTE),
        _PARALLEL_LICM,
        _optional("move-barriers", move_barriers.run),
        _TIDY,
    ),
    "openmp": (
        _optional("drop-axes", drop_axes.run),
        _optional("turn-axes", turn_axes.run),
        _optional("raise-flags", flags.run),
        _optional("unroll-steps", unroll.steps),
        _TIDY,
        _optional("fill-by-rows", fill_by_rows.run),
        _optional("usual-counts", usual_counts.run, Effort.FULL),
        _optional("unroll", unroll.run),
        _optional("raise-choices", choices.run),
        _optional("raise-updates", updates.run, Effort.FULL),
        _optional("count-loops", count_loops.run, Effort.LEAST),
        _SIMPLIFY,
        *_with_effort(
            Effort.FULL,
            _optional("interior-blocks", blocks.run),
            _SIMPLIFY,
            _optional("count-again", count_loops.finish),
            _LICM,
            _PARALLEL_LICM,
            _optional("unused-arms", unused_arms.run),
            _optional("rename-arrays", rename_arrays.run),
        ),
        _optional("forward-tiles", forward_tiles.run),
        *_with_effort(
            Effort.FULL,
            _SIMPLIFY,
            _PROMOTE,
            _optional("merge-arms", merge_arms.run),
            _SIMPLIFY,
            _ELIMINATE,
            _FORWARD,
            _optional("promote-sums", promote_sums.run),
            _SIMPLIFY,
            _optional("reload-shared", reload_shared.run),
            _optional("transpose-arrays", transpose_arrays.run),
            _SIMPLIFY,
            _optional("fuse-blocks", fuse_blocks.run),
        ),
        _TIDY,
        _optional("raise-products", products.run),
        _optional("rounds", strides.run, Effort.FULL),
        _optional("pool-tickets", pool_tickets.run),
        _optional("interchange", interchange.run),
        _optional("end-sweeps", end_sweeps.run, Effort.LEAST),
        _optional("gather-first", gather_first.run),
        _TIDY,
        Pass("split", split.run),
        _SIMPLIFY,
        *_with_effort(Effort.FULL, _COLLAPSE, _optional("interior-threads", threads.run), _SIMPLIFY),
        *_with_effort(Effort.FULL, _optional("cut-rows", cut_rows.run), _SIMPLIFY),
        _optional("unswitch", unswitch.run),
        _optional("clip-threads", clip_threads.run),
        _optional("thin-threads", thin_threads.run),
        _SETTLE,
        _TIDY,
        _optional("share-halos", share_halos.run, Effort.FULL),
        _COLLAPSE,
        _optional("lift-loops", lift_loops.run, Effort.FULL),
        *_with_effort(Effort.FULL, _optional("peel-columns", columns.run), _SIMPLIFY),
        _optional("raise-selects", selects.run),
        *_with_effort(Effort.FULL, _optional("reroll", reroll.run), _SIMPLIFY, _COLLAPSE),
        _optional("narrow-integers", narrow_integers.run),
        _TIDY,
        _optional("raise-scans", scans.run),
        _optional("compact-arrays", compact_arrays.run),
        _optional("privatize-atomics", privatize_atomics.run),
        _optional("mark-atomics", lower_atomics.mark, Effort.LEAST),
        _optional("spread-atomics", spread_atomics.run, Effort.FULL),
        _optional("schedule", schedule.run),
        *_with_effort(Effort.FULL, _SIMPLIFY, _FORWARD),
        *_with_effort(Effort.FULL, _SETTLE),
        _optional("search-together", search_together.run),
        Pass("vectorize", vectorize.run),
        Pass("lower-scans", lower_scans.run),
        Pass("lower-products", lower_products.run),
        Pass("lower-atomics", lower_atomics.run),
        Pass("openmp", openmp.run),
        _optional("merge-parallel", merge_parallel.run),
        _SIMPLIFY,
        _optional("forward-lanes", forward_lanes.run, Effort.FULL),
        Pass("gpu-arithmetic", gpu_arithmetic.run),
        Pass("shield", shield.run),
        _optional("outline-loops", outline_loops.run, Effort.LEAST),
    ),
    "llvm": (_optional("shortcut-openmp", shortcut_openmp.run, Effort.LEAST), Pass("landings", landings.run)),
}

BY_NAME = {each.name: each for passes in STAGES.values() for each in passes} | {
    name: _optional(name, functools.partial(schedule.run_part, name)) for name in schedule.PARTS
}
_VECTOR_EXTRAS = ("full-vectors", "live-lanes", "prefetch", "wide-vectors")
SWITCHES = (
    *(name for name, each in BY_NAME.items() if each.optional),
    *("minimum-cut", "vectorize", *_VECTOR_EXTRAS),
)
"""What can be switched off. Those that are no pass of their own are parts of `split` or `vectorize`."""


def run(step: Pass, module: Op, context: PassContext, efforts: Mapping[str, Effort] | None = None) -> None:
    for kernel in simt.kernels(module):
        symbol = ir.symbol_name(kernel)
        worth = Effort.FULL if efforts is None else efforts[symbol]
        if worth >= step.effort:
            disabled = context.disabled.union(_VECTOR_EXTRAS if worth == Effort.LEAST else ())
            step.run(kernel, replace(context, kernel=symbol, disabled=disabled))


def advance(module: Op, start: str, end: str, context: PassContext) -> None:
    names = list(STAGES)
    for stage in names[names.index(start) + 1 : names.index(end) + 1]:
        efforts = effort.of_kernels(module)
        for step in STAGES[stage]:
            if not (step.optional and step.name in context.disabled):
                run(step, module, context, efforts)
        module.verify()
