"""Judges the optimized build and reference mode against the oracle, and against each other."""

import enum
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from fuzz import arena
from fuzz.builds import Build, Mishap, Outcome, Result, Symptom, outcomes
from fuzz.tree import Kernel

_ORACLE = Build(
    (
        *("g++", "-std=c++17", "-O0", "-w", "-ffp-contract=off", "-fno-builtin", "-U_FORTIFY_SOURCE"),
        *("-fsanitize=shift,signed-integer-overflow,integer-divide-by-zero,float-cast-overflow,bounds",),
        *("-fsanitize-undefined-trap-on-error", "-include", str(Path(__file__).parent / "oracle/oracle.h")),
        *("-x", "c++"),
    ),
    runs=({}, {"BACKWARDS": "1"}),
)


class Side(enum.Enum):
    ORACLE = "in the oracle, so the generator is at fault"
    OPTIMIZED = "in the optimized build"
    REFERENCE = "in reference mode"
    BOTH = "between the optimized build and reference mode"


_BUILDS = {Side.ORACLE: (), Side.BOTH: (Side.OPTIMIZED, Side.REFERENCE)}


@dataclass(frozen=True)
class Failure:
    side: Side
    symptom: Symptom
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.symptom.value} {self.side.value}"


@dataclass(frozen=True)
class Verdict:
    failures: tuple[Failure, ...]
    as_fibers: bool
    events: frozenset[str] = frozenset()


def _differing(side: Side, found: bytes, expected: bytes) -> Iterator[Failure]:
    if lines := arena.differences(found, expected, exactly=side in (Side.ORACLE, Side.BOTH)):
        yield Failure(side, Symptom.DIFFERENCE, "\n".join(lines))


def _against(side: Side, outcome: Outcome, expected: Outcome) -> Iterator[Failure]:
    if isinstance(outcome, Mishap):
        yield Failure(side, outcome.symptom, outcome.detail)
    elif isinstance(expected, Result):
        yield from _differing(side, outcome.memories[-1], expected.memories[0])


def _verdict(kernel: Kernel, expected: Outcome, found: Mapping[Side, Outcome]) -> Verdict:
    failures = [each for side, outcome in found.items() for each in _against(side, outcome, expected)]
    if not failures and len(found) == 2:
        failures += _against(Side.BOTH, *found.values())
    optimized = found.get(Side.OPTIMIZED)
    fallback = optimized.fallback if isinstance(optimized, Result) else ""
    if fallback and not kernel.may_fall_back:
        failures.append(Failure(Side.OPTIMIZED, Symptom.FALLBACK, fallback))
    return Verdict(
        tuple(failures), bool(fallback), optimized.events if isinstance(optimized, Result) else frozenset()
    )


@dataclass(frozen=True)
class Comparison:
    flags: tuple[str, ...] = ()
    """For both of our builds."""
    optimized_flags: tuple[str, ...] = ()
    unwarp: tuple[str, ...] = (sys.executable, "-m", "unwarp")
    emulator: tuple[str, ...] = ()

    def _build(self, side: Side) -> Build:
        own = self.optimized_flags if side == Side.OPTIMIZED else ("--reference",)
        return Build((*self.unwarp, "build", "-w", "-O0", *self.flags, *own), emulator=self.emulator)

    def __call__(
        self, kernels: Sequence[Kernel], sides: Collection[Side] = _BUILDS[Side.BOTH]
    ) -> list[Verdict]:
        """Only the kernels that the oracle accepts go on to our builds."""
        expected = outcomes(kernels, _ORACLE)
        faults = [tuple(_against(Side.ORACLE, each, each)) for each in expected]
        valid = [kernel for kernel, fault in zip(kernels, faults, strict=True) if not fault]
        found = {side: iter(outcomes(valid, self._build(side))) for side in sides}
        return [
            Verdict(fault, False)
            if fault
            else _verdict(kernel, wanted, {side: next(found[side]) for side in sides})
            for kernel, wanted, fault in zip(kernels, expected, faults, strict=True)
        ]

    def repeats(self, failure: Failure, kernels: Sequence[Kernel]) -> list[bool]:
        """Which of the kernels fail in the same way. It makes only the builds that this takes."""
        return [
            any((each.side, each.symptom) == (failure.side, failure.symptom) for each in verdict.failures)
            for verdict in self(kernels, _BUILDS.get(failure.side, (failure.side,)))
        ]
