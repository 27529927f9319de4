"""Builds a program's CUDA source with unwarp, and its twin with an ordinary compiler."""

import sys
from collections.abc import Sequence
from pathlib import Path

from unwarp import cpus, toolchain
from unwarp.build import shared_pool
from unwarp.build.cache import open_cache
from unwarp.rodinia.catalog import Program
from unwarp.rodinia.failure import ProgramFailure
from unwarp.rodinia.settings import Settings

TWIN_DRIVERS = {"gcc": "g++", "clang": "clang++"}


def installed_twin_compilers(machine: cpus.Machine) -> tuple[str, ...]:
    """unwarp itself needs clang, so only gcc can be missing."""
    return ("gcc", "clang") if toolchain.locate(machine.tool(TWIN_DRIVERS["gcc"])) else ("clang",)


def twin_flags(settings: Settings) -> list[str]:
    # Device code never sets errno, and a twin that had to could not vectorize a square root.
    flags = ["-O3", *cpus.named(settings.cpu).flags, "-fopenmp", "-fno-math-errno"]
    return [*flags, "-ffast-math"] if settings.twin_fast_math else flags


def build_cuda(program: Program, settings: Settings, directory: Path) -> Path:
    command: list[str | Path] = [sys.executable, "-m", "unwarp", "build", program.cuda_source]
    command += ["-O3", "--cpu", settings.cpu, "--reference" if settings.reference else "--no-fallback"]
    if settings.disabled_passes:
        command += ["--disable-pass", ",".join(settings.disabled_passes)]
    return _build("unwarp", command, directory)


def build_twin(program: Program, compiler: str, settings: Settings, directory: Path) -> Path:
    machine, driver = cpus.named(settings.cpu).machine, TWIN_DRIVERS[compiler]
    driver = driver if compiler == "clang" else machine.tool(driver)
    command: list[str | Path] = [toolchain.find(driver), program.twin_source]
    command += ["-std=c++17", *twin_flags(settings)]
    if compiler == "clang":
        # The driver's own -fopenmp would ask the linker for libomp, which a cross toolchain lacks.
        command.insert(command.index("-fopenmp"), "-Xclang")
        command += [*machine.clang_flags, *shared_pool.for_program((), open_cache(), machine)]
        if settings.twin_fast_math and toolchain.library("libmvec.so", machine):
            command.append("-fveclib=libmvec")  # gcc uses it unasked.
    return _build(compiler, command, directory)


def _build(builder: str, command: Sequence[str | Path], directory: Path) -> Path:
    executable = directory / builder
    done = toolchain.capture([*command, "-o", executable])
    if done.returncode:
        raise ProgramFailure(f"{builder} cannot build it\n{done.stderr.rstrip()}")
    return executable
