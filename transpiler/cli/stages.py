"""The commands that print IR: `emit` and `opt`."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from unwarp.build import cross, files, objects
from unwarp.build.cache import open_cache
from unwarp.build.invocation import Invocation, Source
from unwarp.errors import CompileError
from unwarp.frontend import clang

if TYPE_CHECKING:
    from unwarp.pipeline import Emitted


def _only_source(invocation: Invocation, language: str, usage: str) -> Source:
    if len(invocation.sources) != 1 or invocation.sources[0].language != language or invocation.objects:
        raise CompileError(f"unwarp: error: expected `unwarp {usage}`")
    source = invocation.sources[0]
    if not source.path.is_fifo():
        clang.require_file(source.path)
    if invocation.output and invocation.output.exists() and invocation.output.samefile(source.path):
        raise CompileError(f"{invocation.output}: error: the output would overwrite the input")
    return source


def _show(emitted: "Emitted", invocation: Invocation) -> None:
    for remarks in (emitted.notices, emitted.explanation if invocation.explain else ""):
        if remarks:
            print(remarks.rstrip("\n"), file=sys.stderr)
    text = os.fsencode(emitted.text.rstrip("\n") + "\n")
    if invocation.output and str(invocation.output) != "-":
        files.deliver(invocation.output, text)
    else:
        sys.stdout.buffer.write(text)


def emit(invocation: Invocation) -> None:
    source = _only_source(invocation, "cuda", "emit --stage STAGE FILE.cu")
    cross.require_tools(invocation.options.machine)
    with open_cache().workdir() as workdir, ThreadPoolExecutor(1) as pool:
        parsing = pool.submit(clang.parse, source.path, invocation.options, workdir)
        from unwarp import pipeline

        if invocation.stage not in pipeline.STAGES:
            problem = f"there is no stage '{invocation.stage}'" if invocation.stage else "emit needs --stage"
            raise CompileError(f"unwarp: error: {problem}; choose from {', '.join(pipeline.STAGES)}")
        objects.check_options(invocation.options)
        parsed = parsing.result()
        sys.stderr.write(parsed.warnings)
        _show(pipeline.emit(parsed, invocation.stage, invocation.options, workdir), invocation)


def opt(invocation: Invocation) -> None:
    source = _only_source(invocation, "mlir", "opt --passes A,B FILE.mlir")
    from unwarp import pipeline

    objects.check_options(invocation.options)
    _show(pipeline.run_passes(source.path, invocation.passes, invocation.options), invocation)
