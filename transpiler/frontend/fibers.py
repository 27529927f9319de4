"""Readies device functions to run one thread at a time: as fibers, or called lane by lane.

This is all that reference mode does to a kernel, and it shares no code with the passes.
"""

import itertools
from collections.abc import Container

from unwarp.frontend import subnormals, turns, undefined
from unwarp.frontend.device import shared_variables
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.call_graph import using_functions
from unwarp.frontend.llvm.ir import Function
from unwarp.frontend.llvm.module import Builder, Module
from unwarp.options import Options


def prepare(module: Module, kernel_symbols: Container[str], options: Options) -> None:
    builder, context = Builder(module), module.context
    kernels = {each for each in module.definitions if each.name in kernel_symbols}
    sharing = set[Function]().union(*map(using_functions, shared_variables(module)))
    sites = itertools.count(1)  # 0 is the checker's
    for function in module.definitions:
        for position in range(len(function.parameters)):
            # Vector code calls these functions without widening small arguments.
            function.remove_attributes("zeroext", "signext", index=position + 1)
        for point in turns.find(
            function, kernels, function in sharing or bool(sharing and function not in kernels)
        ):
            name = "__unwarp_yield" if turns.may_wait(point) else "__unwarp_keep_step"
            builder.before(point).call_named(name, context.void, [context.integer(32).integer(next(sites))])
        if options.flush_to_zero:
            subnormals.flush(module, function)
    undefined.settle_all(module)
    for variable in shared_variables(module):
        api.SetThreadLocal(variable, True)
        if not variable.is_declaration:
            api.SetInitializer(variable, variable.value_type.zero())
