"""The `unwarp` command. Each subcommand imports only what it needs, since a cached `run` must start fast."""

import contextlib
import io
import os
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from unwarp import cpus, environment
from unwarp.build import arguments, nvcc_options, products
from unwarp.build.invocation import Invocation
from unwarp.errors import CompileError

USAGE = """\
usage: unwarp COMMAND [arguments]

Runs unmodified CUDA on the CPU, as SIMD code under OpenMP.

commands:
  run FILE.cu... [options] [-- ARGS]  compile (cached) and run
  check FILE.cu... [options]          run, and find bugs by source line; takes --leaks and --json FILE
  build FILE... [options] -o OUT      make an executable, an object (-c) or a library (-shared)
  emit --stage STAGE FILE.cu          print the IR: parallel, optimized, openmp or llvm
  opt --passes A,B FILE.mlir          run single passes
  home [--lazy] [DIRECTORY]           print the path of a stand-in for the CUDA toolkit
  nvcc [options] FILE...              act as that toolkit's nvcc
  rodinia [NAME...]                   build, verify and time the benchmark suite
  tune matmul M N K | tune conv ...   search the schedules of an operator, and keep the best
  doctor                              check the tools, and say how to get what is missing

options:
  --reference         run every thread as a fiber, with no optimizations
  --no-fallback       make a kernel that would need fibers an error
  --explain           report what was done to each kernel, by source line
  --jit               compile each kernel at its first launch, for projects with thousands of them
  --cpu NAME          native (the default), baseline, avx2, avx512, neon, sve, or clang's name for a CPU
  --check             build with the checks of `unwarp check`; --sanitize=address selects those of memory
  --disable-pass A,B  leave optimizations out
  -I -D -l -L -O -g -std -Xcompiler and nvcc's other options; those that only concern a GPU are ignored

OMP_NUM_THREADS sets the number of threads, and UNWARP_CACHE_DIR the place of the cache.
"""
_WITH_OWN_HELP = ("compute-sanitizer", "rodinia", "tune")
_INTERNAL_ERROR = 70


def _invocation(command: str, words: Sequence[str]) -> Invocation:
    invocation = arguments.parse(words)
    if invocation.stage is not None and command != "emit":
        raise CompileError("unwarp: error: option '--stage' belongs to `unwarp emit`")
    if invocation.passes and command != "opt":
        raise CompileError("unwarp: error: option '--passes' belongs to `unwarp opt`")
    if invocation.program_arguments and command != "run" and not invocation.run:
        raise CompileError("unwarp: error: arguments after '--' are for a program, and only `run` starts one")
    return invocation


def _run(words: Sequence[str]) -> int:
    products.run(_invocation("run", words))


def _check(words: Sequence[str]) -> int:
    from unwarp.cli import checking

    products.run(_invocation("run", checking.prepare(words)))


def _sanitizer(words: Sequence[str]) -> int:
    from unwarp.cli import checking

    return checking.sanitizer(words)


def _build(words: Sequence[str]) -> int:
    invocation = _invocation("build", words)
    (products.run if invocation.run else products.build)(invocation)
    return 0


def _emit(words: Sequence[str]) -> int:
    from unwarp.cli import stages

    stages.emit(_invocation("emit", words))
    return 0


def _opt(words: Sequence[str]) -> int:
    from unwarp.cli import stages

    stages.opt(_invocation("opt", words))
    return 0


def _home(words: Sequence[str]) -> int:
    from unwarp.build import home

    places = [word for word in words if word != "--lazy"]
    if len(places) > 1 or any(word.startswith("-") for word in places):
        raise CompileError("unwarp: error: expected `unwarp home [--lazy] [DIRECTORY]`")
    directory = home.install(Path(places[0]) if places else None)
    if "--lazy" not in words:
        home.add_libraries(directory)
    print(directory)
    return 0


def _nvcc(words: Sequence[str]) -> int:
    from unwarp.cli import nvcc

    return nvcc.main(words)


def _nvrtc(_: Sequence[str]) -> int:
    from unwarp.cli import nvrtc

    return nvrtc.main()


def _jit(_: Sequence[str]) -> int:
    from unwarp.cli import jit

    return jit.main()


def _doctor(words: Sequence[str]) -> int:
    from unwarp.cli import doctor

    if words:
        raise CompileError("unwarp: error: `unwarp doctor` takes no arguments")
    return doctor.main()


def _tune(words: Sequence[str]) -> int:
    from unwarp.ops.tuning import command

    return command.main(words)


def _rodinia(words: Sequence[str]) -> int:
    from unwarp.rodinia import command

    return command.main(list(words))


_COMMANDS: dict[str, Callable[[Sequence[str]], int]] = {
    "run": _run,
    "check": _check,
    "compute-sanitizer": _sanitizer,
    "build": _build,
    "emit": _emit,
    "opt": _opt,
    "home": _home,
    "nvcc": _nvcc,
    "nvrtc": _nvrtc,
    "jit": _jit,
    "rodinia": _rodinia,
    "tune": _tune,
    "doctor": _doctor,
}


def _dispatch(words: Sequence[str]) -> int:
    if not words:
        sys.stderr.write(USAGE)
        return 2
    command, *rest = words
    own_words = rest[: rest.index("--")] if "--" in rest else rest
    if command in ("help", "-h", "--help") or (
        command not in _WITH_OWN_HELP and {"-h", "--help"} & set(nvcc_options.own_words(own_words))
    ):
        sys.stdout.write(USAGE)
        return 0
    if command in ("-V", "--version"):
        from importlib import metadata

        print(f"unwarp {metadata.version('unwarp')}")
        return 0
    if command not in _COMMANDS:
        hint = f"did you mean `unwarp run {command}`?" if command.endswith(".cu") else "see `unwarp --help`"
        print(f"unwarp: error: unknown command '{command}'; {hint}", file=sys.stderr)
        return 2
    cpus.require_supported_host()
    return _COMMANDS[command](rest)


def _describe(error: Exception) -> tuple[str, int]:
    """The message and the exit status for a failure."""
    if isinstance(error, CompileError):
        return str(error).rstrip(), 1
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'unwarp'}: error: {error.strerror}", 1
    if isinstance(error, ImportError) and (error.name or "").partition(".")[0] in ("mlir", "llvm"):
        return f"unwarp: error: MLIR's Python bindings do not load ({error}); run `unwarp doctor`", 1
    return (
        f"unwarp: internal error: {type(error).__name__}: {str(error)[:2000]}\n"
        "  this is a fault in unwarp; --reference may avoid it, and UNWARP_TRACEBACK=1 shows where it is"
    ), _INTERNAL_ERROR


def main(words: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # File names and source excerpts go out as the bytes that came in.
            stream.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        status = _dispatch(sys.argv[1:] if words is None else words)
        if sys.stdout is not None:
            sys.stdout.flush()
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        with contextlib.suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except Exception as error:
        if environment.wants_traceback():
            raise
        message, status = _describe(error)
        print(message, file=sys.stderr)
    return status
