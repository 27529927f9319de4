"""Estimates whether vector code or scalar code is faster, for a thread loop and for each divergent part.

Costs are rough cycles of throughput.
"""

from dataclasses import dataclass
from itertools import takewhile

from unwarp.dialects import arith, effects, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Block, Op
from unwarp.passes.analysis.conditions import Comparison, Test, conjuncts
from unwarp.passes.analysis.influence import Influences
from unwarp.passes.analysis.lanes import QUAD, Lanes
from unwarp.passes.analysis.memory_objects import GLOBAL_MEMORY
from unwarp.passes.analysis.weights import FREE_OPS, SLOW_OPS
from unwarp.passes.target import Target
from unwarp.passes.vectorizing import bounds, collectives, functions, memory, records
from unwarp.passes.vectorizing.memory import Pattern

_TRIPS = 8
_TAKEN, _WITHIN_BOUNDS = 0.5, 0.8
_UNCOALESCED_ACCESS, _LONE_LANE_ACCESS = 2.0, 4.0
_GOOD_GUESSES = 0.7
"""What is left of a gather's cost if its indices may turn out to be consecutive."""
_UNEVEN_TRIPS, _UNEVEN_PROBES = 1.5, 4.0
"""How much longer a divergent loop runs for its slowest lane than for an average one."""
_SCALAR_OP, _SCALAR_ACCESS, _SCALAR_BRANCH, _CALL, _LANE_VISIT = 0.3, 0.5, 1.0, 20.0, 1.5
_VECTOR_OP, _STRIDED_LANE, _GATHERED_LANE, _SCATTERED_LANE = 0.4, 1.0, 2.0, 2.5
_MOST_TRANSPOSED_LANES = 16
"""Each needs a register for its address."""
_CONFLICTING_PITCH, _CACHE_WAYS = 2048, 8
"""Rows that lie a multiple of this apart evict each other, if more than so many are used at once.

Where the pitch is unknown, loads take that risk: it costs them about what a second chain of sums gains.
"""


def needs_lockstep(op: Op) -> bool:
    """Collectives need a warp in one vector. Volatile code may rely on one, and printed output shows it."""
    if llvm.is_call(op):
        return llvm.callee_of(op) == "__unwarp_vprintf"
    return op.name in simt.WARP_OPS or (llvm.is_load_or_store(op) and llvm.is_volatile(op))


def _probes(loop: Op) -> bool:
    """Whether it goes on until it reads a certain value, as in a hash table."""
    loads = (op for op in Influences(loop).on([scf.condition_of(loop)]) if llvm.is_load(op))
    users = [user for op in loads for user in ir.users(op.result) if user.name.startswith("arith.cmp")]
    return bool(users) and all(arith.predicate_of(op).endswith(("eq", "ne")) for op in users)


@dataclass(frozen=True)
class Cost:
    scalar: float = 0
    """For one thread."""
    vector: float = 0
    """For one vector of threads."""
    lockstep: bool = False

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.scalar + other.scalar, self.vector + other.vector, self.lockstep or other.lockstep)


class CostModel:
    def __init__(self, loop: simt.ThreadLoop, lanes: Lanes, target: Target) -> None:
        self.lanes, self.target = lanes, target
        self.scalar_parts: set[Op | Block] = set()
        """Arms of divergent branches, and loops, that are better run one lane at a time."""
        self.gathers, self.transposes, self.most_lanes = 0, False, _MOST_TRANSPOSED_LANES
        self.records: dict[Op, records.Record] = {}
        threads = min(loop.extents[0] or lanes.width, lanes.width)
        whole = self._block(loop.body, threads)
        self.vector = whole.vector
        self.per_thread = min(whole.scalar, whole.vector / threads)
        self.prefers_scalar = not whole.lockstep and whole.scalar * threads < whole.vector

    def _block(self, block: Block, active: float) -> Cost:
        self.records.update(records.find(block, self.lanes))
        return sum((self._op(op, active) for op in ir.ops(block)), Cost())

    def _cheaper(self, part: Op | Block, cost: Cost, active: float) -> Cost:
        by_lane = (cost.scalar + _LANE_VISIT) * active
        if cost.lockstep or by_lane >= cost.vector:
            return cost
        self.scalar_parts.add(part)
        return Cost(cost.scalar, by_lane)

    def _op(self, op: Op, active: float) -> Cost:
        if scf.is_branch(op):
            return self._branch(op, active)
        if scf.is_loop(op):
            gathers = self.gathers
            body = sum((self._block(block, active) for block in ir.blocks(op)), Cost(_SCALAR_OP, _VECTOR_OP))
            known = ir.constant_of(scf.Counted(op).count) if scf.is_counted(op) else None
            trips, slowest = known or _TRIPS, _UNEVEN_TRIPS if self.lanes.diverges(op) else 1
            if slowest > 1 and self.gathers > gathers and _probes(op):
                slowest = _UNEVEN_PROBES
            cost = Cost(body.scalar * trips, body.vector * trips * slowest, body.lockstep)
            keeps_uniform_result = any(
                self.lanes.is_uniform(each) and ir.is_used(each) for each in op.results
            )
            if scf.is_counted(op) and scf.Counted(op).has_lanes and not keeps_uniform_result:
                self.scalar_parts.add(op)
                return Cost(cost.scalar / self.target.lanes, cost.scalar / self.target.lanes * active)
            return cost if keeps_uniform_result else self._cheaper(op, cost, active)
        if llvm.is_load_or_store(op):
            return Cost(self._scalar_access(op), self._access(op), needs_lockstep(op))
        if op.name in (*FREE_OPS, *simt.BARRIERS):
            return Cost()
        if op.name in simt.WARP_OPS:
            return Cost(lockstep=True)
        if not effects.is_pure(op):
            once = collectives.is_combinable(op, self.lanes)
            return Cost(
                _SCALAR_OP * 4, 4 if once else active * (_LANE_VISIT + _SCALAR_OP * 4), needs_lockstep(op)
            )
        return self._arithmetic(op, active)

    def _share(self, test: Test) -> float:
        """How many of the active lanes are assumed to pass a divergent test."""
        comparisons = (part.comparison() for part in conjuncts(test))
        if any(each and each.relation == "eq" and self._is_one_lane(each) for each in comparisons):
            return 1 / self.lanes.width
        return _WITHIN_BOUNDS if bounds.is_made_of_bounds(test, self.lanes) else _TAKEN

    def _is_one_lane(self, equality: Comparison) -> bool:
        left, right = self.lanes[equality.left], self.lanes[equality.right]
        return left.exact and right.exact and left.stride != right.stride

    def _branch(self, op: Op, active: float) -> Cost:
        diverges = self.lanes.diverges(op)
        total = Cost(_SCALAR_BRANCH if diverges else _SCALAR_OP, _VECTOR_OP)
        for number, block in enumerate(ir.blocks(op)):
            share = self._share(Test(scf.condition_of(op), number == 0)) if diverges else _TAKEN
            taking = max(active * share, 1) if diverges else active
            arm = self._block(block, taking)
            if share < _TAKEN:  # For a lone lane, a mask and the way out of the vector are all overhead.
                addresses = (llvm.address(op) for op in ir.body_ops(block) if llvm.is_load_or_store(op))
                arm += Cost(0, _LONE_LANE_ACCESS * sum(self.lanes[each].stride != 0 for each in addresses))
            arm = self._cheaper(block, arm, taking) if diverges else arm
            total += Cost(arm.scalar * share, arm.vector * (1 if diverges else share), arm.lockstep)
        return total

    def _registers_of(self, type: ir.Type) -> float:
        return max(1, types.width(type) * self.lanes.width / self.target.vector_bits)

    def _registers(self, op: Op) -> float:
        return max(self._registers_of(value.type) for value in (*op.operands, *op.results))

    def _scalar_access(self, op: Op) -> float:
        """A thread that runs a loop alone gets a new cache line each time, where lanes would share one."""
        address = llvm.address(op)
        is_dense = self.lanes[address].stride == effects.accessed_size(op)
        is_coalesced = is_dense and self.lanes.objects.is_only(address, *GLOBAL_MEMORY)
        in_loop = is_coalesced and any(
            scf.is_loop(each)
            for each in takewhile(lambda each: each.name != "scf.parallel", ir.ancestors(op))
        )
        return _UNCOALESCED_ACCESS if in_loop else _SCALAR_ACCESS

    def _access(self, op: Op) -> float:
        found = memory.pattern(op, self.lanes, self.target)
        address = self.lanes[llvm.address(op)]
        if len(self.records.get(op, ())) in (2, 4):
            self.transposes = True
            if llvm.is_store(op) if address.stride is None else address.stride % _CONFLICTING_PITCH == 0:
                self.most_lanes = _CACHE_WAYS
            return self.lanes.width * _STRIDED_LANE / len(self.records[op])
        if op in self.records and records.is_dense(self.records[op], self.lanes):
            return self.target.field_access_cost * self._registers_of(effects.accessed_type(op))
        if found == Pattern.QUADS:
            return self.lanes.width / QUAD * _GATHERED_LANE
        if found == Pattern.SCATTERED or address.doubtful:
            self.gathers += 1
            if self.lanes.follows_from_lane(llvm.address(op)) and llvm.is_load(op):
                return self.lanes.width * _STRIDED_LANE
            per_lane = _GATHERED_LANE if llvm.is_load(op) else _SCATTERED_LANE
            return self.lanes.width * per_lane * (_GOOD_GUESSES if found != Pattern.SCATTERED else 1)
        if found == Pattern.UNIFORM:
            return _SCALAR_ACCESS + (not address.exact)
        registers = self._registers_of(effects.accessed_type(op))
        return registers * (1 if found == Pattern.CONTIGUOUS else 4) + (not address.exact)

    def _arithmetic(self, op: Op, active: float) -> Cost:
        scalar = _CALL if llvm.is_call(op) else _SCALAR_OP * SLOW_OPS.get(op.name, 1)
        shape = self.lanes[op.result]
        if (shape.stride is not None and not shape.doubtful) or self.lanes.follows_from_lane(op.result):
            return Cost(scalar, scalar)
        if llvm.is_call(op) and not functions.has_vector_form(op, self.lanes.width):
            return Cost(scalar, (scalar + _LANE_VISIT) * active)
        vector = scalar * self._registers(op) * _VECTOR_OP / _SCALAR_OP
        # Scalar floats use the vector units, of which there are fewer than integer units.
        return Cost(scalar * _VECTOR_OP / _SCALAR_OP if types.is_float(op.result.type) else scalar, vector)
