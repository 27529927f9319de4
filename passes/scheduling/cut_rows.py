"""Cuts a row of threads where a quotient of their flat index changes, so that no thread has to divide.

    scf.parallel (%x) to %n { %i = %first + %x; load a[%i / %c], b[%i % %c] }
becomes
    scf.while pieces { %q, %r = those of the piece's first thread
      scf.parallel (%x) to min(what is left, %c - %r) { load a[%q], b[%r + %x] } }

The quotient is then the same in all lanes, and the remainder linear. Where a dividend is negative or about to
wrap around, a piece is one thread long. With a small divisor, the loop runs as it was. This is legal once
barriers are gone, wherever threads need not form warps.
"""

import functools

from unwarp.dialects import arith, build, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes import axes
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.analysis.ranges import Range
from unwarp.passes.analysis.spans import Spans
from unwarp.passes.context import PassContext
from unwarp.passes.formulas import hoisted
from unwarp.passes.vectorizing.width import is_lockstep

_QUOTIENTS, _REMAINDERS = ("arith.divsi", "arith.divui"), ("arith.remsi", "arith.remui")
_SHORTEST_PIECE, _SHORTEST_KNOWN_PIECE, _FEWEST_THREADS = 8, 48, 64
"""Lanes divide by a constant cheaply."""
_MOST_OPS = 700


class _Divisions:
    """Those whose dividend rises by one from each thread of a piece to the next."""

    def __init__(self, loop: simt.ThreadLoop) -> None:
        self.indices = Indices()
        self._spans, self._rising = Spans(loop.op, self.indices), {loop.coordinates[0]}
        self._steady: dict[Value, bool] = {}
        self.dividends: dict[Op, Form] = {}
        for op in ir.find(loop.op, *_QUOTIENTS, *_REMAINDERS):
            if self._is_long(op.operands[1]) and self._rises(op.operands[0]):
                self.dividends[op] = self.indices.modular(op.operands[0])
                self._steady[op.result] = op.name in _QUOTIENTS
                self._rising.update(ir.results(op) * (op.name in _REMAINDERS))

    def _is_long(self, divisor: Value) -> bool:
        if (known := ir.constant_of(divisor)) is not None:
            return known >= _SHORTEST_KNOWN_PIECE and known.bit_count() > 1
        return types.width(divisor.type) in (32, 64) and self._spans.is_shared(divisor)

    def _is_steady(self, value: Value) -> bool:
        if value not in self._steady:
            op = ir.definition(value)
            self._steady[value] = self._spans.is_shared(value) or (
                op is not None and op.name.startswith("arith.") and all(map(self._is_steady, op.operands))
            )
        return self._steady[value]

    def _rises(self, value: Value) -> bool:
        moving = self.indices.modular(value).where(lambda atom: not self._is_steady(atom)).terms
        return len(moving) == 1 and all(
            len(monomial) == 1 and monomial[0] in self._rising and step == 1 for monomial, step in moving
        )


def _room(dividend: Value, divisor: Value) -> Value:
    """How many threads from here on get the same quotient."""
    largest = arith.constant(Range.of_width(types.width(divisor.type)).high, divisor.type)
    room = arith.binary("subi", divisor, arith.binary("remui", dividend, divisor))
    room = arith.binary("minsi", room, arith.binary("subi", largest, dividend))
    return arith.resize(
        arith.select(arith.compare("sge", dividend, 0), room, arith.zero(room.type)), 64, True
    )


def _at_first_thread(
    loop: simt.ThreadLoop, divisions: _Divisions, x: Value
) -> tuple[list[Value], list[Value]]:
    """Each division's result and room. That thread may be idle, so the dividend comes from its form."""
    known: dict[Value, Value | None] = {loop.coordinates[0]: arith.cast("index_cast", x, types.index())}

    def source(value: Value) -> Value:
        return hoisted(value, loop.op, known) or value

    results, rooms = [], []
    for op, form in divisions.dividends.items():
        dividend = llvm.freeze(divisions.indices.build(form, types.width(op.result.type), source))
        divisor = llvm.freeze(source(op.operands[1]))
        known[op.result] = arith.binary(op.name.removeprefix("arith."), dividend, divisor)
        results.append(source(op.result))
        rooms.append(_room(dividend, divisor))
    return results, rooms


def _in_pieces(loop: simt.ThreadLoop, divisions: _Divisions) -> None:
    end = loop.sizes[0]

    def within_row(number: Value) -> Value:
        """Saying what is known of it lets later passes see its range."""
        return arith.binary("minsi", arith.binary("maxsi", number, 0), end)

    def piece(state: list[Value]) -> tuple[Value, list[Value]]:
        first = within_row(state[0])
        starts, rooms = _at_first_thread(loop, divisions, first)
        left = arith.resize(arith.binary("subi", end, first), 64, signed=True)
        room = functools.reduce(functools.partial(arith.binary, "minsi"), rooms, left)
        count = within_row(arith.resize(arith.binary("maxsi", room, 1), 32, signed=True))
        with simt.thread_loop(simt.block_shape([count, *loop.sizes[1:]], loop.max_threads)) as (x, y, z):
            for op, start in zip(list(divisions.dividends), starts, strict=True):
                step = arith.resize(x, types.width(start.type), signed=True)
                rising = arith.without_overflow("addi", start, step)
                op.result.replace_all_uses_with(rising if op.name in _REMAINDERS else start)
            axes.adopt_body(loop, [arith.without_overflow("addi", first, x), y, z])
        following = arith.add(first, count)
        return arith.compare("slt", following, end), [following]

    scf.while_([arith.i32(0)], piece)
    loop.op.erase()


def _cut(loop: simt.ThreadLoop, divisions: _Divisions) -> None:
    with build.before(loop.op):
        unknown = [op.operands[1] for op in divisions.dividends if ir.constant_of(op.operands[1]) is None]
        divisors = (llvm.freeze(hoisted(each, loop.op, {}) or each) for each in unknown)
        tests = [arith.boolean(True), *(arith.compare("sge", each, _SHORTEST_PIECE) for each in divisors)]
        are_long, whole = arith.conjunction(tests), ir.clone(loop.op, {})
    with build.after(loop.op):
        scf.if_(are_long, lambda: _in_pieces(loop, divisions), lambda: ir.move_here(whole))


def run(kernel: Op, context: PassContext) -> None:
    for loop in simt.thread_loops(kernel):
        is_row = loop.extents[1:] == [1, 1] and loop.starts_at_zero and loop.max_threads >= _FEWEST_THREADS
        if not is_row or not ir.find(loop.op, *_QUOTIENTS, *_REMAINDERS) or len(ir.walk(loop.op)) > _MOST_OPS:
            continue
        if not is_lockstep(loop) and not ir.find(loop.op, "llvm.alloca", *simt.MEETINGS):
            axes.spell_out_thread_ids(loop)
            if (divisions := _Divisions(loop)).dividends:
                context.remark(
                    next(iter(divisions.dividends)), "threads run in pieces that share one quotient"
                )
                _cut(loop, divisions)
