"""Which element of a shared array each thread touches, and which store each load reads.

It covers the arrays whose indices all have tables, and whose accesses lie in no serial loop. Threads may run
in step, so each load reads the last store ahead of it in the program.
"""

import functools
from dataclasses import dataclass, field

import numpy as np

from unwarp.dialects import effects, ir, llvm, scf, simt
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.analysis.memory_objects import plain_accesses
from unwarp.passes.analysis.tables import Presence, Table, Tables

MOST_ELEMENTS = 1 << 15
_MOST_ACCESSES, _FEWEST_LOOPS = 200, 3
_UNWRITTEN = -1


@dataclass(eq=False)
class Access:
    op: Op
    step: Op
    """Its thread loop, or the op itself where the block runs it once."""
    tables: Tables
    presence: Presence
    elements: Table
    sources: list["Access"] = field(default_factory=list)
    """The stores that a load reads, or that show through a store which some threads may skip."""

    @property
    def touched(self) -> Table:
        return self.presence.pick(self.elements)[0]

    @property
    def is_load(self) -> bool:
        return effects.is_plain_load(self.op)


def coordinates(step: Op) -> list[Value]:
    return simt.ThreadLoop(step).coordinates if simt.is_thread_loop(step) else []


def _link(accesses: list[Access]) -> bool:
    """Fills in their sources, unless an element may come from elsewhere."""
    writers = np.full(MOST_ELEMENTS, _UNWRITTEN)
    for number, access in enumerate(accesses):
        if access.is_load or not access.presence.is_certain:
            earlier = np.unique(writers[access.touched]).tolist()
            if _UNWRITTEN in earlier:
                return False
            access.sources = [accesses[each] for each in earlier]
        if not access.is_load:
            writers[access.touched] = number
    return True


def _program_order(one: Op, other: Op) -> int:
    return -1 if one.is_before_in_block(other) else 1


def describe(array: Op, indices: Indices, loops: dict[Op, Tables]) -> list[Access] | None:
    """In program order. `loops` are the thread loops that may hold them."""
    ops, found = set(plain_accesses(array) or ()), []
    sizes, around = set(map(effects.accessed_size, ops)), {each for op in ops for each in ir.ancestors(op)}
    holders = {each for each in around if each in loops}
    if len(sizes) != 1 or len(ops) > _MOST_ACCESSES or len(blocks := {each.block for each in holders}) != 1:
        return None
    (size,), steps = sizes, [each for each in (*ops, *holders) if each.block in blocks]
    steps.sort(key=functools.cmp_to_key(_program_order))
    first = next(each for each in steps if each in holders)
    for step in steps:
        tables = loops.get(step, loops[first])
        for op in filter(ops.__contains__, llvm.loads_and_stores(step)):
            offsets = tables.coefficients(indices.modular(llvm.address(op)) - Form.of(array.result))
            if len(offsets) > 1 or (op != step and any(scf.is_loop(each) for each in ir.between(op, step))):
                return None
            found.append(access := Access(op, step, tables, tables.presence(op), offsets[()] // size))
            touched = access.touched
            if (
                not (touched.size and 0 <= touched.min() <= touched.max() < MOST_ELEMENTS)
                or (offsets[()] % size).any()
            ):
                return None
    return found if len(found) == len(ops) and _link(found) else None


def webs(accesses: list[Access]) -> list[list[Access]]:
    """The accesses that must share an array."""
    found = {each: {each} for each in accesses}
    for access in accesses:
        joined = found[access].union(*(found[each] for each in access.sources))
        found.update(dict.fromkeys(joined, joined))
    distinct = {id(web): web for web in found.values()}
    return [[each for each in accesses if each in web] for web in distinct.values()]


def arrays(kernel: Op, indices: Indices) -> dict[Op, list[Access]]:
    """The accesses of each that several thread loops use, once barriers are gone."""
    known = (each for each in simt.thread_loops(kernel) if all(each.extents) and each.starts_at_zero)
    loops = {each.op: Tables(each) for each in known if not simt.barrier_holders(each.op)}
    candidates = ir.find(kernel, "simt.shared_alloc") if len(loops) >= _FEWEST_LOOPS else []
    return {array: found for array in candidates if (found := describe(array, indices, loops))}
