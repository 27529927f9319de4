"""Barriers: the block's, named ones with a count of threads, and `mbarrier` objects.

The last two are counters in shared memory. A thread waits for one in a loop, so its kernel runs as fibers.
"""

from unwarp.frontend import builtins
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.call_graph import CallGraph, using_functions
from unwarp.frontend.llvm.ir import AddressSpace, Function, Global, Linkage
from unwarp.frontend.llvm.module import Builder, Module
from unwarp.frontend.ptx import address_spaces, memory, warps
from unwarp.frontend.ptx.formats import PRED, U32, U64
from unwarp.frontend.ptx.operation import Operation, Rule
from unwarp.frontend.ptx.terms import Code, Term, joined

COUNTERS = "ptx.barriers"
"""A word for each named barrier: the threads that have arrived, and from bit 16 on the phase."""
_NAMES = 16
_COUNT_BITS, _EXPECTED, _PHASE = 20, 32, 63
"""An mbarrier holds the pending count at bit 0, then the expected count and the phase's parity."""


def _counters(module: Module) -> Global:
    if (found := module.variable(COUNTERS)) is None:
        found = module.declare_variable(COUNTERS, module.context.bytes_type(4 * _NAMES), AddressSpace.SHARED)
        api.SetInitializer(found, api.GetUndef(found.value_type))
        api.SetAlignment(found, 4)
        found.linkage = Linkage.INTERNAL
    return found


def clear_counters(module: Module, kernels: list[Function]) -> None:
    """At the start of each kernel that uses them."""
    if (counters := module.variable(COUNTERS)) is None:
        return
    graph, users = CallGraph(module), using_functions(counters)
    for kernel in (each for each in kernels if graph.reachable({each}) & users):
        first = next(each for each in kernel.instructions if each.opcode != "alloca")
        code = Code(Builder(module).before(first), kernel)
        for name in range(_NAMES):
            address_spaces.generic(code, counters).displaced(4 * name).store(code.integer(0))
        code.do(builtins.BARRIER)


def _count_warp(code: Code, name: Term, count: Term, waits: bool) -> None:
    """A warp counts as 32 threads, however many it has."""
    place = address_spaces.generic(code, _counters(code.builder.module)).displaced((name & _NAMES - 1) * 4)
    everyone, seen = code.integer(-1), code.variable(code.integer(0))
    code.fence(compiler_only=True)
    leader = warps.present(everyone).trailing_zeros()
    with code.when(warps.lane(code).equals(leader)):
        seen.set(
            memory.update(
                place, 32, lambda old: ((old & 0xFFFF) + 32 < count).choose(old + 32, (old | 0xFFFF) + 1)
            )
        )
    phase = warps.shuffle(everyone, seen.get(), leader) >> 16
    if waits:
        start = code.start_loop()
        code.repeat_if((place.load(32, volatile=True) >> 16).equals(phase), start)
        code.fence(compiler_only=True)


def _reduce(it: Operation) -> Term:
    if len(it.operands) == 4:
        raise it.refusal("with a count of threads")
    mode, (_, predicate) = it.need("popc", "and", "or"), it.sources(U32, PRED)
    count = it.code.ask(builtins.BARRIER_COUNT, ~predicate if mode == "and" else predicate)
    return {"popc": count, "and": count.equals(0), "or": count.differs(0)}[mode]


def _barrier(it: Operation) -> Term | None:
    it.ignore("cta", "aligned")
    code, kind = it.code, it.need("warp", "red", "sync", "arrive")
    if kind == "red":
        return _reduce(it)
    name, *counts = (it.read(each, U32) for each in it.expect(1, 2))
    has_arrivals = it.registers.surroundings.has_arrivals
    if kind == "warp":
        it.need("sync")
        code.do(builtins.SYNC_WARP, name)
    elif kind == "sync" and not counts and (it.operands[0] == 0 or not has_arrivals):
        code.do(builtins.BARRIER)
    elif kind == "arrive" and it.operands[0] == 0:
        raise it.refusal("on barrier 0, which __syncthreads uses")
    else:
        x, y, z = (code.ask(builtins.COORDINATES[2], code.integer(axis)) for axis in range(3))
        count = counts[0] if counts else x * y * z
        is_whole_block = (count >= x * y * z) & (not has_arrivals)
        with code.when(is_whole_block):
            code.do(builtins.BARRIER)
        with code.when(~is_whole_block):
            _count_warp(code, name, count, waits=kind == "sync")
    return None


def _arrive(place: Term, count: Term, drops: bool = False) -> Term:
    def following(state: Term) -> Term:
        state -= joined([count, count * drops])
        restarted = (state ^ 1 << _PHASE) | state.field(_EXPECTED, _COUNT_BITS).to(64)
        return state.field(0, _COUNT_BITS).equals(0).choose(restarted, state)

    place.code.fence(compiler_only=True)
    return memory.update(place, 64, following)


def _object(it: Operation) -> Term | None:
    it.ignore("cta", "noComplete", *memory.ORDERS)
    kind = it.need("init", "inval", "arrive", "arrive_drop", "test_wait", "try_wait", "pending_count")
    if kind == "pending_count":
        return it.sources(U64)[0].field(0, _COUNT_BITS)
    counts = {"init": (2,), "inval": (1,), "arrive": (2, 3), "arrive_drop": (2, 3)}.get(kind, (3, 4))
    address, *others = it.expect(*counts)[not kind.startswith("in") :]
    place = memory.pointer(it, address, memory.space_of(it))
    if kind == "init":
        place.store(joined([it.read(others[0], U32)] * 2))
    elif kind.startswith("arrive"):
        return _arrive(place, it.read(others[0] if others else 1, U32), drops=kind == "arrive_drop")
    elif kind != "inval":
        awaited = (
            it.read(others[0], U32).to(1) if it.take("parity") else it.read(others[0], U64).field(_PHASE, 1)
        )
        current = place.load(64, volatile=True).field(_PHASE, 1)
        it.code.fence(compiler_only=True)
        return current.differs(awaited)
    return None


def _copy(it: Operation) -> None:
    """Earlier copies are complete. Without `.noinc`, their arrival only undoes its own increment."""
    if not it.take("mbarrier"):
        memory.copy(it)
        return
    it.ignore("async", "arrive")
    place = memory.pointer(it, it.expect(1)[0], memory.space_of(it))
    if it.take("noinc"):
        _arrive(place, it.code.integer(1))


RULES: dict[str, Rule] = {"bar": _barrier, "barrier": _barrier, "mbarrier": _object, "cp": _copy}
