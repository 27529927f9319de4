"""What each name of `--cpu` stands for. Working that out starts no program.

What a CPU can do, and what that costs, is in `passes/target.py`.
"""

import functools
import platform
from dataclasses import dataclass
from pathlib import Path

from unwarp.errors import CompileError


@dataclass(frozen=True)
class Machine:
    """An architecture. Code for any but the host's is cross-compiled."""

    name: str
    """As `uname` and LLVM spell it."""
    title: str
    debian_name: str
    elf_number: int
    baseline: str
    """The CPU whose code runs on all."""
    has_signed_char: bool = True
    is_weakly_ordered: bool = False
    minimum_keeps_signalling_nans: bool = False
    device_flags: tuple[str, ...] = ()

    @property
    def is_foreign(self) -> bool:
        return self.name != platform.machine()

    @property
    def triple(self) -> str:
        return f"{self.name}-linux-gnu"

    @property
    def clang_flags(self) -> tuple[str, ...]:
        return (f"--target={self.triple}",) if self.is_foreign else ()

    def tool(self, name: str) -> str:
        """The name of one of GNU's programs."""
        return f"{self.triple}-{name}" if self.is_foreign else name


@dataclass(frozen=True)
class Cpu:
    machine: Machine
    flags: tuple[str, ...]
    """As both gcc and clang take them."""
    sve_bits: int = 0
    """The one length of SVE's vectors with which its code is right."""

    @property
    def clang_flags(self) -> tuple[str, ...]:
        return (*self.machine.clang_flags, *self.flags)


X86_64 = Machine("x86_64", "x86-64", "amd64", 62, "x86-64", device_flags=("-mcx16",))
AARCH64 = Machine(
    "aarch64",
    "AArch64",
    "arm64",
    183,
    "neon",
    has_signed_char=False,
    is_weakly_ordered=True,
    minimum_keeps_signalling_nans=True,
)
MACHINES = {machine.name: machine for machine in (X86_64, AARCH64)}
HOST = MACHINES.get(platform.machine(), X86_64)
"""It means nothing unless `require_supported_host` passes."""

_SVE_BITS = (128, 256, 512)
_CPUS = {
    **{f"x86-64{level}": Cpu(X86_64, (f"-march=x86-64{level}",)) for level in ("", "-v2", "-v3", "-v4")},
    "neon": Cpu(AARCH64, ("-march=armv8-a",)),
    **{
        f"sve{bits}": Cpu(AARCH64, ("-march=armv8.2-a+sve", f"-msve-vector-bits={bits}"), bits)
        for bits in _SVE_BITS
    },
}
_ALIASES = {"avx512": "x86-64-v4", "avx2": "x86-64-v3", "baseline": HOST.baseline}
NAMES = "native, baseline, avx2, avx512, neon, sve, sve128, sve256, sve512"
_PR_SVE_GET_VL, _LENGTH_MASK = 51, 0xFFFF
_ELF_MAGIC, _ELF_MACHINE = b"\x7fELF", slice(18, 20)


def require_supported_host() -> None:
    system, machine = platform.system(), platform.machine()
    has_glibc = platform.libc_ver()[0] == "glibc"
    if system != "Linux" or machine not in MACHINES or not has_glibc:
        found = f"{system} on {machine}{', without glibc' * (system == 'Linux' and not has_glibc)}"
        raise CompileError(f"unwarp: error: unwarp needs Linux on x86-64 or AArch64, and this is {found}")


@functools.cache
def host_sve_bits() -> int:
    """0 without SVE, or with a length that we have no target for."""
    if HOST is not AARCH64:
        return 0
    import ctypes

    bits = 8 * (int(ctypes.CDLL(None).prctl(_PR_SVE_GET_VL, 0, 0, 0, 0)) & _LENGTH_MASK)
    return bits if bits in _SVE_BITS else 0


def canonical(name: str) -> str:
    """One name for each CPU. `native` stays, since it changes with the machine that runs unwarp."""
    require_supported_host()
    return f"sve{host_sve_bits() or _SVE_BITS[-1]}" if name == "sve" else _ALIASES.get(name, name)


def named(name: str) -> Cpu:
    """Any name that is not ours is clang's, for a CPU of this machine's kind."""
    name = canonical(name)
    if HOST is AARCH64 and name == "native":
        name = canonical("sve") if host_sve_bits() else "neon"
    is_core = HOST is AARCH64 and not name.startswith("armv")
    return _CPUS.get(name) or Cpu(HOST, (f"-{'mcpu' if is_core else 'march'}={name}",))


def machine_of(file: Path) -> Machine | None:
    """Of an object, a program or a shared library."""
    with file.open("rb") as stream:
        header = stream.read(_ELF_MACHINE.stop)
    number = int.from_bytes(header[_ELF_MACHINE], "little") if header.startswith(_ELF_MAGIC) else None
    return next((machine for machine in MACHINES.values() if machine.elf_number == number), None)
