"""`unwarp rodinia`: builds, verifies and times the suite."""

import argparse
import functools
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from unwarp import cpus, environment, toolchain
from unwarp.build import cross
from unwarp.errors import CompileError
from unwarp.rodinia import build, catalog, chart, report
from unwarp.rodinia.failure import ProgramFailure
from unwarp.rodinia.measure import Failed, Outcome, measure
from unwarp.rodinia.settings import Settings


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive number")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="unwarp rodinia",
        description="Build CUDA programs and their OpenMP twins, check that they agree, and time them.",
        epilog="OMP_NUM_THREADS sets the threads of both sides.",
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="programs of either set (default: the rodinia set)")
    add("--set", choices=[*catalog.SETS, "all"], help="a whole set, besides any names")
    add("--list", action="store_true", help="print the names of the chosen programs and stop")
    add("--json", type=Path, metavar="FILE", help="write the results as JSON")
    add("--plot", type=Path, metavar="FILE", help="draw the speedups (.svg, .png or .pdf; needs matplotlib)")
    add("--runs", type=_positive, default=5, metavar="N", help="timed runs of each executable (default: 5)")
    add("--small", action="store_true", help="tiny inputs: good for checking results, not for timing")
    add("--cpu", default="native", metavar="NAME", help="the target of both sides (default: this machine)")
    add("--disable-pass", action="append", default=[], metavar="A,B", help="passes for unwarp to leave out")
    add("--reference", action="store_true", help="run the CUDA side as fibers")
    add("--twin-compiler", choices=list(build.TWIN_DRIVERS), help="only this one (default: the faster)")
    add("--twin-fast-math", action="store_true", help="let the twins, and only them, use -ffast-math")
    add("--ablate", action="store_true", help="in place of twins, time each optimization switched off")
    return parser


def _threads() -> int:
    chosen = environment.inherited().get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return int(chosen) if chosen.isdecimal() and int(chosen) else len(os.sched_getaffinity(0))


def _settings(arguments: argparse.Namespace) -> Settings:
    compiler = arguments.twin_compiler
    return Settings(
        threads=_threads(),
        runs=arguments.runs,
        size="small" if arguments.small else "normal",
        cpu=cpus.canonical(arguments.cpu),
        twin_compilers=(compiler,)
        if compiler
        else build.installed_twin_compilers(cpus.named(arguments.cpu).machine),
        twin_fast_math=arguments.twin_fast_math,
        disabled_passes=tuple(name for names in arguments.disable_pass for name in names.split(",") if name),
        reference=arguments.reference,
    )


def _chosen_programs(arguments: argparse.Namespace) -> list[catalog.Program]:
    programs = catalog.programs_named(arguments.names)
    if arguments.set or not programs:
        programs += [each for each in catalog.programs_in(arguments.set or "rodinia") if each not in programs]
    return programs


def _check_writable(path: Path) -> None:
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise CompileError(f"unwarp: error: cannot write {path}")


def _show_progress(label: str, step: str) -> None:
    """A terminal gets one line that is rewritten; a log gets a line a step."""
    text = f"{label}: {step}"
    print(f"\r\033[K{text}" if sys.stderr.isatty() else f"{text}\n", end="", file=sys.stderr, flush=True)


def _measure_all(programs: Sequence[catalog.Program], settings: Settings) -> list[Outcome]:
    outcomes = []
    for number, program in enumerate(programs, 1):
        label = f"[{number}/{len(programs)}] {program.name}"
        outcome = measure(program, settings, functools.partial(_show_progress, label))
        if sys.stderr.isatty():
            print("\r\033[K", end="", file=sys.stderr, flush=True)
        if isinstance(outcome, Failed):
            print(f"unwarp: error: {program.name}: {outcome.reason}", file=sys.stderr)
        outcomes.append(outcome)
    return outcomes


def _ablate_all(programs: Sequence[catalog.Program], settings: Settings) -> str:
    from unwarp.rodinia import ablation  # Loads LLVM, which the rest of the runner has no use for.

    speeds = {}
    for program in programs:
        try:
            speeds[program.name] = ablation.ablate(
                program, settings, functools.partial(_show_progress, program.name)
            )
        except ProgramFailure as failure:
            raise CompileError(f"unwarp: error: {program.name}: {failure}") from failure
    _show_progress("ablation", "done\n")
    return ablation.table(speeds)


def _run(arguments: argparse.Namespace) -> int:
    programs = _chosen_programs(arguments)
    if arguments.list:
        print("\n".join(program.name for program in programs))
        return 0
    settings = _settings(arguments)
    # These refuse an unknown CPU, and missing tools, once and not once a program.
    toolchain.cpu_features(settings.cpu)
    cross.emulator(settings.cpu)
    if arguments.ablate:
        if arguments.json or arguments.plot:
            raise CompileError("unwarp: error: --ablate only prints a table; leave out --json and --plot")
        print(_ablate_all(programs, settings))
        return 0
    for path in filter(None, (arguments.json, arguments.plot)):
        _check_writable(path)
    if arguments.plot:
        chart.check_possible(arguments.plot)

    outcomes = _measure_all(programs, settings)
    print(report.table(outcomes, settings))
    try:
        if arguments.json:
            arguments.json.write_text(report.json_text(outcomes, settings))
        if arguments.plot:
            chart.draw(outcomes, settings, arguments.plot)
    except OSError as error:
        raise CompileError(f"unwarp: error: cannot write the report: {error}") from error
    return int(any(isinstance(outcome, Failed) for outcome in outcomes))


def main(argv: Sequence[str]) -> int:
    try:
        return _run(_parser().parse_intermixed_args(argv))
    except CompileError as error:
        print(error, file=sys.stderr)
        return 1
