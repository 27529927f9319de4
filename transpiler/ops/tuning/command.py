"""`unwarp tune`."""

import argparse
import math
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from unwarp.errors import CompileError

if TYPE_CHECKING:
    from unwarp.ops.tuning.workloads import Workload

_FORMS = {
    "matmul": {
        "nn": "a @ b",
        "nt": "a @ b.T",
        "packed": "packed weights",
        "tn": "a.T @ b",
        "tt": "a.T @ b.T",
    },
    "conv": {
        "packed": "packed weights",
        "forward": "unpacked weights",
        "data": "gradient of the input",
        "weights": "gradient of the weights",
    },
}
_USUAL_FORMS = {"matmul": "nn,nt,packed", "conv": "packed,forward"}
_LARGEST_SIZE = 1 << 30
_SHARE_WAITING_WHEN_BUSY = 0.3


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CompileError(f"unwarp: error: {message}\n{self.format_usage()}")


def _integer(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= _LARGEST_SIZE:
            raise argparse.ArgumentTypeError(f"expected a whole number from {least} to 2^30, not '{text}'")
        return int(text)

    return parse


def _pair(least: int) -> Callable[[str], tuple[int, int]]:
    def parse(text: str) -> tuple[int, int]:
        height, between, width = text.partition("x")
        return _integer(least)(height), _integer(least)(width if between else height)

    return parse


def _seconds(text: str) -> float:
    try:
        if 0 < (seconds := float(text.removesuffix("s"))) < math.inf:
            return seconds
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a positive number of seconds, not '{text}'")


def _parser() -> argparse.ArgumentParser:
    description = "Searches an operator's schedules, and stores the best for this CPU and OMP_NUM_THREADS."
    parser = _Parser(prog="unwarp tune", description=description)
    operators = parser.add_subparsers(dest="operator", required=True)
    matmul = operators.add_parser("matmul", help="an M by K matrix times a K by N one")
    for name in "mnk":
        matmul.add_argument(name, metavar=name.upper(), type=_integer(1))
    matmul.add_argument("--batch", type=_integer(1), default=1, help="the number of products")
    matmul.add_argument("--dtype", choices=("float32", "bfloat16", "float16", "int8"), default="float32")
    conv = operators.add_parser("conv", help="a convolution", epilog="A size is one number, or HEIGHTxWIDTH.")
    for name in ("batch", "in_channels", "size", "out_channels", "kernel"):
        conv.add_argument(
            name, metavar=name.upper(), type=(_pair if name in ("size", "kernel") else _integer)(1)
        )
    for name, usual in (("stride", 1), ("padding", 0), ("dilation", 1)):
        conv.add_argument(f"--{name}", metavar="SIZE", type=_pair(usual), default=(usual, usual))
    conv.add_argument("--groups", type=_integer(1), default=1)
    conv.add_argument("--layout", choices=("oihw", "ohwi"), default="oihw", help="of unpacked weights")
    conv.add_argument("--winograd", action="store_true", help="for the calls that allow Winograd's algorithm")
    for name, operator in (("matmul", matmul), ("conv", conv)):
        forms = "; ".join(f"{form}: {meaning}" for form, meaning in _FORMS[name].items())
        usual_forms = _USUAL_FORMS[name]
        operator.add_argument(
            "--forms", metavar="A,B", default=usual_forms, help=f"{usual_forms} by default. {forms}"
        )
        operator.add_argument(
            "--budget", metavar="SECONDS", type=_seconds, default=10, help="for all forms; 10 by default"
        )
    return parser


def _workload(given: argparse.Namespace, form: str) -> "Workload":
    from unwarp.ops.tuning import workloads

    try:
        if given.operator == "matmul":
            return workloads.matmul(given.m, given.n, given.k, form, given.batch, given.dtype)
        shape = workloads.Convolution(*(getattr(given, name) for name in workloads.Convolution._fields))
        return workloads.convolution(shape, form)
    except (ValueError, NotImplementedError, MemoryError) as error:
        raise CompileError(f"unwarp: error: cannot tune this: {error}") from error


def _duration(seconds: float) -> str:
    return f"{seconds * 1e6:.1f} us" if seconds < 1e-3 else f"{seconds * 1e3:.2f} ms"


class _Progress:
    """One line that changes on a terminal, and elsewhere a line each second."""

    def __init__(self, label: str) -> None:
        self._label, self._due, self._is_live = label, 0.0, sys.stderr.isatty()

    def __call__(self, trials: int, best: float, seconds_left: float) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + (0.1 if self._is_live else 1)
        line = f"{self._label}: trial {trials}, best {_duration(best)}, {max(seconds_left, 0):.0f} s left"
        print(f"\r{line}\x1b[K" if self._is_live else f"{line}\n", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._is_live:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def _seconds_kept_waiting() -> float:
    """How long this process's threads have been ready to run with no processor for them, if Linux says."""
    try:
        return (
            sum(int(file.read_text().split()[1]) for file in Path("/proc/self/task").glob("*/schedstat"))
            / 1e9
        )
    except OSError:
        return 0


def main(words: Sequence[str]) -> int:
    given = _parser().parse_args(words)
    labels, forms = _FORMS[given.operator], list(dict.fromkeys(given.forms.split(",")))
    if unknown := [form for form in forms if form not in labels]:
        raise CompileError(f"unwarp: error: --forms takes {', '.join(labels)}, not '{unknown[0]}'")

    from unwarp.ops.tuning import store, tuner

    # A file that cannot be used is better found before the search.
    store.update({})
    deadline, tuned = time.monotonic() + given.budget, dict[object, str]()
    for done, form in enumerate(forms):
        workload, progress = _workload(given, form), _Progress(labels[form])
        if workload.problem in tuned:
            print(f"{labels[form]}: runs as {tuned[workload.problem]} does")
            continue
        tuned[workload.problem] = labels[form]
        started, waited = time.monotonic(), _seconds_kept_waiting()
        try:
            result = tuner.tune(workload, (deadline - started) / (len(forms) - done), progress)
        finally:
            progress.clear()
        if _seconds_kept_waiting() - waited > _SHARE_WAITING_WHEN_BUSY * (time.monotonic() - started):
            print("unwarp: warning: the processors were busy; tune again when they are idle", file=sys.stderr)
        store.update({workload.problem: result.schedule})
        rate, gain = workload.operations / result.seconds / 1e9, result.untuned_seconds / result.seconds
        print(
            f"{labels[form]}: {_duration(result.seconds)}, {rate:.1f} GFLOP/s, {gain:.2f} times the untuned"
            f" speed ({result.trials} of {result.candidates} schedules tried)\n  {result.schedule}",
            flush=True,
        )
    threads = workload.problem.threads
    print(f"stored for {threads} thread{'s' * (threads > 1)} in {store.file()}")
    return 0
