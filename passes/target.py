"""The one description of the CPU: what it can do, and what that costs."""

from dataclasses import dataclass, replace
from typing import Any

_PREDICATED: dict[str, Any] = {
    "narrowest_masked_access": 1,
    **dict.fromkeys(("has_mask_registers", "has_gather", "has_scatter"), True),
}


@dataclass(frozen=True)
class Target:
    """Costs are rough cycles of throughput, for one register."""

    name: str = "sse2"
    """The instruction set."""
    vector_bits: int = 128
    registers: int = 16
    has_fma: bool = False
    narrowest_masked_access: int | None = None
    """In bytes per lane. None if the CPU has no masked loads and stores."""
    masked_access_cost: float = 0
    """Beyond that of a plain one."""
    has_mask_registers: bool = False
    has_gather: bool = False
    """Only where it is no slower than a load for each lane."""
    has_scatter: bool = False
    assembly_register: tuple[str, int] = ("v", 128)
    """How inline assembly asks for a vector register, and how many bits that has."""

    @property
    def lanes(self) -> int:
        """Of 32-bit values."""
        return self.vector_bits // 32

    def has_masked_access(self, size: int) -> bool:
        return self.narrowest_masked_access is not None and self.narrowest_masked_access <= size <= 8

    @staticmethod
    def with_features(features: frozenset[str], sve_bits: int = 0) -> "Target":
        """They are named as clang's macros are. AVX2's costs are those of the slowest CPUs that have it."""
        # LLVM gives vectors of a fixed length SVE's masks and gathers only if they are longer than NEON's.
        if sve_bits > _NEON.vector_bits:
            return replace(_NEON, name=f"sve{sve_bits}", vector_bits=sve_bits, **_PREDICATED)
        if "arm_neon" in features:
            return _NEON
        if {"avx512f", "avx512bw", "avx512vl"} <= features:
            return Target("avx512", 512, 32, True, assembly_register=("v", 512), **_PREDICATED)
        if "avx2" in features:
            return Target(
                "avx2", 256, 16, "fma" in features, 4, masked_access_cost=10, assembly_register=("v", 256)
            )
        return Target()


_NEON = Target("neon", 128, 32, True, assembly_register=("w", 128))
