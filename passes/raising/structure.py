"""Raises a thread's control flow graph to `scf.if` and `scf.while`.

Upstream's `lift-cf-to-scf` does the work. It joins paths with flags and switches, and passes poison along
the paths where a value does not exist:

    %next = scf.if %leaving { yield poison } else { %sum = addi %i, 1; yield %sum }

That would make the counter of any loop with a `break` look as if it depended on `%leaving`. Poison may be
any value, so where the other value can be computed outside the branch, the result is that value:

    %next = addi %i, 1
"""

from unwarp.dialects import arith, build, ir, scf
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes import simplify, upstream
from unwarp.passes.context import PassContext
from unwarp.passes.formulas import pure_cone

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


def _look_through_poison(branch: Op) -> None:
    for result in ir.results(branch):
        defined = [each for each in scf.sources(result) if not ir.is_poison(each)]
        if len(defined) == 1 and (cone := pure_cone(defined, branch, _LONGEST_HOISTED_CHAIN)) is not None:
            for op in cone:
                op.move_before(branch)
            result.replace_all_uses_with(defined[0])


def run(kernel: Op, context: PassContext) -> None:
    upstream.run(kernel, "lift-cf-to-scf")
    for switch in ir.find(kernel, "scf.index_switch"):
        _switch_to_branches(switch)
    for branch in reversed(scf.branches(kernel)):
        _look_through_poison(branch)
    simplify.run(kernel, context)
