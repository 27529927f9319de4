"""Everything that a user can choose about a compilation."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from unwarp import cpus

CUDA_VERSION = (12, 0)
"""The toolkit release that unwarp stands in for."""
ARCHITECTURES = (50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89)
"""The compute capabilities that code can be built for."""
DEFAULT_ARCHITECTURE = 75


class Architecture(NamedTuple):
    """`sm_90a` is 90 and `a`."""

    number: int
    suffix: str = ""

    @property
    def nearest(self) -> int:
        """What it is built as."""
        return min(max(self.number, ARCHITECTURES[0]), ARCHITECTURES[-1])


@dataclass(frozen=True)
class Options:
    preprocessor: tuple[str, ...] = ()
    """-I, -isystem, -D, -U and -include, as clang spells them."""
    host_flags: tuple[str, ...] = ()
    """Flags for the host side only (-Xcompiler)."""
    standard: str = "gnu++17"
    architectures: tuple[Architecture, ...] = (Architecture(DEFAULT_ARCHITECTURE),)
    """Those asked for, lowest first."""
    host_optimization: str = "2"
    debug: bool = False
    fast_math: bool = False
    """-use_fast_math. It also sets the next two, unless their own options do."""
    flush_to_zero: bool = False
    precise_division: bool = True
    fused_multiply_add: bool = True
    cpu: str = "native"
    """As `cpus.canonical` gives it."""
    reference: bool = False
    """Run every thread as a fiber, with none of the passes."""
    fallback: bool = True
    """Whether a kernel that cannot be split may run as fibers."""
    disabled_passes: frozenset[str] = frozenset()
    whole_program: bool = False
    """No other file can launch this file's kernels."""
    relocatable: bool = False
    """Device code may use, and be used by, that of other files (-rdc=true)."""
    check: Literal["all", "memory"] | None = None
    """What to instrument host and device code for. It implies `reference`."""
    warnings: bool = True
    deferred: Literal["loader", "jit"] | None = None
    """Who compiles each kernel at its first launch, where the file allows that: Python, or the program."""
    precompiled_header: str | None = None
    """A system header that the source starts by including, and that is worth parsing only once."""

    @property
    def machine(self) -> cpus.Machine:
        """That of both host and device code."""
        return cpus.named(self.cpu).machine

    @property
    def architecture(self) -> int:
        """The one that device code is built for."""
        return self.architectures[-1].nearest
