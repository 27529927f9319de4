"""Takes part of a vector from the register that was just stored, in place of loading it again.

    llvm.store %v : vector<16xf32>, s[0]; %w = llvm.load s[8] : vector<8xf32>
becomes
    llvm.store %v : vector<16xf32>, s[0]; %w = vector.shuffle %v [8, ..., 15]

The last steps of a tree reduction are a chain of these. LLVM forwards them too, but a lane at a time. It is
legal when nothing between the two may write those bytes.
"""

from unwarp.dialects import build, effects, ir, types, vector
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.context import PassContext


def _forward(load: Op, stored: Value, distance: int) -> None:
    element, count = types.element(stored.type), types.lane_count(load.result.type)
    first, misalignment = divmod(distance, types.size(element))
    available = types.lane_count(stored.type) or 0
    if element != types.element(load.result.type) or misalignment or types.width(element) < 8:
        return
    if 0 <= first <= available - (count or 1):
        with build.before(load):
            part = (
                vector.shuffle(stored, range(first, first + count))
                if count
                else vector.extract(stored, first)
            )
            ir.replace(load, [part])


def _scan(block: Block, indices: Indices) -> None:
    latest: tuple[Form, Value] | None = None
    for op in ir.body_ops(block):
        if effects.is_plain_store(op):
            latest = (indices.modular(op.operands[1]), op.operands[0])
        elif effects.is_plain_load(op):
            if latest is not None and (place := indices.modular(op.operands[0])).terms == latest[0].terms:
                _forward(op, latest[1], place.constant - latest[0].constant)
        elif not effects.is_pure(op):
            latest = None


def run(kernel: Op, context: PassContext) -> None:
    for block in [block for op in ir.walk(kernel) for block in ir.blocks(op)]:
        _scan(block, Indices())
