"""The commands that run a checked program: `unwarp check`, and the stand-in for compute-sanitizer."""

import argparse
import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from unwarp import environment, toolchain
from unwarp.errors import CompileError

_TOOLS = {
    "memcheck": ("addresses", "errors"),
    "initcheck": ("uninitialized",),
    "racecheck": ("races",),
    "synccheck": ("barriers",),
}
# They tune what NVIDIA's tool prints, or how it works.
_IGNORED = (
    *("--check-device-heap", "--demangle", "--destroy-on-device-error", "--force-blocking-launches"),
    *("--language", "--launch-timeout", "--padding", "--print-level", "--print-limit", "--racecheck-report"),
    *("--report-api-errors", "--require-cuda-init", "--show-backtrace", "--target-processes"),
    *("--track-stream-ordered-races", "--check-exit-code", "--home"),
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CompileError(f"{self.prog}: error: {message}")


def prepare(words: Sequence[str]) -> list[str]:
    """Takes out the options that only `unwarp check` has, and leaves those of `unwarp run`."""
    end = words.index("--") if "--" in words else len(words)
    parser = _Parser("unwarp", add_help=False, allow_abbrev=False)
    parser.add_argument("--leaks", action="store_true")
    parser.add_argument("--json")
    own, others = parser.parse_known_args(words[:end])
    environment.export(environment.checker_settings(["leaks"] * own.leaks, own.json, None))
    return ["--check", *others, *words[end:]]


def _sanitizer_parser() -> _Parser:
    description = "Runs a program that unwarp has built with --check, and reports its bugs by source line."
    parser = _Parser("compute-sanitizer", description=description, allow_abbrev=False)
    parser.add_argument("--tool", choices=_TOOLS, help="only this tool's checks (default: all)")
    parser.add_argument("--leak-check", choices=("full", "no"), default="no")
    parser.add_argument("--error-exitcode", type=int, default=0, help="the status if a good run has errors")
    parser.add_argument(
        "--version", "-V", action="version", version="unwarp, standing in for compute-sanitizer"
    )
    for name in _IGNORED:
        parser.add_argument(name, help=argparse.SUPPRESS)
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="PROGRAM [ARGS]")
    return parser


def sanitizer(words: Sequence[str]) -> int:
    """The command may start any number of checked processes, as a test runner does. Each leaves a report."""
    given = _sanitizer_parser().parse_args(words)
    command = given.command[given.command[:1] == ["--"] :]
    if not command:
        raise CompileError("compute-sanitizer: error: no program to run")
    checks = [*_TOOLS.get(given.tool, ()), *["leaks"] * (given.leak_check == "full")]
    with tempfile.TemporaryDirectory() as directory:
        environment.export(environment.checker_settings(checks, f"{directory}/%p.json", "0"))
        status = toolchain.call(command)
        reports = [json.loads(each.read_bytes()) for each in Path(directory).iterdir()]
    if not reports:
        print(
            f"compute-sanitizer: error: nothing was checked; build {command[0]} with --check, "
            "as in NVCC_APPEND_FLAGS=--check make",
            file=sys.stderr,
        )
        return status or 1
    errors = sum(report["errors"] for report in reports)
    print(f"========= ERROR SUMMARY: {errors} error{'s' * (errors != 1)}")
    return status or (given.error_exitcode if errors else 0)
