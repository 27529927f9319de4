"""The one description of the CPU: what it can do, and what that costs."""

from dataclasses import dataclass, replace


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
    field_access_cost: float = 4
    """Of one field of consecutive records of three. Arm has instructions that take them apart."""
    assembly_register: tuple[str, int] = ("v", 128)
    """How inline assembly asks for a vector register, and how many bits that has."""

    @property
    def lanes(self) -> int:
        """Of 32-bit values."""
        return self.vector_bits // 32

    def has_masked_access(self, size: int) -> bool:
        return self.narrowest_masked_access is not None and self.narrowest_masked_access <= size <= 8

    def _predicated(self) -> "Target":
        return replace(
            self, narrowest_masked_access=1, has_mask_registers=True, has_gather=True, has_scatter=True
        )

    @staticmethod
    def with_features(features: frozenset[str], sve_bits: int = 0) -> "Target":
        """They are named as clang's macros are. AVX2's costs are those of the slowest CPUs that have it.

        Arm's costs are estimates. LLVM gives SVE's masks and gathers only to vectors longer than NEON's.
        """
        if "arm_neon" in features:
            neon = Target("neon", 128, 32, True, field_access_cost=1.5, assembly_register=("w", 128))
            sve = replace(neon, name=f"sve{sve_bits}", vector_bits=sve_bits)._predicated()
            return sve if sve_bits > neon.vector_bits else neon
        if {"avx512f", "avx512bw", "avx512vl"} <= features:
            return Target("avx512", 512, 32, True, assembly_register=("v", 512))._predicated()
        if "avx2" in features:
            return Target(
                "avx2", 256, 16, "fma" in features, 4, masked_access_cost=10, assembly_register=("v", 256)
            )
        return Target()
