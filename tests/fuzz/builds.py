"""Builds a batch of kernels with one compiler, runs it, and pins each crash or hang on its kernel."""

import enum
import os
import re
import signal
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fuzz import arena, source
from fuzz.tree import Kernel

TESTS = (
    "buffers are apart",
    "threads are away from the edges",
    "an index does not wrap in a vector",
    "a run's addresses are apart",
)
"""As `levers.py` numbers them."""
_BUILD_SECONDS, _BUILD_SECONDS_PER_KERNEL, _RUN_SECONDS = 120, 5, 120
_VARIABLES = {"UNWARP_TRACEBACK": "0", "OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}
_FALLBACK = re.compile(r"^.*kernel '(?:\w+::)?kernel(\d+)\b.* runs as fibers.*$", re.MULTILINE)
_EXPLANATION = re.compile(r"^\S+: kernel (?:\w+::)?kernel(\d+)\b.*\n((?:\S*:   .*\n)*)", re.MULTILINE)
_REMARK = re.compile(r":   (.*?)(?: \(\d+ times\))?$", re.MULTILINE)
_TEST = re.compile(r"^kernel (\d+) test (\d) gave (\d)$", re.MULTILINE)
_FAULT = re.compile("internal error|Traceback|failed to optimize")


class Symptom(enum.Enum):
    DIFFERENCE = "the results differ"
    FALLBACK = "it needlessly runs as fibers"
    REFUSAL = "the compiler refuses it"
    COMPILER_CRASH = "the compiler crashes"
    COMPILER_HANG = "the compiler hangs"
    CRASH = "the program crashes"
    HANG = "the program hangs"


@dataclass(frozen=True)
class Mishap:
    symptom: Symptom
    detail: str = ""


@dataclass(frozen=True)
class Result:
    memories: tuple[bytes, ...]
    """The arena after each of the build's runs."""
    fallback: str
    """The notice that the kernel runs as fibers, if it does."""
    events: frozenset[str] = frozenset()
    """What `--explain` said of it, and how its run-time tests came out, where the build reports that."""


Outcome = Result | Mishap


@dataclass(frozen=True)
class Build:
    command: tuple[str, ...]
    runs: Sequence[Mapping[str, str]] = field(default=({},))
    """What each run adds to the environment."""
    emulator: tuple[str, ...] = ()


def _execute(
    command: Sequence[str | Path], seconds: float, variables: Mapping[str, str]
) -> tuple[int | None, bytes, str]:
    """The status, which is None if time ran out, and both streams."""
    pipe, environment = subprocess.PIPE, {**os.environ, **_VARIABLES, **variables}
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, env=environment, process_group=0) as process:
        try:
            out, err = process.communicate(timeout=seconds)
            status = None if process.returncode == -signal.SIGPROF else process.returncode
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            (out, err), status = process.communicate(), None
        except KeyboardInterrupt:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    return status, out, err.decode(errors="replace")


def _compile(kernels: Sequence[Kernel], build: Build, executable: Path) -> str | Mishap:
    """The compiler's notices, unless it fails."""
    path = executable.with_suffix(".cu")
    path.write_text(source.program(kernels))
    seconds = _BUILD_SECONDS + _BUILD_SECONDS_PER_KERNEL * len(kernels)
    status, _, err = _execute([*build.command, path, "-o", executable], seconds, {})
    if status is None:
        return Mishap(Symptom.COMPILER_HANG)
    if status not in (0, 1) or _FAULT.search(err):
        return Mishap(Symptom.COMPILER_CRASH, err)
    return Mishap(Symptom.REFUSAL, err) if status else err


def _events(messages: str) -> dict[int, set[str]]:
    found = defaultdict(set)
    for number, remarks in _EXPLANATION.findall(messages):
        found[int(number)].update(re.sub(r"\d+", "N", each) for each in _REMARK.findall(remarks))
    for number, test, outcome in _TEST.findall(messages):
        found[int(number)].add(f"test that {TESTS[int(test)]}: {('fails', 'holds')[int(outcome)]}")
    return found


def _run(
    program: Sequence[str | Path], count: int, variables: Mapping[str, str], messages: list[str]
) -> list[bytes | Mishap]:
    """A kernel that ends the program takes the blame, and the program starts again after it."""
    found: list[bytes | Mishap] = []
    size = 4 * arena.WORDS
    while len(found) < count:
        status, out, err = _execute([*program, str(len(found))], _RUN_SECONDS, variables)
        messages.append(err)
        found += (out[start : start + size] for start in range(0, len(out) - size + 1, size))
        if status != 0 or len(found) < count:
            del found[count - 1 :]
            found.append(
                Mishap(Symptom.HANG) if status is None else Mishap(Symptom.CRASH, f"status {status}\n{err}")
            )
    return found


def _outcome(runs: Sequence[bytes | Mishap], fallback: str, events: set[str]) -> Outcome:
    mishaps = (each for each in runs if isinstance(each, Mishap))
    memories = tuple(each for each in runs if isinstance(each, bytes))
    return next(mishaps, Result(memories, fallback, frozenset(events)))


def outcomes(kernels: Sequence[Kernel], build: Build) -> list[Outcome]:
    """A batch that does not build is halved until the kernels at fault stand alone."""
    if not kernels:
        return []
    with tempfile.TemporaryDirectory(prefix="unwarp-fuzz-") as directory:
        executable = Path(directory) / "kernels"
        if isinstance(report := _compile(kernels, build, executable), str):
            notices = {int(match[1]): match[0] for match in _FALLBACK.finditer(report)}
            messages, program = [report], [*build.emulator, executable]
            runs = zip(*(_run(program, len(kernels), each, messages) for each in build.runs), strict=True)
            events = _events("".join(messages))
            return [_outcome(each, notices.get(n, ""), events[n]) for n, each in enumerate(runs)]
    if len(kernels) == 1:
        return [report]
    middle = len(kernels) // 2
    halves = outcomes(kernels[:middle], build) + outcomes(kernels[middle:], build)
    if not any(isinstance(each, Mishap) for each in halves):
        halves[0] = Mishap(report.symptom, f"only in a batch of {len(kernels)}\n{report.detail}")
    return halves
