"""Finds and starts outside programs. No other module does."""

import functools
import importlib.util
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from unwarp import cpus
from unwarp import environment as process_environment
from unwarp.cpus import HOST, Machine
from unwarp.errors import CompileError

LLVM_VERSION = 22
RUNTIME_DIRECTORY = Path(__file__).parent / "runtime"
INCLUDE_DIRECTORY = RUNTIME_DIRECTORY / "include"
CCCL_HEADERS = "headers/include"

# The Debian and the conda-forge package of each of LLVM's programs, by the start of its name.
_LLVM_PACKAGES = {
    "clang": (f"clang-{LLVM_VERSION}", f"clangxx={LLVM_VERSION}"),
    "mlir-": (f"mlir-{LLVM_VERSION}-tools", f"mlir={LLVM_VERSION}"),
    "llvm-": (f"llvm-{LLVM_VERSION}", f"llvm-tools={LLVM_VERSION}"),
    "FileCheck": (f"llvm-{LLVM_VERSION}-tools", f"llvm-tools={LLVM_VERSION}"),
    "opt": (f"llvm-{LLVM_VERSION}", f"llvm-tools={LLVM_VERSION}"),
    "llc": (f"llvm-{LLVM_VERSION}", f"llvm-tools={LLVM_VERSION}"),
}
_OTHER_PACKAGES = {
    **dict.fromkeys(("ld", "ar", "nm", "objcopy"), ("binutils", "binutils")),
    "g++": ("g++", "gxx"),
    **{f"qemu-{name}": ("qemu-user", "") for name in cpus.MACHINES},
}


def _llvm_packages(name: str) -> tuple[str, str] | None:
    return next((packages for start, packages in _LLVM_PACKAGES.items() if name.startswith(start)), None)


def _missing(problem: str, packages: tuple[str, str] | None) -> CompileError:
    message = f"unwarp: error: {problem}"
    if packages:
        message += f"\n  Debian or Ubuntu: sudo apt install {packages[0]}"
    if packages and packages[1]:
        message += f"\n  elsewhere:        conda install -c conda-forge {packages[1]}"
    return CompileError(message)


@functools.cache
def cccl_directory() -> Path:
    """The package cuda-cccl, with Thrust, CUB and libcu++. Importing it would be slow."""
    namespace = importlib.util.find_spec("cuda")
    for place in (namespace and namespace.submodule_search_locations) or ():
        if (Path(place) / "cccl" / CCCL_HEADERS).is_dir():
            return Path(place) / "cccl"
    raise CompileError("unwarp: error: the package cuda-cccl is missing; install unwarp again with pip")


def is_toolkit_header(file: Path) -> bool:
    """Whether it is ours, or one of Thrust, CUB or libcu++."""
    return any(
        file.resolve().is_relative_to(root.resolve()) for root in (INCLUDE_DIRECTORY, cccl_directory())
    )


def locate(name: str) -> Path | None:
    """Where PATH has a program, under Debian's versioned name or its plain one. Starts nothing."""
    found = (_llvm_packages(name) and shutil.which(f"{name}-{LLVM_VERSION}")) or shutil.which(name)
    return Path(found).absolute() if found else None


def version(program: Path) -> str:
    answer = capture([program, "--version"]).stdout
    number = re.search(r"version (\d+(?:\.\d+)+)", answer) or re.search(r"(\d+(?:\.\d+)+)", answer)
    return number[1] if number else "unknown"


@functools.cache
def find(name: str) -> Path:
    """A usable program of that name. Otherwise raises, saying how to install it."""
    llvm_packages = _llvm_packages(name)
    program = locate(name)
    if program is None:
        raise _missing(f"{name} was not found on PATH", llvm_packages or _OTHER_PACKAGES.get(name))
    if llvm_packages and program.name == name:
        found = version(program)
        if not found.startswith(f"{LLVM_VERSION}."):
            raise _missing(f"{program} is version {found}, and {LLVM_VERSION} is needed", llvm_packages)
    return program


def spell(argument: str | Path) -> str:
    """An argument as a tool must get it: a path never looks like an option or a response file."""
    text = os.fspath(argument)
    return f"./{text}" if isinstance(argument, Path) and text.startswith(("-", "@")) else text


def capture(
    command: Sequence[str | Path], environment: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Runs any program to its end, whatever its status. `environment` adds to this process's own."""
    return _start(command, process_environment.inherited() | dict(environment or {}))


def call(command: Sequence[str]) -> int:
    """Runs a user's program on our own streams. Its status is as a shell gives it."""
    try:
        status = subprocess.call(command)
    except OSError as error:
        raise CompileError(f"unwarp: error: cannot start {command[0]}: {error.strerror}") from error
    return status if status >= 0 else 128 - status


def _start(command: Sequence[str | Path], variables: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            [spell(argument) for argument in command],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=variables,
            encoding="utf-8",
            errors="surrogateescape",
        )
    except OSError as error:
        raise CompileError(f"unwarp: error: cannot start {command[0]}: {error.strerror}") from error


def attempt(name: str, arguments: Sequence[str | Path]) -> subprocess.CompletedProcess[str]:
    """Runs a tool to its end and leaves its status to the caller."""
    return _start([find(name), *arguments], process_environment.for_tools())


def run(name: str, arguments: Sequence[str | Path]) -> str:
    """Runs a tool to its end and returns its warnings. A failure raises with its diagnostics."""
    done = attempt(name, arguments)
    if done.returncode:
        silence = f"unwarp: error: {name} failed with status {done.returncode}"
        raise CompileError(done.stderr.rstrip() or silence)
    return done.stderr


def become(program: Path, arguments: Sequence[str]) -> NoReturn:
    """Replaces this process with a program. `arguments` starts with the name that it sees as its own."""
    for stream in (sys.stdout, sys.stderr):
        if stream is not None:
            stream.flush()
    # Python ignores these two, and a program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    try:
        os.execv(program, list(arguments))
    except OSError as error:
        raise CompileError(
            f"unwarp: error: cannot start {program}: {error.strerror}\n"
            "  set UNWARP_CACHE_DIR to a directory where programs may run"
        ) from error


@functools.cache
def macros(flags: tuple[str, ...]) -> frozenset[str]:
    """The names that clang predefines under these flags; none if it refuses them."""
    done = attempt("clang++", [*flags, "-xc++", "-dM", "-E", "-"])
    return frozenset(line.split()[1] for line in done.stdout.splitlines() if not done.returncode)


def cpu_features(cpu: str) -> frozenset[str]:
    """The instruction set extensions of a CPU that --cpu names, such as `avx2` and `avx512f`."""
    names = macros(cpus.named(cpu).clang_flags)
    if not names:
        raise CompileError(
            f"unwarp: error: unknown CPU '{cpu}'\n"
            f"  --cpu takes {cpus.NAMES} or clang's name for a CPU of this machine's kind"
        )
    return frozenset(name.strip("_").lower() for name in names)


@functools.cache
def library(file_name: str, machine: Machine = HOST) -> Path | None:
    """Where a library lies, among clang's own or the system's."""
    beside_clang = find("clang++").resolve().parent.parent / "lib" / file_name
    if beside_clang.exists() and not machine.is_foreign:
        return beside_clang
    return _system_library(file_name, machine)


def _system_library(file_name: str, machine: Machine) -> Path | None:
    found = Path(attempt("clang++", [*machine.clang_flags, f"-print-file-name={file_name}"]).stdout.strip())
    is_usable = found.is_absolute() and found.is_file() and cpus.machine_of(found) in (None, machine)
    return found if is_usable else None


def openmp_library(machine: Machine = HOST) -> Path:
    found = library("libomp.so.5" if machine.is_foreign else "libomp.so", machine)
    if found is None and machine.is_foreign:
        raise CompileError(
            f"unwarp: error: this program's OpenMP constructs need LLVM's libomp for {machine.title}\n"
            f"  copy libomp.so.5 from Debian's {machine.debian_name} package libomp5-19 or libomp5"
            f" into /usr/{machine.triple}/lib"
        )
    if found is None:
        packages = (f"libomp-{LLVM_VERSION}-dev", f"llvm-openmp={LLVM_VERSION}")
        raise _missing("LLVM's OpenMP library, libomp.so, was not found", packages)
    return found


@functools.cache
def gnu_openmp_library(machine: Machine = HOST) -> Path | None:
    """gcc's own, rather than the link of the same name to LLVM's."""
    found = _system_library("libgomp.so.1", machine)
    return found if found and found.resolve().name.startswith("libgomp") else None


def openmp_flags(machine: Machine = HOST) -> list[str]:
    """Flags for clang or gcc that link LLVM's OpenMP library, and let the program find it when it starts."""
    found = openmp_library(machine)
    return [str(found), "-Xlinker", "-rpath", "-Xlinker", str(found.parent)]
