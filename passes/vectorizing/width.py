"""Chooses how many threads of a loop go into one vector, and which parts stay scalar."""

from dataclasses import dataclass

from unwarp.dialects import effects, ir, scf, simt, types
from unwarp.dialects.ir import Op
from unwarp.passes.analysis.lanes import Lanes
from unwarp.passes.analysis.uniformity import Uniformity
from unwarp.passes.context import Target
from unwarp.passes.vectorizing.cost import CostModel, needs_lockstep

_REGISTERS_FOR_CARRIED_VALUES = {512: 14, 256: 8, 128: 8}
_TOLERATED_OVERHEAD = 1.05


@dataclass(frozen=True)
class Plan:
    lanes: Lanes
    cost: CostModel

    @staticmethod
    def at(width: int, loop: simt.ThreadLoop, target: Target) -> "Plan":
        lanes = Lanes(loop, width)
        return Plan(lanes, CostModel(loop, lanes, target))


def is_lockstep(loop: simt.ThreadLoop) -> bool:
    return any(map(needs_lockstep, ir.walk(loop.op)))


def natural_width(loop: simt.ThreadLoop, target: Target) -> int:
    """One register of 32-bit values, or a whole warp where the code needs one."""
    if is_lockstep(loop):
        return simt.WARP_SIZE
    lanes, x = target.vector_bits // 32, loop.extents[0]
    return lanes if x is None else min(lanes, 1 << (x - 1).bit_length())


def _is_closed(loop: Op) -> bool:
    return all(effects.is_pure(each) or each.name in effects.STRUCTURE for each in ir.walk(loop))


def _carried_registers(loop: simt.ThreadLoop, plan: Plan) -> int:
    """The most that one innermost loop needs, if some loop is a chain of dependent operations."""
    most, has_chain = 0, False
    for op in ir.find(loop.op, "scf.while"):
        carried = [each for each in scf.Loop(op).before.arguments if not plan.lanes.is_uniform(each)]
        most = max(
            most,
            sum(max(types.width(each.type) // 32, 1) for each in carried) * (1 + plan.lanes.diverges(op)),
        )
        has_chain |= any(types.is_float(each.type) for each in carried) or _is_closed(op)
    return most * has_chain


def iterates_in_registers(loop: simt.ThreadLoop) -> bool:
    """Whether threads spend their time in a loop that touches no memory and runs until its floats say so."""
    for op in ir.find(loop.op, "scf.while"):
        if _is_closed(op) and ir.find(op, "arith.cmpf") and Uniformity(loop).diverges(op):
            return True
    return False


def widened(loop: simt.ThreadLoop, plan: Plan, target: Target) -> Plan:
    """Several registers a value, so that a loop which waits on its own results has other work to do."""
    registers, x = _carried_registers(loop, plan), loop.extents[0]
    if not registers or plan.cost.scalar_parts or plan.cost.prefers_scalar or is_lockstep(loop):
        return plan
    available = _REGISTERS_FOR_CARRIED_VALUES[target.vector_bits]
    for factor in (4, 2):
        width = plan.lanes.width * factor
        fits = x % width == 0 if x else width <= simt.WARP_SIZE
        if fits and registers * factor <= available:
            wider = Plan.at(width, loop, target)
            is_as_dense = (
                wider.cost.gathers <= plan.cost.gathers
                and wider.cost.vector <= plan.cost.vector * factor * _TOLERATED_OVERHEAD
            )
            if is_as_dense or iterates_in_registers(loop):
                return wider
    return plan
