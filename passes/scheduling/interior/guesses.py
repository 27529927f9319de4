"""How tests of a thread's position are likely to come out, away from the edges of the data.

A wrong guess never changes a result. It only keeps blocks from the faster copy of their code.
"""

from collections.abc import Iterator

from unwarp.dialects import effects, ir, scf, simt
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes.analysis.conditions import Comparison, Test, conjuncts
from unwarp.passes.formulas import Formulas
from unwarp.passes.scheduling.interior.spans import Spans

_WIDEST_MARGIN = 32
"""A constant up to this marks the low edge, and a greater one is a size."""
_CLAMPS = {"arith.minsi": "le", "arith.minui": "le", "arith.maxsi": "ge", "arith.maxui": "ge"}


def _weight(arm: Block) -> int:
    return sum(4 if effects.access(each) else 1 for op in ir.ops(arm) for each in ir.walk(op))


class Guesses:
    def __init__(self, loop: simt.ThreadLoop, spans: Spans) -> None:
        self._spans = spans
        around = list(ir.ancestors(loop.op))
        self._of_block = Formulas(
            each for op in around if op.name == "scf.parallel" for each in ir.body(op).arguments
        )
        self._of_tile = Formulas(
            each for op in around if op.name == "scf.while" for each in scf.Loop(op).before.arguments
        )
        self._wanted = {
            part.value: part.expected for test in self._main_paths(loop.op) for part in conjuncts(test)
        }

    def comparison(self, op: Op) -> tuple[bool, Comparison] | None:
        """The likely result of a `cmpi`, and the test that gives it."""
        test = Test(op.result).comparison()
        assert test is not None
        test = test.mirrored() if self._spans.is_shared(test.left) else test
        if not self._is_about_position(test.left, test.right):
            return None
        margin = ir.constant_of(test.right)
        if test.relation in ("eq", "ne"):
            result = test.relation == "ne"
        elif margin is not None and abs(margin) <= _WIDEST_MARGIN:
            result = test.relation in ("gt", "ge")
        else:
            result = self._wanted.get(op.result, test.relation in ("lt", "le"))
        holding = Test(op.result, result).comparison()
        assert holding is not None
        return result, holding

    def clamp(self, op: Op) -> Comparison | None:
        """The test under which a minimum or a maximum gives its left side, the thread's own position."""
        if op.name not in _CLAMPS:
            return None
        position, edge = sorted(op.operands, key=self._spans.is_shared)
        if position not in self._of_block or not self._is_about_position(position, edge):
            return None
        return Comparison(position, _CLAMPS[op.name], edge, op.name.endswith("si"))

    def _is_about_position(self, own: Value, edge: Value) -> bool:
        spans = self._spans
        if spans.is_shared(own) or not (spans.is_shared(edge) and spans.covers(own) and spans.covers(edge)):
            return False
        if own in self._of_block:
            return spans.is_formula(own)
        if edge in self._of_block:
            return spans.ranges[own].low == 0 and own not in self._of_tile
        size = ir.constant_of(edge)
        return own in self._of_tile and spans.is_formula(own) and (size is None or size > simt.MAX_THREADS)

    def _main_paths(self, loop: Op) -> Iterator[Test]:
        for op in ir.find(loop, "scf.if"):
            weights = [*map(_weight, ir.blocks(op)), 0]
            yield Test(op.operands[0], weights[0] >= weights[1])
