"""What the libraries take from other projects. Each function gives the compiler's flags for one thing."""

import importlib.util
from pathlib import Path

from unwarp import toolchain
from unwarp.build.cache import Cache
from unwarp.errors import CompileError

_SOBOL_DIMENSIONS = 20000


class MissingError(CompileError):
    """A package that one library needs, and the rest of unwarp does not."""


def kiss_fft(_: Cache) -> tuple[str, ...]:
    """A header alone, among the system's."""
    if toolchain.attempt("clang++", ["-xc++", "-M", "-include", "kissfft/kissfft.hh", "-"]).returncode:
        raise MissingError(
            "unwarp: error: cuFFT needs KISS FFT's header, kissfft/kissfft.hh"
            "\n  Debian or Ubuntu: sudo apt install libkissfft-dev"
        )
    return ("-fslp-vectorize",)


def sobol_numbers(cache: Cache) -> tuple[str, ...]:
    """Joe and Kuo's table, as SciPy ships it: a row has a polynomial and 18 initial numbers."""
    import numpy as np

    scipy = importlib.util.find_spec("scipy")
    file = scipy and scipy.origin and Path(scipy.origin).parent / "stats" / "_sobol_direction_numbers.npz"
    if not file or not file.exists():
        raise MissingError("unwarp: error: cuRAND needs SciPy's table of Sobol numbers\n  pip install scipy")
    with np.load(file) as table:
        rows = np.column_stack([table["poly"], table["vinit"]])[:_SOBOL_DIMENSIONS].astype(np.uint32)
    return (f"--embed-dir={cache.directory_of({'sobol.bin': rows.tobytes()})}", "-Wno-c23-extensions")
