"""Points the vectorizer's prefetches at what a block wants next, and drops those that repeat another.

    scf.while (%k) { threads { prefetch a[%k + %x] + 2048 }; %k += %step }
becomes
    scf.while (%k) { threads { prefetch a[%k + %step + %x] }; %k += %step }

The vectorizer aims at the blocks that follow along x. A block that marches through memory in a loop would
push those lines out of the cache before they are used. A prefetch changes no result.
"""

import itertools

from unwarp.dialects import arith, build, ir, llvm, scf
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes.analysis.affine import Sum, Sums
from unwarp.passes.analysis.ranges import Ranges
from unwarp.passes.context import PassContext
from unwarp.passes.formulas import Formulas, hoisted, recomputed

_NEAR_BYTES = 32


def _is_near(first: Sum, second: Sum) -> bool:
    return first.terms == second.terms and abs(first.constant - second.constant) < _NEAR_BYTES


def _drop_repeats(block: Block, earlier: list[Sum], sums: Sums) -> None:
    earlier = list(earlier)
    for op in ir.body_ops(block):
        for inner in ir.blocks(op):
            _drop_repeats(inner, earlier, sums)
        if op.name == "llvm.intr.prefetch":
            aim = sums.modular(op.operands[0])
            if any(_is_near(aim, each) for each in earlier):
                op.erase()
            else:
                earlier.append(aim)


def _look_ahead(loop: scf.Loop) -> tuple[dict[Value, Value], Value]:
    """The next iteration's counters, and whether there is one, as far as an iteration's start can tell."""
    known: dict[Value, Value | None] = {each: each for each in loop.before.arguments}
    with build.before(ir.ops(loop.before)[0]):
        following = {
            counter: early
            for counter, carried in zip(loop.before.arguments, loop.carried, strict=True)
            if carried in ir.arguments(loop.after)
            and (early := hoisted(scf.sources(carried)[0], loop.op, known)) is not None
        }
        goes_on = hoisted(loop.condition, loop.op, known)
        return following, arith.boolean(True) if goes_on is None else goes_on


def _aim(prefetch: Op, loop: scf.Loop, following: dict[Value, Value], goes_on: Value) -> None:
    """At the next iteration's line, and in the last iteration at the next block's first."""
    line, two_blocks = ir.defining_op(prefetch.operands[0]).operands
    if line in Formulas(following):
        with build.before(prefetch):
            counters = {
                counter: arith.select(goes_on, value, loop.op.operands[ir.position(counter)])
                for counter, value in following.items()
            }
            distance = arith.select(goes_on, arith.i64(0), arith.binary("shrui", two_blocks, 1))
            ir.set_operand(prefetch, 0, llvm.offset(recomputed(line, counters), distance))


def _marching_loop(prefetch: Op) -> Op | None:
    """The innermost loop of the whole block: one that stands outside the loops over its threads."""
    loops = [op for op in ir.ancestors(prefetch) if op.name in ("scf.while", "scf.for")]
    of_block = list(itertools.takewhile(lambda op: op.name == "scf.while", reversed(loops)))
    return of_block[-1] if of_block else None


def run(kernel: Op, context: PassContext) -> None:
    _drop_repeats(ir.body(kernel), [], Sums(Ranges()))
    by_loop: dict[Op | None, list[Op]] = {}
    for op in ir.find(kernel, "llvm.intr.prefetch"):
        by_loop.setdefault(_marching_loop(op), []).append(op)
    for holder, prefetches in by_loop.items():
        if holder is not None:
            loop = scf.Loop(holder)
            following, goes_on = _look_ahead(loop)
            for op in prefetches:
                _aim(op, loop, following, goes_on)
