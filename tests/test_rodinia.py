"""Every program of the suite against its twin, and the runner's reports and failures."""

import json
import math
import sys
from array import array
from pathlib import Path

import pytest

from unwarp import pipeline
from unwarp.rodinia import catalog, chart, report, results
from unwarp.rodinia.command import main
from unwarp.rodinia.failure import ProgramFailure
from unwarp.rodinia.measure import Failed, Measured, Sample, Timing
from unwarp.rodinia.settings import Settings

QUICK = ["--small", "--runs", "1", "--twin-compiler", "gcc"]
SETTINGS = Settings(
    threads=2,
    runs=3,
    size="normal",
    cpu="native",
    twin_compilers=("gcc", "clang"),
    twin_fast_math=False,
    disabled_passes=(),
    reference=False,
)
TOY = """
#include "{header}"
int main(int argc, char** argv) {{
  Run run(argc, argv);
  Array<int> values(3);
  run.start();
  {body}
  run.stop();
  run.result("values", values);
}}
"""


@pytest.fixture
def add_toy(tmp_path, monkeypatch):
    """Replaces the suite with programs whose two sides each run one given statement."""
    header = catalog.PROGRAMS_DIRECTORY / "run.h"
    monkeypatch.setattr(catalog, "PROGRAMS_DIRECTORY", tmp_path / "programs")

    def add(name, cuda, twin):
        program = catalog.Program(tmp_path / "programs" / "rodinia" / name)
        program.directory.mkdir(parents=True)
        program.cuda_source.write_text(TOY.format(header=header, body=cuda))
        program.twin_source.write_text(TOY.format(header=header, body=twin))

    return add


def run_suite(tmp_path, *arguments):
    path = tmp_path / "results.json"
    status = main([*arguments, "--json", str(path)])
    return status, json.loads(path.read_text())


def timing(builder, *kernel_seconds):
    return Timing(builder, tuple(Sample(seconds, seconds + 1) for seconds in kernel_seconds))


def outcomes():
    lud, nw, bfs = catalog.programs_named(["lud", "nw", "bfs"])
    return [
        Measured(lud, timing("unwarp", 9, 1, 0.5), (timing("gcc", 1, 9, 9), timing("clang", 8, 8, 8))),
        Measured(nw, timing("unwarp", 2, 2, 2), (timing("gcc", 1, 1, 1), timing("clang", 3, 3, 3))),
        Failed(bfs, "it crashed\nin detail"),
    ]


def floats(*values, tolerance=1e-3):
    return [results.Result("x", array("d", values), tolerance)]


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(program.name, marks=pytest.mark.thorough if number % 6 else ())
        for number, program in enumerate(catalog.programs_in("all"))
    ],
)
def test_program_agrees_with_its_twin(name, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")
    status, document = run_suite(tmp_path, name, *QUICK)
    [result] = document["results"]
    assert (status, result["name"], result["verified"]) == (0, name, True), result.get("error")


def test_both_compilers_are_timed_and_reported(add_toy, tmp_path, capsys):
    add_toy("toy", "values[1] = 7;", "values[1] = 7;")
    status, document = run_suite(tmp_path, "--runs", "2", "--cpu", "baseline", "--twin-fast-math")
    [result] = document["results"]
    assert (status, document["version"]) == (0, 1)
    assert {"-march=x86-64", "-ffast-math"} <= set(document["twin_flags"])
    assert set(result["twins"]) == {"gcc", "clang"}
    assert [len(side["samples"]) for side in [result["unwarp"], *result["twins"].values()]] == [2, 2, 2]
    printed = capsys.readouterr()
    assert "geomean of 1 verified" in printed.out
    assert printed.err.index("toy: verifying") < printed.err.index("toy: timing, run 2 of 2")


def test_failures_are_named_not_timed_and_do_not_stop_the_rest(add_toy, tmp_path, capsys):
    add_toy("broken", "no_such_name();", "")
    add_toy("crashing", "abort();", "")
    add_toy("differing", "values[1] = 7;", "values[1] = 8;")
    add_toy("sound", "", "")
    status, document = run_suite(tmp_path, *QUICK)
    broken, crashing, differing, sound = document["results"]
    assert status == 1
    assert "no_such_name" in broken["error"]
    assert "signal 6" in crashing["error"]
    assert "values[1] is 7, and the twin has 8" in differing["error"]
    assert (differing["verified"], differing["speedup"], sound["verified"]) == (False, None, True)
    assert "differing: timing" not in capsys.readouterr().err


def test_disabled_passes_reach_the_compiler(add_toy, tmp_path):
    add_toy("toy", "", "")
    status, document = run_suite(tmp_path, *QUICK, "--disable-pass", "no-such-pass")
    assert status == 1
    assert "no-such-pass" in document["results"][0]["error"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["no-such-program"], "no program 'no-such-program'"),
        (["--cpu", "no-such-cpu"], "unknown CPU"),
        (["--json", "missing/results.json"], "cannot write missing/results.json"),
        (["--plot", "chart.txt"], "must end in"),
        (["--plot", "chart.svg"], "needs matplotlib"),
    ],
)
def test_bad_requests_are_refused_before_any_work(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert main(arguments) == 1
    errors = capsys.readouterr().err
    assert message in errors
    assert "building" not in errors


def test_sets_and_names_choose_programs(capsys):
    def listed(*arguments):
        assert main(["--list", *arguments]) == 0
        return capsys.readouterr().out.split()

    assert len(listed()) == 16
    assert listed("scan", "lud", "scan") == ["scan", "lud"]
    assert listed("lud", "--set", "modern") == ["lud", *listed("--set", "modern")]
    assert listed("--set", "all") == listed() + listed("--set", "modern") + listed("--set", "textbook")


def test_speedup_is_against_the_twin_with_the_lower_median():
    document = json.loads(report.json_text(outcomes(), SETTINGS))
    assert [(each["speedup"], each.get("baseline")) for each in document["results"]] == [
        (8, "clang"),
        (0.5, "gcc"),
        (None, None),
    ]
    assert document["geomean"] == pytest.approx(2)


def test_table_shows_both_times_and_failures():
    rows = [line.split() for line in report.table(outcomes(), SETTINGS).splitlines()]
    assert ["lud", "1000.0", "8000.0", "2000.0", "9000.0", "8.00x", "clang"] in rows
    assert ["bfs", "FAILED:", "it", "crashed"] in rows
    assert ["geomean", "of", "2", "verified", "2.00x"] in rows


def test_chart_labels_gains_losses_and_failures(tmp_path):
    chart.draw(outcomes(), SETTINGS, tmp_path / "chart.svg")
    drawing = (tmp_path / "chart.svg").read_text()
    assert all(label in drawing for label in ("lud", "8.00x", "0.50x", "failed", "geomean", "2.00x"))


def test_tolerance_is_absolute_for_small_values_and_relative_for_large():
    assert results.first_difference(floats(0.0005, 1000.5), floats(0, 1000)) is None
    assert "x[0]" in results.first_difference(floats(0.002, 1000), floats(0, 1000))
    assert "x[1]" in results.first_difference(floats(0, 1002), floats(0, 1000))


@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_sides_that_both_blow_up_do_not_agree(value):
    assert "x[0]" in results.first_difference(floats(value), floats(value))


def test_results_of_different_lengths_do_not_agree():
    assert results.first_difference(floats(1), floats(1, 2)) == "it wrote x[1], and the twin x[2]"


@pytest.mark.parametrize("contents", [b"", b"x i 0 0\n", b"x i 2 0\n\0\0\0\0", b"nonsense\n"])
def test_empty_or_damaged_result_files_are_failures(contents, tmp_path: Path):
    (tmp_path / "results").write_bytes(contents)
    with pytest.raises(ProgramFailure):
        results.read(tmp_path / "results")


def test_ablation_counts_only_switches_that_change_the_code(capsys, monkeypatch):
    monkeypatch.setattr(pipeline, "SWITCHABLE_PASSES", ("raise-products", "privatize-atomics"))
    assert main(["matmul", "--ablate", "--small", "--runs", "1"]) == 0
    rows = {line.split()[0]: line.split()[1:] for line in capsys.readouterr().out.splitlines()}
    assert rows["privatize-atomics"] == ["0", "1.00x"]
    assert rows["raise-products"][0] == "1"
    assert rows["raise-products"][2] == "matmul"
