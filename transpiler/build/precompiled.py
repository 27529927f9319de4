"""Precompiles a large header once, for all the sources that start by including it.

clang's own checks of a precompiled header are off, since they refuse flags that make no difference. So the
header is built without those flags, and the cache key has all the others.
"""

import re
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from unwarp import toolchain
from unwarp.build import cache as caching
from unwarp.build import identity, inputs
from unwarp.build.cache import Cache, Entry
from unwarp.errors import CompileError
from unwarp.frontend import clang
from unwarp.options import Options

_MAIN_FILE = Path(__file__).with_suffix(".h")
_FLAGS = ("-isystem", "-iquote", "-idirafter", "-I", "-D", "-U")
# Macros that configure the system's headers, Python's, PyTorch's or ours. Others are the program's own.
_CONFIGURATION = re.compile(
    r"(?!TORCH_EXTENSION_NAME\b)(_|NDEBUG|TORCH|C10|AT_|ATEN|CAFFE2|CPU_CAPABILITY|CUDA_API|CUDA_VERSION"
    r"|USE_(CUDA|ROCM|MPS|XPU|DISTRIBUTED|C10D|RPC|KINETO)|STRIP_ERROR|FMT_|FBCODE|Py|PY)"
)


def _could_hide(directory: Path, system: Sequence[Path]) -> bool:
    return directory.is_dir() and any(
        (other / entry.name).exists() for entry in directory.iterdir() for other in system
    )


def _relevant(preprocessor: Sequence[str]) -> Iterator[str]:
    words, flags = iter(preprocessor), []
    for word in words:
        flag = next(flag for flag in _FLAGS if word.startswith(flag))
        flags.append((flag, word.removeprefix(flag) or next(words, "")))
    system = [toolchain.INCLUDE_DIRECTORY, *(Path(value) for flag, value in flags if flag == "-isystem")]
    macros = {}
    for flag, value in flags:
        if flag in ("-D", "-U"):
            if _CONFIGURATION.match(value):
                macros[value.partition("=")[0]] = flag + value
        elif flag == "-isystem" or _could_hide(Path(value), system):
            yield flag + str(Path(value).absolute())
    yield from sorted(macros.values())


def _build(flags: Sequence[str], cache: Cache) -> Path:
    portable = [flag for flag in flags if not flag.startswith("-fdebug-compilation-dir")]
    step = caching.key("precompiled", identity.tool("clang++"), identity.machine(), portable)
    with cache.lock(f"header-{step[:2]}"):
        if found := cache.lookup(step):
            return found.file
        started = time.time_ns()
        with cache.workdir() as workdir:
            reading = clang.precompile(_MAIN_FILE, flags, workdir / "header.pch")
            read = inputs.of_compilation(reading.dependencies, reading.search_path, started)
            return cache.store(step, Entry(workdir / "header.pch"), read).file


def headers(language: str, options: Options, cache: Cache) -> list[Path]:
    """One for each side that clang parses. None at all if the source has to be parsed from its start."""
    if options.precompiled_header is None or any(
        word.startswith("-include") for word in options.preprocessor
    ):
        return []
    general = Options(
        preprocessor=(
            *_relevant(options.preprocessor),
            f"-D__UNWARP_PRECOMPILED_HEADER=<{options.precompiled_header}>",
        ),
        host_flags=tuple(flag for flag in options.host_flags if not flag.startswith("-W")),
        standard=options.standard,
        cpu=options.machine.baseline,
        architectures=options.architectures,
        fast_math=options.fast_math,
        flush_to_zero=options.flush_to_zero,
        fused_multiply_add=options.fused_multiply_add,
        relocatable=options.relocatable,
        warnings=False,
    )
    sides = clang.side_flags(_MAIN_FILE, language, general)
    try:
        with ThreadPoolExecutor(len(sides)) as pool:
            return list(pool.map(lambda flags: _build(flags, cache), sides))
    except CompileError:
        # The source's own compilation reports the cause, with the right include stack.
        return []
