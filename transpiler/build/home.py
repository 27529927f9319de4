"""Lays out a directory as a CUDA toolkit, for Makefiles and CMake projects to find.

bin            nvcc and compute-sanitizer, which start the commands of those names
include        links to our headers, and to those of Thrust, CUB and libcu++
lib64          the runtime and the libraries, behind linker scripts named as CUDA's libraries are
targets        links to the last two
"""

import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from unwarp import toolchain
from unwarp.build import cache as caching
from unwarp.build import files, home_headers, libraries, library_dependencies, link, runtime_library
from unwarp.build.cache import Cache, open_cache
from unwarp.errors import CompileError
from unwarp.options import CUDA_VERSION

_PROGRAMS = ("nvcc", "compute-sanitizer")
_STAMP = ".unwarp-home"
_RUNTIME_NAMES = ("libcudart.so", "libcudart_static.a", "libcuda.so", "stubs/libcuda.so")
_EMPTY_NAMES = ("libcudadevrt.a", "libculibos.a")
_EMPTY_ARCHIVE = b"!<arch>\n"
# Where the SDK's examples kept their headers, which Makefiles still name.
_SDK_INCLUDE = "samples/common/inc"
_TARGET = f"targets/{os.uname().machine}-linux"
_LONGEST_SHEBANG = 127


def _default_place(cache: Cache) -> Path:
    """The same for as long as unwarp stays installed where it is, since build trees remember it."""
    return cache.root / f"home-{caching.key(sys.prefix, str(toolchain.RUNTIME_DIRECTORY))[:12]}"


def _interpreter() -> str:
    """This Python under one name, whichever of its names started it."""
    usual = Path(sys.executable).with_name("python3")
    return str(usual) if usual.exists() and usual.samefile(sys.executable) else sys.executable


def _launcher(command: str) -> str:
    python = _interpreter()
    if len(python) + 2 < _LONGEST_SHEBANG and not any(character.isspace() for character in python):
        start = f"#!{python}"
    else:
        # The kernel cannot start such a path. As in pip's scripts, this is both a command and a docstring.
        start = f"#!/bin/sh\n'''exec' {shlex.quote(python)} \"$0\" \"$@\"\n' '''"
    return (
        f"{start}\nimport pathlib, sys\nfrom unwarp.cli import main\n"
        "home = pathlib.Path(__file__).resolve().parent.parent\n"
        f'sys.exit(main(["{command}", f"--home={{home}}", *sys.argv[1:]]))\n'
    )


def _linker_script(function: str, archives: Sequence[Path]) -> bytes:
    """Brings in all that our objects need, wherever on the command line the library is named."""
    quoted = (f'"{file}"' for file in (*archives, toolchain.openmp_library()))
    return os.fsencode(f"EXTERN({function})\nGROUP({' '.join([*quoted, *link.system_libraries()])})\n")


def _link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".unwarp-{os.urandom(8).hex()}")
    temporary.symlink_to(target)
    temporary.replace(path)


def _archive_of(library: libraries.Library, home: Path) -> Path:
    return home / "lib64" / f"libunwarp_{library.name}.a"


def _stamp_of(library: libraries.Library, home: Path) -> Path:
    return home / f".unwarp-{library.name}"


def _lay_out(home: Path, cache: Cache) -> None:
    # CMake knows a toolkit by its nvvm/libdevice.
    for directory in ("bin", "lib64/stubs", "nvvm/libdevice"):
        (home / directory).mkdir(parents=True, exist_ok=True)
    home_headers.lay_out(home)
    _link(home / _SDK_INCLUDE, toolchain.INCLUDE_DIRECTORY / "sdk")
    _link(home / "lib", Path("lib64"))
    # Meson looks only here, and takes the version from the file.
    for name in ("include", "lib"):
        _link(home / _TARGET / name, Path("..", "..", name))
    files.replace(home / "version.txt", b"CUDA Version %d.%d.0\n" % CUDA_VERSION)
    archive = home / "lib64" / "libunwarp.a"
    files.replace(archive, runtime_library.build(cache).read_bytes())
    for name in _RUNTIME_NAMES:
        files.replace(
            home / "lib64" / name,
            _linker_script("cudaMalloc", [_archive_of(libraries.CHECKER, home), archive]),
        )
    for library in libraries.LIBRARIES:
        if not _archive_of(library, home).exists():
            _stamp_of(library, home).unlink(missing_ok=True)
            files.replace(_archive_of(library, home), _EMPTY_ARCHIVE)
        needed = [_archive_of(each, home) for each in libraries.with_needs(library)]
        needed += [] if library is libraries.OPERATORS else [archive]
        for name, function in library.link_names.items():
            for file in (f"lib{name}.so", f"lib{name}_static.a"):
                files.replace(home / "lib64" / file, _linker_script(function, needed))
    for name in _EMPTY_NAMES:
        files.replace(home / "lib64" / name, _EMPTY_ARCHIVE)
    for program in _PROGRAMS:
        files.replace(home / "bin" / program, os.fsencode(_launcher(program)), executable=True)


def _is_current(home: Path, stamp: str) -> bool:
    names = ["libunwarp.a", *_RUNTIME_NAMES, *_EMPTY_NAMES]
    for library in libraries.LIBRARIES:
        names += [_archive_of(library, home).name, *(f"lib{name}.so" for name in library.link_names)]
    linked = (f"lib64/{name}" for name in names)
    complete = all((home / name).exists() for name in (_STAMP, "bin/nvcc", "include", _TARGET, *linked))
    return complete and (home / _STAMP).read_text() == stamp


def install(place: Path | None) -> Path:
    """Makes the directory, or brings it up to date with this version of unwarp, bar the libraries."""
    cache = open_cache()
    home = (place or _default_place(cache)).resolve()
    stamp = caching.key(
        runtime_library.identify(), _launcher("nvcc"), str(home), str(toolchain.cccl_directory())
    )
    if _is_current(home, stamp):
        return home
    if '"' in str(home):
        raise CompileError(f"{home}: error: a linker script cannot name a path with a double quote in it")
    with cache.lock("home"):
        if home.exists() and not (home / _STAMP).exists() and any(home.iterdir()):
            raise CompileError(
                f"{home}: error: this directory is not empty, and `unwarp home` did not make it"
            )
        if not _is_current(home, stamp):
            home.mkdir(parents=True, exist_ok=True)
            (home / _STAMP).touch()
            _lay_out(home, cache)
            files.replace(home / _STAMP, stamp.encode())
    return home


def add_library(home: Path, library: libraries.Library) -> None:
    """Until then its names link, but a call does not."""
    stamp = _stamp_of(library, home)
    if stamp.exists() and stamp.read_text() == library.identify():
        return
    if sys.stderr.isatty():
        print(f"unwarp: adding unwarp's {library.title}, which is built once", file=sys.stderr)
    files.replace(_archive_of(library, home), library.archive(open_cache()).read_bytes())
    files.replace(stamp, library.identify().encode())


def add_libraries(home: Path) -> None:
    """A package that one library lacks does not keep the others from those who never call it."""
    for library in libraries.LIBRARIES:
        try:
            add_library(home, library)
        except library_dependencies.MissingError as error:
            print(str(error).replace("error:", "warning:", 1), file=sys.stderr)
