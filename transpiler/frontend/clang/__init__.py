"""Parses a CUDA file twice, as nvcc does: once for the host and once for the device.

Plain C and C++ files, which nvcc hands to the host compiler, go through here too.
"""

import hashlib
import itertools
import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from unwarp import toolchain
from unwarp.errors import CompileError
from unwarp.frontend.clang import diagnostics, headers, left_out, overlay, repairs, spelling
from unwarp.frontend.clang.diagnostics import Diagnostic
from unwarp.options import CUDA_VERSION, Options

# What gcc or nvcc accept, and clang by default refuses or nags about.
_LENIENT_CXX = (
    *("-fno-strict-return", "-fgnu-keywords", "-Wno-c++11-narrowing", "-Wno-register"),
    *("-Wno-deprecated-register", "-Wno-reserved-user-defined-literal", "-Wno-writable-strings"),
    *("-Wno-dynamic-exception-spec", "-Wno-vla-cxx-extension", "-Wno-invalid-constexpr"),
    *("-Wno-missing-template-arg-list-after-template-kw", "-Wno-undefined-bool-conversion"),
    *("-Wno-tautological-undefined-compare", "-Wno-error=return-mismatch", "-Wno-c99-designator"),
    *("-Wno-cuda-compat", "-Wno-static-float-init", "-Wno-deprecated-attributes"),
)
_LENIENT_C = (
    *("-fcommon", "-Wno-error=implicit-function-declaration", "-Wno-error=implicit-int"),
    *("-Wno-error=int-conversion", "-Wno-error=incompatible-pointer-types", "-Wno-error=return-mismatch"),
    *("-Wno-error=incompatible-function-pointer-types", "-Wno-deprecated-non-prototype"),
)
# nvcc leaves host code unoptimized unless asked, so programs get away with what these flags define.
_LENIENT_HOST = (
    *("-fno-delete-null-pointer-checks", "-fwrapv", "-fno-finite-loops"),
    *("-Xclang", "-no-enable-noundef-analysis"),
)
_QUIET = (
    *("-fno-color-diagnostics", "-Qunused-arguments", "-Wno-unknown-cuda-version"),
    *("-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument", "-Wno-invalid-source-encoding"),
)
_BITCODE = ("-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c")
# Host flags that change the language, or which macros are defined, and so must reach both sides.
_SHARED_HOST_FLAGS = (
    *("-W", "-funsigned-char", "-fsigned-char", "-fshort-", "-fms-extensions", "-fno-operator-names"),
    *("-ftemplate-depth", "-fconstexpr-", "-fno-exceptions", "-fno-rtti", "-pthread"),
)
_FEATURE_MACROS = ("__AVX", "__SS", "__FMA", "__F16C", "__BMI", "__POPCNT", "__AES", "__ARM_FEATURE_")
_KEEP_VARIABLES = "-fkeep-persistent-storage-variables"
LARGEST_CHECKED_LOCAL = 4096
"""In bytes. The checker sees where a variable is declared by the zeros that clang fills it with."""
_SNIFFED_BYTES = 256
_MOST_ATTEMPTS = 16
# Libraries that came with nvcc once took older standards, which their users still ask for.
_NEEDS_CXX17 = re.compile(r"error: .*requires at least C\+\+ ?17")
_LIFTED_STANDARD = "-std=gnu++17"


@dataclass(frozen=True)
class Reading:
    """What clang read and said while it compiled one file."""

    dependencies: tuple[Path, ...]
    search_path: tuple[Path, ...]
    warnings: str


@dataclass(frozen=True)
class Parsed:
    host: Path
    """Bitcode for the target's machine, before any LLVM pass."""
    device: Path
    """Bitcode for NVPTX, before any LLVM pass."""
    dependencies: tuple[Path, ...]
    """Every file that either side read, the source first."""
    warnings: str
    search_path: tuple[Path, ...]
    """The directories in which a new header could hide one of the dependencies."""
    with_every_variable: Callable[[], bytes]
    """Makes the device's bitcode again, with the static variables too that no device code uses."""


def _language_flags(language: str, options: Options) -> list[str]:
    major, minor = CUDA_VERSION
    return [
        *(*options.machine.clang_flags, "-x", language, "-fno-strict-aliasing", *_QUIET),
        *(["-std=gnu17", *_LENIENT_C] if language == "c" else [f"-std={options.standard}", *_LENIENT_CXX]),
        # Repairs need one of the warnings about CUDA.
        *(["-Wnvcc-compat"] if language == "cuda" else [] if options.warnings else ["-w"]),
        *("-D__NVCC__", f"-D__CUDACC_VER_MAJOR__={major}", f"-D__CUDACC_VER_MINOR__={minor}"),
        "-D__CUDACC_VER_BUILD__=0",
    ]


def _architecture_list(options: Options) -> str:
    return ",".join(dict.fromkeys(f"{each.nearest}0" for each in options.architectures))


def _cuda_flags(source: Path, options: Options) -> list[str]:
    # Both sides must agree on the suffix that tells this file's static symbols from another's.
    unit_id = hashlib.sha256(os.fsencode(source.resolve()) + ascii(options.preprocessor).encode())
    return [
        *_language_flags("cuda", options),
        *("-nocudainc", "-nocudalib", f"--cuda-path={toolchain.RUNTIME_DIRECTORY / 'no-toolkit'}"),
        *("--cuda-gpu-arch=sm_75", "--cuda-feature=+ptx78", "--no-offload-new-driver"),
        *("-Xclang", "-target-sdk-version=12.0", f"-cuid={unit_id.hexdigest()[:16]}"),
        *("-U__CUDA_ARCH_LIST__", f"-D__CUDA_ARCH_LIST__={_architecture_list(options)}"),
        *(["-fgpu-rdc", "-D__CUDACC_RDC__"] if options.relocatable else []),
        *(["-D__USE_FAST_MATH__"] if options.fast_math else []),
        *("-include", str(toolchain.INCLUDE_DIRECTORY / "unwarp" / "prelude.h")),
        *headers.flags(options.preprocessor, "cuda"),
    ]


def _whole_file_names() -> str:
    """clang cuts from a file's name what it shares with this directory, and diagnostics need it whole."""
    return f"-fdebug-compilation-dir=/.{Path.cwd()}"


def _host_flags(options: Options) -> list[str]:
    # No -march and no contraction: host arithmetic is the same whatever CPU the kernels are built for.
    return [
        *(f"-O{options.host_optimization}", "-fPIC", "-ffp-contract=off", *_LENIENT_HOST),
        *(["-g", "-gdwarf-4"] if options.debug else []),
        *(["-gline-tables-only"] if options.check and not options.debug else []),
        *(["-fno-discard-value-names", _whole_file_names()] if options.check else []),
        *options.host_flags,
    ]


def _cuda_host_flags(options: Options) -> list[str]:
    embed_nothing = ("-Xclang", "-fcuda-include-gpubinary", "-Xclang", os.devnull)
    return ["--cuda-host-only", *embed_nothing, *_host_flags(options)]


def _host_macros(options: Options) -> list[str]:
    """Host flags that define macros but that the device side cannot take. It parses the host's code too."""
    plain, extra = options.machine.clang_flags, [flag for flag in options.host_flags if flag.startswith("-m")]
    added = toolchain.macros((*plain, *extra)) - toolchain.macros(plain) if extra else frozenset()
    features = [f"-D{name}" for name in sorted(added) if name.startswith(_FEATURE_MACROS)]
    return [*features, *(["-D_OPENMP=201511"] if "-fopenmp" in options.host_flags else [])]


def _device_flags(options: Options) -> list[str]:
    # Contracting in the frontend makes every mode and every kernel version round alike.
    return [
        # clang is always told of the same GPU, since nothing but this macro depends on it here.
        *("--cuda-device-only", "-O2", "-U__CUDA_ARCH__", f"-D__CUDA_ARCH__={options.architecture}0"),
        # A variable that only one lane sets may go into a shuffle, and a loop may wait for ever.
        *("-Xclang", "-no-enable-noundef-analysis", "-fno-finite-loops"),
        "-ftrivial-auto-var-init=zero",
        f"-ftrivial-auto-var-init-max-size={LARGEST_CHECKED_LOCAL if options.check else 32}",
        "-fno-strict-float-cast-overflow",
        "-ffp-contract=on" if options.fused_multiply_add else "-ffp-contract=off",
        *(["-fgpu-flush-denormals-to-zero"] if options.flush_to_zero else []),
        *(["-g", "--cuda-noopt-device-debug"] if options.debug else ["-gline-tables-only"]),
        *("-Xclang", "-fnative-half-arguments-and-returns"),  # <arm_sve.h> has such functions
        "-fsigned-char" if options.machine.has_signed_char else "-funsigned-char",
        *(flag for flag in options.host_flags if flag.startswith(_SHARED_HOST_FLAGS)),
        *_host_macros(options),
        *(["-fno-discard-value-names"] if options.check else []),
        _whole_file_names(),
    ]


@dataclass(frozen=True)
class _Attempt:
    failed: bool
    sides: list[list[Diagnostic]]
    read: tuple[Path, ...]
    search_path: tuple[Path, ...]


def _attempt(
    source: Path, sides: Sequence[Sequence[str | Path]], extra: Sequence[str | Path], workdir: Path
) -> _Attempt:
    """Runs clang on a file once for each list of flags, all at the same time."""
    rule_files = [workdir / f"side-{index}.d" for index in range(len(sides))]
    common = [*extra, "-Xclang", "-v", "-MD", "-MT", headers.DEPENDENCY_TARGET, source]
    commands = [[*side, *common, "-MF", rules] for side, rules in zip(sides, rule_files, strict=True)]
    with ThreadPoolExecutor(len(commands)) as pool:
        results = list(pool.map(lambda command: toolchain.attempt("clang++", command), commands))
    outputs = [headers.split_search_path(result.stderr) for result in results]
    read = [source, *(file for rules in rule_files for file in headers.read_dependencies(rules))]
    return _Attempt(
        failed=any(result.returncode for result in results),
        sides=[diagnostics.read(text) for _, text in outputs],
        read=tuple(dict.fromkeys(read)),
        search_path=tuple(dict.fromkeys(each for directories, _ in outputs for each in directories)),
    )


def _compile(
    source: Path, sides: Sequence[Sequence[str | Path]], workdir: Path, *, cuda: Options | None = None
) -> Reading:
    """Which headers a file includes, and what in them clang refuses, is known only afterwards.

    So clang gets another try for as long as its complaints lead to new respellings. `cuda` has the options
    of a CUDA file.
    """
    _require_text(source)
    texts, accepted = overlay.respelled({}, [source]), None
    read: tuple[Path, ...] = (source,)
    extra: list[str] = []
    lasting: list[Diagnostic] = []
    for _ in range(_MOST_ATTEMPTS):
        attempt = _attempt(source, sides, [*extra, *overlay.flags(texts, read, workdir)], workdir)
        found = [each for side in attempt.sides for each in side]
        read, better = (*read, *attempt.read), texts
        system = headers.system_directories(attempt.search_path)
        if attempt.failed:
            complaints = "\n".join(line for each in found for line in each.lines)
            if _NEEDS_CXX17.search(complaints) and _LIFTED_STANDARD not in extra:
                extra.append(_LIFTED_STANDARD)
                continue
            read += tuple(overlay.unreadable_headers(complaints))
            better = overlay.respelled(texts, read, complaints)
        else:
            accepted = texts
        if (
            better == texts
            and (better := overlay.repaired(texts, attempt.sides, attempt.read, system, is_cuda=bool(cuda)))
            == texts
        ):
            break
        lasting += filter(repairs.outlasts_repair, found)
        texts = better
        extra.append("-ferror-limit=0")
    if attempt.failed and accepted is not None:
        # What looked like two declarations of one function were overloads, as only clang allows.
        attempt = _attempt(source, sides, [*extra, *overlay.flags(accepted, read, workdir)], workdir)
    messages = diagnostics.merge(itertools.chain(lasting, *attempt.sides), warnings=not cuda or cuda.warnings)
    if attempt.failed:
        raise CompileError(messages.rstrip() or f"{source}: error: clang was killed before it finished")
    return Reading(attempt.read, attempt.search_path, messages)


def require_file(path: Path) -> None:
    try:
        path.open("rb").close()
    except OSError as error:
        raise CompileError(f"{path}: error: cannot read this file: {error.strerror}") from error


def _require_text(source: Path) -> None:
    if source.is_fifo() or source == Path("/dev/stdin"):
        raise CompileError(f"{source}: error: a source is read more than once, so it must be a file")
    require_file(source)
    if b"\0" in spelling.respell(source.read_bytes())[:_SNIFFED_BYTES]:
        raise CompileError(f"{source}:1: error: this is not text, or is UTF-16 without a byte-order mark")


def side_flags(source: Path, language: str, options: Options) -> list[list[str]]:
    """The flags of each parse of a file: the host's, then for CUDA the device's."""
    if language != "cuda":
        return [_plain_flags(language, options)]
    common = _cuda_flags(source, options)
    return [[*common, *_cuda_host_flags(options)], [*common, *_device_flags(options)]]


def precompile(header: Path, flags: Sequence[str], output: Path) -> Reading:
    emit = ("-S", "-Xclang", "-emit-pch", "-Xclang", "-fno-pch-timestamp", "-fpch-instantiate-templates")
    return _compile(header, [[*flags, *emit, "-o", output]], output.parent)


def _starting_from(precompiled: Sequence[Path]) -> list[str | Path]:
    return [word for file in precompiled for word in ("-Xclang", "-fno-validate-pch", "-include-pch", file)]


def _left_out(source: Path, options: Options, workdir: Path) -> str:
    """Warns of the code that only the architecture asked for, and not the one built for, would have."""
    asked = options.architectures[-1]
    if asked.number <= asked.nearest or not options.warnings:
        return ""
    outputs = (workdir / "as-built.i", workdir / "as-asked.i")
    common = [*_cuda_flags(source, options), *_device_flags(options), "-E", "-fdirectives-only"]
    sides: list[list[str | Path]] = [
        [*common, "-o", outputs[0]],
        [*common, *left_out.macros(asked), "-o", outputs[1]],
    ]
    try:
        _compile(source, sides, workdir)
    except CompileError as error:
        # Such as a header that only the higher architecture includes.
        return left_out.warning(str(error).partition(": error: ")[0].rpartition("\n")[2], asked)
    return left_out.warnings(outputs[0].read_bytes(), outputs[1].read_bytes(), asked)


def parse(source: Path, options: Options, workdir: Path, precompiled: Sequence[Path] = ()) -> Parsed:
    """`precompiled` is empty, or has a header for each of `side_flags`."""
    host, device = workdir / "host.bc", workdir / "device.bc"
    host_flags, device_flags = side_flags(source, "cuda", options)
    host_side = [*_starting_from(precompiled[:1]), *host_flags, *_BITCODE, "-o", host]
    device_side = [*_starting_from(precompiled[1:]), *device_flags, *_BITCODE, "-o", device]
    reading = _compile(source, [host_side, device_side], workdir, cuda=options)

    def with_every_variable() -> bytes:
        again = workdir / "device-variables.bc"
        _compile(source, [[*device_side, _KEEP_VARIABLES, "-o", again]], workdir, cuda=options)
        return again.read_bytes()

    warnings = reading.warnings + _left_out(source, options, workdir)
    return Parsed(host, device, reading.dependencies, warnings, reading.search_path, with_every_variable)


def parse_device(source: Path, options: Options, workdir: Path, *, describes: bool) -> tuple[bytes, Reading]:
    """Only the device side's bitcode. If it `describes`, it has every variable and every type."""
    device = workdir / "device.bc"
    flags = [
        *(*_cuda_flags(source, options), *_BITCODE),
        *_device_flags(replace(options, debug=options.debug or describes)),
        *(("-Xclang", "-debug-info-kind=standalone", _KEEP_VARIABLES) if describes else ()),
    ]
    reading = _compile(source, [[*flags, "-o", device]], workdir, cuda=options)
    warnings = reading.warnings + _left_out(source, options, workdir)
    return device.read_bytes(), replace(reading, warnings=warnings)


def _plain_flags(language: str, options: Options) -> list[str]:
    search = headers.flags(options.preprocessor, language)
    return [*_language_flags(language, options), *search, *_host_flags(options)]


def is_checked(language: str, options: Options) -> bool:
    return options.check is not None and language in ("c", "c++")


def compile_plain(
    source: Path, language: str, options: Options, output: Path, precompiled: Sequence[Path] = ()
) -> Reading:
    """Compiles a file without device code, in `c`, `c++` or another language of clang's -x, to an object.

    What the checker is to instrument first becomes bitcode instead.
    """
    flags = [*_starting_from(precompiled), *_plain_flags(language, options)]
    return _compile(
        source,
        [[*flags, *(_BITCODE if is_checked(language, options) else ["-c"]), "-o", output]],
        output.parent,
    )


def preprocess(source: Path, language: str, options: Options, output: Path, *, host_view: bool) -> Reading:
    """Writes a file's preprocessed text: of a CUDA file, what the host or else the device sees."""
    if language != "cuda":
        return _compile(source, [[*_plain_flags(language, options), "-E", "-o", output]], output.parent)
    common = [*_cuda_flags(source, options), "-E"]
    host_text, device_text = (output, os.devnull) if host_view else (os.devnull, output)
    host_side: list[str | Path] = [*common, *_cuda_host_flags(options), "-o", host_text]
    device_side: list[str | Path] = [*common, *_device_flags(options), "-o", device_text]
    return _compile(source, [host_side, device_side], output.parent, cuda=options)
