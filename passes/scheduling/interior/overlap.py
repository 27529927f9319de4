"""Which buffers of a kernel are worth telling apart, and the tests that they are apart."""

import functools
import itertools
from collections.abc import Callable

from unwarp.dialects import arith, build, effects, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis import uniformity
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.analysis.memory_objects import GLOBAL_MEMORY, Kind, MemoryObjects, origins
from unwarp.passes.analysis.spans import Spans
from unwarp.passes.formulas import hoisted
from unwarp.passes.scheduling import reroll

MOST_BUFFERS, _MOST_STREAMS = 16, 24
_OPEN = (Kind.PARAMETER, Kind.ALLOCATION, Kind.UNKNOWN)
Buffers = dict[Value, bool]
"""Pointers that the launch knows, and whether the kernel may write through each."""


def _may_meet(first: list[Op], second: list[Op], may_meet: Callable[[Value, Value], bool]) -> bool:
    """Whether nothing but a test tells some address of the first from some address of the second."""
    ones, others = ({frozenset(origins(llvm.address(op))) for op in each} for each in (first, second))
    return any(
        not one & other and any(may_meet(a, b) for a in one for b in other)
        for one, other in itertools.product(ones, others)
    )


def _in_global(accesses: list[Op], objects: MemoryObjects) -> list[Op]:
    return [op for op in accesses if objects.is_only(llvm.address(op), *GLOBAL_MEMORY)]


def _may_read_own_writes(root: Op, objects: MemoryObjects, may_meet: Callable[[Value, Value], bool]) -> bool:
    return _may_meet(_in_global(llvm.loads(root), objects), _in_global(llvm.stores(root), objects), may_meet)


def _gains(threads: simt.ThreadLoop, objects: MemoryObjects) -> bool:
    """Tiles could be read from their source, or a loop's loads could pass its stores."""
    copied = [
        load
        for load in _in_global(llvm.loads(threads.op), objects)
        if any(
            llvm.is_store(user) and objects.is_only(llvm.address(user), Kind.SHARED)
            for user in _stores_of(load)
        )
    ]
    loops = [op for op in scf.loops(threads.op) if not simt.barrier_holders(op)]
    return _may_meet(copied, _in_global(llvm.stores(threads.op), objects), objects.may_alias) or any(
        _may_read_own_writes(op, objects, objects.may_alias) for op in loops
    )


def _stores_of(load: Op) -> list[Op]:
    """Its users, through conversions and through the branches that guard it."""

    def following(user: Op, operand: int) -> list[Value]:
        return scf.targets(user, operand) or (ir.results(user) if len(user.operands) == 1 else [])

    return [user for each in uniformity.spread([load.result], following) for user in ir.users(each)]


def worth_separating(threads: simt.ThreadLoop) -> Buffers:
    objects = MemoryObjects()
    stores = _in_global(llvm.stores(threads.op), objects)
    if reroll.side_by_side(stores, threads.coordinates[0], Indices().likely) and (
        found := _written_and_read(threads, objects)
    ):
        return found
    return _buffers(threads, objects, _OPEN) if _gains(threads, objects) else {}


def worth_repeating(threads: simt.ThreadLoop) -> Buffers:
    """Those that must be apart for a thread to run twice, as it does where vectors overlap."""
    starts = {each: _start(each) for each in _free_pointers(threads.op)}
    is_traced = all(start in origins(each) for each, start in starts.items())
    is_fresh = not any(ir.defined_by(each, "simt.separate") for each in starts.values())
    return _written_and_read(threads, MemoryObjects()) if is_traced and is_fresh else {}


def _written_and_read(threads: simt.ThreadLoop, objects: MemoryObjects) -> Buffers:
    """For reordering a thread's own accesses, which `__restrict__` is not trusted to allow."""
    is_needed = _may_read_own_writes(threads.op, objects, objects.may_meet)
    return _buffers(threads, objects, (*_OPEN, Kind.RESTRICTED)) if is_needed else {}


def _free_pointers(loop: Op) -> list[Value]:
    return [each for each in ir.free_values([loop]) if types.is_pointer(each.type)]


def _start(pointer: Value) -> Value:
    while (op := ir.defined_by(pointer, "llvm.getelementptr")) is not None:
        pointer = op.operands[0]
    return pointer


def separated(loop: Op, buffers: Buffers) -> dict[Value, Value]:
    """Builds the pointers into some buffers that a loop is given, for a copy in which those are apart."""
    found = {each: build.value("simt.separate", [each], each.type) for each in buffers}

    def again(pointer: Value) -> Value:
        if pointer not in found:
            op = ir.defining_op(pointer)
            found[pointer] = ir.clone(op, {op.operands[0]: again(op.operands[0])}).result
        return found[pointer]

    return {each: again(each) for each in _free_pointers(loop) if _start(each) in buffers}


def _buffers(threads: simt.ThreadLoop, objects: MemoryObjects, kinds: tuple[Kind, ...]) -> Buffers:
    entry, found = ir.body(threads.kernel), Buffers()
    for op in ir.walk(threads.op):
        for root in origins(access.address) if (access := effects.access(op)) else ():
            is_open = objects.is_only(root, *kinds)
            if is_open and ir.defining_block(root) == entry and not ir.defined_by(root, "simt.separate"):
                found[root] = found.get(root, False) or bool(access and access.writes)
    return found if len(found) <= MOST_BUFFERS else {}


def allocation_start(pointer: Value) -> Value:
    """The runtime gives 0 for memory that it does not know."""
    return llvm.call("__unwarp_allocation_start", [pointer], types.integer(64)).result


def test(buffers: Buffers) -> Value:
    starts = {each: allocation_start(each) for each in buffers}
    tests = [arith.boolean(True), *(arith.compare("ne", start, 0) for start in starts.values())]
    for one, other in itertools.combinations(buffers, 2):
        if buffers[one] or buffers[other]:
            tests.append(arith.compare("ne", starts[one], starts[other]))
    return arith.conjunction(tests)


class Extents:
    """Tells buffers apart by the addresses that a loop can reach, as it must for memory that is not ours."""

    def __init__(self, loop: Op) -> None:
        self._spans, self._written = Spans(loop, Indices()), set[Value]()
        self._reach: dict[Value, dict[Form, tuple[int, int]]] = {}
        """By buffer, the first and the last byte that is touched from each moving part of an address."""
        objects = MemoryObjects()
        accesses = [
            access
            for access in filter(None, map(effects.access, ir.walk(loop)))
            if any(each.kind in (Kind.ALLOCATION, Kind.VARIABLE) for each in objects[access.address])
        ]
        self.are_known = (
            all(map(self._add, accesses)) and sum(map(len, self._reach.values())) <= _MOST_STREAMS
        )

    def _add(self, access: effects.Access) -> bool:
        address = self._spans.indices.modular(access.address)
        buffer = address.pointer
        moving = Form((address - Form.of(buffer)).terms)
        if origins(buffer) != [buffer] or not (self._spans.is_shared(buffer) and self._spans.covers(moving)):
            return False
        own = address.constant, address.constant + access.size - 1
        low, high = self._reach.setdefault(buffer, {}).get(moving, own)
        self._reach[buffer][moving] = min(low, own[0]), max(high, own[1])
        self._written.update([buffer] * access.writes)
        return True

    def _ends(self, buffer: Value, known: dict[Value, Value | None]) -> tuple[Value, Value]:
        def least(forms: list[Form]) -> Value:
            numbers = (arith.resize(self._spans.least(each, known), 128, signed=True) for each in forms)
            return functools.reduce(functools.partial(arith.binary, "minsi"), numbers)

        pointer, reach = hoisted(buffer, self._spans.scope, known), self._reach[buffer].items()
        assert pointer is not None
        start = build.value("llvm.ptrtoint", [pointer], types.integer(128))
        first = arith.add(start, least([moving + low for moving, (low, _) in reach]))
        back = least([(moving + high) * -1 for moving, (_, high) in reach])
        return first, arith.binary("subi", start, back)

    def test(self, known: dict[Value, Value | None]) -> Value:
        ends, tests = {each: self._ends(each, known) for each in self._reach}, [arith.boolean(True)]
        # Beyond these, addresses may wrap around.
        tests += [arith.compare("ult", end, 2**63) for pair in ends.values() for end in pair]
        for one, other in itertools.combinations(ends, 2):
            if self._written & {one, other}:
                orders = ((one, other), (other, one))
                tests.append(
                    arith.disjunction(arith.compare("slt", ends[a][1], ends[b][0]) for a, b in orders)
                )
        return arith.conjunction(tests)
