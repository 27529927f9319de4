"""`bin/nvcc`: `unwarp build`, plus the answers that build systems expect when they question nvcc."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from unwarp import environment, toolchain
from unwarp.build import arguments, home, libraries, nvcc_options, products, symbols
from unwarp.build.invocation import Invocation, Product
from unwarp.errors import CompileError
from unwarp.options import ARCHITECTURES, CUDA_VERSION, DEFAULT_ARCHITECTURE

_RELEASE = ".".join(map(str, CUDA_VERSION))
_VERSION = (
    "unwarp, which runs CUDA on CPUs, standing in for nvcc: NVIDIA (R) Cuda compiler driver\n"
    f"Cuda compilation tools, release {_RELEASE}, V{_RELEASE}.0"
)
_ANSWERS = {
    **dict.fromkeys(("-V", "--version"), _VERSION),
    **dict.fromkeys(("-arch-ls", "--list-gpu-arch"), "\n".join(f"compute_{each}" for each in ARCHITECTURES)),
    **dict.fromkeys(("-code-ls", "--list-gpu-code"), "\n".join(f"sm_{each}" for each in ARCHITECTURES)),
}
_DRY_RUN = {"-dryrun", "--dryrun"}


def _settings(toolkit: Path) -> str:
    """In the form of `nvcc -v`, from which CMake learns the directories, the architecture and how to link."""
    libraries = f'"-L{toolkit}/lib64"'
    linker = toolchain.locate("g++") or toolchain.find("clang++")
    lines = (
        f"_HERE_={toolkit}/bin",
        f"TOP={toolkit}",
        f"NVVMIR_LIBRARY_DIR={toolkit}/nvvm/libdevice",
        f"PATH={toolkit}/bin",
        f'INCLUDES="-I{toolkit}/include"',
        f"LIBRARIES={libraries}",
        f"unwarp build -arch compute_{DEFAULT_ARCHITECTURE} -c SOURCE -o OBJECT",
        f"{linker} OBJECT {libraries} -lcudadevrt -lcudart_static -o PROGRAM",
    )
    return "".join(f"#$ {line}\n" for line in lines)


def _toolkit(place: Path | None) -> Path:
    """Refreshing it keeps the runtime that gcc links in step with the objects compiled now."""
    return place if place and not os.access(place, os.W_OK) else home.install(place)


def _libraries_left_to_link(invocation: Invocation) -> list[libraries.Library]:
    """What the objects just compiled will need in a link, which may be gcc's."""
    if invocation.product not in (Product.OBJECTS, Product.ARCHIVE) or invocation.options.machine.is_foreign:
        return []
    usual = (invocation.output_directory / f"{source.path.stem}.o" for source in invocation.sources)
    made = filter(Path.is_file, [invocation.output] if invocation.output else usual)
    return list(libraries.called_by(symbols.undefined(made)))


def main(words: Sequence[str]) -> int:
    """The launcher in a toolkit directory names that directory first, as `--home=DIRECTORY`."""
    place = None
    if words and words[0].startswith("--home="):
        place, words = Path(words[0].removeprefix("--home=")), words[1:]
    if answer := next((_ANSWERS[word] for word in nvcc_options.own_words(words) if word in _ANSWERS), None):
        print(answer)
        return 0
    variables = environment.read()
    words = [
        *arguments.split_words(variables.nvcc_prepend_flags, "NVCC_PREPEND_FLAGS"),
        *words,
        *arguments.split_words(variables.nvcc_append_flags, "NVCC_APPEND_FLAGS"),
    ]
    if _DRY_RUN.intersection(words):
        sys.stderr.write(_settings(_toolkit(place)))
        return 0
    # CMake asks with `-v` and the name of no file, so the settings come before any complaint about that.
    if nvcc_options.Option("-v") in nvcc_options.scan(words):
        sys.stderr.write(_settings(_toolkit(place)))
    elif place:
        _toolkit(place)
    invocation = arguments.parse(words)
    if invocation.stage or invocation.passes:
        raise CompileError("unwarp: error: --stage and --passes belong to `unwarp emit` and `unwarp opt`")
    (products.run if invocation.run else products.build)(invocation)
    if place and os.access(place, os.W_OK):
        for library in _libraries_left_to_link(invocation):
            home.add_library(place, library)
    return 0
