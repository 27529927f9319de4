"""Where clang looks for headers, and which ones it read."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from unwarp import environment, toolchain

_SEARCH_FLAGS = ("-I", "-isystem", "-iquote", "-idirafter")
_SEARCH_LIST_END = "End of search list.\n"
_IGNORED_DIRECTORY = re.compile(r'ignoring nonexistent directory "(.*)"')
_PREREQUISITE = re.compile(r"(?:\\[ #]|[^ \n])+")
DEPENDENCY_TARGET = "target"


def _holds_cuda_headers(directory: Path) -> bool:
    return all((directory / name).is_file() for name in ("cuda_runtime_api.h", "driver_types.h"))


def _is_toolkit(directory: Path) -> bool:
    """Whether a directory holds only a toolkit's headers, unlike the include directory of a conda prefix."""
    real = directory.resolve()
    return (
        real == toolchain.INCLUDE_DIRECTORY.resolve()
        or real.parent.parent.name == "targets"
        or (real.parent / "nvvm").is_dir()
    )


def _search(flag: str, directory: str) -> list[str]:
    """The flags that search a directory, unless that would put another CUDA runtime before ours."""
    if not _holds_cuda_headers(Path(directory)):
        return [flag, directory]
    return [] if _is_toolkit(Path(directory)) else ["-idirafter", directory]


def _user_flags(preprocessor: Sequence[str]) -> Iterator[str]:
    words = iter(preprocessor)
    for word in words:
        flag = next((flag for flag in _SEARCH_FLAGS if word.startswith(flag)), None)
        if flag:
            yield from _search(flag, word.removeprefix(flag) or next(words))
        else:
            yield word


def flags(preprocessor: Sequence[str], language: str) -> list[str]:
    """The user's preprocessor flags, the environment's include paths and our own headers, in order."""
    variables = environment.read()
    system_path = variables.c_include_path if language == "c" else variables.cxx_include_path
    return [
        *("-isystem", str(toolchain.INCLUDE_DIRECTORY)),
        *("-isystem", str(toolchain.cccl_directory() / toolchain.CCCL_HEADERS)),
        *_user_flags(preprocessor),
        *(word for directory in variables.include_path for word in _search("-I", directory)),
        *(word for directory in system_path for word in _search("-isystem", directory)),
        *("-idirafter", str(toolchain.INCLUDE_DIRECTORY / "sdk")),
        # A header of ours that hides one of that package's includes it as <cccl/headers/include/...>.
        *("-idirafter", str(toolchain.cccl_directory().parent)),
    ]


def split_search_path(output: str) -> tuple[list[Path], str]:
    """Parts what `clang -Xclang -v` prints into the directories searched and the diagnostics."""
    listing, found, diagnostics = output.partition(_SEARCH_LIST_END)
    if not found:
        return [], output
    early, _, listing = listing.partition("clang -cc1 version")
    ignored, _, searched = listing.partition("search starts here:")
    directories = [line[1:] for line in searched.splitlines() if line.startswith(" ")]
    return [Path(name) for name in (*directories, *_IGNORED_DIRECTORY.findall(ignored))], early + diagnostics


def system_directories(search_path: Sequence[Path]) -> Sequence[Path]:
    """Ours is the first of them."""
    ours = toolchain.INCLUDE_DIRECTORY
    return search_path[search_path.index(ours) :] if ours in search_path else ()


def read_dependencies(rule_file: Path) -> list[Path]:
    """The prerequisites of the Makefile rule that `clang -MD` wrote, if it came that far."""
    if not rule_file.exists():
        return []
    rule = rule_file.read_text(encoding="utf-8", errors="surrogateescape")
    words = _PREREQUISITE.findall(rule.removeprefix(f"{DEPENDENCY_TARGET}:").replace(" \\\n", " "))
    return [Path(re.sub(r"\\([ #])", r"\1", word).replace("$$", "$")) for word in words]
