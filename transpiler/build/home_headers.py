"""The headers of `unwarp home`: ours and those of Thrust, CUB and libcu++, in one directory for gcc's -I."""

import shutil
from pathlib import Path

from unwarp import toolchain

_PACKAGED_HEADERS = "${from_install_prefix}/cuda/cccl/headers/include"


def _merge(place: Path, ours: Path, theirs: Path) -> None:
    """Links to all that either directory has. Where both have a file, ours hides theirs."""
    place.mkdir()
    for name in {entry.name for directory in (ours, theirs) for entry in directory.iterdir()}:
        if (ours / name).is_dir() and (theirs / name).is_dir():
            _merge(place / name, ours / name, theirs / name)
        elif not name.startswith(("__init__", "__pycache__")):
            (place / name).symlink_to((ours if (ours / name).exists() else theirs) / name)


def lay_out(home: Path) -> None:
    include, cccl = home / "include", toolchain.cccl_directory()
    if include.is_symlink():
        include.unlink()
    shutil.rmtree(include, ignore_errors=True)
    _merge(include, toolchain.INCLUDE_DIRECTORY, cccl / toolchain.CCCL_HEADERS)
    (include / cccl.name).symlink_to(cccl)

    # For find_package(Thrust) and its kin, which must find these headers and not the package's own.
    packages = shutil.copytree(cccl / "headers/lib/cmake", home / "lib64/cmake", dirs_exist_ok=True)
    for search in packages.glob("*/*-header-search.cmake"):
        search.write_text(search.read_text().replace(_PACKAGED_HEADERS, "../../../include"))
    # Our nvcc raises an older standard by itself, and gcc does not.
    with (packages / "libcudacxx/libcudacxx-config.cmake").open("a") as config:
        config.write("\ntarget_compile_features(_libcudacxx_libcudacxx INTERFACE cxx_std_17)\n")
