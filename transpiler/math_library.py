"""Gives device code its own copy of the math functions that it calls, from `runtime/math`."""

from pathlib import Path

from unwarp import toolchain
from unwarp.cpus import Cpu
from unwarp.dialects import libm
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import Function, Linkage, Value
from unwarp.frontend.llvm.module import Builder, Module

_SOURCE = toolchain.RUNTIME_DIRECTORY / "math" / "library.cpp"
_FLAGS = (
    *("-std=c++20", "-O2", "-fPIC", "-w", "-ffp-contract=off", "-fno-exceptions"),
    *("-Xclang", "-no-enable-noundef-analysis", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c"),
)


def _define(function: Function, in_place: str, builder: Builder) -> None:
    """The library's functions work on memory, since C's calling conventions pass some vectors that way."""
    builder.start(function)
    places = [Value(api.BuildAlloca(builder, each.type, b"")) for each in function.parameters]
    for parameter, place in zip(function.parameters, places, strict=True):
        builder.store(parameter, place)
    builder.call_named(in_place, builder.module.context.void, places)
    api.BuildRet(builder, builder.load(function.return_type, places[0]))


def link(module: Module, cpu: Cpu, workdir: Path) -> None:
    wanted, builder = {}, Builder(module)
    for declared in module.functions:
        if declared.is_declaration and declared.users and (found := libm.identify(declared.name)):
            function, lanes = found
            declared.name = f"__unwarp_math_{declared.name}"
            _define(declared, symbol := f"{declared.name}_in_place", builder)
            wanted[declared] = f"UNWARP_{function.arity}({symbol},{function.stem},{function.type},{lanes})"
    if not wanted:
        return
    output, listed = workdir / "math.bc", f"-DUNWARP_FUNCTIONS={' '.join(wanted.values())}"
    toolchain.run("clang++", [*_FLAGS, *cpu.clang_flags, listed, _SOURCE, "-o", output])
    library = module.context.parse(output.read_bytes())
    library.optimize("always-inline,function(sroa,early-cse,instsimplify,simplifycfg)")
    names = {each.name for each in (*wanted, *library.definitions)}
    module.link(library)
    for definition in module.definitions:
        if definition.name in names:
            definition.linkage = Linkage.INTERNAL
