"""Python imports this at its start, in the children of a process that has the device. See ../children.py."""

import contextlib
import importlib
import importlib.util
import sys
from pathlib import Path

_FOLDER = str(Path(__file__).parent)


def _start() -> None:
    sys.path[:] = [entry for entry in sys.path if entry != _FOLDER]
    installed = list(sys.path)
    # The Python of another environment has no unwarp, and is left as it is.
    has_unwarp = sys.version_info >= (3, 11) and importlib.util.find_spec("unwarp") is not None

    this = sys.modules.pop(__name__)
    with contextlib.suppress(ModuleNotFoundError):
        importlib.import_module(__name__)
    sys.modules.setdefault(__name__, this)

    if has_unwarp:
        # pip's own module of this name hides the installed packages from a build, and so would hide unwarp.
        sys.path += [entry for entry in installed if entry not in sys.path]
        with contextlib.suppress(ImportError):
            importlib.import_module("unwarp.torch.script.session").start_in_child()


_start()
