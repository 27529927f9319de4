"""Writes the Makefile rules of -M, -MM, -MD and -MMD."""

import re
from collections.abc import Sequence
from pathlib import Path

from unwarp import toolchain
from unwarp.build.invocation import DependencyRules


def _escape(name: str) -> str:
    return re.sub(r"([ #])", r"\\\1", name).replace("$", "$$")


def _is_system(header: str) -> bool:
    roots = ("/usr/include", "/usr/lib", toolchain.find("clang++").resolve().parent.parent / "lib")
    path = Path(header).resolve()
    return toolchain.is_toolkit_header(path) or any(path.is_relative_to(root) for root in roots)


def rule(target: Path, dependencies: Sequence[str], style: DependencyRules) -> str:
    """`dependencies` starts with the source."""
    source, *headers = dependencies
    listed = [_escape(header) for header in headers if style.system_headers or not _is_system(header)]
    prerequisites = " \\\n    ".join([_escape(source), *listed])
    phony = "".join(f"\n{header}:\n" for header in listed) if style.phony_targets else ""
    return f"{style.target or _escape(str(target))} : {prerequisites}\n{phony}"
