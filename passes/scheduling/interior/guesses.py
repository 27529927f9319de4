"""How tests of a thread's position are likely to come out, away from the edges of the data.

A wrong guess never changes a result. It only keeps blocks from the faster copy of their code.
"""

from unwarp.dialects import effects, ir, scf, simt, types
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes.analysis import induction
from unwarp.passes.analysis.conditions import Test, conjuncts
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.ranges import Range
from unwarp.passes.analysis.spans import Spans
from unwarp.passes.formulas import Formulas

_MARGIN = Range(-32, 32)
"""A constant in this range marks the low edge, and a greater one is a size."""
_REMAINDERS, _SHORTEST_PERIOD = ("arith.remsi", "arith.remui", "arith.andi"), 256
_TILE = Range(-simt.MAX_THREADS, simt.MAX_THREADS)


def _weight(arm: Block) -> int:
    return sum(4 if effects.access(each) else 1 for op in ir.ops(arm) for each in ir.walk(op))


def laps(dividend: Form, period: Form) -> int:
    """How many times a period has been added to a position."""
    if period.terms:
        term, coefficient = next(iter(period.terms))
        return dict(dividend.terms).get(term, 0) // coefficient if len(period.terms) == 1 else 0
    return round(dividend.constant / period.constant) if period.constant else 0


class Guesses:
    def __init__(self, spans: Spans) -> None:
        self._spans, self._indices = spans, spans.indices
        around = [spans.scope, *ir.ancestors(spans.scope)]
        self._block_axes = {scf.Counted(op).counter for op in around if simt.RUN in op.attributes}
        for op in around:
            if op.name == "scf.parallel" and not simt.is_thread_loop(op):
                self._block_axes.update(ir.body(op).arguments)
        self._of_block = Formulas(self._block_axes)
        holders = {*around, *simt.barrier_holders(spans.scope)}
        self._tile_counters = {induction.counter_of(op) for op in holders if scf.is_loop(op)}
        self._periods = self._find_periods()
        self._wanted: dict[Value, bool] = {}
        for op in scf.branches(spans.scope):
            weights = [*map(_weight, ir.blocks(op)), 0]
            main_path = conjuncts(Test(scf.condition_of(op), weights[0] >= weights[1]))
            self._wanted.update((part.value, part.expected) for part in main_path)

    def wraps_around(self, op: Op) -> bool:
        """Whether it takes a position back into the data, where a neighbour lies past a periodic edge."""
        return op.name in _REMAINDERS and (op.name == "arith.andi", op.operands[1]) in self._periods

    def _find_periods(self) -> set[tuple[bool, Value]]:
        """Masks and divisors of positions with a small offset, unless a quotient is wanted too."""
        found = set()
        for op in ir.find(self._spans.scope, *_REMAINDERS):
            if types.width(op.result.type) not in (32, 64) or not self._spans.is_shared(op.operands[1]):
                continue
            form, period = map(self._indices.likely, op.operands)
            if op.name == "arith.andi":
                period = period + 1 if period.number and (period.constant + 1).bit_count() == 1 else Form()
            if (period.terms or period.constant >= _SHORTEST_PERIOD) and self.is_position(form):
                offset = (form - period * laps(form, period)).constant
                if (offset or laps(form, period)) and _MARGIN.low <= offset <= _MARGIN.high:
                    found.add((op.name == "arith.andi", op.operands[1]))
        quotients = ir.find(self._spans.scope, "arith.divsi", "arith.divui")
        return found - {(False, op.operands[1]) for op in quotients}

    def is_position(self, form: Form) -> bool:
        return any(map(self._locates_block, form.atoms))

    def comparison(self, condition: Value, left: Form, relation: str, right: Form) -> bool | None:
        if (own := self._own_side(left, right)) is None:
            is_between_positions = self.is_position(left) and self.is_position(left - right)
            return (
                self._wanted.get(condition) if is_between_positions and relation not in ("eq", "ne") else None
            )
        position, edge = (left, right) if own else (right, left)
        if any(self._counts_far(atom) for atom in (position - edge).atoms) and (
            relation in ("eq", "ne") or any(map(self._counts_far, edge.atoms))
        ):
            return None
        if relation in ("eq", "ne"):
            return relation == "ne"
        says_less = (relation in ("lt", "le")) == own
        if self._indices.span(edge).within(_TILE if self._falls(position) else _MARGIN):
            return not says_less
        return self._wanted.get(condition, says_less != self._falls(position))

    def clamp(self, left: Form, relation: str, right: Form) -> bool | None:
        """Whether a minimum or a maximum gives its left side."""
        if (own := self._own_side(left, right)) is None:
            return None
        is_what_remains = self._falls(left if own else right) and relation == "le"
        return own != is_what_remains

    def _locates_block(self, atom: Value) -> bool:
        return atom in self._block_axes or (atom in self._of_block and not self._indices[atom].within(_TILE))

    def _counts_far(self, atom: Value) -> bool:
        """Whether it counts the iterations of a long loop inside the scope."""
        is_counter = ir.definition(atom) is None and ir.owner(ir.defining_block(atom)).name == "scf.for"
        is_inner = is_counter and atom not in self._block_axes and not self._spans.is_shared(atom)
        return is_inner and not self._indices[atom].within(_MARGIN)

    def _own_side(self, left: Form, right: Form) -> bool | None:
        """Whether the left side is a position in the data, and the right an edge. False if the reverse."""
        if self.is_position(left) or self.is_position(right):
            return None if self.is_position(left) == self.is_position(right) else self.is_position(left)
        for own, edge in ((left, right), (right, left)):
            is_in_tile = own.atoms & self._tile_counters and any(
                atom not in self._tile_counters and not self._spans.is_shared(atom) for atom in own.atoms
            )
            is_size = all(
                self._spans.is_shared(atom) and atom not in self._tile_counters for atom in edge.atoms
            )
            if (
                is_in_tile
                and is_size
                and not self._indices.span(own).within(_TILE)
                and edge.number not in range(33)
            ):
                return own is left
        return None

    def _falls(self, position: Form) -> bool:
        """Whether it is what remains of the data, as `n - i` is."""
        moving = position.where(lambda atom: self._locates_block(atom) or atom in self._tile_counters)
        return all(coefficient < 0 for _, coefficient in moving.terms)
