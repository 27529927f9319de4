"""A module's text and options, fixed when it is loaded: kernels are compiled from them much later."""

import codecs
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from unwarp.driver import arguments
from unwarp.driver.invocation import Product
from unwarp.errors import CompileError
from unwarp.frontend import spelling
from unwarp.options import Options

REQUEST_PREFIX = "__unwarp_requested_"

OptionWords = str | Sequence[str | os.PathLike[str]] | None

_SEARCH_FLAGS = ("-I", "-isystem", "-iquote", "-idirafter")


@dataclass(frozen=True)
class Source:
    text: bytes
    label: str
    """The file name in diagnostics."""
    options: Options
    explain: bool

    @property
    def name(self) -> str:
        """Starts each name in the C header."""
        name = re.sub(r"\W+", "_", Path(self.label).stem, flags=re.ASCII).strip("_")
        return name if name[:1].isalpha() else f"module_{name}".rstrip("_")

    def mentions(self, word: str) -> bool:
        return re.search(rb"\b%s\b" % re.escape(word.encode()), self.text) is not None

    def with_requests(self, requests: Sequence[str]) -> bytes:
        """The text for clang. It takes the address of each kernel requested, which instantiates templates."""
        lines = [_line_marker(self.label), spelling.respell(self.text).removeprefix(codecs.BOM_UTF8), b""]
        for index, request in enumerate(requests):
            lines.append(f"__device__ void* {REQUEST_PREFIX}{index} = (void*)".encode())
            lines += [_line_marker(f'{self.label}["{request}"]'), f"{_address_of(request)};".encode()]
        return b"\n".join((*lines, b""))


def _line_marker(label: str) -> bytes:
    return b'#line 1 "%s"' % re.sub(rb'["\\\n\r?]', lambda found: b"\\%03o" % found[0][0], os.fsencode(label))


def split_request(request: str) -> tuple[str, str]:
    """Parts `scale<float>(float*, int)` into the name and the parameter list, which may be empty."""
    request, depth = request.strip(), 0
    for index in reversed(range(len(request)) if request.endswith(")") else ()):
        depth += (request[index] == ")") - (request[index] == "(")
        if depth == 0:
            return request[:index].strip(), request[index:]
    return request, ""


def _address_of(request: str) -> str:
    name, parameters = split_request(" ".join(request.split()))
    return f"static_cast<void (*){parameters}>(&{name})" if parameters else f"&{name}"


def _anchored(preprocessor: Sequence[str]) -> Iterator[str]:
    """The flags with absolute paths, since the process may change its directory."""
    words = iter(preprocessor)
    for word in words:
        flag = next((flag for flag in (*_SEARCH_FLAGS, "-include") if word.startswith(flag)), None)
        if flag is None:
            yield word
            continue
        path = Path(word.removeprefix(flag) or next(words, ""))
        yield from (flag, str(path.absolute() if flag in _SEARCH_FLAGS or path.exists() else path))


def make(text: bytes, label: str, directory: Path, words: OptionWords) -> Source:
    """`directory` is where `#include "..."` looks first."""
    split = arguments.split_words(words, "unwarp") if isinstance(words, str) else words or ()
    invocation = arguments.parse([os.fspath(word) for word in split])
    if others := [*(each.path for each in invocation.sources), *invocation.objects]:
        raise CompileError(f"{others[0]}: error: a module is one source, so its options cannot name another")
    if invocation.product not in (Product.EXECUTABLE, Product.SHARED_LIBRARY, Product.OBJECTS):
        raise CompileError(f"unwarp: error: {invocation.product.value} makes nothing that Python can load")
    if invocation.options.cpu != "native":
        from unwarp.driver.build import require_runnable

        require_runnable(invocation.options.cpu)
    preprocessor = ("-iquote", str(directory.absolute()), *_anchored(invocation.options.preprocessor))
    options = replace(invocation.options, preprocessor=preprocessor, relocatable=False, whole_program=False)
    return Source(text, label, options, invocation.explain)
