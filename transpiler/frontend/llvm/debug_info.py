"""Reads a module's debug information, the only place where LLVM keeps C++ types and parameter names.

LLVM's C API shows too few of the fields, so this reads the printed form: `!7 = !DIBasicType(name: "int")`.
"""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Mapping

from unwarp.frontend.llvm.module import Module

_NODE = re.compile(r"^(![0-9]+) = (?:distinct )?!(\w*)[({](.*)[)}]$", re.MULTILINE)
_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,]*)')
_ATTACHMENT = re.compile(r'^(?:define [^@\n]*)?@(?:"([^"]*)"|([-\w$.]+)).* !dbg (![0-9]+)', re.MULTILINE)
_ESCAPE = re.compile(rb"\\(\\|[0-9A-F]{2})")


def _unescape(text: str) -> str:
    return os.fsdecode(
        _ESCAPE.sub(lambda found: b"\\" if found[1] == b"\\" else bytes([int(found[1], 16)]), text.encode())
    )


class Node:
    def __init__(self, nodes: Mapping[str, Node], kind: str, body: str) -> None:
        self.kind = kind
        """Such as `DIBasicType`. A list has none."""
        self._nodes, self._body = nodes, body

    @functools.cached_property
    def _fields(self) -> dict[str, str]:
        return dict(_FIELD.findall(self._body))

    @property
    def tag(self) -> str:
        return self.text("tag").removeprefix("DW_TAG_")

    def text(self, field: str) -> str:
        return _unescape(self._fields.get(field, "").strip('"'))

    def number(self, field: str) -> int:
        """Zero where the field is missing, as LLVM means it, or is no constant."""
        value = self._fields.get(field, "")
        return int(value) if value.isdecimal() else 0

    def node(self, field: str) -> Node | None:
        return self._nodes.get(self._fields.get(field, ""))

    def nodes(self, field: str) -> list[Node]:
        """The members of a list, without those that are null."""
        found = self.node(field)
        return [self._nodes[name] for name in found._body.split(", ") if name in self._nodes] if found else []


def by_symbol(module: Module) -> dict[str, Node]:
    """The DISubprogram of each function defined, and the DIGlobalVariable of each variable."""
    text = str(module)
    nodes: dict[str, Node] = {}
    nodes.update((name, Node(nodes, kind, body)) for name, kind, body in _NODE.findall(text))
    return {
        plain or _unescape(quoted): nodes[name].node("var") or nodes[name]
        for quoted, plain, name in _ATTACHMENT.findall(text)
    }
