"""The passes, in the order in which they take a kernel from one stage to the next."""

from collections.abc import Callable
from dataclasses import dataclass

from unwarp.dialects import ir, simt
from unwarp.dialects.ir import Op
from unwarp.passes import simplify
from unwarp.passes.barriers import (
    eliminate_barriers,
    forward_loads,
    hoist_invariants,
    move_barriers,
    promote_shared,
    split,
)
from unwarp.passes.context import PassContext
from unwarp.passes.lowering import (
    gpu_arithmetic,
    lower_atomics,
    merge_parallel,
    openmp,
    outline_loops,
    shield,
    shortcut_openmp,
)
from unwarp.passes.raising import step_warps, structure, uniform_induction, unroll
from unwarp.passes.scheduling import (
    bound_block_index,
    interior,
    jam_rows,
    narrow_threads,
    order_strided_loops,
)
from unwarp.passes.vectorizing import aim_prefetches, forward_lanes, vectorize


@dataclass(frozen=True)
class Pass:
    name: str
    run: Callable[[Op, PassContext], None]
    optional: bool = False


_SIMPLIFY = Pass("simplify", simplify.run)
_PROMOTE = Pass("promote-shared", promote_shared.run, optional=True)
_FORWARD = Pass("forward-loads", forward_loads.run, optional=True)

STAGES: dict[str, tuple[Pass, ...]] = {
    "parallel": (Pass("structure", structure.run),),
    "optimized": (
        Pass("step-warps", step_warps.run),
        _FORWARD,
        _PROMOTE,
        _SIMPLIFY,
        Pass("licm", hoist_invariants.serial, optional=True),
        Pass("eliminate-barriers", eliminate_barriers.run, optional=True),
        _FORWARD,
        _PROMOTE,
        Pass("parallel-licm", hoist_invariants.parallel, optional=True),
        Pass("move-barriers", move_barriers.run, optional=True),
        _SIMPLIFY,
    ),
    "openmp": (
        Pass("unroll", unroll.run, optional=True),
        Pass("bound-block-index", bound_block_index.run, optional=True),
        Pass("order-strided-loops", order_strided_loops.run, optional=True),
        Pass("uniform-induction", uniform_induction.run, optional=True),
        _SIMPLIFY,
        Pass("split", split.run),
        _SIMPLIFY,
        Pass("narrow-threads", narrow_threads.run, optional=True),
        Pass("interior-blocks", interior.run, optional=True),
        _SIMPLIFY,
        Pass("jam-rows", jam_rows.run, optional=True),
        _SIMPLIFY,
        _FORWARD,
        Pass("mark-atomics", lower_atomics.mark, optional=True),
        Pass("vectorize", vectorize.run),
        Pass("aim-prefetches", aim_prefetches.run, optional=True),
        Pass("lower-atomics", lower_atomics.run),
        Pass("openmp", openmp.run),
        Pass("merge-parallel", merge_parallel.run, optional=True),
        _SIMPLIFY,
        Pass("forward-lanes", forward_lanes.run, optional=True),
        Pass("gpu-arithmetic", gpu_arithmetic.run),
        Pass("shield", shield.run),
        Pass("outline-loops", outline_loops.run, optional=True),
    ),
    "llvm": (Pass("shortcut-openmp", shortcut_openmp.run, optional=True),),
}

BY_NAME = {each.name: each for passes in STAGES.values() for each in passes}
SWITCHES = (
    *(name for name, each in BY_NAME.items() if each.optional),
    "minimum-cut",
    "vectorize",
    "full-vectors",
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
