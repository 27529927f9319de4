"""Readies device functions to run one thread at a time: as fibers, or called lane by lane.

This is all that reference mode does to a kernel, and it shares no code with the passes.
"""

import itertools

from unwarp.frontend import builtins, undefined
from unwarp.frontend.device import shared_variables
from unwarp.frontend.llvm_api import api
from unwarp.frontend.llvm_ir import Block, Function, Value
from unwarp.frontend.llvm_module import Builder, Module


def _takes_turns(instruction: Value) -> bool:
    callee = instruction.callee
    return instruction.is_ordered_access or (callee is not None and callee.name == builtins.ACTIVE_MASK)


def _yield_points(function: Function) -> list[Value]:
    """Also the end of each loop that has one, so that lanes which skip it do not run an iteration ahead."""
    points: list[Value] = []
    count_at_start: dict[Block, int] = {}
    for block in function.blocks:
        count_at_start[block] = len(points)
        points += filter(_takes_turns, block.instructions)
        if any(count_at_start.get(following, len(points)) < len(points) for following in block.successors):
            points.append(block.terminator)
    return points


def prepare(module: Module) -> None:
    builder, context = Builder(module), module.context
    sites = itertools.count()
    for function in module.definitions:
        for position in range(len(function.parameters)):
            # Vector code calls these functions without widening small arguments.
            function.remove_attributes("zeroext", "signext", index=position + 1)
        for point in _yield_points(function):
            site = context.integer(32).integer(next(sites))
            builder.before(point).call_named("__unwarp_yield", context.void, [site])
    undefined.settle_all(module)
    for variable in shared_variables(module):
        api.SetThreadLocal(variable, True)
        if not variable.is_declaration:
            api.SetInitializer(variable, variable.value_type.zero())
