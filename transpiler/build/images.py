"""Makes what `-ptx`, `-cubin`, `-fatbin` and NVRTC give, and the driver API loads: an image.

An image is text, so that it passes wherever PTX does. It holds a shared library with every kernel of a file,
for any block shape, whose calls the loading program binds to its own runtime.

    // unwarp image 1, sm_75, 15872 bytes, sum 4711     the format, and the library's size and checksum
    // name _Z5scaleIfEvPT_                             for each name that NVRTC was asked for
    .entry vector_add                                   for each kernel, which is only for people to read
    // code
    7f454c46...                                         the library, in hexadecimal
    // end

`cuLinkComplete` gives several of these with one end.
"""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from unwarp import toolchain
from unwarp.build import cache as caching
from unwarp.build import identity, inputs, link, objects, runtime_library, shared_pool, specializer, symbols
from unwarp.build.cache import Cache, Entry, Made
from unwarp.build.invocation import Source
from unwarp.cpus import Machine
from unwarp.errors import CompileError
from unwarp.frontend import clang
from unwarp.options import Options

_FORMAT = 1
_TABLE = "__unwarp_image"
_BYTES_A_LINE = 48
_DYNAMIC_SHARED = toolchain.RUNTIME_DIRECTORY / "fibers" / "dynamic_shared.cpp"


def _library(kernels: Path, machine: Machine, cache: Cache, workdir: Path) -> bytes:
    """A symbol that is weak may stay undefined until the runtime has bound it."""
    weakened, library = workdir / "weak.o", workdir / "image.so"
    left = symbols.undefined([kernels])
    sources = [_DYNAMIC_SHARED] if "__unwarp_dynamic_shared" in left else []
    own = [runtime_library.compile_part(source, cache, machine.clang_flags) for source in sources]
    bound = sorted(name for name in left if name.startswith(("__unwarp_", "device.")))
    toolchain.run(
        machine.tool("objcopy"), [*(f"--weaken-symbol={name}" for name in bound), kernels, weakened]
    )
    flags = (*machine.clang_flags, "-shared", "-s", "-Wl,-Bsymbolic,-z,norelro,--as-needed")
    openmp = shared_pool.for_program([kernels], cache, machine)
    toolchain.run("clang++", [weakened, *own, *flags, *openmp, *link.system_libraries(), "-o", library])
    return library.read_bytes()


def _text(library: bytes, options: Options, requested: tuple[str, ...], kernels: list[str]) -> bytes:
    facts = f"sm_{options.architecture}, {len(library)} bytes, sum {sum(library) % 65536}"
    lines = (
        f"// unwarp image {_FORMAT}, {facts}",
        *(f"// name {name}" for name in requested),
        *(f".entry {name}" for name in kernels),
        *("// code", library.hex("\n", -_BYTES_A_LINE), "// end", ""),
    )
    return os.fsencode("\n".join(lines))


def _make(source: Path, options: Options, cache: Cache, workdir: Path) -> Made:
    started = time.time_ns()
    with ThreadPoolExecutor(1) as pool:
        parsing = pool.submit(clang.parse_device, source, options, workdir, describes=False)
        from unwarp.frontend import selection

        objects.check_options(options)
        device, reading = parsing.result()
    device, requested, kernels = selection.survey(device)
    order = specializer.Order(
        source, "image", device, dict.fromkeys(kernels, (specializer.ANY_SHAPE,)), _TABLE
    )
    compiled = specializer.specialize(order, options, cache)
    image = workdir / "image"
    library = _library(compiled.file, options.machine, cache, workdir)
    image.write_bytes(_text(library, options, requested, kernels))
    dependencies = tuple(map(str, reading.dependencies))
    made = Entry(image, reading.warnings + compiled.messages, compiled.explanation, dependencies)
    return made, inputs.of_compilation(reading.dependencies, reading.search_path, started)


def build(source: Source, options: Options, cache: Cache) -> Entry:
    if source.language != "cuda":
        raise CompileError(f"{source.path}: error: an image needs a CUDA source; -x cu reads any file as one")
    if options.check:
        made = build(source, replace(options, check=None), cache)
        notice = f"{source.path}: warning: kernels in an image cannot be checked, so these are not\n"
        return replace(made, messages=made.messages + notice)
    options = replace(options, whole_program=False)
    step = caching.key("image", objects.step_of(source, options))
    if found := cache.lookup(step):
        return found
    with cache.workdir() as workdir:
        return cache.store(step, *_make(source.path, options, cache, workdir))


def of_kernel(device: bytes, name: str, shape: specializer.Shape, options: Options, cache: Cache) -> Entry:
    """For `--jit`: one kernel of a file's device code, for one block shape."""
    order = specializer.Order(Path(name), "image", device, {name: (shape,)}, _TABLE)
    compiled = specializer.specialize(order, options, cache)
    step = caching.key("kernel image", identity.compiler(), compiled.file.name, name)
    if found := cache.lookup(step):
        return found
    with cache.workdir() as workdir:
        image = workdir / "image"
        image.write_bytes(
            _text(_library(compiled.file, options.machine, cache, workdir), options, (), [name])
        )
        return cache.store(step, Entry(image, compiled.messages), inputs.Inputs())
