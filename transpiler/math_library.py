"""Gives device code its own copy of the math functions that it calls, from `runtime/math`."""

from pathlib import Path

from unwarp import toolchain
from unwarp.dialects import libm
from unwarp.frontend.llvm.ir import Linkage
from unwarp.frontend.llvm.module import Module
from unwarp.options import Options

_SOURCE = toolchain.RUNTIME_DIRECTORY / "math" / "library.cpp"
_FLAGS = (
    *("-std=c++20", "-O2", "-fPIC", "-w", "-ffp-contract=off", "-fno-exceptions"),
    *("-Xclang", "-no-enable-noundef-analysis", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c"),
)


def link(module: Module, options: Options, workdir: Path) -> None:
    wanted = {}
    for declared in module.functions:
        if declared.is_declaration and declared.users and (found := libm.identify(declared.name)):
            function, lanes = found
            declared.name = symbol = f"__unwarp_math_{declared.name}"
            wanted[symbol] = f"UNWARP_{function.arity}({symbol},{function.stem},{function.type},{lanes})"
    if not wanted:
        return
    output, listed = workdir / "math.bc", f"-DUNWARP_FUNCTIONS={' '.join(wanted.values())}"
    toolchain.run("clang++", [*_FLAGS, f"-march={options.cpu}", listed, _SOURCE, "-o", output])
    library = module.context.parse(output.read_bytes())
    library.optimize("always-inline,function(sroa,early-cse,instsimplify,simplifycfg)")
    names = {each.name for each in library.definitions}
    module.link(library)
    for definition in module.definitions:
        if definition.name in names:
            definition.linkage = Linkage.INTERNAL
