"""Makes one computation of a branch whose arms differ only in how they spell their addresses.

    %left = scf.if %x == 0 { llvm.load a[%first - 1] } else { llvm.load a[%first + %x - 1] }
becomes
    %left = llvm.load a[%first + %x - 1]

Such branches are what is left of a tile's border once `forward-tiles` has run. This is legal when the arms
only read, constants and coordinates decide between them, and one form gives each thread its own address.
"""

from collections.abc import Callable, Iterator

import numpy as np

from unwarp.dialects import build, effects, ir, llvm, scf, simt
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.analysis.tables import Coefficients, Tables, filled
from unwarp.passes.context import PassContext

_MOST_OPS = 600
_Recipe = Callable[[], Value]


class _Merger:
    def __init__(self, loop: simt.ThreadLoop) -> None:
        self.loop, self.indices, self.tables = loop, Indices(), Tables(loop)

    def recipe(self, result: Value) -> _Recipe | None:
        branch = ir.defining_op(result)
        return self._unify(list(self._choices(result, branch)), branch)

    def _choices(self, value: Value, branch: Op) -> Iterator[Value]:
        op = ir.defined_by(value, "scf.if")
        if op is not None and (op == branch or branch in ir.ancestors(op)):
            for source in scf.sources(value):
                yield from self._choices(source, branch)
        else:
            yield value

    def _unify(self, values: list[Value], branch: Op) -> _Recipe | None:
        if not any(ir.is_inside(each, branch) for each in values):
            return (lambda: values[0]) if len(set(values)) == 1 else None
        first, *others = ops = [ir.definition(each) for each in values]
        if first is None or not all(op is not None and ir.are_alike(op, first) for op in others):
            return None
        if llvm.is_load(first):
            return self._one_load([op for op in ops if op is not None], branch)
        if not effects.is_pure(first):
            return None
        parts = [
            self._unify(list(each), branch) for each in zip(*(op.operands for op in ops if op), strict=True)
        ]

        def clone() -> Value:
            inputs = [part() for part in parts if part]
            copy = first.clone().operation
            for number, value in enumerate(inputs):
                ir.set_operand(copy, number, value)
            return copy.result

        return clone if all(parts) else None

    def _one_load(self, loads: list[Op], branch: Op) -> _Recipe | None:
        """Each load must be made by just the threads that take its value."""
        everyone, atoms, merged = self.tables.presence(branch), list(self.loop.coordinates), Coefficients()
        takers = filled(0)
        for load in loads:
            presence, form = self.tables.presence(load), self.indices.modular(llvm.address(load))
            if any(ir.is_inside(atom, branch) for atom in form.atoms) or branch not in ir.ancestors(load):
                return None
            atoms += self.indices.in_order(form.atoms)
            takers = takers + presence.table
            for monomial, table in self.tables.coefficients(form).items():
                merged[monomial] = merged.get(monomial, filled(0)) + np.where(presence.table, table, 0)
        if (everyone.pick(takers)[0] != 1).any() or (
            address := self.tables.fit(merged, everyone, atoms)
        ) is None:
            return None
        return lambda: ir.clone(loads[0], {llvm.address(loads[0]): self.indices.build(address)}).result

    def is_candidate(self, branch: Op) -> bool:
        inside = ir.walk(branch)
        return len(inside) <= _MOST_OPS and all(
            self.tables[scf.condition_of(op)] is not None
            if scf.is_branch(op)
            else effects.is_pure(op) or effects.is_plain_load(op) or op.name == "scf.yield"
            for op in inside
        )


def run(kernel: Op, context: PassContext) -> None:
    for loop in (each for each in simt.thread_loops(kernel) if all(each.extents)):
        merger, merged = _Merger(loop), set[Op]()
        for branch in (op for op in scf.branches(loop.op) if len(op.results)):
            if merged.isdisjoint(ir.ancestors(branch)) and merger.is_candidate(branch):
                recipes = [merger.recipe(each) for each in branch.results]
                if all(recipes):
                    merged.add(branch)
                    with build.before(branch):
                        for result, recipe in zip(branch.results, filter(None, recipes), strict=True):
                            result.replace_all_uses_with(recipe())
