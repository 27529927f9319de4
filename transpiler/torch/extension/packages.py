"""Builds the `CUDAExtension`s of a package's setup.py, inside PyTorch's own `BuildExtension`.

The result stands alone: all its kernels are compiled now, and it needs neither unwarp nor its cache.
"""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from unwarp import environment
from unwarp.build import home

_CUDA_LIBRARY = "torch_cuda"


def _compile_flags(command: Any, extension: Any, compiler: str) -> Iterator[str]:
    """`compiler` is `cxx` or `nvcc`. Python's own flags go only to the first."""
    if compiler == "cxx":
        yield from (flag for flag in command.compiler.compiler_so if flag.startswith(("-O", "-D")))
    for name, value in extension.define_macros:
        yield f"-D{name}" if value is None else f"-D{name}={value}"
    yield from (f"-U{name}" for name in extension.undef_macros)
    given = extension.extra_compile_args
    yield from given[compiler] if isinstance(given, dict) else given


def _link_flags(extension: Any) -> Iterator[str]:
    yield from map(str, extension.extra_objects)
    yield from (f"-L{directory}" for directory in extension.library_dirs)
    yield from (f"-Wl,-rpath,{directory}" for directory in extension.runtime_library_dirs)
    yield from (f"-l{name}" for name in extension.libraries)
    yield from extension.extra_link_args


def _build(command: Any, extension: Any) -> None:
    from setuptools.errors import CompileError

    from unwarp.torch.extension import build

    wanted = build.Extension(
        extension.name.rpartition(".")[2],
        [Path(source).absolute() for source in extension.sources],
        cxx_flags=[shlex.join(_compile_flags(command, extension, "cxx"))],
        cuda_flags=[shlex.join(_compile_flags(command, extension, "nvcc"))],
        link_flags=[shlex.join(_link_flags(extension))],
        include_paths=[Path(each).absolute() for each in (*extension.include_dirs, *command.include_dirs)],
        with_cuda=True,
        is_standalone=False,
        is_installed=True,
    )
    try:
        built = build.build(wanted, verbose=bool(command.verbose))
    except build.BuildError as error:
        raise CompileError(str(error)) from None
    build.deliver(built, Path(command.get_ext_fullpath(extension.name)))


def take_over(module: Any) -> None:
    """`module` is `torch.utils.cpp_extension`."""
    module.CUDA_HOME = str(home.install(None))
    environment.export({"CUDA_HOME": module.CUDA_HOME})
    # No extension is linked with the toolkit that PyTorch was built for.
    module._check_cuda_version = lambda *_: None
    # Recent versions hide the class until it is asked for, since its base is slow to import.
    builder = vars(module).get("BuildExtension") or module._BUILD_EXTENSION_CLASS

    def build_extension(self: Any, extension: Any) -> None:
        if _CUDA_LIBRARY in extension.libraries or any(
            str(each).endswith(".cu") for each in extension.sources
        ):
            _build(self, extension)
        else:
            super(builder, self).build_extension(extension)

    builder.build_extension = build_extension
