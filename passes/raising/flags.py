"""Makes a formula of a flag that branches set.

    %done = scf.if %a { A; yield (extui %b) } else { yield 0 }
becomes
    scf.if %a { A }; %done = extui (%a && %b)

A later test of the flag is then a test of coordinates, which needs no memory across a barrier and can clip a
thread loop. This is legal when pure ops compute the flag in both arms.
"""

from unwarp.dialects import arith, build, ir, scf, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes.context import PassContext
from unwarp.passes.formulas import pure_cone

_MOST_OPS = 16


def _truth(value: Value) -> Value | bool | None:
    """What an integer says, if it is plainly 0 or 1."""
    if types.width(value.type) == 1:
        return value
    if (extension := ir.defined_by(value, "arith.extui")) is not None:
        return _truth(extension.operands[0])
    return {0: False, 1: True}.get(number) if (number := ir.constant_of(value)) is not None else None


def _raise(result: Value, branch: Op) -> None:
    truths = [_truth(each) for each in scf.sources(result)]
    values = [each for each in truths if each is not None and not isinstance(each, bool)]
    if any(each is None for each in truths) or (cone := pure_cone(values, branch, _MOST_OPS)) is None:
        return
    for op in cone:
        op.move_before(branch)
    with build.before(branch):
        choices = [
            arith.boolean(each) if isinstance(each, bool) else each for each in truths if each is not None
        ]
        flag = arith.select(scf.condition_of(branch), *choices)
        result.replace_all_uses_with(arith.resize(flag, types.width(result.type), signed=False))


def run(kernel: Op, context: PassContext) -> None:
    for branch in reversed(scf.branches(kernel)):
        for result in ir.results(branch):
            if types.is_integer(result.type) and result.type != types.index():
                _raise(result, branch)
