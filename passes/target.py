"""The one description of the CPU: what it can do, and what that costs."""

from dataclasses import dataclass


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

    @property
    def lanes(self) -> int:
        """Of 32-bit values."""
        return self.vector_bits // 32

    def has_masked_access(self, size: int) -> bool:
        return self.narrowest_masked_access is not None and self.narrowest_masked_access <= size <= 8

    @staticmethod
    def with_features(features: frozenset[str]) -> "Target":
        """They are named as clang's macros are. AVX2's costs are those of the slowest CPUs that have it."""
        if {"avx512f", "avx512bw", "avx512vl"} <= features:
            return Target(
                "avx512", 512, 32, True, 1, has_mask_registers=True, has_gather=True, has_scatter=True
            )
        if "avx2" in features:
            return Target("avx2", 256, 16, "fma" in features, 4, masked_access_cost=10)
        return Target()
