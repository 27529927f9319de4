"""Carries out an invocation: makes its product and delivers it, or runs it."""

import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from unwarp import toolchain
from unwarp.build import cross, device_link, files, images, link, make_rules, objects, runtime_library
from unwarp.build.cache import Cache, Entry, open_cache
from unwarp.build.invocation import IMAGES, Invocation, Product, Source
from unwarp.errors import CompileError
from unwarp.frontend import clang
from unwarp.frontend.clang import diagnostics

_LINKED = (Product.EXECUTABLE, Product.SHARED_LIBRARY)
_ONE_FOR_EACH_SOURCE = (Product.OBJECTS, Product.HOST_SOURCE, *IMAGES)
_TEXTS = (Product.PREPROCESSED, Product.HOST_SOURCE, Product.DEPENDENCIES)
_DEFAULT_OUTPUTS = {Product.ARCHIVE: "a.a", Product.DEVICE_LINK: "a_dlink.o", Product.MERGED_OBJECT: "a.o"}
_SOURCE_SUFFIXES = (".cu", ".cuh", ".c", ".cpp", ".cc", ".cxx", ".h", ".hpp")


def _check(invocation: Invocation) -> None:
    """Refuses what would otherwise fail only after the slow steps, or would destroy a source."""
    libraries = [argument for argument in invocation.link_arguments if isinstance(argument, Path)]
    given = [*(source.path for source in invocation.sources), *invocation.objects]
    if not given and not libraries:
        raise CompileError("unwarp: error: no input files")
    for path in given:
        clang.require_file(path)
    cross.require_tools(invocation.options.machine)
    output = invocation.output
    if output is None:
        return
    if invocation.product in _ONE_FOR_EACH_SOURCE and len(invocation.sources) > 1:
        raise CompileError(f"unwarp: error: {invocation.product.value} with -o takes a single source file")
    if output.is_dir():
        raise CompileError(f"{output}: error: the output is a directory")
    if not output.parent.is_dir():
        raise CompileError(f"{output}: error: there is no directory {output.parent} to write it in")
    if output.exists() and any(output.samefile(path) for path in given):
        raise CompileError(f"{output}: error: the output would overwrite an input")
    if (
        output.is_file()
        and output.suffix in _SOURCE_SUFFIXES
        and invocation.product in (*_LINKED, *IMAGES, Product.OBJECTS)
    ):
        raise CompileError(f"{output}: error: the output would overwrite a source file")


def _compile(invocation: Invocation, cache: Cache) -> list[Entry]:
    """The object of each source, after showing what was said about it, now or when it was cached."""
    options = invocation.options
    cached = objects.lookup(invocation.sources, options, cache)
    missing = [source for source, entry in zip(invocation.sources, cached, strict=True) if entry is None]
    fresh: list[Entry] = []
    if missing:
        with ThreadPoolExecutor(1) as pool:
            if invocation.product in _LINKED:
                # Any failure comes up again when the link asks for the runtime.
                pool.submit(runtime_library.build, cache, options.machine)
            fresh = objects.compile_all(missing, options, cache)
    entries = [entry or fresh.pop(0) for entry in cached]
    for source, entry in zip(invocation.sources, entries, strict=True):
        if invocation.verbose:
            print(f"unwarp: {'compiled' if source in missing else 'reused'} {source.path}", file=sys.stderr)
        sys.stderr.write(entry.messages + (entry.explanation if invocation.explain else ""))
    return entries


def _output(invocation: Invocation, default_name: str) -> Path:
    return invocation.output or invocation.output_directory / default_name


def _object_path(invocation: Invocation, source: Source) -> Path:
    suffix = invocation.product.value.removeprefix("-") if invocation.product in IMAGES else "o"
    return _output(invocation, f"{source.path.stem}.{suffix}")


def _write_rules(invocation: Invocation, targets: Sequence[Path], entries: Sequence[Entry]) -> None:
    if not invocation.rules.wanted:
        return
    texts: dict[Path, str] = {}
    for target, entry in zip(targets, entries, strict=True):
        file = invocation.rules.file or target.with_suffix(".d")
        texts[file] = texts.get(file, "") + make_rules.rule(target, entry.dependencies, invocation.rules)
    for file, text in texts.items():
        files.deliver(file, os.fsencode(text))


def _make_images(invocation: Invocation, cache: Cache) -> list[Entry]:
    entries = [images.build(source, invocation.options, cache) for source in invocation.sources]
    for entry in entries:
        sys.stderr.write(entry.messages + (entry.explanation if invocation.explain else ""))
    return entries


def _deliver_each(invocation: Invocation, entries: Sequence[Entry]) -> None:
    targets = [_object_path(invocation, source) for source in invocation.sources]
    _write_rules(invocation, targets, entries)
    for target, entry in zip(targets, entries, strict=True):
        files.deliver(target, entry.file.read_bytes())


def _make_archive(invocation: Invocation, cache: Cache, workdir: Path) -> Path:
    members = []
    for index, (source, entry) in enumerate(
        zip(invocation.sources, _compile(invocation, cache), strict=True)
    ):
        members.append(workdir / str(index) / f"{source.path.stem}.o")
        members[-1].parent.mkdir()
        members[-1].write_bytes(entry.file.read_bytes())
    toolchain.run("ar", ["qcsD", workdir / "archive.a", *members, *invocation.objects])
    return workdir / "archive.a"


def _make_device_link(invocation: Invocation, cache: Cache, workdir: Path) -> Path:
    if joined := device_link.link(invocation, [each.file for each in _compile(invocation, cache)], cache):
        sys.stderr.write(joined.messages)
        return joined.file
    flags = (*invocation.options.machine.clang_flags, "-x", "c", "-c")
    toolchain.run("clang++", [*flags, os.devnull, "-o", workdir / "empty.o"])
    return workdir / "empty.o"


def _preprocess(invocation: Invocation, workdir: Path) -> None:
    product = invocation.product
    texts = []
    for source in invocation.sources:
        if source.language == "mlir":
            raise CompileError(
                f"{source.path}: error: {product.value} needs a source file, not an emitted stage"
            )
        text_file = workdir / "preprocessed"
        host_view = product is Product.HOST_SOURCE
        reading = clang.preprocess(
            source.path, source.language, invocation.options, text_file, host_view=host_view
        )
        sys.stderr.write(reading.warnings)
        if host_view:
            files.deliver(_output(invocation, f"{source.path.name}.cpp.ii"), text_file.read_bytes())
        elif product is Product.DEPENDENCIES:
            target = invocation.output_directory / f"{source.path.stem}.o"
            dependencies = [str(file) for file in reading.dependencies]
            texts.append(os.fsencode(make_rules.rule(target, dependencies, invocation.rules)))
        else:
            texts.append(text_file.read_bytes())
    destination = (product is Product.DEPENDENCIES and invocation.rules.file) or invocation.output
    if destination and texts:
        files.deliver(destination, b"".join(texts))
    else:
        sys.stdout.buffer.write(b"".join(texts))


def _make_linked(invocation: Invocation, cache: Cache, *, reuse: bool) -> Path:
    entries = _compile(invocation, cache)
    linked = link.link(invocation, [entry.file for entry in entries], cache, reuse=reuse)
    sys.stderr.write(linked.messages)
    _write_rules(invocation, [_output(invocation, "a.out")] * len(entries), entries)
    return linked.file


def library_for_python(invocation: Invocation) -> Path:
    """A shared library in the cache, which runs its kernels on the threads that PyTorch uses."""
    invocation = replace(invocation, product=Product.SHARED_LIBRARY, for_python=True)
    cross.require_runnable(invocation.options.cpu)
    _check(invocation)
    cache = open_cache()
    library = _make_linked(invocation, cache, reuse=True)
    cache.trim_if_due()
    return library


def _ask_host_compiler(queries: Sequence[str]) -> None:
    answer = toolchain.attempt("clang++", queries)
    if answer.returncode:
        raise CompileError(diagnostics.merge(diagnostics.read(answer.stderr)))
    sys.stdout.write(answer.stdout)


def _clean(invocation: Invocation, output: Path) -> None:
    if invocation.product in (Product.OBJECTS, *IMAGES):
        made = [_object_path(invocation, source) for source in invocation.sources]
    else:
        made = [] if invocation.product in _TEXTS else [output]
    for file in filter(Path.is_file, made):
        file.unlink()


def build(invocation: Invocation) -> None:
    if invocation.host_queries:
        _ask_host_compiler(invocation.host_queries)
        return
    _check(invocation)
    product = invocation.product
    output = _output(invocation, _DEFAULT_OUTPUTS.get(product, "a.out"))
    if invocation.clean:
        _clean(invocation, output)
        return
    cache = open_cache()
    with cache.workdir() as workdir:
        match product:
            case Product.EXECUTABLE | Product.SHARED_LIBRARY:
                files.deliver(
                    output, _make_linked(invocation, cache, reuse=False).read_bytes(), executable=True
                )
            case Product.OBJECTS:
                _deliver_each(invocation, _compile(invocation, cache))
            case Product.PTX | Product.CUBIN | Product.FATBIN:
                _deliver_each(invocation, _make_images(invocation, cache))
            case Product.ARCHIVE:
                files.deliver(output, _make_archive(invocation, cache, workdir).read_bytes())
            case Product.MERGED_OBJECT:
                parts = [*(entry.file for entry in _compile(invocation, cache)), *invocation.objects]
                files.deliver(output, objects.merge(parts, workdir / "merged.o").read_bytes())
            case Product.DEVICE_LINK:
                files.deliver(output, _make_device_link(invocation, cache, workdir).read_bytes())
            case Product.PREPROCESSED | Product.HOST_SOURCE | Product.DEPENDENCIES:
                _preprocess(invocation, workdir)
    cache.trim_if_due()


def run(invocation: Invocation) -> NoReturn:
    """Becomes the program, so that its streams, its signals and its status are its own."""
    if invocation.product is not Product.EXECUTABLE:
        raise CompileError(
            f"unwarp: error: {invocation.product.value} makes nothing to run; use `unwarp build`"
        )
    _check(invocation)
    if not (emulator := cross.emulator(invocation.options.cpu)):
        cross.require_runnable(invocation.options.cpu)
    cache = open_cache()
    program = _make_linked(invocation, cache, reuse=True)
    if invocation.output:
        files.deliver(invocation.output, program.read_bytes(), executable=True)
    cache.trim_if_due()
    name = invocation.output or (
        invocation.sources[0].path.with_suffix("") if invocation.sources else "a.out"
    )
    if emulator:
        words = [*emulator, "-0", str(name), str(program), *invocation.program_arguments]
        toolchain.become(Path(words[0]), words)
    toolchain.become(program, [str(name), *invocation.program_arguments])
