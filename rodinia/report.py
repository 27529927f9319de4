"""The outcomes of a run of the suite, as a table and as JSON."""

import dataclasses
import json
import platform
import re
import statistics
from collections.abc import Sequence
from pathlib import Path

from unwarp import cpus
from unwarp.rodinia.build import twin_flags
from unwarp.rodinia.measure import Failed, Measured, Outcome, Timing
from unwarp.rodinia.settings import Settings

JSON_VERSION = 1


def measured(outcomes: Sequence[Outcome]) -> list[Measured]:
    return [outcome for outcome in outcomes if isinstance(outcome, Measured)]


def geomean(outcomes: Sequence[Outcome]) -> float | None:
    speedups = [outcome.speedup for outcome in measured(outcomes)]
    return statistics.geometric_mean(speedups) if speedups else None


def processor(settings: Settings) -> str:
    if (machine := cpus.named(settings.cpu).machine).is_foreign:
        return f"{machine.title} under emulation, whose times mean nothing"
    try:
        model = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    except OSError:
        model = None
    return model[1] if model else platform.machine()


def conditions(settings: Settings) -> str:
    return (
        f"{processor(settings)}; threads: {settings.threads}; input: {settings.size}; "
        f"runs: {settings.runs} (median)\n"
        f"twins: {' and '.join(settings.twin_compilers)} {' '.join(twin_flags(settings))}"
    )


def _row(outcome: Outcome) -> str:
    if isinstance(outcome, Failed):
        return f"{outcome.program.name:<18}  FAILED: {outcome.reason.splitlines()[0]}"
    ours, twin = outcome.ours, outcome.baseline
    seconds = (ours.kernel_seconds, twin.kernel_seconds, ours.program_seconds, twin.program_seconds)
    times = "".join(f"{each * 1000:10.1f}" for each in seconds)
    return f"{outcome.program.name:<18}{times}{outcome.speedup:9.2f}x  {twin.builder}"


def table(outcomes: Sequence[Outcome], settings: Settings) -> str:
    lines = [
        f"{'':<18}{'kernels (ms)':>20}{'whole program (ms)':>20}",
        f"{'program':<18}{'unwarp':>10}{'OpenMP':>10}{'unwarp':>10}{'OpenMP':>10}{'speedup':>10}  twin",
        *map(_row, outcomes),
    ]
    if (mean := geomean(outcomes)) is not None:
        lines.append(f"{f'geomean of {len(measured(outcomes))} verified':<58}{mean:9.2f}x")
    return "\n".join([*lines, "", conditions(settings)])


def _timing_record(timing: Timing) -> dict[str, object]:
    return {
        "kernel_seconds": timing.kernel_seconds,
        "program_seconds": timing.program_seconds,
        "samples": [dataclasses.asdict(sample) for sample in timing.samples],
    }


def _record(outcome: Outcome) -> dict[str, object]:
    identity = {"name": outcome.program.name, "set": outcome.program.set}
    if isinstance(outcome, Failed):
        return {**identity, "verified": False, "speedup": None, "error": outcome.reason}
    return {
        **identity,
        "verified": True,
        "speedup": outcome.speedup,
        "baseline": outcome.baseline.builder,
        "unwarp": _timing_record(outcome.ours),
        "twins": {twin.builder: _timing_record(twin) for twin in outcome.twins},
    }


def json_text(outcomes: Sequence[Outcome], settings: Settings) -> str:
    document = {
        "version": JSON_VERSION,
        "processor": processor(settings),
        "settings": dataclasses.asdict(settings),
        "twin_flags": twin_flags(settings),
        "geomean": geomean(outcomes),
        "results": [_record(outcome) for outcome in outcomes],
    }
    return json.dumps(document, indent=2) + "\n"
