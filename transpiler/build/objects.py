"""Compiles source files to objects, through the cache.

Loading the pipeline loads LLVM and MLIR. That happens only after a miss, and while clang parses.
"""

import contextlib
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path

from unwarp import carried, cpus, toolchain
from unwarp.build import cache as caching
from unwarp.build import identity, inputs, precompiled
from unwarp.build.cache import Cache, Entry
from unwarp.build.invocation import Source
from unwarp.errors import CompileError
from unwarp.frontend import clang
from unwarp.frontend.clang import headers
from unwarp.options import Options


def step_of(source: Source, options: Options) -> str:
    clang.require_file(source.path)
    return caching.key(
        *(identity.compiler(), identity.of_options(options), options.cpu == "native" and identity.machine()),
        *(str(Path.cwd()), str(source.path), source.language),
        inputs.digest(source.path.read_bytes()) if source.path.is_file() else None,
        headers.flags(options.preprocessor, source.language),
    )


def lookup(sources: Sequence[Source], options: Options, cache: Cache) -> list[Entry | None]:
    return [cache.lookup(step_of(source, options)) for source in sources]


def check_options(options: Options) -> None:
    """Refuses the options whose valid values only clang or the pipeline knows."""
    from unwarp import pipeline

    toolchain.cpu_features(options.cpu)
    if unknown := sorted(options.disabled_passes.difference(pipeline.SWITCHABLE_PASSES)):
        valid = ", ".join(pipeline.SWITCHABLE_PASSES)
        raise CompileError(f"unwarp: error: no pass '{unknown[0]}' can be disabled; choose from {valid}")


def merge(objects: Sequence[Path], output: Path) -> Path:
    """One object with the contents of several."""
    if len(objects) == 1:
        return objects[0]
    machine = cpus.machine_of(objects[0]) or cpus.HOST
    toolchain.run(machine.tool("ld"), ["-r", "-z", "noexecstack", *objects, "-o", output])
    return output


def _start(
    source: Source, options: Options, cache: Cache, pool: Executor, workdir: Path
) -> Callable[[], Entry]:
    """Sets clang to work on a file. The function returned does the rest, on the thread that calls it."""
    started = time.time_ns()
    step = step_of(source, options)
    output = workdir / "unit.o"

    def store(made: Entry, reading: clang.Reading) -> Entry:
        entry = Entry(
            made.file,
            reading.warnings + made.messages,
            made.explanation,
            tuple(map(str, reading.dependencies)),
        )
        return cache.store(
            step, entry, inputs.of_compilation(reading.dependencies, reading.search_path, started)
        )

    def finish_emitted() -> Entry:
        from unwarp import pipeline

        check_options(options)
        compiled = pipeline.compile_emitted(source.path, options, workdir)
        made = Entry(merge(compiled.objects, output), _lines(compiled.notices), _lines(compiled.explanation))
        return store(made, clang.Reading((source.path,), (), ""))

    def prefix() -> list[Path]:
        return precompiled.headers(source.language, options, cache)

    if source.language == "mlir":
        return finish_emitted
    if source.language != "cuda":
        plain = pool.submit(
            lambda: clang.compile_plain(source.path, source.language, options, output, prefix())
        )

        def finish_plain() -> Entry:
            reading = plain.result()
            if not clang.is_checked(source.language, options):
                return store(Entry(output), reading)
            from unwarp import pipeline

            return store(Entry(pipeline.compile_checked_host(output, options, workdir)), reading)

        return finish_plain
    parsing = pool.submit(lambda: clang.parse(source.path, options, workdir, prefix()))

    def finish_cuda() -> Entry:
        from unwarp import pipeline

        check_options(options)
        parsed = parsing.result()
        compiled = pipeline.compile_parsed(parsed, options, workdir)
        parts = list(compiled.objects)
        if compiled.carried:
            compiler = caching.key(identity.compiler())
            parts.append(carried.as_object(compiled.carried, compiler, options.machine, workdir))
        made = Entry(merge(parts, output), _lines(compiled.notices), _lines(compiled.explanation))
        return store(made, clang.Reading(parsed.dependencies, parsed.search_path, parsed.warnings))

    return finish_cuda


def _lines(text: str) -> str:
    return text if not text or text.endswith("\n") else f"{text}\n"


def compile_all(sources: Sequence[Source], options: Options, cache: Cache) -> list[Entry]:
    """Compiles each source, whatever the cache holds."""
    return compile_each([(source, options) for source in sources], cache)


def compile_each(sources: Sequence[tuple[Source, Options]], cache: Cache) -> list[Entry]:
    with contextlib.ExitStack() as stack:
        workdirs = [stack.enter_context(cache.workdir()) for _ in sources]
        pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
        stack.callback(pool.shutdown, cancel_futures=True)
        pending = [
            _start(source, options, cache, pool, workdir)
            for (source, options), workdir in zip(sources, workdirs, strict=True)
        ]
        return [finish() for finish in pending]
