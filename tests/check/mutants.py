"""Plants bugs in the suite's and the generator's kernels, and counts those that the checker finds.

All of a program's mutants share one build, and a variable picks among them. Whether a mutant's result can
change is judged without the checker, by running it in two ways that a right program cannot tell apart. One
that merely computes something else, the same every time, is no bug that any tool could see.

A finding is at the right line if it names the changed line; for a dropped test, a line that it guarded; and
for a dropped barrier, a race between the code just before it and the code just after.

    PYTHONPATH=tests python -m check.mutants --kernels 200 --each 4
"""

import argparse
import contextlib
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from fuzz import source
from fuzz.generator import generate

from check import planting
from unwarp.rodinia import catalog, results

_HEADER = Path(__file__).with_name("mutants.h")
_LANES = re.compile(r"_sync\b|__syncwarp|__activemask|volatile")
_CPU_SECONDS = 3
FOUND, ELSEWHERE, MISSED = CHANGING = ("found", "found elsewhere", "missed")
"""The verdicts on a mutant whose result can change."""


@dataclass(frozen=True)
class Outcome:
    mutant: planting.Mutant
    text: str
    verdict: str


def _cpu_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class _Program:
    def __init__(self, text: str, directory: Path, flags: Sequence[str]) -> None:
        self.directory = directory
        (directory / "mutants.cu").write_text(text)
        build = [sys.executable, "-m", "unwarp", "build", "-w", "-include", _HEADER, *flags, "mutants.cu"]
        judge = ["--reference", "-DJUDGE", f"-DKEEPS_WARPS={int(bool(_LANES.search(text)))}"]
        for name, own in (("checked", ["--check"]), ("judge", judge)):
            subprocess.run([*build, *own, "-o", name], cwd=directory, check=True)

    def _run(self, name: str, arguments: Sequence[str], **variables: object) -> int | None:
        """The status, or None if it is endless. Linux is late to stop threads that yield, so this does."""
        settings = {key: str(value) for key, value in variables.items()}
        environment = {**os.environ, "OMP_NUM_THREADS": "1", **settings}
        with (self.directory / "output").open("wb") as output:
            child = subprocess.Popen(
                [f"./{name}", *arguments],
                cwd=self.directory,
                env=environment,
                stdout=output,
                stderr=subprocess.DEVNULL,
            )
        while _cpu_seconds(child.pid) < _CPU_SECONDS:
            with contextlib.suppress(subprocess.TimeoutExpired):
                return child.wait(0.2)
        child.kill()
        child.wait()
        return None

    def findings(self, number: int, arguments: Sequence[str]) -> list[dict]:
        self._run("checked", arguments, MUTANT=number, UNWARP_CHECK_JSON="found")
        found = json.loads((self.directory / "found").read_text())["findings"]
        return [each for each in found if each["severity"] == "error"]

    def result(self, number: int, arguments: Sequence[str], **way: object) -> object:
        """None for a crash. A run that is endless in both ways is the same in both."""
        if (status := self._run("judge", arguments, MUTANT=number, **way)) != 0:
            return None if status else "endless"
        is_suite = "result" in arguments
        return (
            results.read(self.directory / "result") if is_suite else (self.directory / "output").read_bytes()
        )


def _same(one: object, other: object) -> bool:
    if isinstance(one, list) and isinstance(other, list):
        is_identical = [each.values.tobytes() for each in one] == [each.values.tobytes() for each in other]
        return is_identical or not results.first_difference(one, other)
    return one is not None and one == other


def _verdict(
    program: _Program, number: int, mutant: planting.Mutant, words: Sequence[str], original: object
) -> str:
    result = program.result(number, words)
    is_other = not _same(result, original)
    # With a barrier or an atomic back in its place, the kernel runs in another order that it might have had.
    can_change = is_other and mutant.kind in ("barrier", "atomic")
    if not can_change and _same(result, program.result(number, words, SECOND_WAY=1)):
        return "compute something else" if is_other else "harmless"
    findings = program.findings(number, words)
    return FOUND if any(map(mutant.is_explained_by, findings)) else ELSEWHERE if findings else MISSED


def _judge(text: str, flags: Sequence[str], arguments, random: Random, each: int) -> Iterator[Outcome]:
    """`arguments` gives those that run a kernel, from its number."""
    kernels, mutants = zip(*planting.choose(text, random, each), strict=True)
    with tempfile.TemporaryDirectory() as directory:
        program, originals = _Program(planting.planted(text, mutants), Path(directory), flags), {}
        for number, (kernel, mutant) in enumerate(zip(kernels, mutants, strict=True), 1):
            words = arguments(kernel)
            if words not in originals:
                assert not program.findings(0, words), f"a false error: {program.findings(0, words)}"
                first, second = program.result(0, words), program.result(0, words, SECOND_WAY=1)
                originals[words] = first if _same(first, second) else None
            if originals[words] is None:
                continue
            verdict = _verdict(program, number, mutant, words, originals[words])
            yield Outcome(mutant, text.splitlines()[mutant.line - 1].strip(), verdict)


def of_suite(name: str, random: Random, each: int) -> Iterator[Outcome]:
    (program,) = catalog.programs_named([name])
    flags = ["-I", str(program.directory)]
    return _judge(program.cuda_source.read_text(), flags, lambda _: ("small", "result"), random, each)


def of_generator(seeds: Sequence[int], random: Random, each: int) -> Iterator[Outcome]:
    text = source.program([generate(seed) for seed in seeds])
    text = text.replace(f"run_all(launches, {len(seeds)},", "run_all(launches, atoi(argv[1]) + 1,")
    return _judge(text, ["-DSPARE_WORDS=0"], lambda kernel: (str(kernel),), random, each)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=[each.name for each in catalog.programs_in("all")])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--kernels", type=int, default=100, help="how many to generate")
    parser.add_argument("--each", type=int, default=3, help="mutants of each kind in a kernel")
    given = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    random, seeds = Random(given.seed), range(given.seed, given.seed + given.kernels)
    programs = {name: of_suite(name, random, given.each) for name in given.names}
    for start in range(0, len(seeds), 25):
        programs[str(seeds[start : start + 25])] = of_generator(seeds[start : start + 25], random, given.each)
    counts = Counter[tuple[str, str]]()
    for name, outcomes in programs.items():
        for each in outcomes:
            counts[each.mutant.kind, each.verdict] += 1
            if each.verdict in (ELSEWHERE, MISSED):
                print(
                    f"{name}:{each.mutant.line}: {each.mutant.kind} {each.verdict}: {each.text}", flush=True
                )
        totals = (f"{kind} {count} {verdict}" for (kind, verdict), count in sorted(counts.items()))
        print(f"after {name}: {', '.join(totals)}", flush=True)


if __name__ == "__main__":
    main()
