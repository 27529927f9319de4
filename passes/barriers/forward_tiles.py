"""Reads a shared array that is only a copy from where it was copied.

    llvm.store (llvm.load in[(%top + %y) * %n + %left + %x]), tile[%y][%x]; simt.barrier
    llvm.load tile[%y + 1][%x]
becomes
    ...; llvm.load in[(%top + %y + 1) * %n + %left + %x]

Tables say which address each byte of the array came from, however the threads share the copying. A load is
rewritten if each byte that it may read was surely copied before it, and its threads' sources lie regularly.
That is legal when nothing in the kernel may write the source. The copies are then dead, and so, often, are
the barriers: the other passes remove both.
"""

from dataclasses import dataclass

import numpy as np

from unwarp.dialects import arith, build, effects, ir, llvm, simt, types
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes.analysis.effects import Effects
from unwarp.passes.analysis.forms import Form, Monomial
from unwarp.passes.analysis.memory_objects import Kind, plain_accesses
from unwarp.passes.analysis.places import Place
from unwarp.passes.analysis.tables import Table, Tables, filled
from unwarp.passes.context import PassContext
from unwarp.passes.raising import products

_MOST_BYTES, _MOST_ACCESSES = 1 << 17, 400
_MOST_ROWS, _ROW_BYTES = 12, 512
"""More rows than this may evict each other from the cache, which a tile's never do."""
_MOST_CONVERTED_LOADS = 9
_CONVERSIONS = (*arith.EXTENSIONS, "arith.sitofp", "arith.uitofp", "arith.extf", "arith.bitcast")


@dataclass(frozen=True)
class _Copy:
    """What a store does to the value that `load` gave."""

    load: Op
    conversions: tuple[Op, ...]

    @staticmethod
    def of(store: Op) -> "_Copy | None":
        value, conversions = llvm.stored(store), list[Op]()
        while (op := ir.defined_by(value, *_CONVERSIONS)) is not None:
            value = op.operands[0]
            conversions.insert(0, op)
        load = ir.defined_by(value, "llvm.load")
        is_raw = all(op.name == "arith.bitcast" for op in conversions)
        return (
            _Copy(load, () if is_raw else tuple(conversions))
            if load and effects.is_plain_load(load)
            else None
        )

    @property
    def kind(self) -> tuple[object, ...]:
        return tuple((op.name, op.operands[0].type, op.result.type) for op in self.conversions)


def _common_block(ops: list[Op]) -> Block:
    chains = [[each.block for each in (op, *ir.ancestors(op)) if each.parent] for op in ops]
    return next(block for block in chains[0] if all(block in chain for chain in chains))


def _bytes_of(offsets: Table, size: int) -> Table:
    spread: Table = offsets[:, None] + np.arange(size)
    return spread


class _Tile:
    def __init__(self, array: Value, accesses: list[Op], analysis: Effects) -> None:
        self.array, self.analysis, self.indices = array, analysis, analysis.places.indices
        self.scope = _common_block(accesses)
        self.tables = Tables(analysis.loop, self.scope)
        self.stores = [op for op in accesses if llvm.is_store(op)]
        self.loads = [op for op in accesses if llvm.is_load(op)]
        self.copy: _Copy | None = None
        self._is_copied = np.zeros(_MOST_BYTES, bool)
        self._sources: dict[Monomial, Table] = {}

    def plan(self) -> dict[Op, Form] | None:
        """The new address of every load."""
        # Threads that stay away copy nothing, and their part of the source need not exist.
        around = ir.between(ir.terminator(self.scope), self.analysis.loop.op)
        if any(map(self.analysis.places.uniformity.diverges, around)):
            return None
        ops = {op: number for number, op in enumerate(ir.ops(self.scope))}
        filling, reading = (
            [ops[ir.holder_in(self.scope, op)] for op in each] for each in (self.stores, self.loads)
        )
        if max(filling) >= min(reading) or not all(map(self._record, self.stores)):
            return None
        found = {}
        for load in self.loads:
            if (address := self._source(load)) is None:
                return None
            found[load] = address
        return found

    def _offsets(self, access: Op) -> Table | None:
        found = self.tables.coefficients(self.indices.modular(llvm.address(access)) - Form.of(self.array))
        return found[()] if len(found) == 1 else None

    def _is_steady(self, atom: Value) -> bool:
        """Whether it is the same for a thread that copies as for one that reads."""
        home = ir.defining_block(atom)
        is_around = home == self.scope or ir.owner(home) in ir.ancestors(ir.owner(self.scope))
        return is_around and self.analysis.places.uniformity.is_uniform(atom)

    def _record(self, store: Op) -> bool:
        copy, offsets, presence = _Copy.of(store), self._offsets(store), self.tables.presence(store)
        if (
            copy is None
            or offsets is None
            or not presence.is_certain
            or copy.kind != (self.copy or copy).kind
        ):
            return False
        self.copy, place = copy, self.analysis.places.of(copy.load)
        source = self.tables.coefficients(self.indices.modular(llvm.address(copy.load)))
        if any(each.kind in (Kind.SHARED, Kind.LOCAL) for each in place.objects):
            return False
        if self.analysis.may_write(self.analysis.own(self.analysis.loop.op), Place(place.objects)):
            return False
        if not all(self._is_steady(atom) for monomial in source for atom in monomial):
            return False
        source = {**dict.fromkeys(self._sources, filled(0)), **source}
        starts, *coefficients = presence.pick(offsets, *source.values())
        size = effects.accessed_size(store)
        if starts.size and (
            starts.min() < 0 or starts.max() + size > _MOST_BYTES or (copy.kind and (starts % size).any())
        ):
            return False
        where = _bytes_of(starts, size)
        for monomial, entries in zip(source, coefficients, strict=True):
            known = self._sources.setdefault(monomial, np.zeros(_MOST_BYTES, np.int64))
            new = entries[:, None] + np.arange(size) * (not monomial)
            if (self._is_copied[where] & (known[where] != new)).any():
                return False
            known[where] = new
            if (known[where] != new).any():
                return False
        self._is_copied[where] = True
        return True

    def _source(self, load: Op) -> Form | None:
        assert self.copy is not None
        offsets, presence, size = (
            self._offsets(load),
            self.tables.presence(load),
            types.size(load.result.type),
        )
        if offsets is None or (self.copy.kind and self.copy.conversions[-1].result.type != load.result.type):
            return None
        (starts,) = presence.pick(offsets)
        if not starts.size or starts.min() < 0 or starts.max() + size > _MOST_BYTES:
            return None
        where = _bytes_of(np.unique(starts), size)
        if not self._is_copied[where].all() or (self.copy.kind and (starts % size).any()):
            return None
        for monomial, known in self._sources.items():
            if (known[where] != known[where[:, :1]] + np.arange(size) * (not monomial)).any():
                return None
        within = np.clip(offsets, 0, _MOST_BYTES - 1)
        atoms = self.indices.in_order(self.indices.modular(llvm.address(load)).atoms)
        return self.tables.fit(
            {each: known[within] for each, known in self._sources.items()}, presence, atoms
        )

    def suits_lanes(self, plan: dict[Op, Form]) -> bool:
        """Whether the loads would be as fast from the source: along its rows, and from few of them."""
        assert self.copy is not None
        rows: set[tuple[int, ...]] = set()
        for load, address in plan.items():
            found, size = self.tables.coefficients(address), types.size(self.copy.load.result.type)
            tables = np.broadcast_arrays(
                self.tables.presence(load).table, *(found.get(m, filled(0)) for m in self._sources)
            )[1:]
            steps = [np.diff(table, axis=0) for table in tables]
            along = [
                (step == 0) if m else (abs(step) <= 4 * size)
                for m, step in zip(self._sources, steps, strict=True)
            ]
            if steps[0].size and np.logical_and.reduce(along).mean() < 0.75:
                return False
            first = [
                t[0, 0, 0].ravel() if m else (t[0, 0, 0].ravel() / _ROW_BYTES).round()
                for m, t in zip(self._sources, tables, strict=True)
            ]
            rows.update(map(tuple, np.stack(first, 1).tolist()) if any(step.any() for step in steps) else ())
        is_free = all(op.name in arith.EXTENSIONS for op in self.copy.conversions)
        return len(rows) <= _MOST_ROWS and (is_free or len(plan) <= _MOST_CONVERTED_LOADS)

    def forward(self, plan: dict[Op, Form]) -> None:
        assert self.copy is not None
        for load, address in plan.items():
            with build.before(load):
                model = self.copy.load if self.copy.kind else load
                value = ir.clone(model, {llvm.address(model): self.indices.build(address)}).result
                for op in self.copy.conversions:
                    value = ir.clone(op, {op.operands[0]: value}).result
                load.result.replace_all_uses_with(value)


def _run(loop: simt.ThreadLoop, context: PassContext) -> None:
    analysis, plans = Effects(loop), dict[_Tile, dict[Op, Form] | None]()
    for array in loop.arrays:
        accesses = plain_accesses(array) or []
        is_inside = all(loop.op in ir.ancestors(op) for op in accesses)
        if is_inside and len({op.name for op in accesses}) == 2 and len(accesses) <= _MOST_ACCESSES:
            tile = _Tile(array.result, accesses, analysis)
            plans[tile] = tile.plan()
    # A matrix product packs its operands itself, so it needs no tiles. With one of two it would gain nothing.
    factors = [tile for tile in plans if context.target.has_fma and all(map(products.is_factor, tile.loads))]
    is_product = all(plans[tile] for tile in factors)
    for tile, plan in plans.items():
        if plan and (is_product if tile in factors and len(factors) > 1 else tile.suits_lanes(plan)):
            context.remark(tile.stores[0], "shared array removed: it is a copy, so threads read its source")
            tile.forward(plan)


def run(kernel: Op, context: PassContext) -> None:
    for loop in simt.thread_loops(kernel):
        if all(loop.extents) and loop.arrays:
            _run(loop, context)
