"""Compares both of our builds with an oracle on random kernels. Unknown flags go to the optimized build."""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count, cycle, islice
from operator import call
from pathlib import Path

from fuzz import source
from fuzz.builds import Symptom
from fuzz.compare import Comparison, Failure
from fuzz.generator import generate
from fuzz.shrink import shrink_in_batches, shrink_singly
from fuzz.themes import THEMES, theme_of
from fuzz.tree import Kernel
from unwarp.build.cross import emulator

_SPOILS_ITS_BATCH = (Symptom.REFUSAL, Symptom.COMPILER_CRASH, Symptom.COMPILER_HANG)


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("tools/fuzz", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--seed", type=int, default=0, help="the first kernel's seed (default: %(default)s)")
    add("--count", type=_positive, default=200, help="kernels, with consecutive seeds (default: %(default)s)")
    themes = sorted({each.name for each in THEMES})
    add("--theme", nargs="+", choices=themes, default=themes, help="skip the seeds of other themes")
    add("--batch", type=_positive, default=100, help="kernels in one file (default: %(default)s)")
    add("--jobs", type=_positive, default=1, help="batches at a time (default: %(default)s)")
    add("--cpu", default="native", metavar="A,B", help="targets, which the batches take in turn")
    add("--unwarp", metavar="PATH", help="test another installation's command")
    add("--levers", action="store_true", help="count what the passes do, and how run-time tests come out")
    add("--shrink", type=int, default=3, metavar="N", help="shrink only N failures (default: %(default)s)")
    add("--output", type=Path, default=Path("build/fuzz"), help="for failing kernels (default: %(default)s)")
    add("--print", action="store_true", help="print the kernels as one program, and run nothing")
    return parser


def _shrunk(kernel: Kernel, failure: Failure, compare: Comparison) -> Kernel:
    shrink = shrink_singly if failure.symptom in _SPOILS_ITS_BATCH else shrink_in_batches
    return shrink(kernel, partial(compare.repeats, failure))


def _save(kernel: Kernel, failures: Sequence[Failure], directory: Path) -> Path:
    directory.mkdir(parents=True, exist_ok=True)
    path = directory / f"seed{kernel.seed}.cu"
    path.write_text(source.program([kernel]))
    path.with_suffix(".txt").write_text("".join(f"{each}\n{each.detail}\n" for each in failures))
    return path


def main(argv: Sequence[str] | None = None) -> int:
    arguments, flags = _parser().parse_known_args(argv)
    seeds = (seed for seed in count(arguments.seed) if theme_of(seed).name in arguments.theme)
    kernels = list(map(generate, islice(seeds, arguments.count)))
    if arguments.print:
        print(source.program(kernels), end="")
        return 0
    unwarp = (arguments.unwarp,) if arguments.unwarp else Comparison.unwarp
    if arguments.levers:
        unwarp, flags = (sys.executable, "-m", "fuzz.levers"), [*flags, "--explain", "-DLEVERS"]
    comparisons = [
        Comparison(("--cpu", cpu), tuple(flags), unwarp, tuple(emulator(cpu)))
        for cpu in arguments.cpu.split(",")
    ]
    batches = [kernels[start : start + arguments.batch] for start in range(0, len(kernels), arguments.batch)]
    failed: list[tuple[Kernel, Sequence[Failure], Comparison]] = []
    done, as_fibers, started, events = 0, 0, time.monotonic(), Counter[str]()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        found = pool.map(call, cycle(comparisons), batches)
        for compare, batch, verdicts in zip(cycle(comparisons), batches, found):
            for kernel, verdict in zip(batch, verdicts, strict=True):
                events.update(verdict.events)
                if verdict.failures:
                    failed.append((kernel, verdict.failures, compare))
                    path = _save(kernel, verdict.failures, arguments.output)
                    setting = ", ".join((theme_of(kernel.seed).name, " ".join(compare.flags)))
                    print(f"{path} ({setting}): {'; '.join(map(str, verdict.failures))}")
            done, as_fibers = done + len(batch), as_fibers + sum(each.as_fibers for each in verdicts)
            counts = f"{done}/{len(kernels)} kernels, {len(failed)} failed, {as_fibers} as fibers"
            print(f"{counts}, {time.monotonic() - started:.0f} s", flush=True)
    for event, number in sorted(events.items()):
        print(f"{number:6} {event}")
    for kernel, failures, compare in failed[: arguments.shrink]:
        path = _save(_shrunk(kernel, failures[0], compare), failures, arguments.output)
        print(f"{path}: shrunk", flush=True)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
