"""Instruments code for the checker, whose side of each call is in `runtime/check/abi.h`.

Device code is what reference mode runs: inlined, with its scalars out of memory, and otherwise as written.
The passes assume that there are no races, so none of them may see it first.
"""

from collections.abc import Container

from unwarp.frontend import device
from unwarp.frontend.checks import accesses, declarations, intent, meetings, taints, targets, units
from unwarp.frontend.checks.hooks import Hooks
from unwarp.frontend.checks.provenance import Provenance
from unwarp.frontend.checks.sites import Sites, Texts
from unwarp.frontend.llvm.module import Module
from unwarp.options import Options

# Makes `a < b ? a : b` a choice of values, so that an undefined one is reported only if the result is used.
_BRANCHES_TO_SELECTS = "function(simplifycfg<no-switch-to-lookup;no-hoist-common-insts;no-sink-common-insts>)"


def annotate(module: Module, texts: Texts) -> None:
    """Notes, in device code as clang wrote it, what inlining would blur."""
    sites = Sites(module, texts)
    declarations.mark(module, sites)
    intent.keep(module, sites)
    meetings.mark(module, sites)
    accesses.mark_block_scope(module)
    taints.mark_library_branches(module)


def instrument(module: Module, kernel_symbols: Container[str], options: Options, texts: Texts) -> None:
    """For device code that is ready to run as fibers."""
    sites = Sites(module, texts)
    units.register(module, sites, options)
    for function in module.definitions:
        if not function.name.startswith(device.PREFIX) or function.name.endswith(".entry"):
            continue
        # What clang knew of a function's effects no longer holds.
        function.remove_attributes("memory", "speculatable", "nosync", "nofree", "willreturn")
        module.optimize("function(unreachableblockelim)", function)
        hooks = Hooks(module, sites, function)
        provenance = Provenance(hooks)
        if function.name in kernel_symbols:
            targets.announce(hooks, provenance)
        accesses.instrument(hooks, provenance)
        meetings.instrument(hooks, function.name in kernel_symbols)
        module.optimize(_BRANCHES_TO_SELECTS, function)
        taints.follow(hooks)
