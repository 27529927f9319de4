"""Keeps a warp in step where its threads pass values through shared memory with nothing to order them.

    s[t] += s[t + 16]; if (t < 8) s[t] += s[t + 8]
becomes
    the same, with volatile accesses, which run 32 lanes wide and stay where they are

CUDA calls that a race. But a GPU's warp does move in step here, and programs in use finish their trees and
scans this way. The sign is a load that feeds a store to its own array, and that may read what a neighbouring
lane has stored since the last barrier.
"""

import functools
from collections.abc import Iterable, Iterator

from unwarp.dialects import effects, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes.analysis.forms import Form, Monomial
from unwarp.passes.analysis.influence import Influences
from unwarp.passes.analysis.memory_objects import Kind
from unwarp.passes.analysis.places import Places
from unwarp.passes.context import PassContext

_MOST_REMEMBERED = 16
_Stores = tuple[Op, ...]


def _merged(*groups: _Stores) -> _Stores:
    return tuple(dict.fromkeys(each for group in groups for each in group))[-_MOST_REMEMBERED:]


class _Search:
    def __init__(self, loop: simt.ThreadLoop, places: Places, stores: set[Op], loads: set[Op]) -> None:
        self.places, self.stores, self.loads, self.x = places, stores, loads, (loop.coordinates[0],)
        self.found: dict[Op, Op] = {}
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
            elif op.name == "scf.if":
                arms = [self.scan(arm, recent) for arm in ir.blocks(op)]
                recent = _merged(*arms, recent if len(arms) == 1 else ())
            elif op.name == "scf.while":
                before, after = ir.blocks(op)
                recent = self.scan(before, _merged(recent, self._left_by(op)))
                self.scan(after, recent)
            elif op in self.stores:
                recent = _merged(recent, (op,))
            elif op in self.loads and op not in self.found:
                self.found.update((op, each) for each in recent if self._reads_neighbour(op, each))
        return recent


def _exchanges(loop: simt.ThreadLoop) -> dict[Op, Op]:
    """Each such load, with a store that it may read."""
    places, influences = Places(loop), Influences(loop.op)
    objects, by_array = places.objects, dict[object, list[Op]]()
    for op in ir.find(loop.op, "llvm.store", "llvm.atomicrmw"):
        access = effects.access(op)
        is_open = op.name != "llvm.store" or effects.is_plain_store(op)
        if access and is_open and objects.is_only(access.address, Kind.SHARED):
            by_array.setdefault(objects[access.address], []).append(op)
    local_stores = [op for op in llvm.stores(loop.op) if objects.is_only(llvm.address(op), Kind.LOCAL)]

    def causes(stores: Iterable[Op]) -> Iterator[Value]:
        for store in stores:
            yield llvm.stored(store)
            yield from (scf.condition_of(op) for op in ir.between(store, loop.op) if op.name == "scf.if")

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
    if loads:
        search.scan(loop.body, ())
    return search.found


def run(kernel: Op, context: PassContext) -> None:
    for loop in simt.thread_loops(kernel) if ir.find(kernel, "simt.shared_alloc") else ():
        for load, store in _exchanges(loop).items():
            context.remark(load, "warp kept in step: this may read what another lane stored, with no barrier")
            llvm.make_volatile(load)
            if llvm.is_store(store):
                llvm.make_volatile(store)
