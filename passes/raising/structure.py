"""Raises a thread's control flow graph to `scf.if` and `scf.while`.

Upstream's `lift-cf-to-scf` does the work. It joins paths with flags and switches, and passes poison along
the paths where a value does not exist:

    %next = scf.if %leaving { yield poison } else { %sum = addi %i, 1; yield %sum }

That would make the counter of any loop with a `break` look as if it depended on `%leaving`. Poison may be
any value, so where the other value can be computed outside the branch, the result is that value:

    %next = addi %i, 1
"""

from unwarp.dialects import arith, build, effects, ir, scf, types
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes import simplify, upstream
from unwarp.passes.context import PassContext

_LONGEST_HOISTED_CHAIN = 8


def _inline(block: Block) -> list[Value]:
    for op in ir.body_ops(block):
        ir.move_here(op)
    return scf.yielded(block)


def _switch_to_branches(switch: Op) -> None:
    default, *blocks = ir.blocks(switch)
    cast = ir.defining_op(switch.operands[0])
    cases = list(zip(ir.attribute(switch, "cases"), blocks, strict=True))

    def dispatch(first: int) -> list[Value]:
        if first == len(cases):
            return _inline(default)
        label, block = cases[first]
        matches = arith.compare("eq", cast.operands[0], label)
        return scf.if_(matches, lambda: _inline(block), lambda: dispatch(first + 1))

    with build.before(switch):
        ir.replace(switch, dispatch(0))


def _pure_chain(value: Value, block: Block, chain: dict[Op, None]) -> bool:
    """Collects, in order, the ops of `block` that compute `value`, if they are few and all pure."""
    if ir.defining_block(value) != block:
        return True
    op = ir.definition(value)
    if op is None or not effects.is_pure(op) or types.is_float(value.type):
        return False
    if op not in chain and not all(_pure_chain(operand, block, chain) for operand in op.operands):
        return False
    chain[op] = None
    return len(chain) <= _LONGEST_HOISTED_CHAIN


def _look_through_poison(branch: Op) -> None:
    for result in ir.results(branch):
        defined = [
            (v, block)
            for v, block in zip(scf.sources(result), ir.blocks(branch), strict=True)
            if not ir.is_poison(v)
        ]
        chain: dict[Op, None] = {}
        if len(defined) == 1 and _pure_chain(*defined[0], chain):
            for op in chain:
                op.move_before(branch)
            result.replace_all_uses_with(defined[0][0])


def run(kernel: Op, context: PassContext) -> None:
    upstream.run(kernel, "lift-cf-to-scf")
    for switch in ir.find(kernel, "scf.index_switch"):
        _switch_to_branches(switch)
    for branch in reversed(ir.find(kernel, "scf.if")):
        _look_through_poison(branch)
    simplify.run(kernel, context)
