"""The exceptions of our own that reach users."""

from collections.abc import Mapping, Sequence
from typing import Any


class CompileError(Exception):
    """Its text is a complete diagnostic, `file:line: error: cause` wherever there is a line to name."""


class DeviceError(RuntimeError):
    """A kernel launched from Python failed an `assert`, faulted or deadlocked. Later launches still work."""


class CheckError(DeviceError):
    """A kernel that was compiled with `--check` has a bug."""

    def __init__(self, text: str, findings: Sequence[Mapping[str, Any]] = ()) -> None:
        super().__init__(text)
        self.findings = findings
        """As in the checker's JSON."""
