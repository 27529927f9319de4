"""Builds one program and its twins, verifies them against each other, and only then times them."""

import re
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from unwarp import toolchain
from unwarp.build import cross
from unwarp.rodinia import build, results
from unwarp.rodinia.catalog import Program
from unwarp.rodinia.failure import ProgramFailure
from unwarp.rodinia.settings import Settings

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Sample:
    kernel_seconds: float
    program_seconds: float


@dataclass(frozen=True)
class Timing:
    """The runs of one executable, and their medians."""

    builder: str
    samples: tuple[Sample, ...]

    @property
    def kernel_seconds(self) -> float:
        return statistics.median(sample.kernel_seconds for sample in self.samples)

    @property
    def program_seconds(self) -> float:
        return statistics.median(sample.program_seconds for sample in self.samples)


@dataclass(frozen=True)
class Measured:
    program: Program
    ours: Timing
    twins: tuple[Timing, ...]

    @property
    def baseline(self) -> Timing:
        return min(self.twins, key=lambda twin: twin.kernel_seconds)

    @property
    def speedup(self) -> float:
        return self.baseline.kernel_seconds / self.ours.kernel_seconds


@dataclass(frozen=True)
class Failed:
    program: Program
    reason: str


Outcome = Measured | Failed


def measure(program: Program, settings: Settings, progress: Progress) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="unwarp-suite-") as name:
        directory = Path(name)
        try:
            progress("building")
            twins = [build.build_twin(program, each, settings, directory) for each in settings.twin_compilers]
            ours = build.build_cuda(program, settings, directory)
            progress("verifying")
            verify(ours, twins, settings)
            timings = time_in_turns([ours, *twins], settings, progress)
        except ProgramFailure as failure:
            return Failed(program, str(failure))
    return Measured(program, timings[0], tuple(timings[1:]))


def _run(executable: Path, settings: Settings, *result_file: Path) -> Sample:
    command: list[str | Path] = [*cross.emulator(settings.cpu), executable, settings.size, *result_file]
    started = time.perf_counter()
    done = toolchain.capture(command, {"OMP_NUM_THREADS": str(settings.threads)})
    program_seconds = time.perf_counter() - started
    if done.returncode:
        ending = f"signal {-done.returncode}" if done.returncode < 0 else f"status {done.returncode}"
        raise ProgramFailure(f"{executable.name}'s build ended with {ending}\n{done.stderr}".rstrip())
    reported = re.search(r"^kernel_seconds (\d+\.\d+)$", done.stdout, re.MULTILINE)
    if reported is None:
        raise ProgramFailure(f"{executable.name}'s build printed no kernel time")
    return Sample(float(reported[1]), program_seconds)


def _results_of(executable: Path, settings: Settings) -> list[results.Result]:
    result_file = executable.with_suffix(".results")
    _run(executable, settings, result_file)
    return results.read(result_file)


def verify(ours: Path, twins: list[Path], settings: Settings) -> None:
    our_results = _results_of(ours, settings)
    for twin in twins:
        if difference := results.first_difference(our_results, _results_of(twin, settings)):
            raise ProgramFailure(f"mismatch with {twin.name}'s twin: {difference}")


def time_in_turns(executables: list[Path], settings: Settings, progress: Progress) -> list[Timing]:
    """Taking turns spreads a change in the machine's load or clock over all sides."""
    samples: dict[Path, list[Sample]] = {executable: [] for executable in executables}
    for run in range(settings.runs):
        progress(f"timing, run {run + 1} of {settings.runs}")
        for executable in executables:
            samples[executable].append(_run(executable, settings))
    return [Timing(executable.name, tuple(samples[executable])) for executable in executables]
