"""Gives each step of a tree an array of its own, without gaps.

    threads %i to 64 { s[4 * %i] += s[4 * %i + 2] }; threads %i to 32 { s[8 * %i] += s[8 * %i + 4] }
becomes
    threads %i to 64 { u[%i] = ... };                threads %i to 32 { v[%i] = u[2 * %i] + u[2 * %i + 1] }

Tables say which store each loaded element came from. Stores that one load reads share an array, which holds
just the elements that they write, in order. Every load reads what it read before, so the tree stays the same.
This is legal when all the array's indices have tables, and its thread loops follow one another.
"""

from dataclasses import dataclass

import numpy as np

from unwarp.dialects import build, effects, ir, llvm, scf, simt
from unwarp.dialects.ir import Op
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.analysis.memory_objects import plain_accesses
from unwarp.passes.analysis.tables import Presence, Table, Tables
from unwarp.passes.context import PassContext

_MOST_ELEMENTS, _MOST_ACCESSES = 1 << 15, 200
_UNWRITTEN = -1


@dataclass(frozen=True)
class _Access:
    op: Op
    loop: simt.ThreadLoop
    tables: Tables
    presence: Presence
    elements: Table

    @property
    def touched(self) -> Table:
        return self.presence.pick(self.elements)[0]


def _describe(array: Op, indices: Indices, loops: dict[simt.ThreadLoop, Tables]) -> list[_Access] | None:
    """In program order."""
    ops, found = set(plain_accesses(array) or ()), []
    sizes = set(map(effects.accessed_size, ops))
    if len(sizes) != 1 or len(ops) > _MOST_ACCESSES:
        return None
    (size,) = sizes
    around = {each for op in ops for each in ir.ancestors(op)}
    for loop, tables in (each for each in loops.items() if each[0].op in around):
        for op in filter(ops.__contains__, ir.find(loop.op, "llvm.load", "llvm.store")):
            offsets = tables.coefficients(indices.modular(op.operands[-1]) - Form.of(array.result))
            if len(offsets) > 1 or any(each.name in scf.LOOPS for each in ir.between(op, loop.op)):
                return None
            found.append(access := _Access(op, loop, tables, tables.presence(op), offsets[()] // size))
            is_inside = (
                access.touched.size and 0 <= access.touched.min() <= access.touched.max() < _MOST_ELEMENTS
            )
            if not is_inside or (offsets[()] % size).any():
                return None
    return found if len(found) == len(ops) and len({each.loop.op.block for each in found}) == 1 else None


def _webs(accesses: list[_Access]) -> list[list[_Access]] | None:
    """The accesses that must share an array."""
    writers, webs = np.full(_MOST_ELEMENTS, _UNWRITTEN), [{number} for number in range(len(accesses))]
    for number, access in enumerate(accesses):
        is_load = access.op.name == "llvm.load"
        earlier = (
            set(writers[access.touched].tolist()) if is_load or not access.presence.is_certain else set()
        )
        if _UNWRITTEN in earlier:
            return None
        joined = webs[number].union(*(webs[each] for each in earlier))
        for each in joined:
            webs[each] = joined
        if not is_load:
            writers[access.touched] = number
    return [[accesses[each] for each in sorted(web)] for number, web in enumerate(webs) if number == min(web)]


def _spacing(elements: Table, presence: Presence) -> int:
    """How far apart neighbouring lanes lie, at most."""
    present, spread = np.broadcast_arrays(presence.table, elements)
    return int(abs(np.diff(spread, axis=0))[present[1:] & present[:-1]].max(initial=0))


def _compact(array: Op, accesses: list[_Access], indices: Indices) -> bool:
    size, plans, gains = effects.accessed_size(accesses[0].op), [], 0
    for web in _webs(accesses) or ():
        elements, offsets = np.unique(np.concatenate([each.touched for each in web])), {}
        for each in web:
            ranks = np.searchsorted(elements, each.elements)
            atoms = [*each.loop.coordinates, *indices.in_order(indices.modular(each.op.operands[-1]).atoms)]
            if (offset := each.tables.fit({(): ranks}, each.presence, atoms)) is None:
                return False
            offsets[each.op] = offset
            gains += np.sign(_spacing(each.elements, each.presence) - _spacing(ranks, each.presence))
        plans.append((len(elements), offsets))
    for count, offsets in plans if gains > 0 else ():
        with build.before(array):
            memory = simt.shared_alloc(count * size)
        for op, offset in offsets.items():
            with build.before(op):
                ir.set_operand(op, len(op.operands) - 1, llvm.offset(memory, indices.build(offset), size))
    return gains > 0


def run(kernel: Op, context: PassContext) -> None:
    loops = {
        each: Tables(each) for each in simt.thread_loops(kernel) if all(each.extents) and each.starts_at_zero
    }
    indices = Indices()
    for array in ir.find(kernel, "simt.shared_alloc") if len(loops) > 2 else ():
        if (accesses := _describe(array, indices, loops)) and _compact(array, accesses, indices):
            context.remark(accesses[0].op, "shared array compacted: each step keeps just what it writes")
