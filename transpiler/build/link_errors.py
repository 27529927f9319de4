"""Rewrites the linker's complaints as diagnostics about the user's own files."""

import re
from collections.abc import Mapping

from unwarp.build import libraries

_UNDEFINED = re.compile(r"(?P<place>.*): undefined reference to `(?P<symbol>.*)'")
_DUPLICATE = re.compile(
    r"(?P<place>.*): multiple definition of `(?P<symbol>.*)'; (?P<first>.*): first defined"
)
_NO_LIBRARY = re.compile(r"cannot find (?P<library>\S+?):? ")
_IN_FUNCTION = re.compile(r"(?P<object>.*): in function `(?P<function>.*)':")
_LINKER_NAME = re.compile(r"^(\S*[/-])?ld(\.\w+)?: ?")
_UNRECOGNIZED = re.compile(r"(?P<file>.*): file (format )?not recognized")
_OTHER_MACHINE = re.compile(r"(?P<file>.*): (Relocations in generic ELF|error adding symbols: file in wrong)")
_SOURCE_LINE = re.compile(r"(.*:\d+)(:\(.*\))?")
_NOISE = ("linker command failed", "more undefined references to", "DWARF error", "use the --help")
_NVIDIA_LIBRARY_CALL = re.compile(r"(cublasXt|cusolver|npp)[A-Zis]")
_CUDA_CALL = re.compile(r"cu(da)?[A-Z]")


def _undefined(symbol: str) -> str:
    if symbol == "main":
        return "there is no main function; -c makes an object and -shared a library"
    if _NVIDIA_LIBRARY_CALL.match(symbol):
        return f"'{symbol}' belongs to one of NVIDIA's libraries, which unwarp does not provide"
    for library in libraries.LIBRARIES:
        if re.match(f"{library.prefix}[A-Z]", symbol):
            return f"undefined reference to '{symbol}', which unwarp's {library.title} does not provide"
    if _CUDA_CALL.match(symbol):
        return f"undefined reference to '{symbol}', which unwarp's runtime does not provide"
    return f"undefined reference to '{symbol}'; is a source file or a library missing from the command?"


def _file(place: str) -> str:
    """The `file:line` or the file in one of the linker's places, such as `a.o:a.cu:(.text+0x1f)`."""
    with_line = _SOURCE_LINE.fullmatch(place)
    return with_line[1] if with_line else place.partition(":")[0]


def missed(output: str) -> set[str]:
    """The symbols that the linker could not find."""
    return {found["symbol"] for found in map(_UNDEFINED.fullmatch, output.splitlines()) if found}


def explain(output: str, sources: Mapping[str, str]) -> str:
    """`sources` gives the source file of each object that we made."""
    for made, source in sources.items():
        output = output.replace(made, source)
    messages: dict[str, str] = {}
    current_object = ""
    for line in (_LINKER_NAME.sub("", line) for line in output.splitlines()):
        if any(noise in line for noise in _NOISE):
            continue
        if context := _IN_FUNCTION.fullmatch(line):
            current_object = context["object"]
        elif found := _UNDEFINED.fullmatch(line):
            place = _file(found["place"])
            if found["symbol"] == "main":
                place = next(iter(sources.values()), "unwarp")
            elif not _SOURCE_LINE.fullmatch(place):
                place = current_object or place or "unwarp"
            messages.setdefault(found["symbol"], f"{place}: error: {_undefined(found['symbol'])}")
        elif found := _DUPLICATE.match(line):
            place = _file(found["place"]) if _SOURCE_LINE.fullmatch(found["place"]) else current_object
            cause = f"'{found['symbol']}' is already defined in {_file(found['first'])}"
            messages.setdefault(found["symbol"], f"{place or _file(found['place'])}: error: {cause}")
        elif found := _UNRECOGNIZED.match(line):
            return f"{found['file']}: error: this is not an object file or a library for this machine"
        elif found := _OTHER_MACHINE.match(line):
            return f"{found['file']}: error: this is for another kind of machine; give each step one --cpu"
        elif found := _NO_LIBRARY.match(f"{line} "):
            messages[line] = f"unwarp: error: cannot find the library {found['library']}; -L adds a directory"
        else:
            cause = re.sub(r"^clang\S*: (error: )?", "", line)
            messages[line] = cause if "warning: " in cause else f"unwarp: error: {cause}"
    return "\n".join(messages.values()) or "unwarp: error: the linker was killed before it finished"
