"""Takes one CUDA file through the stages: parallel, optimized, openmp, llvm. Any stage can be resumed."""

import gc
import hashlib
import sys
from collections.abc import Callable, Container, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from mlir import ir as mlir

from unwarp import carried, codegen, emitted, explain
from unwarp.carried import Carried
from unwarp.dialects import ir, simt
from unwarp.emitted import Program
from unwarp.errors import CompileError
from unwarp.frontend import deferral, host, launches, relocatable, symbols, unit
from unwarp.frontend.checks import host as host_checks
from unwarp.frontend.checks.sites import Texts
from unwarp.frontend.clang import Parsed
from unwarp.frontend.llvm.module import Context, Module
from unwarp.frontend.selection import Selection
from unwarp.options import Options
from unwarp.passes import stages, upstream
from unwarp.passes.context import PassContext

STAGES = tuple(stages.STAGES)
SWITCHABLE_PASSES = stages.SWITCHES
_FAULTS = (mlir.MLIRError, ArithmeticError, AssertionError, LookupError, RuntimeError, TypeError, ValueError)
_RECURSION_LIMIT = 200_000
"""Analyses follow chains of definitions by recursion."""
_OBJECTS_PER_COLLECTION = 200_000


@dataclass(frozen=True)
class Compiled:
    objects: tuple[Path, ...]
    notices: str
    """Announces the kernels that fell back to fibers."""
    explanation: str
    carried: Carried | None = None


@dataclass(frozen=True)
class Emitted:
    text: str
    notices: str
    explanation: str


@contextmanager
def _compiling() -> Iterator[None]:
    limit, thresholds = sys.getrecursionlimit(), gc.get_threshold()
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        with simt.new_context(), mlir.Location.unknown():
            yield
    finally:
        sys.setrecursionlimit(limit)
        gc.set_threshold(*thresholds)


def _read(parsed: Parsed, options: Options) -> tuple[Module, Module, str]:
    """The host's module, the device's, and a name for the pair that no other file has."""
    context, contents = Context(), (parsed.host.read_bytes(), parsed.device.read_bytes())
    name = hashlib.sha256(b"".join(contents)).hexdigest()[:16]
    host_code, device_code = map(context.parse, contents)
    device_code = symbols.pair(host_code, device_code, lambda: context.parse(parsed.with_every_variable()))
    if options.whole_program:
        symbols.settle_constants(host_code, device_code)
    host.bind(host_code, name, options)
    if options.check:
        host_checks.instrument(host_code)
    return host_code, device_code, name


def _raise(
    host_code: Module,
    device_code: Module,
    name: str,
    options: Options,
    known: dict[str, launches.Launches] | None = None,
    texts: Texts | None = None,
) -> unit.DeviceSide:
    """The launches are read from the host's code unless they are `known`."""
    if options.reference:
        known = None
    elif known is None:
        known = launches.find(host_code, options.whole_program)
    side = unit.raise_device_code(device_code, known, name, options, texts or {})
    side.support.adopt_target(host_code)
    return side


def _program(
    side: unit.DeviceSide, host_code: Module, options: Options, excused: Container[str] = ()
) -> tuple[Program, str]:
    """And the notices of the kernels that run as fibers, bar those `excused`."""
    obstacles = {kernel: each for kernel, each in side.obstacles.items() if kernel.name not in excused}
    notices = explain.fallback_notices(obstacles, options.fallback)
    return Program("parallel", side.kernels, side.support, host_code.bitcode()), notices


def _advance(program: Program, stage: str, options: Options) -> tuple[Program, str]:
    if program.stage == stage:
        return program, ""
    module = program.kernels.operation
    context = PassContext(codegen.target_of(options), options.disabled_passes)
    titles = explain.headings(module)
    stages.advance(module, program.stage, stage, context)
    if stage == "llvm":
        codegen.link_kernels(module, program.support, options)
    vector_bits = program.vector_bits or (context.target.vector_bits if stage in ("openmp", "llvm") else 0)
    return replace(program, stage=stage, vector_bits=vector_bits), explain.report(titles, context.remarks)


def _device_object(program: Program, options: Options, workdir: Path) -> tuple[Path, str]:
    lowered, explanation = _advance(program, "llvm", options)
    return codegen.device_object(lowered.support, options, workdir), explanation


def _compile(parsed: Parsed, options: Options, workdir: Path) -> Compiled:
    host_code, device_code, name = _read(parsed, options)
    with ThreadPoolExecutor(1) as pool, _compiling():
        host_object = pool.submit(codegen.host_object, host_code.bitcode(), options, workdir)
        if options.deferred and deferral.is_possible(device_code, options):
            deferral.defer(device_code, name, options)
            device_code.adopt_target(host_code)
            table = codegen.device_object(device_code, options, workdir)
            return Compiled((host_object.result(), table), "", "")
        is_linked_later = options.relocatable and not options.reference
        bitcode = relocatable.for_device_link(device_code, name) if is_linked_later else None
        side = _raise(host_code, device_code, name, options)
        program, notices = _program(side, host_code, options, excused=side.calling_out)
        device_object, explanation = _device_object(program, options, workdir)
        made = Compiled((host_object.result(), device_object), notices, explanation)
        if bitcode is None:
            return made
        source, settings = str(parsed.dependencies[0]), carried.settings_of(options)
        return replace(made, carried=Carried(name, source, settings, side.calling_out, bitcode))


def _or_as_fibers(attempt: Callable[[Options], Compiled], source: Path, options: Options) -> Compiled:
    """If a pass fails, the user still gets right answers: from fibers, with a warning."""
    try:
        return attempt(options)
    except _FAULTS as fault:
        if options.reference or not options.fallback:
            raise
        return replace(attempt(replace(options, reference=True)), notices=explain.fault_notice(source, fault))


def compile_parsed(parsed: Parsed, options: Options, workdir: Path) -> Compiled:
    return _or_as_fibers(lambda chosen: _compile(parsed, chosen, workdir), parsed.dependencies[0], options)


def compile_selection(selection: Selection, options: Options, workdir: Path) -> Compiled:
    """Some of a file's kernels and all of its variables, without its host code."""

    def attempt(chosen: Options) -> Compiled:
        with _compiling():
            host_code, device_code = selection.modules()
            known = {name: launches.Launches(shapes) for name, shapes in selection.kernels.items()}
            side = _raise(host_code, device_code, selection.unit, chosen, known, selection.texts)
            program, notices = _program(side, host_code, chosen)
            lowered, explanation = _advance(program, "llvm", chosen)
            selection.export(lowered.support, chosen)
            made = codegen.device_object(lowered.support, chosen, workdir)
        return Compiled((made,), notices, explanation)

    return _or_as_fibers(attempt, selection.source, options)


def compile_checked_host(bitcode: Path, options: Options, workdir: Path) -> Path:
    """A C or C++ file, with checks."""
    module = Context().parse(bitcode.read_bytes())
    host_checks.instrument(module)
    return codegen.host_object(module.bitcode(), options, workdir)


def compile_emitted(path: Path, options: Options, workdir: Path) -> Compiled:
    with _compiling():
        program = emitted.read(path, Context())
        if program.stage not in STAGES:
            raise CompileError(f"{path}:1: error: unknown stage '{program.stage}'")
        if not program.support.triple.startswith(options.machine.name):
            problem = f"this file is for {program.support.triple}, and --cpu {options.cpu} is not"
            raise CompileError(f"{path}:1: error: {problem}")
        if program.vector_bits > codegen.target_of(options).vector_bits:
            problem = (
                f"this file was vectorized for {program.vector_bits}-bit registers, which the target lacks"
            )
            raise CompileError(f"{path}:1: error: {problem}")
        device_object, explanation = _device_object(program, options, workdir)
    return Compiled((codegen.host_object(program.host, options, workdir), device_object), "", explanation)


def emit(parsed: Parsed, stage: str, options: Options, workdir: Path) -> Emitted:
    with _compiling():
        host_code, device_code, name = _read(parsed, options)
        program, notices = _program(_raise(host_code, device_code, name, options), host_code, options)
        program, explanation = _advance(program, stage, options)
        return Emitted(emitted.write(program), notices, explanation)


def _run_upstream(module: ir.Op, name: str) -> None:
    try:
        upstream.run(module, name)
    except ValueError as error:
        known = ", ".join(stages.BY_NAME)
        raise CompileError(
            f"unwarp: error: unknown pass '{name}'; choose one of MLIR's, or from {known}"
        ) from error


def run_passes(path: Path, names: Sequence[str], options: Options) -> Emitted:
    with _compiling():
        parsed = emitted.parse_mlir(path, path.read_bytes())
        module = parsed.operation
        context = PassContext(codegen.target_of(options), options.disabled_passes)
        titles = explain.headings(module)
        for name in names:
            if name in stages.BY_NAME:
                stages.run(stages.BY_NAME[name], module, context)
            else:
                _run_upstream(module, name)
            module.verify()
        text = module.get_asm(enable_debug_info="simt.format" in module.attributes)
        return Emitted(f"{text.rstrip()}\n", "", explain.report(titles, context.remarks))
