"""Finds the matrix products that a block's threads compute together, and hands each to the runtime's tiles.

    %sum = scf.for %k to %n from %start { yield fma(a[%y * %n + %k], b[%k * %n + %x], %sum) }
becomes
    llvm.store %start, sums[%y][%x]; simt.product sums, a, b, %n; %sum = llvm.load sums[%y][%x]

A thread may have any number of sums, and the operands may lie in any memory. Tables show that the sums, of
all threads together, pair each of some evenly spaced rows with each of some evenly spaced columns, once.
Every sum still takes its terms in order, so the bits are the same. This is legal where the whole block
computes the sums, and nothing is written meanwhile. Sums that a loop around the product only carries stay in
memory.
"""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from unwarp.dialects import arith, build, effects, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes import simplify
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.analysis.tables import Presence, Table, Tables, filled
from unwarp.passes.analysis.uniformity import Uniformity
from unwarp.passes.context import PassContext
from unwarp.passes.formulas import hoisted, pure_cone
from unwarp.passes.raising.chains import MULTIPLY_ADDS, Chain, Chains, Factor, has_one_use

_FEWEST_LINES, _FEWEST_STEPS, _FEWEST_TERMS = 4, 4, 4096
_MOST_HOISTED_OPS = 200
_LINE_BYTES, _CONFLICTING_BYTES = 64, 1024


def is_factor(load: Op) -> bool:
    """Whether a loaded float is only ever multiplied and added."""
    return types.is_float(load.result.type) and all(
        (user.name in MULTIPLY_ADDS and operand < 2) or (user.name == "arith.negf" and is_factor(user))
        for user, operand in ir.uses(load.result)
    )


@dataclass(frozen=True)
class _Side:
    """The rows of the product, or its columns."""

    factor: Factor
    """That of the first line."""
    stride: Form
    count: int
    lines: Table
    """Which one each sum of each thread belongs to."""
    block_stride: Form
    """From one block to the next, where several run as one."""

    @property
    def goes_on(self) -> bool:
        return self.block_stride == self.stride * self.count


class _Raiser:
    def __init__(self, threads: simt.ThreadLoop, context: PassContext) -> None:
        self.threads, self.context = threads, context
        self.indices, self.uniformity = Indices(), Uniformity(threads)
        self.chains = Chains(self.indices)
        self.blocks = threads.coordinates[1] if threads.extents[1] is None else None

    def visit(self, block: Block) -> bool:
        """Raises the first product that it finds."""
        groups: dict[object, list[Chain]] = {}
        inner: set[Value] = set()
        for value in (each for op in reversed(ir.body_ops(block)) for each in op.results):
            if value not in inner and ir.is_used(value) and (chain := self.chains[value]):
                inner.update(chain.sums)
                key = (
                    chain.depth,
                    *(replace(each, address=Form.of(each.address.pointer)) for each in (chain.a, chain.b)),
                )
                groups.setdefault((key, value.type), []).append(chain)
        if any(self._raise(group, block) for group in groups.values()):
            return True
        holders = (op for op in ir.body_ops(block) if len(op.regions) and not self.uniformity.diverges(op))
        return any(self.visit(each) for op in holders for each in ir.blocks(op))

    def _side(self, factors: list[Factor], tables: Tables) -> _Side | None:
        first, block_stride = factors[0], Form()
        addresses = [each.address for each in factors]
        if self.blocks is not None:
            strides = {each.stride(self.blocks) for each in addresses}
            if len(strides) > 1 or (found := strides.pop()) is None:
                return None
            block_stride, addresses = found, [each.substitute(self.blocks, Form()) for each in addresses]
        each_sum = [tables.coefficients(each) for each in addresses]
        monomials = sorted({each for found in each_sum for each in found}, key=len)
        shared = {*itertools.chain(*monomials), *block_stride.atoms, *(first.step or Form()).atoms}
        if not all(map(self.uniformity.is_uniform, (*shared, *first.scale))):
            return None
        everyone = tables.presence(ir.ops(self.threads.body)[0])
        entries = [
            np.stack(everyone.pick(*(found.get(m, filled(0)) for m in monomials)), 1) for found in each_sum
        ]
        distinct, lines = np.unique(np.concatenate(entries), axis=0, return_inverse=True)
        steps = np.diff(distinct, axis=0)
        if len(distinct) < _FEWEST_LINES or (steps != steps[0]).any():
            return None
        start, stride = (
            Form.summing(zip(monomials, row.tolist(), strict=True)) for row in (distinct[0], steps[0])
        )
        shape = (len(factors), *everyone.table.shape)
        return _Side(replace(first, address=start), stride, len(distinct), lines.reshape(shape), block_stride)

    def _orient(self, a: _Side, b: _Side, size: int) -> tuple[_Side, _Side] | None:
        """Rows and columns. The columns go in the lanes, and on through the blocks that run as one."""
        options = [
            (rows, columns)
            for rows, columns in ((a, b), (b, a))
            if self.blocks is None or (rows.block_stride == Form() and columns.goes_on)
        ]

        def preference(option: tuple[_Side, _Side]) -> tuple[bool, ...]:
            columns = option[1]
            return (
                columns.stride.number == size,
                columns.count % self.context.target.lanes == 0,
                bool(np.diff(columns.lines, axis=1).any()),
            )

        return max(options, key=preference, default=None)

    def _raise(self, group: list[Chain], block: Block) -> bool:
        first, results = group[0], [each.sums[-1] for each in group]
        type, depth = results[0].type, self.indices.span(first.depth).high
        if types.width(type) < 32 or depth < _FEWEST_STEPS or not _can_meet(group, block):
            return False
        if not all(map(self.uniformity.is_uniform, first.depth.atoms)):
            return False
        tables = Tables(self.threads, block)
        a, b = self._side([each.a for each in group], tables), self._side([each.b for each in group], tables)
        if a is None or b is None or (sides := self._orient(a, b, types.size(type))) is None:
            return False
        rows, columns = sides
        cells = rows.lines * columns.count + columns.lines
        if (
            not len(np.unique(cells)) == cells.size == rows.count * columns.count
            or cells.size * depth < _FEWEST_TERMS
        ):
            return False
        most_blocks = 1 if self.blocks is None else self.indices[self.blocks].high + 1
        row_bytes = columns.count * most_blocks * types.size(type)
        row_bytes += _LINE_BYTES * (row_bytes % _CONFLICTING_BYTES == 0)
        everyone, offsets = Presence(np.ones_like(cells[0], bool), True), []
        for chain, row, column in zip(group, rows.lines, columns.lines, strict=True):
            atoms = self.indices.in_order(
                {*self.threads.coordinates, *chain.a.address.atoms, *chain.b.address.atoms}
            )
            if (
                offset := tables.fit({(): row * row_bytes + column * types.size(type)}, everyone, atoms)
            ) is None:
                return False
            offsets.append(
                offset
                if self.blocks is None
                else offset + Form.of(self.blocks) * (columns.count * types.size(type))
            )
        with build.after(self.threads.shape):
            sums = simt.shared_alloc(rows.count * row_bytes)
        last = _last(results)
        with build.after(last):
            product = self._product(sums, row_bytes, rows, columns, first.depth, type)
        self.context.remark(
            last, f"matrix product of {rows.count} x {columns.count} sums a block, on the runtime's tiles"
        )
        self._connect(product, sums, offsets, [each.initial for each in group], results)
        return True

    def _product(
        self, sums: Value, row_bytes: int, rows: _Side, columns: _Side, depth: Form, type: ir.Type
    ) -> Op:
        blocks = arith.resize(self.threads.sizes[1], 64, True) if self.blocks else arith.i64(1)
        operands = [sums, arith.i64(row_bytes), arith.i64(rows.count), arith.multiply(blocks, columns.count)]
        operands.append(self.indices.build(depth))
        for side in (rows, columns):
            factor = side.factor
            scale = factor.scale[0] if factor.scale else arith.constant(1, type)
            operands += map(self.indices.build, (factor.address, side.stride, factor.step or Form()))
            operands.append(build.value("arith.negf", [scale], type) if factor.is_negated else scale)
        return build.op("simt.product", operands)

    def _connect(
        self, product: Op, sums: Value, offsets: list[Form], initial: list[Value], results: list[Value]
    ) -> None:
        """Stores the initial values and loads the results, as far out as loops only carry them."""
        place, atoms = product, {atom for each in offsets for atom in each.atoms}
        while (loop := _carrying_loop(place, initial, results)) is not None:
            if pure_cone(atoms, loop.op, _MOST_HOISTED_OPS) is None:
                break
            numbers = [ir.position(each) - 1 for each in initial]
            for number in numbers:
                ir.set_operand(ir.terminator(loop.body), number, loop.arguments[number])
            place, initial = loop.op, [loop.initial[each] for each in numbers]
            results = [loop.op.results[each] for each in numbers]
        known: dict[Value, Value | None] = {}
        with build.before(place):
            built = (
                self.indices.build(each, source=lambda v: hoisted(v, place, known) or v) for each in offsets
            )
            addresses = [llvm.offset(sums, each) for each in built]
            for value, address in zip(initial, addresses, strict=True):
                llvm.store(value, address)
        with build.after(place):
            for value, address in zip(results, addresses, strict=True):
                value.replace_all_uses_with(llvm.load(value.type, address))


def _last(values: list[Value]) -> Op:
    ops = set(map(ir.defining_op, values))
    return next(op for op in reversed(ir.ops(ir.defining_block(values[0]))) if op in ops)


def _can_meet(group: list[Chain], block: Block) -> bool:
    """Whether all the sums can be computed at the end of the last."""
    results, readers = [each.sums[-1] for each in group], {op for each in group for op in each.readers}
    ops = ir.ops(block)
    span = ops[next(n for n, op in enumerate(ops) if op in readers) : ops.index(_last(results)) + 1]
    users = {ir.holder_in(block, user) for each in results for user in ir.users(each)}
    return all(map(effects.only_reads, span)) and users.isdisjoint(span)


def _carrying_loop(place: Op, initial: list[Value], results: list[Value]) -> scf.Counted | None:
    if (holder := ir.owner(place.block)).name != "scf.for":
        return None
    loop = scf.Counted(holder)
    carried = dict(zip(loop.arguments, loop.carried, strict=True))
    for argument, result in zip(initial, results, strict=True):
        if (
            argument not in carried
            or carried[argument] != result
            or not (has_one_use(argument) and has_one_use(result))
        ):
            return None
    return loop


def run(kernel: Op, context: PassContext) -> None:
    def raises_one(threads: simt.ThreadLoop) -> bool:
        is_tabulated = threads.extents[0] and threads.extents[2] and ir.find(threads.op, *MULTIPLY_ADDS)
        return bool(is_tabulated) and _Raiser(threads, context).visit(threads.body)

    while context.target.has_fma and any(map(raises_one, simt.thread_loops(kernel))):
        simplify.run(kernel, context)
