"""The options that nvcc and unwarp take: their spellings, and which of them carry a value."""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from unwarp.errors import CompileError


def _spellings(table: str) -> dict[str, str]:
    """Maps each spelling in `-a|--all -b|--both` to the first of its group."""
    return {name: group.split("|")[0] for group in table.split() for name in group.split("|")}


_SWITCHES = _spellings("""
    -c|--compile -dc|--device-c -dw|--device-w -shared|--shared -lib|--lib -dlink|--device-link -link|--link
    -E|--preprocess -cuda|--cuda -run|--run -g|--debug|-g1|-g2|-g3|-ggdb -G|--device-debug
    -M|--generate-dependencies -MM|--generate-nonsystem-dependencies -MP|--generate-dependency-targets
    -MD|--generate-dependencies-with-compile -MMD|--generate-nonsystem-dependencies-with-compile
    -use_fast_math|--use_fast_math -w|--disable-warnings -v|--verbose
    -ptx|--ptx -cubin|--cubin -fatbin|--fatbin -r|--relocatable-link -clean|--clean-targets
    --check --reference --no-fallback --explain --jit
""")
_VALUED = _spellings("""
    -o|--output-file -odir|--output-directory -I|--include-path -isystem|--system-include
    -D|--define-macro -U|--undefine-macro -include|--pre-include -l|--library -L|--library-path
    -O|--optimize -std|--std -x|--x -Xcompiler|--compiler-options -Xlinker|--linker-options
    -ccbin|--compiler-bindir -optf|--options-file -rdc|--relocatable-device-code -fmad|--fmad
    -MF|--dependency-output -MT|--dependency-target-name -run-args|--run-args
    -arch|--gpu-architecture -code|--gpu-code -gencode|--generate-code -default-stream|--default-stream
    -ftz|--ftz -prec-div|--prec-div -ftemplate-depth|--ftemplate-depth
    --cpu --disable-pass --sanitize --stage --passes
""")
# These tune a GPU's code or nvcc's own workings, or switch on what is always on here.
_IGNORED_SWITCHES = _spellings("""
    -lineinfo|--generate-line-info -m64|--m64 -keep|--keep -save-temps|--save-temps -pg|--profile
    -expt-relaxed-constexpr|--expt-relaxed-constexpr -expt-extended-lambda|--expt-extended-lambda
    -extended-lambda|--extended-lambda -restrict|--restrict -res-usage|--resource-usage
    -Wno-deprecated-gpu-targets|--Wno-deprecated-gpu-targets -Wreorder|--Wreorder
    -Wext-lambda-captures-this|--Wext-lambda-captures-this -lto|--lto -gen-opt-lto|--gen-opt-lto
    -Wno-deprecated-declarations|--Wno-deprecated-declarations -jobserver|--jobserver
    -Wdefault-stream-launch|--Wdefault-stream-launch -Wmissing-launch-bounds|--Wmissing-launch-bounds
    -forward-unknown-to-host-compiler|--forward-unknown-to-host-compiler
    -forward-unknown-to-host-linker|--forward-unknown-to-host-linker
    -forward-unknown-opts|--forward-unknown-opts -allow-unsupported-compiler|--allow-unsupported-compiler
    -extra-device-vectorization|--extra-device-vectorization -dlto|--dlto|--dlink-time-opt
    -src-in-ptx|--source-in-ptx -force-cl-env-setup|--force-cl-env-setup -reloc-ptx|--relocatable-ptx
    -fdevice-syntax-only|--fdevice-syntax-only -astoolspatch|--compile-as-tools-patch
    -aug-hls|--augment-host-linker-script
    -no-compress|--no-compress -err-no|--display-error-number -no-err-no|--no-display-error-number
    -keep-device-functions|--keep-device-functions -noprof|--dont-use-profile -nodlink|--no-device-link
    -use-local-env|--use-local-env -objtemp|--objdir-as-tempdir -noeh|--no-exceptions
    -nohdinitlist|--no-host-device-initializer-list -nohdmoveforward|--no-host-device-move-forward
    -ewp|--extensible-whole-program -no-align-double|--no-align-double
""")
_IGNORED_VALUED = _spellings("""
    -maxrregcount|--maxrregcount -e|--entries -jtd|--jump-table-density -hls|--host-linker-script
    -Xptxas|--ptxas-options -Xnvlink|--nvlink-options -Xcudafe|--cudafe-options -Xcicc -Xopencc
    -Xfatbin|--fatbin-options -Xarchive|--archive-options -cudart|--cudart -cudadevrt|--cudadevrt
    -split-compile-extended|--split-compile-extended -fdevice-time-trace|--fdevice-time-trace -time|--time
    -idp|--input-drive-prefix -ddp|--dependency-drive-prefix -dp|--drive-prefix -qpp-config|--qpp-config
    -device-stack-protector|--device-stack-protector -frandom-seed|--frandom-seed -sanitize
    -t|--threads -split-compile|--split-compile -keep-dir|--keep-dir -m|--machine -Werror|--Werror
    -diag-suppress|--diag-suppress -diag-warn|--diag-warn -diag-error|--diag-error -dopt|--dopt
    -arbin|--archiver-binary -ldir|--libdevice-directory -target-dir|--target-directory
    -opt-info|--optimization-info -compress-mode|--compress-mode -brief-diag|--brief-diagnostics
    -static-global-template-stub|--static-global-template-stub -Ofc|--Ofast-compile
    -device-entity-has-hidden-visibility|--device-entity-has-hidden-visibility
    -ftemplate-backtrace-limit|--ftemplate-backtrace-limit -prec-sqrt|--prec-sqrt
""")
_GPU_PRODUCTS = _spellings("-optix-ir|--optix-ir -ltoir|--ltoir")
_FORWARDING = ("-forward-unknown-to-host-compiler", "-forward-unknown-opts")
_JOINED = ("-isystem", "-I", "-D", "-U", "-L", "-l", "-O", "-MF", "-MT")
# gcc's options, which Makefiles written for both compilers hand to nvcc too.
_HOST_OPTIONS = ("-Wl,", "-Wall", "-Wextra", "-Wno-", "-fPIC", "-fpic", "-fopenmp", "-pthread", "-march=")

INPUT = ""
"""The name of the option that a file on the command line counts as."""


@dataclass(frozen=True)
class Option:
    name: str
    """Its first spelling in the tables above."""
    value: str = ""


def _unknown(word: str) -> CompileError:
    name = word.partition("=")[0]
    if name in _GPU_PRODUCTS:
        return CompileError(f"unwarp: error: option '{name}' asks for GPU code, which unwarp does not make")
    known = [*_SWITCHES, *_VALUED, *_IGNORED_SWITCHES, *_IGNORED_VALUED]
    if name in known:
        return CompileError(f"unwarp: error: option '{name}' takes no value")
    close = difflib.get_close_matches(name, known, n=1, cutoff=0.8)
    hint = f"did you mean '{close[0]}'?" if close else "options for the host compiler go after -Xcompiler"
    return CompileError(f"unwarp: error: unknown option '{word}'; {hint}")


def _with_value(word: str, rest: Iterator[str]) -> tuple[str, str] | None:
    """The spelling and the value of `-name=value`, `-name value` or `-Nvalue`."""
    name, equals, value = word.partition("=")
    if name in _VALUED or name in _IGNORED_VALUED:
        following = value if equals else next(rest, None)
        if following is None:
            raise CompileError(f"unwarp: error: option '{name}' needs a value")
        return name, following
    if name in _SWITCHES or name in _IGNORED_SWITCHES or name in _GPU_PRODUCTS:
        return None
    if word.startswith("-t") and word[2:].isdecimal():
        return "-t", word[2:]
    return next(((start, word.removeprefix(start)) for start in _JOINED if word.startswith(start)), None)


def own_words(words: Sequence[str]) -> Iterator[str]:
    """The words that are not the value of the option before them."""
    rest = iter(words)
    for word in rest:
        yield word
        if word in _VALUED or word in _IGNORED_VALUED:
            next(rest, None)


def scan(words: Sequence[str]) -> Iterator[Option]:
    """The options and inputs that matter, in order. An unknown option raises."""
    forwards = any(_IGNORED_SWITCHES.get(word) in _FORWARDING for word in words)
    rest = iter(words)
    for word in rest:
        if not word or word in _IGNORED_SWITCHES:
            continue
        if word in _SWITCHES:
            yield Option(_SWITCHES[word])
        elif word == "-O":
            level = next(rest, "")
            yield from [Option("-O", level)] if level.isdecimal() else [Option("-O", "1"), *scan([level])]
        elif word == "-" or not word.startswith("-") or (word.endswith(".cu") and Path(word).is_file()):
            yield Option(INPUT, word)
        elif valued := _with_value(word, rest):
            if valued[0] in _VALUED:
                yield Option(_VALUED[valued[0]], valued[1])
        elif word.startswith(_HOST_OPTIONS) or (forwards and word not in _GPU_PRODUCTS):
            yield Option("--host-option", word)
        else:
            raise _unknown(word)
