"""Makes the parts of a module that `build` did not find in the cache."""

import os
import pickle
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from unwarp import toolchain
from unwarp.build import inputs, libraries, link, objects, runtime_library, specializer
from unwarp.build.cache import Cache, Entry, Made
from unwarp.build.inputs import Inputs
from unwarp.build.invocation import Invocation, Product
from unwarp.build.specializer import Shape
from unwarp.frontend import clang
from unwarp.loader import header
from unwarp.loader.header import NATIVE_DIRECTORY, Header
from unwarp.loader.source import Source
from unwarp.loader.unit import Unit, variable_symbol

_CALL_SOURCE, _REBIND_SOURCE = NATIVE_DIRECTORY / "call.cpp", NATIVE_DIRECTORY / "rebind.cpp"
_RUNTIME_NAME, _CHECKER_NAME = "libunwarp-python.so", "libunwarp-checker.so"


def unit(source: Source, text: bytes, workdir: Path) -> Made:
    """LLVM and MLIR are imported while clang parses."""
    file = workdir / "source" / "module.cu"
    file.parent.mkdir()
    file.write_bytes(text)
    started = time.time_ns()
    with ThreadPoolExecutor(1) as pool:
        parsing = pool.submit(clang.parse_device, file, source.options, workdir, describes=True)
        from unwarp.loader import describe

        objects.check_options(source.options)
        bitcode, parsed = parsing.result()
    interface, device = describe.describe(bitcode, source)
    parts = (interface, header.write(source.name, interface), device)
    (workdir / "unit").write_bytes(pickle.dumps(parts))
    read = inputs.of_compilation(parsed.dependencies, parsed.search_path, started)
    lasting = read and Inputs([each for each in read.present if each.path != str(file)], read.absent)
    return Entry(workdir / "unit", parsed.warnings), lasting


def _link(
    made: Sequence[Path], arguments: Sequence[str | Path], cache: Cache, *, for_c: bool = False
) -> Path:
    invocation = Invocation(
        product=Product.SHARED_LIBRARY, objects=(*made,), link_arguments=(*arguments,), for_python=not for_c
    )
    return link.link(invocation, [], cache, reuse=False).file


def runtime(cache: Cache) -> Made:
    made = [runtime_library.compile_part(each, cache) for each in (_CALL_SOURCE, _REBIND_SOURCE)]
    return Entry(_link(made, [f"-Wl,-soname,{_RUNTIME_NAME}"], cache)), Inputs()


def checker(runtime: Path, cache: Cache) -> Made:
    arguments: list[str | Path] = [
        runtime,
        "-Wl,-u,__unwarp_check_lend",
        f"-Wl,-soname,{_CHECKER_NAME}",
    ]
    return Entry(_link([], [*arguments, libraries.CHECKER.archive(cache)], cache)), Inputs()


def _compile_functions(made: Header, workdir: Path) -> Path:
    source, output = workdir / "functions.c", workdir / "functions.o"
    source.write_bytes(os.fsencode(f'{made.text}#include "call.h"\n{made.definitions}'))
    toolchain.run(
        "clang++", ["-xc", "-O1", "-fPIC", "-w", "-I", NATIVE_DIRECTORY, "-c", source, "-o", output]
    )
    return output


def library(
    unit: Unit,
    kernels: Mapping[str, Shape],
    shared: Sequence[Path],
    cache: Cache,
    workdir: Path,
    *,
    functions: bool,
) -> Made:
    """With no `shared` libraries to use, it is for C, and has a runtime of its own."""
    for_c = not shared
    symbols = {name: variable_symbol(name) for name in unit.interface.state}
    order = specializer.Order(
        source=Path(unit.source.label),
        unit=unit.source.name,
        device=unit.device,
        kernels={name: (shape,) for name, shape in kernels.items()},
        variables=unit.header.variables if for_c else symbols,
        table=unit.header.table,
        texts={unit.source.label: unit.source.text},
    )
    # A C program cannot say where its arrays end.
    options = replace(unit.source.options, check=None) if for_c else unit.source.options
    compiled = specializer.specialize(order, options, cache)
    made = [compiled.file, *([_compile_functions(unit.header, workdir)] if functions else [])]
    if for_c:
        linked = _link([*made, runtime_library.compile_part(_CALL_SOURCE, cache)], [], cache, for_c=True)
    else:
        linked = _link(made, [*shared, "-Wl,-z,norelro"], cache)
    return Entry(linked, compiled.messages, compiled.explanation), Inputs()
