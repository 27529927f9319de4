"""Reads which architectures -arch, -code and -gencode ask for."""

import re
from collections.abc import Sequence

from unwarp.errors import CompileError
from unwarp.options import ARCHITECTURES, DEFAULT_ARCHITECTURE, Architecture

_NAME = re.compile(r"(?:sm|compute|lto)_(?P<number>\d{2,3})(?P<suffix>[af]?)")
# Makefiles that ask nvidia-smi for the number get none on a machine without a GPU.
_THIS_DEVICE = ("native", "", "sm_", "compute_")
_SETS = {
    "all": ARCHITECTURES,
    "all-major": tuple(number for number in ARCHITECTURES if number % 10 == 0),
    **dict.fromkeys(_THIS_DEVICE, (DEFAULT_ARCHITECTURE,)),
}
_GENERATED = re.compile(r"""\barch\s*=([^,]*)""")


def _named(option: str, value: str) -> set[Architecture]:
    found = set()
    for item in value.split(","):
        name = item.strip("\\\"'[] ")
        if name in _SETS:
            found |= set(map(Architecture, _SETS[name]))
        elif match := _NAME.fullmatch(name):
            found.add(Architecture(int(match["number"]), match["suffix"]))
        else:
            raise CompileError(
                f"unwarp: error: option '{option}' takes an architecture such as sm_80, compute_80 or native,"
                f" not '{name}'"
            )
    return found


def requested(arch: str | None, code: str | None, gencodes: Sequence[str]) -> tuple[Architecture, ...]:
    """Lowest first. The source is compiled for the virtual architecture, so -code counts only on its own."""
    found = set() if arch is None else _named("-arch", arch)
    for gencode in gencodes:
        names = _GENERATED.findall(gencode)
        if not names:
            raise CompileError(f"unwarp: error: option '-gencode' takes arch=...,code=..., not '{gencode}'")
        found |= _named("-gencode", ",".join(names))
    return tuple(sorted(found or _named("-code", code or "")))
