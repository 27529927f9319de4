"""Hands the device on to every Python that the script starts: workers, ranks, and the builds of pip.

The folder `site` goes first in their PYTHONPATH, and its sitecustomize.py starts a session.
"""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from unwarp import environment
from unwarp.torch.script.patching import Function, wrap

SETTINGS = "UNWARP_TORCH"
"""The variable that holds a session's options."""
_SITE = str(Path(__file__).parent / "site")


def _search_path(variables: Mapping[Any, Any]) -> str:
    given = os.fsdecode(variables.get("PYTHONPATH", ""))
    return os.pathsep.join([_SITE, *(entry for entry in given.split(os.pathsep) if given and entry != _SITE)])


def _keep_first(original: Function) -> Function:
    """For a caller that replaces PYTHONPATH, as pip does."""

    def start(self: Any, *args: Any, env: Any = None, **kwargs: Any) -> None:
        variables = environment.inherited() if env is None else env
        if SETTINGS in variables and variables.get("PYTHONPATH") != _search_path(variables):
            env = {**variables, "PYTHONPATH": _search_path(variables)}
        original(self, *args, **kwargs, **({} if env is None else {"env": env}))

    return start


def reach(settings: str) -> None:
    environment.export({SETTINGS: settings, "PYTHONPATH": _search_path(environment.inherited())})
    wrap(subprocess.Popen, "__init__", _keep_first)
