"""A module's text and options, fixed when it is loaded: kernels are compiled from them much later."""

import codecs
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from unwarp.build import arguments, cross
from unwarp.build.invocation import Product
from unwarp.errors import CompileError
from unwarp.frontend.clang import requests, spelling
from unwarp.options import Options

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

    def with_requests(self, wanted: Sequence[str]) -> bytes:
        """The text for clang."""
        return requests.appended(
            spelling.respell(self.text).removeprefix(codecs.BOM_UTF8), self.label, wanted
        )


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
    cross.require_runnable(invocation.options.cpu)
    preprocessor = ("-iquote", str(directory.absolute()), *_anchored(invocation.options.preprocessor))
    options = replace(invocation.options, preprocessor=preprocessor, relocatable=False, whole_program=False)
    return Source(text, label, options, invocation.explain)
