"""Turns the strings of `load_inline` into source files."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from unwarp.build import files
from unwarp.build.cache import open_cache

_IMPLICIT_HEADERS = {
    "main.cpp": ("torch/extension.h",),
    "cuda.cu": ("torch/types.h", "cuda.h", "cuda_runtime.h"),
}


def bindings(docstrings: Mapping[str, str], translate_errors: bool) -> str:
    """Defines the module, with one Python function for each C++ function named."""
    lines = ["PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {"]
    for name, docstring in docstrings.items():
        function = f"torch::wrap_pybind_function({name})" if translate_errors else name
        lines.append(f'  m.def("{name}", {function}, {json.dumps(docstring, ensure_ascii=False)});')
    return "\n".join((*lines, "}"))


def _write(name: str, texts: Sequence[str], implicit_headers: bool, directory: Path | None) -> Path:
    includes = [f"#include <{header}>" for header in _IMPLICIT_HEADERS[name] if implicit_headers]
    contents = "\n".join((*includes, *texts, "")).encode()
    if directory is None:
        return open_cache().directory_of({name: contents}) / name
    directory.mkdir(parents=True, exist_ok=True)
    files.update(directory / name, contents)
    return directory / name


def write(
    cpp: Sequence[str], cuda: Sequence[str], implicit_headers: bool, directory: Path | None
) -> list[Path]:
    """A file's path depends on its own text alone, so that editing one file does not rebuild the other."""
    sources = {"main.cpp": cpp, "cuda.cu": cuda}
    return [_write(name, texts, implicit_headers, directory) for name, texts in sources.items() if texts]
