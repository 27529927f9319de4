"""Chooses how many threads of a loop go into one vector, and which parts stay scalar."""

from dataclasses import dataclass, field

from unwarp.dialects import arith, effects, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Op
from unwarp.dialects.views import Shuffle
from unwarp.passes.analysis.influence import Influences
from unwarp.passes.analysis.lanes import Lanes
from unwarp.passes.analysis.ranges import Ranges
from unwarp.passes.analysis.tables import Tables
from unwarp.passes.analysis.uniformity import Uniformity
from unwarp.passes.target import Target
from unwarp.passes.vectorizing.cost import CostModel, needs_lockstep

_TOLERATED_OVERHEAD = 1.05
_LIGHT_LOOP_OPS, _SIFTING_OPS, _LINE_BITS = 160, 48, 512


@dataclass(frozen=True)
class Plan:
    lanes: Lanes
    cost: CostModel
    _narrower: dict[int, "Plan"] = field(default_factory=dict)

    @staticmethod
    def at(width: int, loop: simt.ThreadLoop, target: Target, is_shifted: bool = False) -> "Plan":
        lanes = Lanes(loop, width, is_shifted=is_shifted)
        return Plan(lanes, CostModel(loop, lanes, target))

    def narrowed(self, width: int) -> "Plan":
        if width not in self._narrower:
            self._narrower[width] = Plan.at(width, self.lanes.loop, self.cost.target)
        return self._narrower[width]


def is_lockstep(loop: simt.ThreadLoop) -> bool:
    return any(map(needs_lockstep, ir.walk(loop.op)))


def _group_size(loop: simt.ThreadLoop) -> int:
    """Less than a warp, if all that lanes do together is to shuffle within smaller groups."""
    tables, reach = Tables(loop), 0
    for op in filter(needs_lockstep, ir.walk(loop.op)):
        sources = tables[shuffle.source] if (shuffle := Shuffle.of(op)) else None
        if sources is None or (lanes := tables[loop.coordinates[0]]) is None:
            return simt.WARP_SIZE
        reach |= int(((sources ^ lanes) % simt.WARP_SIZE).max())
    return 1 << reach.bit_length()


def natural_width(loop: simt.ThreadLoop, target: Target) -> int:
    """One register of 32-bit values, or as much of a warp as must keep in step."""
    if is_lockstep(loop):
        return max(_group_size(loop), target.lanes)
    return min(target.lanes, 1 << Ranges()[loop.coordinates[0]].high.bit_length())


def _is_closed(loop: Op) -> bool:
    return all(effects.is_pure(each) or each.name in effects.STRUCTURE for each in ir.walk(loop))


def is_search(loop: Op) -> bool:
    """Whether it only reads, and each load's address follows from the one before."""
    loads, influences = llvm.loads(loop), Influences(loop)
    return len(loads) == 1 and not llvm.stores(loop) and loads[0] in influences.on(loads[0].operands)


def _carried_registers(loop: simt.ThreadLoop, plan: Plan) -> int:
    """The most that one innermost loop needs, if some loop is a chain of dependent operations."""
    most, has_chain = 0, False
    for op in scf.loops(loop.op):
        carried = [each for each in ir.body(op).arguments if not plan.lanes.is_uniform(each)]
        # A search waits so long for each load that spilled registers cost it nothing.
        if any(plan.lanes[each].doubtful for each in carried) and is_search(op):
            return 1
        most = max(
            most,
            sum(max(types.width(each.type) // 32, 1) for each in carried) * (1 + plan.lanes.diverges(op)),
        )
        has_chain |= any(types.is_float(each.type) for each in carried) or _is_closed(op)
    return most * has_chain


def iterates_in_registers(loop: simt.ThreadLoop) -> bool:
    """Whether threads spend their time in a loop that touches no memory and runs until its floats say so."""
    for op in scf.while_loops(loop.op):
        if _is_closed(op) and ir.find(op, "arith.cmpf") and Uniformity(loop).diverges(op):
            return True
    return False


def _data_widths(loop: simt.ThreadLoop, lanes: Lanes) -> set[int]:
    # An extension costs nothing until a wide value is computed from it.
    data = (each for op in ir.walk(loop.op) if op.name not in arith.EXTENSIONS for each in op.results)
    return {types.width(each.type) for each in data if lanes[each].stride is None} - {1} or {32}


def _streaming_factor(loop: simt.ThreadLoop, plan: Plan, target: Target) -> int:
    """For straight code on long rows: a register of its widest values, or a cache line if it is light."""
    ops, lanes = ir.walk(loop.op), plan.lanes
    if plan.cost.gathers or any(len(op.regions) and lanes.diverges(op) for op in ops[1:]):
        return 1
    widths, registers = _data_widths(loop, lanes), 2 if len(ops) <= _LIGHT_LOOP_OPS else 1
    return min(_LINE_BITS // min(widths), registers * target.vector_bits // max(widths)) // lanes.width


def _only_sifts(loop: simt.ThreadLoop, plan: Plan) -> bool:
    """Whether light code picks the lanes that take turns. How many they are is mispredicted once a vector."""
    arms = [each for each in plan.cost.scalar_parts if isinstance(each, ir.Block)]
    outside = set(ir.walk(loop.op)).difference(*(ir.walk(ir.owner(arm))[1:] for arm in arms))
    return (
        len(arms) == len(plan.cost.scalar_parts)
        and len(outside) <= _SIFTING_OPS
        and not any(scf.is_loop(op) for op in outside)
        and not any(ir.owner(arm).results for arm in arms)
    )


def _factors(loop: simt.ThreadLoop, plan: Plan, target: Target) -> list[int]:
    """By how much it may be worth widening, the most first."""
    if plan.cost.scalar_parts:
        fitting = (each for each in (4, 2) if each * plan.lanes.width <= simt.WARP_SIZE)
        return list(fitting) if _only_sifts(loop, plan) else []
    most = plan.cost.most_lanes // plan.lanes.width if plan.cost.transposes else 4
    registers = _carried_registers(loop, plan)
    if iterates_in_registers(loop) and registers <= target.registers // 2:
        # What does not fit in registers is only read, or is off the chain that the loop waits for.
        return [4, 2]
    most = min(
        most, target.registers // 2 // registers if registers else _streaming_factor(loop, plan, target)
    )
    return [each for each in (4, 2) if each <= most]


def widened(loop: simt.ThreadLoop, plan: Plan, target: Target) -> Plan:
    """Several registers a value: for streams, and to give other work to a loop that waits on itself."""
    # The math library's functions need many registers, and overlap their own steps.
    if (
        plan.cost.prefers_scalar
        or is_lockstep(loop)
        or llvm.calls(loop.op)
        or any(op in plan.cost.records for op in llvm.atomic_updates(loop.op))
    ):
        return plan
    x, longest = loop.extents[0], plan.lanes.ranges[plan.lanes.x].high + 1
    is_long = loop.max_threads > simt.MAX_THREADS and longest > simt.MAX_THREADS // 4
    for factor in _factors(loop, plan, target):
        width, is_chain = plan.lanes.width * factor, bool(_carried_registers(loop, plan))
        fills_register = width <= min(longest, target.vector_bits // max(_data_widths(loop, plan.lanes)))
        if (
            (x and x % width == 0 and (is_chain or loop.starts_at_zero))
            or (not x and (is_long or (is_chain and width <= simt.WARP_SIZE)))
            or fills_register
        ):
            wider = Plan.at(width, loop, target)
            is_as_dense = (
                wider.cost.gathers <= plan.cost.gathers
                and wider.cost.vector <= plan.cost.vector * factor * _TOLERATED_OVERHEAD
            )
            if is_as_dense or iterates_in_registers(loop):
                return wider
    return plan
