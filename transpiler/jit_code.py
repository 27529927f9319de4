"""What an object that was built with `--jit` holds in place of its kernels.

Three fields, with NUL between them: the interpreter for the program to start, unwarp's version, and the
pickled options and device code.
"""

import os
import pickle
import sys
from dataclasses import replace
from importlib import metadata

from unwarp.errors import CompileError
from unwarp.options import Options


def pack(bitcode: bytes, options: Options) -> bytes:
    contents = pickle.dumps((replace(options, preprocessor=(), host_flags=()), bitcode))
    return b"\0".join((os.fsencode(sys.executable), metadata.version("unwarp").encode(), contents))


def unpack(code: bytes) -> tuple[Options, bytes]:
    _, version, contents = code.split(b"\0", 2)
    if version.decode() != metadata.version("unwarp"):
        raise CompileError(
            f"unwarp: error: this program's --jit is that of unwarp {version.decode()}; rebuild it"
        )
    options, bitcode = pickle.loads(contents)
    return options, bitcode
