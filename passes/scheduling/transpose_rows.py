"""Writes out several iterations of a loop in which each thread goes along a row of its own.

    scf.for %k to %n { load a[%x * %n + %k] }
becomes
    scf.for %strip to %n / 16 { load a[%x * %n + 16 * %strip]; ... + 1; ... + 15 }; the remaining iterations

The vectorizer then finds records, and reads a piece of each lane's row at once and transposes, in place of a
gather for each iteration. The iterations keep their order, so this is always legal.

Where the iterations hardly depend on each other, the lanes run along the loop instead, for one thread at a
time. LLVM's loop vectorizer does that, and tests what it must.
"""

from dataclasses import dataclass

from unwarp.dialects import arith, build, effects, ir, llvm, scf, simt
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.walks import Walks
from unwarp.passes.lowering.lower_atomics import is_private_sum
from unwarp.passes.raising import count_loops

_COMBINERS = tuple(f"arith.{each}" for each in simt.INTEGER_COMBINERS)
_LINE_BYTES, _SHORTEST_STRIP, _LONGEST_STRIP, _MOST_OPS = 64, 4, 16, 800


@dataclass(frozen=True)
class Walk:
    """How a thread goes through one of its own loops. By default, one iteration after another."""

    takes_lanes: bool = False
    strip: int = 0
    """How many iterations are written out."""


def _write_out(loop: scf.Counted, strip: int) -> None:
    def iterations(first: Value, state: list[Value]) -> list[Value]:
        for number in range(strip):
            counter = arith.without_overflow("addi", first, arith.constant(number, first.type))
            state = loop.copy_iteration(counter, state)
        return state

    loop.replace_by_strips(strip, iterations)


def _is_integer_reduction(argument: Value, carried: Value) -> bool:
    op = ir.defined_by(carried, *_COMBINERS)
    return op is not None and ir.users(argument) == [op] and len(ir.users(carried)) == 1


def _suits_lanes(loop: scf.Counted, walks: Walks) -> bool:
    def is_simple(op: Op) -> bool:
        if effects.is_plain_load(op) or effects.is_plain_store(op) or is_private_sum(op):
            step = walks.address(op).stride(loop.counter, lambda atom: ir.is_inside(atom, loop.op))
            is_fixed_load = step == Form() and llvm.is_load(op)
            return is_fixed_load or step == Form(constant=effects.accessed_size(op))
        return effects.is_pure(op) and not llvm.is_call(op)

    return all(map(_is_integer_reduction, loop.arguments, loop.carried)) and all(
        map(is_simple, ir.body_ops(loop.body))
    )


def _walks_own_row(loop: Op, walks: Walks) -> bool:
    moving = [op for op, step in walks.steps(loop) if step != Form()]
    return bool(moving) and not any(
        walks.is_coalesced(op) or walks.lane_stride(op) == Form() for op in moving
    )


def _suits_lanes_once_counted(loop: Op, threads: simt.ThreadLoop) -> bool:
    """Where each thread's row has a length of its own. It is tried on a copy."""
    with build.before(loop):
        trial = ir.clone(loop, {})
    counted = count_loops.as_counted(trial)
    suits = counted is not None and _suits_lanes(counted, Walks(threads))
    (trial if counted is None else counted.op).erase()
    return suits


def _walk_of(loop: Op, walks: Walks) -> Walk:
    if scf.is_while(loop):
        return Walk(
            takes_lanes=_walks_own_row(loop, walks) and _suits_lanes_once_counted(loop, walks.threads)
        )
    rows = (
        [] if walks.along_x.diverges(loop) else [op for op in walks.rows(loop) if op.block == ir.body(loop)]
    )
    if (rows or walks.threads.max_threads == 1) and _suits_lanes(scf.Counted(loop), walks):
        return Walk(takes_lanes=True)
    if not rows:
        return Walk()
    most = min(_LINE_BYTES // effects.accessed_size(rows[0]), _LONGEST_STRIP, _MOST_OPS // len(ir.walk(loop)))
    return Walk(strip=most // _SHORTEST_STRIP * _SHORTEST_STRIP)


def choose(threads: simt.ThreadLoop, loops: list[Op]) -> tuple[Walk, ...]:
    walks = Walks(threads) if loops else None
    return tuple(_walk_of(op, walks) for op in loops if walks)


def apply(loop: Op, walk: Walk) -> None:
    if walk.strip:
        with build.before(loop):
            _write_out(scf.Counted(loop), walk.strip)
    elif walk.takes_lanes and (
        counted := count_loops.as_counted(loop) if scf.is_while(loop) else scf.Counted(loop)
    ):
        counted.take_lanes()
