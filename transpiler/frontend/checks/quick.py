"""Gives loops their own copy of the checker's code for the commonest accesses, `runtime/check/quick.cpp`."""

from pathlib import Path

from unwarp import toolchain
from unwarp.cpus import Cpu
from unwarp.frontend.checks import hooks
from unwarp.frontend.llvm.ir import Block, Function, Linkage
from unwarp.frontend.llvm.module import Module

HOOKS = {"load": "needs_load", "store": "needs_store"}

_SOURCE = toolchain.RUNTIME_DIRECTORY / "check" / "quick.cpp"
_FLAGS = (
    *("-std=c++20", "-O1", "-fPIC", "-fno-exceptions", "-fno-strict-aliasing"),
    *("-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c"),
)


def blocks_in_loops(function: Function) -> set[Block]:
    """Judged by their order, since only speed depends on it."""
    blocks, found = function.blocks, set[Block]()
    numbers = {block: number for number, block in enumerate(blocks)}
    for block, number in numbers.items():
        for following in block.successors:
            found.update(blocks[numbers[following] : number + 1])
    return found


def link(module: Module, cpu: Cpu, workdir: Path) -> None:
    if not any(module.calls_of(hooks.PREFIX + each) for each in HOOKS.values()):
        return
    output = workdir / "quick.bc"
    toolchain.run("clang++", [*_FLAGS, *cpu.clang_flags, _SOURCE, "-o", output])
    library = module.context.parse(output.read_bytes())
    names = {each.name for each in library.definitions}
    module.link(library)
    for definition in module.definitions:
        if definition.name in names:
            definition.linkage = Linkage.INTERNAL
            definition.add_attribute("alwaysinline")
