"""Lists the targets and the families of microkernels, and generates each family's source from templates.

The templates are in `microkernels/tiles.h`. A family is one kind of word on one instruction set, in every
register tile that fits, so that remainders run at full speed too.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from unwarp import cpus

_ROWS = 6
_DOT_COLUMNS = 4
# Two multiply-add units, four cycles deep, are busy only with this many independent sums.
_SUMS_IN_FLIGHT = 8


@dataclass(frozen=True)
class Target:
    name: str
    machine: str
    lanes: int
    registers: int
    features: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()


_AVX2_FLAGS = ("-mavx2", "-mfma", "-mf16c")
_AVX512_FLAGS = (*_AVX2_FLAGS, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl")
BASELINE = Target("baseline", "x86_64", 4, 16)
AVX2 = Target("avx2", "x86_64", 8, 16, ("AVX2",), _AVX2_FLAGS)
AVX512 = Target("avx512", "x86_64", 16, 32, ("AVX2", "AVX512"), _AVX512_FLAGS)
NEON = Target("neon", "aarch64", 4, 32)
SVE = [
    Target(f"sve{bits}", "aarch64", bits // 32, 32, (f"SVE{bits}",), cpus.named(f"sve{bits}").flags)
    for bits in (256, 512)
]
TARGETS = (BASELINE, AVX2, AVX512, NEON, *SVE)


@dataclass(frozen=True)
class Family:
    word: str
    target: Target
    feature: str = ""
    """What it needs beyond its target."""
    flags: tuple[str, ...] = ()

    @property
    def instruction_set(self) -> str:
        """SVE's extensions are NEON's, and serve every length."""
        return (self.feature if self.feature and self.target not in SVE else self.target.name).lower()

    @property
    def name(self) -> str:
        return f"{self.word.lower()}_{self.instruction_set}"


# For each type, the last family that the CPU can run is the one in use.
FAMILIES = (
    *(Family("F32", target) for target in TARGETS),
    *(Family("F64", target) for target in TARGETS),
    Family("BF16X2", AVX512, "AVX512_BF16", ("-mavx512bf16",)),
    Family("BF16X2", NEON, "NEON_BF16", ("-march=armv8.2-a+bf16",)),
    *(Family("BF16X2", target, "NEON_BF16", ("-march=armv8.2-a+sve+bf16",)) for target in SVE),
    Family("I16X2", BASELINE),
    Family("I16X2", AVX2),
    Family("BIASED_I8X4", AVX2, "AVX_VNNI", ("-mavxvnni",)),
    Family("I16X2", AVX512),
    Family("BIASED_I8X4", AVX512, "AVX512_VNNI", ("-mavx512vnni",)),
    Family("I32", NEON),
    Family("I8X4", NEON, "NEON_DOT", ("-march=armv8.2-a+dotprod",)),
    *(Family("I8X4", target) for target in SVE),
)


class Tile(NamedTuple):
    rows: int
    columns: int
    k_accumulators: int
    lanes_along_k: bool


def _tiles(family: Family) -> Iterator[Tile]:
    target = family.target
    widest = target.registers // 8
    if family.word != "F32":
        # Fewer widths keep the build short; a remainder takes the next wider.
        lanes = target.lanes // 2 if family.word == "F64" else target.lanes
        for rows in range(1, _ROWS + 1):
            yield from (Tile(rows, vectors * lanes, 1, False) for vectors in (1, widest))
        return
    for rows in range(1, _ROWS + 1):
        shapes = [(vectors * target.lanes, rows * vectors, False) for vectors in range(1, widest + 1)]
        shapes += [(columns, rows * columns, True) for columns in (1, _DOT_COLUMNS)]
        for columns, sums, lanes_along_k in shapes:
            for k_accumulators in (1, 2, 4):
                fits = sums * k_accumulators <= _ROWS * widest
                if fits and (k_accumulators == 1 or sums * k_accumulators // 2 < _SUMS_IN_FLIGHT):
                    yield Tile(rows, columns, k_accumulators, lanes_along_k)


def variants(family: Family) -> dict[str, Tile]:
    """By name, which says the word, the operation, the tile and the instruction set."""
    named = {}
    for tile in _tiles(family):
        shape = f"{tile.rows}x{tile.columns}" + (f"k{tile.k_accumulators}" if tile.k_accumulators > 1 else "")
        kind = "dot" if tile.lanes_along_k else "gemm"
        named[f"{family.word}_{kind}_{shape}_{family.instruction_set}".lower()] = tile
    return named


def family_source(family: Family) -> str:
    features = " | ".join(f"UNWARP_{name}" for name in (*family.target.features, family.feature) if name)
    lines = ['#include "microkernels/tiles.h"', f"UNWARP_FAMILY({family.name},"]
    for name, (rows, columns, k_accumulators, along_k) in variants(family).items():
        shape = f"UNWARP_WORD_{family.word}, {rows}, {columns}, {k_accumulators}, {int(along_k)}"
        lines.append(f'  describe<{shape}>("{name}", {features or 0}),')
    return "\n".join((*lines, ")", ""))


def families(machine: str) -> list[Family]:
    return [family for family in FAMILIES if family.target.machine == machine]
