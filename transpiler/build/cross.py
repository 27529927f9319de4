"""What it takes to build for a CPU that is not this machine's, and to run the result."""

import os
from pathlib import Path

from unwarp import cpus, environment, toolchain
from unwarp.cpus import Cpu, Machine
from unwarp.errors import CompileError

_VECTOR_FEATURES = ("avx", "fma", "bmi", "f16c", "sse")


def _libraries(machine: Machine) -> Path:
    """The directory of another machine's C library."""
    loaded = [toolchain.library(name, machine) for name in ("libc.so.6", "libstdc++.so", "libgomp.so.1")]
    if loaded[0] is None or None in loaded or not toolchain.locate(machine.tool("ld")):
        raise CompileError(
            f"unwarp: error: building for {machine.title} on this machine needs its linker and libraries\n"
            f"  Debian or Ubuntu: sudo apt install g++-{machine.triple.replace('_', '-')}"
        )
    return loaded[0].parent.resolve()


def require_tools(machine: Machine) -> None:
    if machine.is_foreign:
        _libraries(machine)


def require_runnable(name: str) -> None:
    """That this machine itself can run code for a CPU."""
    if name == "native":
        return
    cpu, lacking = cpus.named(name), toolchain.cpu_features(name) - toolchain.cpu_features("native")
    if cpu.machine.is_foreign:
        cause = f"it is not {cpu.machine.title}"
    elif cpu.sve_bits not in (0, cpus.host_sve_bits()):
        cause = f"it lacks SVE at {cpu.sve_bits} bits"
    elif names := sorted(feature for feature in lacking if feature.startswith(_VECTOR_FEATURES)):
        cause = f"it lacks {', '.join(names)}"
    else:
        return
    raise CompileError(f"unwarp: error: this machine cannot run code for --cpu {name}: {cause}")


def _model(cpu: Cpu) -> str:
    if cpu.machine is not cpus.AARCH64:
        return "max"
    return f"max,sve-default-vector-length={cpu.sve_bits // 8}" if cpu.sve_bits else "max,sve=off"


def emulator(name: str) -> list[str]:
    """What comes before a program for this CPU on a command line: nothing, on its own kind of machine."""
    cpu = cpus.named(name)
    if not cpu.machine.is_foreign:
        return []
    libraries = _libraries(cpu.machine)
    # Otherwise the cross toolchain's dynamic linker could pick up the C library of a multiarch package.
    path = os.pathsep.join([*environment.read().load_path, str(libraries)])
    return [
        *(str(toolchain.find(f"qemu-{cpu.machine.name}")), "-cpu", _model(cpu)),
        *("-L", str(libraries.parent), "-E", f"LD_LIBRARY_PATH={path}"),
    ]
