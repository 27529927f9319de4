"""The schedule search, `unwarp tune`, and the file that operators read."""

import dataclasses
import itertools
import math
import random
import sys
from pathlib import Path

import numpy as np
import pytest

from unwarp import ops
from unwarp.ops.binding import check, ffi, lib
from unwarp.ops.tuning import schedule, search, space, store, trials, workloads
from unwarp.ops.tuning.workloads import Convolution

SAMPLE = (Path(__file__).parents[1] / "stored/format-1-schedules.txt").read_text()
# Added in order, as the sample's first schedule does it, every 1 is lost against 2^24.
IN_ORDER = "16777216"
PROBE = """
#include <stdio.h>
#include <unwarp_microkernel.h>
float a[4096], b[4096 * 4], c[4];
int main(void) {
  for (int i = 0; i < 4096; ++i) a[i] = i ? 1 : 1 << 24, b[4 * i] = 1;
  unwarp_limit_features(0);
  unwarp_gemm_arguments product = {UNWARP_F32, 1, 1, 4, 4096, {a, 4096, 1}, {b, 4, 1}, 0, {c, 4, 1}, 1};
  unwarp_gemm(&product, 0);
  unwarp_gemm(&product, 0);
  printf("%.0f", c[0]);
}
"""
WRITER = """
import sys
from unwarp.ops.tuning import schedule, store
for n in range(1, 16):
    problem = schedule.Problem(1, int(sys.argv[1]), n, 64, 0, 0, 0, 0, 1, 0, 0, 2)
    store.update({problem: schedule.heuristic(problem)})
    assert schedule.stored(problem) == schedule.heuristic(problem)
"""


@pytest.fixture
def file(project):
    project.environment |= {"UNWARP_SCHEDULES": str(project / "schedules.txt"), "OMP_WAIT_POLICY": "passive"}
    return project / "schedules.txt"


def for_this_cpu(text):
    return text.replace("AuthenticAMD-26-2", ffi.string(lib.unwarp_cpu_name()).decode())


def test_operators_in_c_follow_the_stored_sample_or_warn(project, file):
    project.write("probe.c", PROBE)
    project.unwarp("build", "probe.c", "-o", "probe")

    def probe(contents, **variables):
        project.write(file.name, contents)
        done = project.execute(project / "probe", env=variables)
        assert 1 << 24 <= int(done.stdout) <= (1 << 24) + 4096
        return done.stdout == IN_ORDER, done.stderr.removeprefix(f"{file}: warning: ").partition(";")[0]

    sample = for_this_cpu(SAMPLE)
    assert probe(sample) == probe("\ufeff" + sample.replace("\n", "\r\n\n")) == (True, "")
    assert probe(sample, OMP_NUM_THREADS=3) == probe(SAMPLE.replace("Authentic", "Other")) == (False, "")
    assert probe(sample.replace("n=1,999999999,1,4", "n=1,999999999,77,4")) == (False, "")
    assert probe(sample[:-30]) == (False, "it is damaged at line 4")
    assert probe(sample.replace("k=1,", "k=1111111111111,")) == (False, "it is damaged at line 2")
    assert probe(b"") == probe(bytes(range(256))) == (False, "it is damaged at line 1")
    assert probe(sample.replace("schedules 1", "schedules 2")) == (
        False,
        "it has version 2, from a later unwarp",
    )
    project.write(".local/share/unwarp/schedules.txt", sample)
    assert probe("", UNWARP_SCHEDULES="", XDG_DATA_HOME="", HOME=project.directory) == (True, "")
    assert probe("", UNWARP_SCHEDULES="", XDG_DATA_HOME=project / ".local/share") == (True, "")


def test_tuning_adds_to_the_file(project, file):
    file.write_text(SAMPLE)
    done = project.unwarp("tune", "matmul", "2", "24", "500", "--budget", "0.3")
    assert "a @ b: trial 1, best" in done.stderr
    assert done.stdout.count("times the untuned speed") == 3
    assert done.stdout.endswith(f"stored for 2 threads in {file}\n")
    conv = (
        "conv",
        "1",
        "16",
        "6x5",
        "16",
        "3",
        "--padding",
        "1",
        "--forms",
        "packed,weights",
        "--budget",
        "0.2",
    )
    project.unwarp("tune", *conv)
    lines = file.read_text().splitlines()
    assert set(SAMPLE.splitlines()) < set(lines) and len(lines) == 4 + 3 + 2


def test_tuning_sets_a_damaged_file_aside_and_spares_a_later_one(project, file):
    command = ("tune", "matmul", "1", "1", "1", "--forms", "nn", "--budget", "0.01")
    file.write_text("unwarp schedules 2\n")
    assert "from a later unwarp" in project.refusal(*command)
    assert file.read_text() == "unwarp schedules 2\n"
    file.write_text(SAMPLE[:99])
    assert "warning: it is damaged at line 2" in project.unwarp(*command).stderr
    assert (project / "schedules.txt.damaged").read_text() == SAMPLE[:99]
    assert len(file.read_text().splitlines()) == 2


def test_tuners_at_once_lose_nothing(project, file):
    writers = [project.start(sys.executable, "-c", WRITER, str(m)) for m in (1, 2, 3)]
    assert [(writer.communicate()[1], writer.returncode) for writer in writers] == [("", 0)] * 3
    assert len(file.read_text().splitlines()) == 1 + 3 * 15


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("matmul 1 2", "required: K"),
        ("matmul 1 0 3", "argument N: expected a whole number from 1"),
        ("matmul 1 2 3 --budget nan", "a positive number of seconds"),
        ("matmul 1 2 3 --forms data", "--forms takes nn, nt, packed, tn, tt, not 'data'"),
        ("conv 1 4 2 4 3", "cannot tune this: the kernel spans 3"),
    ],
)
def test_refusals(project, file, words, message):
    assert message in project.refusal("tune", *words.split())
    assert not file.exists()


@pytest.mark.parametrize(
    ("make", "arguments"),
    [
        *((workloads.matmul, (7, 37, 300, form, 2)) for form in ("nn", "nt", "tt", "packed")),
        *((workloads.matmul, (5, 70, 99, "nt", 1, name)) for name in ("bfloat16", "float16", "int8")),
        *(
            (workloads.convolution, (shape, form))
            for shape in (
                Convolution(2, 16, (9, 7), 32, (3, 3), padding=(1, 1), winograd=True),
                Convolution(1, 16, (5, 7), 16, (3, 3), layout="ohwi", winograd=True),
                Convolution(2, 6, (11, 9), 8, (3, 2), (2, 3), (1, 2), (2, 1), 2),
            )
            for form in ("packed", "forward", "data", "weights")
        ),
    ],
)
def test_enumerated_schedules_fit_and_compute_the_result(make, arguments):
    workload = make(*arguments)
    candidates = space.schedules(workload.problem._replace(threads=6))
    assert len(set(candidates)) == len(candidates)
    for candidate in space.starts(workload.problem) + random.Random(0).sample(candidates, 10):
        workload.output.fill(99)
        check(workload.bind(candidate)())
        assert abs(workload.output - workload.expected).max() < 0.01, candidate


def test_python_operators_take_what_was_tuned_for_their_forms(file, monkeypatch):
    """A schedule that splits the sums otherwise rounds otherwise."""
    a, w, x, kernel = (
        np.random.default_rng(0).standard_normal(shape, np.float32)
        for shape in ((2, 900), (40, 900), (1, 144, 4, 4), (20, 144, 3, 3))
    )
    shape, channels_last = (
        Convolution(1, 144, (4, 4), 20, (3, 3)),
        kernel.transpose(0, 2, 3, 1).copy().transpose(0, 3, 1, 2),
    )
    uses = [
        (workloads.matmul(2, 40, 900, "nn"), lambda: ops.matmul(a, w.T.copy())),
        (workloads.matmul(2, 40, 900, "nt"), lambda: ops.matmul(a, w.T)),
        (workloads.matmul(2, 40, 900, "packed"), lambda: ops.Linear(w)(a)),
        (workloads.convolution(shape, "packed"), lambda: ops.Conv2d(kernel)(x)),
        (workloads.convolution(shape, "forward"), lambda: ops.conv2d(x, kernel)),
        (
            workloads.convolution(shape._replace(layout="ohwi"), "forward"),
            lambda: ops.conv2d(x, channels_last),
        ),
    ]
    monkeypatch.setenv("UNWARP_SCHEDULES", str(file))
    for workload, call in uses:
        untuned, usual = call(), schedule.heuristic(workload.problem)
        store.update({workload.problem: usual._replace(k=usual.k._replace(threads=3, block=48))})
        tuned = call()
        file.unlink()
        check(lib.unwarp_load_schedules())
        assert 0 < abs(tuned - untuned).max() < 1e-3


def test_a_stored_schedule_of_winograds_serves_only_calls_that_allow_it(file, monkeypatch):
    x, kernel = (
        np.random.default_rng(0).standard_normal(shape, np.float32)
        for shape in ((1, 64, 16, 16), (64, 64, 3, 3))
    )
    shape = Convolution(1, 64, (16, 16), 64, (3, 3))
    direct, allowing = (workloads.convolution(shape._replace(winograd=each), "forward") for each in (0, 1))
    usual = schedule.heuristic(direct.problem)
    split = usual._replace(k=usual.k._replace(threads=3, block=48))
    monkeypatch.setenv("UNWARP_SCHEDULES", str(file))

    def results(stored):
        store.update(stored)
        found = [ops.conv2d(x, kernel, winograd=each).tobytes() for each in (False, True)]
        file.unlink(missing_ok=True)
        check(lib.unwarp_load_schedules())
        return found

    untuned, tuned = results({}), results({direct.problem: split})
    assert tuned[0] != untuned[0] and tuned[1] == untuned[1]
    assert results({allowing.problem: split}) == [tuned[0]] * 2
    usual_tiles = (0, schedule.heuristic(allowing.problem).winograd)
    other_tiles = next(each for each in space.schedules(allowing.problem) if each.winograd not in usual_tiles)
    default, allowed = results({allowing.problem: other_tiles})
    assert default == untuned[0] and allowed not in untuned


def test_a_schedule_with_a_wrong_result_is_ruled_out(capsys):
    workload = workloads.matmul(2, 3, 4, "nn")
    untuned = schedule.heuristic(workload.problem)
    assert math.isfinite(trials.Trials(workload)(untuned))
    idle = dataclasses.replace(workload, bind=lambda _: lambda: 0)
    assert trials.Trials(idle)(untuned) == math.inf
    assert "wrong results rule out" in capsys.readouterr().err


@pytest.mark.parametrize(("first", "peak"), [(1, 8), (64, 4), (2, 2)])
def test_the_search_shifts_to_the_peak_and_prunes_the_rest(first, peak):
    candidates = space.schedules(schedule.Problem(1, 2, 64, 16384, 0, 0, 0, 1, 1, 0, 0, 4))

    def seconds(x):
        return 1 + abs(math.log2(x.reduction_parallelism / peak)) + (x.k.block != 256) / 4 + x.n.threads / 8

    start = next(x for x in candidates if x.reduction_parallelism == first)
    found = dict(itertools.islice(search.shifting(candidates, [start], seconds), len(candidates) // 5))
    assert min(found.values()) == min(map(seconds, candidates))
    assert {x.reduction_parallelism for x in list(found)[30:]} == {peak // 2, peak, peak * 2}
