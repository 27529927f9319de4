"""Plants bugs in the suite's and the generator's kernels, and counts those that the checker finds.

All of a program's mutants share one build, and a variable picks among them. Whether a mutant's result can
change is judged without the checker, by running it in two ways that a right program cannot tell apart. One
that merely computes something else, the same every time, is no bug that any tool could see.

    PYTHONPATH=tests python -m check.mutants --kernels 200 --each 4
"""

import argparse
import json
import os
import re
import signal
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

from unwarp.rodinia import catalog, results

_HEADER = Path(__file__).with_name("mutants.h")
_KERNEL = re.compile(r"^[^\n]*__global__[^{;]*\{", re.MULTILINE)
_LANES = re.compile(r"_sync\b|__syncwarp|__activemask|volatile")
_TYPE = r"(__shared__|\b(int|float|double|unsigned|char|bool|[iu]\d+|float\d|Cell))\b"
_DECLARED = re.compile(rf"{_TYPE}([^=(;?]*|[^;]*, \w+(\[\w+\])*)$")
_CPU_SECONDS = 5


@dataclass(frozen=True)
class Mutant:
    kind: str
    insertions: tuple[tuple[int, str], ...]
    """Offsets and texts, in which `{}` is the condition that turns it on."""
    line: int
    kernel: range
    """Its lines."""

    def is_explained_by(self, finding: dict) -> bool:
        """By the line itself. A missing barrier or test has none, so by what it should have guarded."""
        sites = (site for place in finding["places"] for site in (place, *place["callers"]))
        lines = {site["line"] for site in sites if site["file"].endswith("mutants.cu")} & set(self.kernel)
        if self.kind == "barrier":
            return finding["kind"] in ("race", "uninitialized") and bool(lines)
        if self.kind == "bounds":
            return any(line >= self.line for line in lines)
        # What a shifted write leaves out is found where it is read.
        return self.line in lines or (
            finding["kind"] == "uninitialized" and any(line > self.line for line in lines)
        )


def _closing(text: str, start: int) -> int:
    depth = 0
    for at in range(start, len(text)):
        depth += (text[at] in "([{") - (text[at] in ")]}")
        if not depth:
            return at
    raise ValueError("unbalanced brackets")


def _sites(text: str, start: int, end: int) -> Iterator[tuple[str, tuple[tuple[int, str], ...]]]:
    def each(pattern: str) -> Iterator[re.Match[str]]:
        return re.compile(pattern).finditer(text, start, end)

    for found in each(r"__syncthreads\(\);"):
        yield "barrier", ((found.start(), "{} ? void() : "),)
    for found in each(r"\bif \("):
        last = _closing(text, found.end() - 1)
        leaves = text[last + 1 :].lstrip().startswith(("return", "continue"))
        if re.fullmatch(
            r"[^;]*( (<|>|<=|>=) |inside)[^;]*", text[found.end() : last]
        ) and not text.startswith(" break", last + 1):
            yield "bounds", ((found.end(), "("), (last, ") && !{}" if leaves else ") || {}"))
    for found in each(r"\batomic(Add|Sub|Min|Max|And|Or|Xor)\("):
        yield "atomic", ((found.start(), "maybe_"), (found.end(), "{}, "))
    for found in each(r"(?<=[\w\]])\["):
        if not _DECLARED.search(text[text.rfind("\n", 0, found.start()) : found.start()]):
            yield "index", ((found.end(), "("), (_closing(text, found.end() - 1), ") + {}"))


def _mutants(text: str, random: Random, each: int) -> Iterator[tuple[int, Mutant]]:
    """With the number of its kernel. There are at most `each` of a kind in a kernel."""
    for number, head in enumerate(_KERNEL.finditer(text)):
        start, end = head.end(), _closing(text, head.end() - 1)
        lines = range(text.count("\n", 0, head.start()) + 1, text.count("\n", 0, end) + 2)
        sites, taken = list(_sites(text, start, end)), Counter[str]()
        for kind, insertions in random.sample(sites, len(sites)):
            taken[kind] += 1
            if taken[kind] <= each:
                yield number, Mutant(kind, insertions, text.count("\n", 0, insertions[0][0]) + 1, lines)


def _planted(text: str, mutants: Sequence[Mutant]) -> str:
    edits = [
        (offset, added.format(f"IS({number})"))
        for number, mutant in enumerate(mutants, 1)
        for offset, added in mutant.insertions
    ]
    for offset, added in sorted(edits, key=lambda edit: -edit[0]):
        text = text[:offset] + added + text[offset:]
    return text


@dataclass(frozen=True)
class Outcome:
    mutant: Mutant
    text: str
    can_change: bool
    is_found: bool


class _Program:
    def __init__(self, text: str, directory: Path, flags: Sequence[str]) -> None:
        self.directory = directory
        (directory / "mutants.cu").write_text(text)
        build = [sys.executable, "-m", "unwarp", "build", "-w", "-include", _HEADER, *flags, "mutants.cu"]
        judge = ["--reference", "-DJUDGE", f"-DKEEPS_WARPS={int(bool(_LANES.search(text)))}"]
        for name, own in (("checked", ["--check"]), ("judge", judge)):
            subprocess.run([*build, *own, "-o", name], cwd=directory, check=True)

    def _run(
        self, name: str, arguments: Sequence[str], **variables: object
    ) -> subprocess.CompletedProcess[bytes]:
        command = ["sh", "-c", f'ulimit -t {_CPU_SECONDS}; ulimit -c 0; exec ./{name} "$@"', "sh", *arguments]
        settings = {key: str(value) for key, value in variables.items()}
        environment = {**os.environ, "OMP_NUM_THREADS": "1", **settings}
        return subprocess.run(command, cwd=self.directory, env=environment, capture_output=True)

    def findings(self, number: int, arguments: Sequence[str]) -> list[dict]:
        self._run("checked", arguments, MUTANT=number, UNWARP_CHECK_JSON="found")
        found = json.loads((self.directory / "found").read_text())["findings"]
        return [each for each in found if each["severity"] == "error"]

    def result(self, number: int, arguments: Sequence[str], **way: object) -> object:
        """None for a crash. A run that is endless in both ways is the same in both."""
        done = self._run("judge", arguments, MUTANT=number, **way)
        if done.returncode:
            return "endless" if -done.returncode in (signal.SIGKILL, signal.SIGXCPU) else None
        return results.read(self.directory / "result") if "result" in arguments else done.stdout


def _same(one: object, other: object) -> bool:
    if isinstance(one, list) and isinstance(other, list):
        is_identical = [each.values.tobytes() for each in one] == [each.values.tobytes() for each in other]
        return is_identical or not results.first_difference(one, other)
    return one is not None and one == other


def _judge(text: str, flags: Sequence[str], arguments, random: Random, each: int) -> Iterator[Outcome]:
    """`arguments` gives those that run a kernel, from its number."""
    kernels, mutants = zip(*_mutants(text, random, each), strict=True)
    with tempfile.TemporaryDirectory() as directory:
        program, originals = _Program(_planted(text, mutants), Path(directory), flags), {}
        for number, (kernel, mutant) in enumerate(zip(kernels, mutants, strict=True), 1):
            words = arguments(kernel)
            if words not in originals:
                assert not program.findings(0, words), f"a false error: {program.findings(0, words)}"
                first, second = program.result(0, words), program.result(0, words, SECOND_WAY=1)
                originals[words] = first if _same(first, second) else None
            if originals[words] is None:
                continue
            result = program.result(number, words)
            # Without a barrier or an atomic, a kernel may still run as it did with one.
            can_change = mutant.kind in ("barrier", "atomic") and not _same(result, originals[words])
            can_change = can_change or not _same(result, program.result(number, words, SECOND_WAY=1))
            is_found = can_change and any(map(mutant.is_explained_by, program.findings(number, words)))
            yield Outcome(mutant, text.splitlines()[mutant.line - 1].strip(), can_change, is_found)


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
    random, seeds = Random(given.seed), range(given.seed, given.seed + given.kernels)
    programs = {name: of_suite(name, random, given.each) for name in given.names}
    for start in range(0, len(seeds), 25):
        programs[str(seeds[start : start + 25])] = of_generator(seeds[start : start + 25], random, given.each)
    counts = Counter[tuple[str, str]]()
    for name, outcomes in programs.items():
        for each in outcomes:
            verdict = "found" if each.is_found else "missed" if each.can_change else "cannot change"
            counts[each.mutant.kind, verdict] += 1
            if verdict == "missed":
                print(f"{name}:{each.mutant.line}: missed {each.mutant.kind}: {each.text}", flush=True)
        totals = (f"{kind} {count} {verdict}" for (kind, verdict), count in sorted(counts.items()))
        print(f"after {name}: {', '.join(totals)}", flush=True)


if __name__ == "__main__":
    main()
