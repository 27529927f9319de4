"""Keeps a warp in step where its threads pass values through shared memory with nothing to order them.

    s[t] += s[t + 16]; if (t < 8) s[t] += s[t + 8]
becomes
    the same, with volatile accesses, which run 32 lanes wide and stay where they are

CUDA calls that a race. But a GPU's warp does move in step here, and programs in use finish their trees and
scans this way. The sign is a load that feeds a store to its own array, and that may read what a neighbouring
lane has stored since the last barrier. Another is a store by some lanes over what others have just stored:

    s[t] = 0; if (t == 0) s[20] = x
"""

import functools
from collections.abc import Iterable, Iterator

import numpy as np

from unwarp.dialects import effects, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes.analysis.forms import Form, Monomial
from unwarp.passes.analysis.influence import Influences
from unwarp.passes.analysis.memory_objects import Kind
from unwarp.passes.analysis.places import Places
from unwarp.passes.analysis.tables import Coefficients, Table, Tables
from unwarp.passes.context import PassContext

_MOST_REMEMBERED = 16
_Stores = tuple[Op, ...]


def _merged(*groups: _Stores) -> _Stores:
    return tuple(dict.fromkeys(each for group in groups for each in group))[-_MOST_REMEMBERED:]


class _Overwrites:
    """In a block of known shape, from each lane's address in the first iteration of any loop."""

    def __init__(self, loop: simt.ThreadLoop, places: Places) -> None:
        self._loop, self._places, self._tables = loop, places, Tables(loop)
        self._present = functools.cache(lambda op: self._by_warp(self._tables.presence(op).table))

    def _by_warp(self, table: Table) -> Table:
        whole = np.broadcast_to(table[..., 0, 0, 0], [each or 1 for each in self._loop.extents]).T.ravel()
        return np.pad(whole, (0, -whole.size % simt.WARP_SIZE)).reshape(-1, simt.WARP_SIZE)

    def _is_sure(self, store: Op, other: Op) -> bool:
        """Whether each lane is known to run it or not, once it has come to the code around both."""
        common = next(each for each in ir.ancestors(store) if each in ir.ancestors(other))
        branches = (each for each in ir.between(store, common) if scf.is_branch(each))
        return all(self._tables[scf.condition_of(each)] is not None for each in branches)

    def _coefficients(self, store: Op, warp: int) -> Coefficients:
        address = self._places.of(store).address
        assert address is not None
        return {key: self._by_warp(table)[warp] for key, table in self._tables.coefficients(address).items()}

    def is_found(self, earlier: Op, later: Op) -> bool:
        """Where as many lanes make both stores, they overlap tiles and store the same values twice."""
        first, second = self._places.of(earlier), self._places.of(later)
        if not (all(self._loop.extents) and self._places.overlap_across_threads(first, second, ())):
            return False
        before, after = self._present(earlier), self._present(later)
        warps = np.flatnonzero(after.any(1) & (after.sum(1) < before.sum(1)))
        if not (warps.size and self._is_sure(earlier, later) and self._is_sure(later, earlier)):
            return False
        warp = int(warps[0])
        old, new = self._coefficients(earlier, warp), self._coefficients(later, warp)
        distance = old.pop(())[:, None] - new.pop(())
        meets = (-first.size < distance) & (distance < second.size) & before[warp, :, None] & after[warp]
        for key in old.keys() | new.keys():
            is_shared = key in old and key in new and all(map(self._places.uniformity.is_uniform, key))
            meets &= is_shared and old[key][:, None] == new[key]
        return bool((meets & ~np.eye(simt.WARP_SIZE, dtype=bool)).any())


class _Search:
    def __init__(self, loop: simt.ThreadLoop, places: Places, stores: set[Op], loads: set[Op]) -> None:
        self.places, self.stores, self.loads, self.x = places, stores, loads, (loop.coordinates[0],)
        self.found: dict[Op, Op] = {}
        self._overwrites = _Overwrites(loop, places)
        self._order = {op: number for number, op in enumerate(ir.walk(loop.op))}
        self._left_by = functools.cache(lambda op: self._scan_each(ir.blocks(op), ()))

    def _varying(self, address: Form) -> dict[Monomial, int]:
        return dict(address.where(lambda atom: not self.places.uniformity.is_uniform(atom)).terms)

    def _reads_neighbour(self, load: Op, store: Op) -> bool:
        read, written = self.places.of(load), self.places.of(store)
        assert read.address is not None and written.address is not None
        own = self._varying(written.address)
        if not (
            own and self._varying(read.address) and self.places.overlap_across_threads(read, written, ())
        ):
            return False
        strides = {abs(own[self.x])} if self.x in own else set(map(abs, own.values()))
        distance = read.address - written.address
        if self._varying(distance):
            return self.x in own and strides == {written.size}
        if distance.terms:
            # In s[2 * d * t] += s[2 * d * t + d], the distance is the stride of an earlier iteration.
            is_earlier = self._order[store] > self._order[load]
            return any(
                abs(step) in strides or (is_earlier and any(set(term) < set(product) for product in own))
                for term, step in distance.terms
                if not types.is_pointer(term[0].type)
            )
        apart = abs(distance.constant)
        return any(apart % stride == 0 and 0 < apart < stride * simt.WARP_SIZE for stride in strides)

    def _scan_each(self, blocks: list[Block], recent: _Stores) -> _Stores:
        for block in blocks:
            recent = self.scan(block, recent)
        return recent

    def scan(self, block: Block, recent: _Stores) -> _Stores:
        """Takes and gives the stores since the last barrier."""
        for op in ir.body_ops(block):
            if op.name in (*simt.BARRIERS, "simt.sync_warp"):
                recent = ()
            elif scf.is_branch(op):
                arms = [self.scan(arm, recent) for arm in ir.blocks(op)]
                recent = _merged(*arms, recent if len(arms) == 1 else ())
            elif scf.is_while(op):
                before, after = ir.blocks(op)
                recent = self.scan(before, _merged(recent, self._left_by(op)))
                self.scan(after, recent)
            elif op in self.stores:
                earlier = (
                    each for each in filter(llvm.is_store, recent) if self._order[each] < self._order[op]
                )
                self.found.update((op, each) for each in earlier if self._overwrites.is_found(each, op))
                recent = _merged(recent, (op,))
            elif op in self.loads and op not in self.found:
                self.found.update((op, each) for each in recent if self._reads_neighbour(op, each))
        return recent


def _exchanges(loop: simt.ThreadLoop) -> dict[Op, Op]:
    """Each such load or store, with a store that it must follow."""
    places, influences = Places(loop), Influences(loop.op)
    objects, by_array = places.objects, dict[object, list[Op]]()
    for op in ir.find(loop.op, "llvm.store", "llvm.atomicrmw"):
        access = effects.access(op)
        is_open = not llvm.is_store(op) or effects.is_plain_store(op)
        if access and is_open and objects.is_only(access.address, Kind.SHARED):
            by_array.setdefault(objects[access.address], []).append(op)
    local_stores = [op for op in llvm.stores(loop.op) if objects.is_only(llvm.address(op), Kind.LOCAL)]

    def causes(stores: Iterable[Op]) -> Iterator[Value]:
        for store in stores:
            yield llvm.stored(store)
            yield from (scf.condition_of(op) for op in ir.between(store, loop.op) if scf.is_branch(op))

    def through_local_memory(op: Op) -> Iterable[Value]:
        is_local = llvm.is_load(op) and objects.is_only(llvm.address(op), Kind.LOCAL)
        return map(llvm.stored, local_stores) if is_local else ()

    loads = {
        op
        for array, stores in by_array.items()
        for op in influences.on(causes(stores), through_local_memory)
        if effects.is_plain_load(op) and objects[llvm.address(op)] == array
    }
    search = _Search(loop, places, {op for stores in by_array.values() for op in stores}, loads)
    if loads or len(search.stores) > 1:
        search.scan(loop.body, ())
    return search.found


def run(kernel: Op, context: PassContext) -> None:
    for loop in simt.thread_loops(kernel) if ir.find(kernel, "simt.shared_alloc") else ():
        for access, store in _exchanges(loop).items():
            verb = "may read" if llvm.is_load(access) else "overwrites"
            context.remark(
                access, f"warp kept in step: this {verb} what another lane stored, with no barrier"
            )
            for each in (access, store):
                if not llvm.is_atomic_update(each):
                    llvm.make_volatile(each)
