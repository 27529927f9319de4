"""Inlines device functions into the kernels that call them."""

from unwarp.frontend import builtins
from unwarp.frontend.call_graph import CallGraph
from unwarp.frontend.llvm_ir import Function
from unwarp.frontend.llvm_module import Module
from unwarp.options import Options

_SIMPLIFY = "function(lower-expect,sroa,early-cse,simplifycfg,instsimplify)"
_INLINE_ALL = f"{_SIMPLIFY},cgscc(devirt<4>(inline,{_SIMPLIFY})),cgscc(function-attrs),globaldce"


def _set_restrict_aside(module: Module) -> None:
    """LLVM would forward a store to a `noalias` pointer across a barrier, or across a fence."""
    synchronizing = {each for each in module.functions if each.name in builtins.SYNCHRONIZING}
    synchronizing |= {
        each for each in module.definitions if any(i.opcode == "fence" for i in each.instructions)
    }
    graph = CallGraph(module)
    for function in module.definitions:
        indices = [i + 1 for i in range(len(function.parameters)) if function.attribute("noalias", i + 1)]
        if indices and graph.reachable({function}) & synchronizing:
            for index in indices:
                function.remove_attributes("noalias", index=index)


def run(module: Module, kernels: list[Function], options: Options) -> None:
    _set_restrict_aside(module)
    if options.reference and (options.debug or options.sanitize):
        module.optimize("always-inline,function(lower-expect),globaldce")
        return
    for function in module.definitions:
        if function not in kernels:
            function.remove_attributes("noinline", "optnone")
            function.add_attribute("alwaysinline")
    module.optimize(_INLINE_ALL)
    for function in module.definitions:
        function.remove_attributes("alwaysinline")
