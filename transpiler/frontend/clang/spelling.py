"""Respells what nvcc reads and clang does not, such as UTF-16 and launch brackets with spaces in them.

    kernel << <grid, block >> > (x);    becomes    kernel <<< grid, block >>>  (x);
    operator<<<T>                       becomes    operator<< <T>

Every token keeps its line, so diagnostics and debug information still match the user's file.
"""

import codecs
import re

from unwarp.frontend.clang import tokens

_GAP = rb"(?:\s|\\\r?\n)*"
_TOKEN = re.compile(
    rb"""(?P<skipped>
            %(comment)s | %(literal)s | operator\s*(?:<<(?!<)|>>) | (?!operator\s*<<<)\w+)
      | (?P<shift>operator\s*<<)
      | (?P<open><%(gap)s<%(gap)s<)
      | (?P<close>>%(gap)s>%(gap)s>(?!%(gap)s>))
      | (?P<enter>[(\[{]) | (?P<leave>[)\]}]) | (?P<end>;)"""
    % {b"gap": _GAP, b"comment": tokens.COMMENT, b"literal": tokens.LITERAL},
    re.DOTALL | re.VERBOSE,
)
_MAY_LAUNCH = re.compile(rb"<%s<%s<" % (_GAP, _GAP))
_UNROLL_HINT = re.compile(
    rb"^[ \t]*#[ \t]*pragma[ \t]+unroll\b(?:[^\r\n/\\]|/(?![/*]))*(?![^\r\n/])", re.MULTILINE
)
# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_WIDE_ENCODINGS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def _narrow(text: bytes) -> bytes:
    for mark, encoding in _WIDE_ENCODINGS:
        if text.startswith(mark):
            return text.decode(encoding, errors="replace").encode()
    return text


def _close_up_launches(text: bytes) -> bytes:
    depth: int | None = None  # of brackets since a launch began; None outside its statement

    def rewrite(token: re.Match[bytes]) -> bytes:
        nonlocal depth
        if token["shift"]:
            return token[0] + b" "
        if token["open"]:
            depth = 0
            return b"<<<" + token[0].replace(b"<", b"")
        if depth is None:
            return token[0]
        if token["enter"]:
            depth += 1
        elif token["leave"]:
            depth = depth - 1 if depth else None
        elif depth == 0 and token["close"]:
            # This may end nested template arguments instead, where clang reads `>>>` just as well.
            return b">>>" + token[0].replace(b">", b"")
        elif depth == 0 and token["end"]:
            depth = None
        return token[0]

    return _TOKEN.sub(rewrite, text)


def respell(text: bytes, *, unroll_hints: bool = True) -> bytes:
    """The text as clang needs it, which is nearly always the text itself.

    nvcc ignores a `#pragma unroll` that it cannot follow and clang refuses it, so the hints can be left out.
    """
    text = _narrow(text)
    if not unroll_hints:
        text = _UNROLL_HINT.sub(b"", text)
    return _close_up_launches(text) if _MAY_LAUNCH.search(text) else text
