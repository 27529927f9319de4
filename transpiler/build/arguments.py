"""Reads a command line in nvcc's style, with unwarp's own options among it, into an `Invocation`."""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from unwarp import cpus, toolchain
from unwarp.build import architectures, nvcc_options
from unwarp.build.invocation import IMAGES, DependencyRules, Invocation, Product, Source
from unwarp.build.nvcc_options import Option
from unwarp.errors import CompileError
from unwarp.options import Options

_LANGUAGES = {
    **{".cu": "cuda", ".mlir": "mlir", ".c": "c", ".s": "assembler-with-cpp", ".S": "assembler-with-cpp"},
    **dict.fromkeys((".cpp", ".cc", ".cxx", ".c++", ".C"), "c++"),
}
_FORCED_LANGUAGES = {"cu": "cuda", "c": "c", "c++": "c++"}
_OBJECT_SUFFIXES = (".o", ".obj", ".lo", ".cu_o")
_LIBRARY_NAME = re.compile(r".*\.(a|lib|so(\.\d+)*)")
# Our headers need C++11, which so stands in for the older standards.
_STANDARDS = {
    **dict.fromkeys(("c++98", "c++03", "c++0x"), "c++11"),
    **{"c++1y": "c++14", "c++1z": "c++17", "c++2a": "c++20"},
    **{f"c++{year}": f"c++{year}" for year in (11, 14, 17, 20, 23)},
}
# When a command line names several products, the one made earliest wins, as with gcc.
_PRECEDENCE = (
    *(Product.DEPENDENCIES, Product.PREPROCESSED, Product.HOST_SOURCE, *IMAGES, Product.OBJECTS),
    *(Product.DEVICE_LINK, Product.MERGED_OBJECT, Product.ARCHIVE, Product.SHARED_LIBRARY),
)
_PRODUCT_ALIASES = {"-dc": "-c", "-dw": "-c", "-MM": "-M"}
_PREPROCESSOR_FLAGS = ("-isystem", "-iquote", "-idirafter", "-include", "-I", "-D", "-U")
_LINK_ONLY_FLAGS = (
    *("-Wl,", "-l", "-L", "-rdynamic", "-static", "-fuse-ld=", "-no-pie", "-pie", "-shared-lib"),
    *("-nostdlib", "-nostartfiles", "-nodefaultlibs"),
)
_LINK_ONLY_VALUED = ("-Xlinker", "-z", "-u", "-T", "-e")
_HOST_QUERY = re.compile(r"--version|-dump(fullversion|version|machine)|--?print-.*")
# gcc's spellings, and clang's for the same.
_HOST_SYNONYMS = {
    **dict.fromkeys(("-export-dynamic", "--export-dynamic"), "-rdynamic"),
    **{"-dumpfullversion": "-dumpversion", "--verbose": "-v", "--shared": "-shared", "-s": "-Wl,-s"},
}
_COMPILE_AND_LINK_FLAGS = ("-fsanitize=", "--coverage", "-fprofile-arcs")
# Code is always position-independent. The others are gcc's own tuning, or would turn into errors
# warnings that only clang gives.
_DROPPED_HOST_FLAG = re.compile(
    r"-f(pic|PIC|pie|PIE|lto.*|no-fat-lto-objects|permissive|diagnostics-color.*|openmp-simd|opt-info.*"
    r"|(no-)?(tree-loop|ipa|graphite|loop-|aggressive-loop|predictive|gnu-unique|var-tracking|sched).*)"
    r"|-Werror(=.*)?|-pedantic-errors"
)
_MAX_OPTIONS_FILES = 100


def _error(message: str) -> CompileError:
    return CompileError(f"unwarp: error: {message}")


def _choice(option: Option, choices: Iterable[str]) -> str:
    if option.value not in choices:
        raise _error(f"option '{option.name}' takes one of {', '.join(choices)}, not '{option.value}'")
    return option.value


def _split_list(value: str) -> list[str]:
    """Splits one of nvcc's lists at commas, apart from those in quotes or parentheses or after `\\`."""
    return re.findall(r"""(?:\\"[^"]*\\"|\\.|"(?:\\.|[^"\\])*"|\([^()]*\)|[^,])+""", value)


def _items(value: str) -> list[str]:
    return [item.replace("\\,", ",") for item in _split_list(value)]


def _unescaped(macro: str) -> str:
    """nvcc takes off one level of backslashes. One that keeps a quote inside its string stays."""

    def bare(found: re.Match[str]) -> str:
        return found[1] or re.sub(r"\\(.)", lambda pair: pair[0] if pair[1] == '"' else pair[1], found[0])

    return re.sub(r"""\\(.)|"(?:\\.|[^"\\])*["]""", bare, macro)


def split_words(text: str, origin: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise CompileError(f"{origin}: error: cannot split the options: {str(error).lower()}") from error


def _tool_words(option: Option) -> list[str]:
    """The words that -Xcompiler or -Xlinker hands on, which commas or spaces may separate."""
    words = split_words(option.value.replace("\\,", "\0"), "unwarp")
    split = (item for word in words for item in ([word] if word.startswith("-Wl,") else word.split(",")))
    return [item.replace("\0", ",") for item in split if item]


def _paths(value: str) -> list[str]:
    """A list of paths, unless the comma is part of the name of one."""
    return [value] if Path(value).exists() else [item.strip('"') for item in _items(value)]


class _Reader:
    """Gathers options one by one."""

    def __init__(self) -> None:
        self.switches: set[str] = set()
        self.last: dict[str, Option] = {}
        self.inputs: list[str] = []
        self.preprocessor: list[str] = []
        self.host_flags: list[str] = []
        self.host_queries: list[str] = []
        self.gencodes: list[str] = []
        self.link_arguments: list[str | Path] = []
        self.lists: dict[str, list[str]] = {"--disable-pass": [], "--passes": [], "-run-args": []}
        self._options_files = 0

    def read(self, words: Sequence[str]) -> None:
        for option in nvcc_options.scan(words):
            self._take(option)

    def _take(self, option: Option) -> None:
        match option.name:
            case nvcc_options.INPUT if option.value.startswith("@") and not Path(option.value).exists():
                self._read_file(Path(option.value[1:]))
            case nvcc_options.INPUT if _LIBRARY_NAME.fullmatch(option.value):
                self.link_arguments.append(Path(option.value))
            case nvcc_options.INPUT:
                self.inputs.append(option.value)
            case "-optf":
                for name in _paths(option.value):
                    self._read_file(Path(name))
            case "-I" | "-isystem" | "-include":
                self.preprocessor += (word for path in _paths(option.value) for word in (option.name, path))
            case "-D" | "-U":
                self.preprocessor += (option.name + _unescaped(item) for item in _split_list(option.value))
            case "-gencode":
                self.gencodes.append(option.value)
            case "-ftemplate-depth":
                self.host_flags.append(f"-ftemplate-depth={option.value}")
            case "-default-stream":
                if _choice(option, ("legacy", "null", "per-thread")) == "per-thread":
                    self.preprocessor.append("-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1")
            case "-L":
                self.link_arguments += (f"-L{path}" for path in _paths(option.value))
            case "-l":
                self.link_arguments += (f"-l{name}" for name in _items(option.value))
            case "-Xlinker":
                self.link_arguments += (word for item in _tool_words(option) for word in ("-Xlinker", item))
            case "-Xcompiler":
                self._take_host_flags(_tool_words(option))
            case "--host-option":
                self._take_host_flags([option.value])
            case "-ccbin":
                self._take_host_compiler(option.value)
            case name if name in self.lists:
                self.lists[name] += _items(option.value)
            case name:
                self.switches.add(name)
                self.last[name] = option

    def _read_file(self, path: Path) -> None:
        self._options_files += 1
        if self._options_files > _MAX_OPTIONS_FILES:
            raise CompileError(f"{path}: error: this file of options includes itself")
        try:
            text = path.read_text(encoding="utf-8-sig", errors="surrogateescape")
        except OSError as error:
            raise CompileError(f"{path}: error: cannot read this file: {error.strerror}") from error
        self.read(split_words(text, str(path)))

    def _take_host_flags(self, flags: Sequence[str]) -> None:
        words = (_HOST_SYNONYMS.get(flag, flag) for flag in flags)
        for word in words:
            if word in _PREPROCESSOR_FLAGS:
                self.preprocessor += (word, next(words, ""))
            elif word.startswith(_PREPROCESSOR_FLAGS):
                self.preprocessor.append(word)
            elif _HOST_QUERY.fullmatch(word):
                self.host_queries.append(word)
            elif word in _LINK_ONLY_VALUED:
                self.link_arguments += (word, next(words, ""))
            elif word.startswith(_LINK_ONLY_FLAGS) or word == "-v":
                self.link_arguments.append(word)
            elif word in ("-shared", "-g", "-w") or word.startswith(("-O", "-std=c++", "-std=gnu++")):
                self.read(["-O1" if word == "-O" else word])
            elif not _DROPPED_HOST_FLAG.fullmatch(word):
                self.host_flags.append(word)
                if word.startswith(_COMPILE_AND_LINK_FLAGS):
                    self.link_arguments.append(word)

    def _take_host_compiler(self, compiler: str) -> None:
        """clang compiles the host code whatever -ccbin names.

        But a cross compiler's name tells the machine, and an MPI wrapper has flags to add.
        """
        machine = cpus.MACHINES.get(Path(compiler).name.partition("-")[0])
        if machine and machine.is_foreign:
            self.last.setdefault("--cpu", Option("--cpu", machine.baseline))
        if not Path(compiler).name.startswith("mpi"):
            return
        shown = toolchain.capture([compiler, "-show"])
        if shown.returncode:
            raise _error(f"{compiler} does not tell its flags: {shown.stderr.strip()}")
        self._take_host_flags(split_words(shown.stdout, compiler)[1:])

    def value(self, name: str) -> str | None:
        return self.last[name].value if name in self.last else None

    def path(self, name: str) -> Path | None:
        if self.value(name) == "":
            raise _error(f"option '{name}' needs a value")
        return Path(self.last[name].value) if name in self.last else None

    def choice(self, name: str, choices: Iterable[str]) -> str | None:
        return _choice(self.last[name], choices) if name in self.last else None

    def truth(self, name: str, default: bool) -> bool:
        chosen = self.choice(name, ("true", "false"))
        return default if chosen is None else chosen == "true"


def _standard(reader: _Reader) -> str:
    asked = reader.value("-std")
    if asked is None:
        return Options.standard
    standard = _STANDARDS[_choice(Option("-std", asked.replace("gnu++", "c++")), _STANDARDS)]
    return standard.replace("c++", "gnu++") if asked.startswith("gnu++") else standard


def _host_optimization(reader: _Reader) -> str:
    level = reader.value("-O")
    if level is None:
        return "0" if {"-g", "-G"} & reader.switches else Options.host_optimization
    if level == "fast" or (level.isdecimal() and int(level) > 3):
        return "3"
    return _choice(Option("-O", level), ("0", "1", "2", "3", "s", "g"))


def _options(reader: _Reader) -> Options:
    sanitize = reader.choice("--sanitize", ("address",))
    check: Literal["all", "memory"] | None = (
        "memory" if sanitize else "all" if "--check" in reader.switches else None
    )
    reference = "--reference" in reader.switches or check is not None
    if reference and "--no-fallback" in reader.switches:
        asker = "--sanitize" if sanitize else "--check" if check else "--reference"
        raise _error(f"{asker} runs every kernel as fibers, which --no-fallback forbids")
    fast_math = "-use_fast_math" in reader.switches
    return Options(
        preprocessor=(*reader.preprocessor, *(["-D__CUDACC_DEBUG__"] if "-G" in reader.switches else [])),
        host_flags=tuple(reader.host_flags),
        standard=_standard(reader),
        architectures=architectures.requested(reader.value("-arch"), reader.value("-code"), reader.gencodes),
        host_optimization=_host_optimization(reader),
        debug=bool({"-g", "-G"} & reader.switches),
        fast_math=fast_math,
        flush_to_zero=reader.truth("-ftz", fast_math),
        precise_division=reader.truth("-prec-div", not fast_math),
        fused_multiply_add=reader.truth("-fmad", True),
        cpu=cpus.canonical(reader.value("--cpu") or Options.cpu),
        reference=reference,
        fallback="--no-fallback" not in reader.switches,
        disabled_passes=frozenset(reader.lists["--disable-pass"]),
        relocatable="-dc" in reader.switches or reader.truth("-rdc", False),
        check=check,
        warnings="-w" not in reader.switches,
        deferred="jit" if "--jit" in reader.switches else None,
    )


def _source(name: str, forced_language: str | None) -> Source:
    if name == "-":
        return Source(Path("/dev/stdin"), _FORCED_LANGUAGES[forced_language] if forced_language else "mlir")
    path = Path(name)
    by_suffix = _LANGUAGES.get(path.suffix) or _LANGUAGES.get(path.suffix.lower())
    language = _FORCED_LANGUAGES[forced_language] if forced_language else by_suffix
    if language:
        return Source(path, language)
    if not path.exists():
        raise CompileError(f"{name}: error: no such file; a program's own arguments go after '--'")
    raise CompileError(
        f"{name}: error: unknown kind of file; expected .cu, .c, .cpp, .mlir, .o, .a or .so"
        " (-x cu reads any file as CUDA, and a program's own arguments go after '--')"
    )


def _product(switches: set[str]) -> Product:
    asked = {_PRODUCT_ALIASES.get(switch, switch) for switch in switches}
    return next((product for product in _PRECEDENCE if product.value in asked), Product.EXECUTABLE)


def parse(words: Sequence[str]) -> Invocation:
    """Whatever follows `--` is left for the program."""
    end = words.index("--") if "--" in words else len(words)
    reader = _Reader()
    reader.read(words[:end])
    if reader.host_queries:
        return Invocation(host_queries=tuple(dict.fromkeys(reader.host_queries)))
    forced_language = reader.choice("-x", _FORCED_LANGUAGES)
    objects = [name for name in reader.inputs if name.endswith(_OBJECT_SUFFIXES)]
    invocation = Invocation(
        options=_options(reader),
        product=_product(reader.switches),
        sources=tuple(_source(name, forced_language) for name in reader.inputs if name not in objects),
        objects=tuple(map(Path, objects)),
        link_arguments=tuple(reader.link_arguments),
        output=reader.path("-o"),
        output_directory=reader.path("-odir") or Path(),
        rules=DependencyRules(
            wanted=bool({"-MD", "-MMD"} & reader.switches),
            system_headers=not {"-MM", "-MMD"} & reader.switches,
            phony_targets="-MP" in reader.switches,
            file=reader.path("-MF"),
            target=reader.value("-MT"),
        ),
        explain="--explain" in reader.switches,
        verbose="-v" in reader.switches,
        run="-run" in reader.switches,
        clean="-clean" in reader.switches,
        program_arguments=(*reader.lists["-run-args"], *words[end + 1 :]),
        stage=reader.value("--stage"),
        passes=tuple(reader.lists["--passes"]),
    )
    return replace(invocation, options=replace(invocation.options, whole_program=_is_whole(invocation)))


def _is_whole(invocation: Invocation) -> bool:
    """Whether one source is the whole program, so that no other file can launch its kernels."""
    has_libraries = any(isinstance(argument, Path) for argument in invocation.link_arguments)
    has_libraries |= any(str(argument).startswith("-L") for argument in invocation.link_arguments)
    alone = len(invocation.sources) == 1 and not invocation.objects and not has_libraries
    return alone and invocation.product is Product.EXECUTABLE
