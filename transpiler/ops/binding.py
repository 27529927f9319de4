"""The C API as Python calls. Importing this builds the library if need be, and binds all of `include/`."""

import re
from typing import Any

import cffi

from unwarp.build import operators
from unwarp.build.cache import open_cache

_NOT_DECLARATIONS = re.compile(r"^#ifdef __cplusplus\n.*?^#endif|^#[^\n]*", re.MULTILINE | re.DOTALL)


def _declarations() -> str:
    headers = sorted(
        operators.INCLUDE_DIRECTORY.glob("unwarp_*.h"), key=lambda h: (h.stem != "unwarp_ops", h)
    )
    return "".join(_NOT_DECLARATIONS.sub("", header.read_text(encoding="utf-8")) for header in headers)


ffi: Any = cffi.FFI()
ffi.cdef(_declarations())
LIBRARY = str(operators.shared_library(open_cache()))
lib: Any = ffi.dlopen(LIBRARY)


def check(status: int) -> None:
    """Raises what a call's status stands for."""
    if status:
        kinds = {lib.UNWARP_NO_MEMORY: MemoryError, lib.UNWARP_UNSUPPORTED: NotImplementedError}
        raise kinds.get(status, ValueError)(ffi.string(lib.unwarp_last_error()).decode())
