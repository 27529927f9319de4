"""Builds and loads PyTorch CUDA extensions, for the `cuda` device or, without it, for CPU tensors."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

_Path = str | os.PathLike[str]
_Flags = Sequence[str] | None


def _texts(sources: str | Sequence[str] | None) -> list[str]:
    return [sources] if isinstance(sources, str) else list(sources or ())


def load(
    name: str,
    sources: _Path | Sequence[_Path],
    extra_cflags: _Flags = None,
    extra_cuda_cflags: _Flags = None,
    extra_sycl_cflags: _Flags = None,
    extra_ldflags: _Flags = None,
    extra_include_paths: Sequence[_Path] | None = None,
    build_directory: _Path | None = None,
    verbose: bool = False,
    with_cuda: bool | None = None,
    with_sycl: bool | None = None,
    is_python_module: bool = True,
    is_standalone: bool = False,
    keep_intermediates: bool = True,
) -> Any:
    """As `torch.utils.cpp_extension.load`: returns the module, or else the path of what was built."""
    from unwarp.torch.extension import build, importing

    if is_python_module and is_standalone:
        raise ValueError("an extension cannot be both a Python module and a standalone program")
    files = [
        Path(each).absolute() for each in ([sources] if isinstance(sources, str | os.PathLike) else sources)
    ]
    if with_sycl or any(file.suffix == ".sycl" for file in files):
        raise ValueError("unwarp does not compile SYCL")
    extension = build.Extension(
        name,
        files,
        cxx_flags=_texts(extra_cflags),
        cuda_flags=_texts(extra_cuda_cflags),
        link_flags=_texts(extra_ldflags),
        include_paths=[Path(os.fspath(each).strip()).absolute() for each in extra_include_paths or ()],
        with_cuda=bool(with_cuda) or any(file.suffix in build.CUDA_SUFFIXES for file in files),
        is_standalone=is_standalone,
    )
    built = build.build(extension, verbose)
    if is_standalone:
        return str(
            built.file if build_directory is None else build.deliver(built, Path(build_directory, name))
        )
    return importing.module(name, built) if is_python_module else importing.library(built)


def load_inline(
    name: str,
    cpp_sources: str | Sequence[str],
    cuda_sources: str | Sequence[str] | None = None,
    sycl_sources: str | Sequence[str] | None = None,
    functions: str | Sequence[str] | Mapping[str, str] | None = None,
    extra_cflags: _Flags = None,
    extra_cuda_cflags: _Flags = None,
    extra_sycl_cflags: _Flags = None,
    extra_ldflags: _Flags = None,
    extra_include_paths: Sequence[_Path] | None = None,
    build_directory: _Path | None = None,
    verbose: bool = False,
    with_cuda: bool | None = None,
    with_sycl: bool | None = None,
    is_python_module: bool = True,
    with_pytorch_error_handling: bool = True,
    keep_intermediates: bool = True,
    use_pch: bool = False,
    no_implicit_headers: bool = False,
) -> Any:
    """As `torch.utils.cpp_extension.load_inline`: `load`, for sources in strings."""
    from unwarp.torch.extension import inline

    cpp, cuda = _texts(cpp_sources), _texts(cuda_sources)
    if functions is not None:
        documented = (
            functions if isinstance(functions, Mapping) else {each: each for each in _texts(functions)}
        )
        cpp.append(inline.bindings(documented, with_pytorch_error_handling))
    return load(
        name,
        inline.write(
            cpp, cuda, not no_implicit_headers, None if build_directory is None else Path(build_directory)
        ),
        extra_cflags,
        extra_cuda_cflags,
        extra_ldflags=extra_ldflags,
        extra_include_paths=extra_include_paths,
        build_directory=build_directory,
        verbose=verbose,
        with_cuda=with_cuda,
        with_sycl=with_sycl or bool(sycl_sources),
        is_python_module=is_python_module,
    )
