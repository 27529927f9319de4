#!/usr/bin/env python3
"""Compares the schedule search with three others, on small batches with long reductions.

The search gets a fifth of the trials that exhaustive search takes. So do random search, and the same search
over the schedules that leave the reduction whole. Each starts from the heuristic's schedules, or the
nearest that it may use, and ends with the same race of its best. Then the winners are timed in turns.
"""

import argparse
import itertools
import random
import statistics
from collections.abc import Callable, Sequence
from functools import partial

from unwarp.ops.tuning import search, space, workloads
from unwarp.ops.tuning.schedule import Schedule
from unwarp.ops.tuning.trials import Trials
from unwarp.ops.tuning.workloads import Convolution, Workload

PRODUCTS = [
    (1, 16, 32768),
    (1, 64, 8192),
    (2, 48, 16384),
    (4, 10, 25088),
    (4, 96, 4096),
    (8, 32, 9216),
    (1, 512, 4608),
]
CONVOLUTIONS = {
    "3x3 on 4x4, 512 to 32": Convolution(1, 512, (4, 4), 32, (3, 3), winograd=True),
    "1x1 on 7x7, 2048 to 16": Convolution(1, 2048, (7, 7), 16, (1, 1)),
    "7x7 on 7x7, 512 to 64": Convolution(1, 512, (7, 7), 64, (7, 7)),
}
CASES: dict[str, Callable[[], Workload]] = {
    **{
        f"{form} {m}x{n}x{k}": partial(workloads.matmul, m, n, k, form)
        for form in ("nn", "nt", "packed")
        for m, n, k in PRODUCTS
    },
    **{
        f"conv {name}": partial(workloads.convolution, shape, "packed")
        for name, shape in CONVOLUTIONS.items()
    },
}
COLUMNS = ("whole k", "exhaustive", "random", "untuned")
RACE_SECONDS = 0.08


def at_random(
    candidates: Sequence[Schedule], starts: list[Schedule], measure: search.Measure, seed: int
) -> search.Search:
    others = [candidate for candidate in candidates if candidate not in starts]
    random.Random(seed).shuffle(others)
    return ((candidate, measure(candidate)) for candidate in (*starts, *others))


def differences(one: Schedule, other: Schedule) -> int:
    settings = ((*x.m, *x.n, *x.k, *x[3:]) for x in (one, other))
    return sum(a != b for a, b in zip(*settings, strict=True))


def compare(workload: Workload, seeds: int) -> tuple[int, float, list[float]]:
    """The number of schedules, the search's seconds, and each rival's time over the search's."""
    candidates = space.schedules(workload.problem)
    starts = space.starts(workload.problem)
    whole = [candidate for candidate in candidates if candidate.reduction_parallelism == 1]
    nearest = list(dict.fromkeys(min(whole, key=partial(differences, start)) for start in starts))

    def winners(
        method: Callable[..., search.Search],
        among: list[Schedule],
        starts: list[Schedule],
        count: int,
        runs: int,
    ) -> list[Schedule]:
        trials = [Trials(workload) for _ in range(runs)]
        return [
            own.fastest(dict(itertools.islice(method(among, starts, own, seed), count)), RACE_SECONDS)
            for seed, own in enumerate(trials)
        ]

    fifth = len(candidates) // 5
    found = [
        winners(search.shifting, candidates, starts, fifth, seeds),
        winners(search.shifting, whole, nearest, fifth, seeds),
        winners(at_random, candidates, starts, len(candidates) + len(starts), 1),
        winners(at_random, candidates, starts, fifth, seeds),
        starts[:1],
    ]
    times = Trials(workload).race(itertools.chain(*found), 3 * RACE_SECONDS)
    own, *rivals = (statistics.geometric_mean(times[winner] for winner in group) for group in found)
    return len(candidates), own, [rival / own for rival in rivals]


def row(name: str, middle: str, ratios: Sequence[float]) -> None:
    print(f"{name:28}{middle:>20}{''.join(f'{ratio:12.3f}' for ratio in ratios)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the cases whose names hold one of these")
    parser.add_argument("--seeds", type=int, default=3, help="the runs of each search; 3 by default")
    given = parser.parse_args()
    print("Each rival's time over the search's. Above 1, the search is ahead.")
    print(f"{'':28}{'schedules':>10}{'us':>10}{''.join(f'{name:>12}' for name in COLUMNS)}")
    groups: dict[str, list[list[float]]] = {}
    for name, make in CASES.items():
        if not given.words or any(word in name for word in given.words):
            count, seconds, ratios = compare(make(), given.seeds)
            groups.setdefault(name.split()[0], []).append(ratios)
            row(name, f"{count}{seconds * 1e6:10.1f}", ratios)
    for name, rows in (groups | {"all": list(itertools.chain(*groups.values()))}).items():
        row(f"geomean, {name}", "", [statistics.geometric_mean(column) for column in zip(*rows, strict=True)])


if __name__ == "__main__":
    main()
