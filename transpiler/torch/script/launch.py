"""Runs a script or a module as `python` would."""

import builtins
import importlib.machinery
import pkgutil
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType, TracebackType

USAGE = """\
usage: python -m unwarp.torch [options] (SCRIPT | -m MODULE | -c CODE) [arguments]

Runs a PyTorch script that was written for a GPU on the CPU, which serves as its `cuda` device.

options:
  --report  at exit, print which operators ran where, with their shares of the time
  --eager   leave all operators to PyTorch's own CPU kernels, under torch.compile too
"""
_FLAGS = ("--report", "--eager")
_BAD_USAGE = 2
_GPU_ONLY_PACKAGES = ("triton", "flash_attn", "xformers", "cupy", "pycuda", "tensorrt", "pynvml")


def _fail(message: str) -> int:
    print(f"unwarp: error: {message}", file=sys.stderr)
    return _BAD_USAGE


def _set_search_path(first: str) -> None:
    """Replaces the working directory, which `python -m unwarp.torch` has put first."""
    if not sys.flags.safe_path:
        sys.path[0] = first


def _run_module(name: str, alter_argv: bool) -> None:
    runpy._run_module_as_main(name, alter_argv)  # type: ignore[attr-defined]


def _run_file(path: Path, main: ModuleType) -> None:
    if pkgutil.get_importer(str(path)) is not None:
        _set_search_path(str(path))
        _run_module("__main__", alter_argv=False)
        return
    _set_search_path(str(path.resolve().parent))
    loader = importlib.machinery.SourceFileLoader("__main__", str(path))
    vars(main).update(__file__=str(path), __cached__=None, __loader__=loader)
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(main))


def _run(words: Sequence[str]) -> None:
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__builtins__=builtins, __annotations__={})
    if words[0] == "-m":
        sys.argv = ["-m", *words[2:]]
        _run_module(words[1], alter_argv=True)
    elif words[0] == "-c":
        sys.argv = ["-c", *words[2:]]
        _set_search_path("")
        exec(compile(words[1], "<string>", "exec", dont_inherit=True), vars(main))
    else:
        sys.argv = list(words)
        _run_file(Path(words[0]).absolute(), main)


def _hide_launcher() -> None:
    """Starts the coming traceback at the script, and leaves the rest of the exit to Python."""
    show = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        while traceback and traceback.tb_frame.f_code.co_filename != __file__:
            traceback = traceback.tb_next
        while traceback and traceback.tb_frame.f_code.co_filename == __file__:
            traceback = traceback.tb_next
        if isinstance(error, ModuleNotFoundError) and error.name in _GPU_ONLY_PACKAGES:
            error.add_note(f"unwarp: the package {error.name} is not supported: it needs a real GPU")
        show(kind, error.with_traceback(traceback), traceback)

    sys.excepthook = hook


def main(words: Sequence[str]) -> int:
    flags = []
    while words and words[0] in _FLAGS:
        flags.append(words[0])
        words = words[1:]
    if words and words[0] in ("-h", "--help"):
        print(USAGE, end="")
        return 0
    if not words:
        print(USAGE, end="", file=sys.stderr)
        return _BAD_USAGE
    if words[0] in ("-m", "-c"):
        if len(words) == 1:
            return _fail(f"option '{words[0]}' needs an argument")
    elif words[0].startswith("-"):
        return _fail(f"unknown option '{words[0]}'; Python's own options go before '-m unwarp.torch'")
    elif not Path(words[0]).exists():
        return _fail(f"cannot open '{words[0]}': no such file or directory")

    from unwarp.torch.script import session

    session.start(session.Options(eager="--eager" in flags, report="--report" in flags))
    try:
        _run(words)
    except BaseException:
        _hide_launcher()
        raise
    return 0
