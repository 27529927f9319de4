"""Sets up a process for a script. Nothing is built or replaced until PyTorch is imported."""

import atexit
import contextlib
import dataclasses
import sys
from typing import Any

from unwarp import environment
from unwarp.torch import device, reports
from unwarp.torch.script import children
from unwarp.torch.script.imports import when_imported


@dataclasses.dataclass(frozen=True)
class Options:
    eager: bool = False
    report: bool = False


_options: Options | None = None


def _report_at_exit(is_child: bool) -> None:
    stack = contextlib.ExitStack()
    report = stack.enter_context(reports.report())

    def show() -> None:
        stack.close()
        # Workers that only load data have nothing to say.
        if report.rows or not is_child:
            sys.stderr.write(f"{report}\n")

    atexit.register(show)


def _install(options: Options, is_child: bool) -> None:
    if not (count := environment.visible_devices()):
        return
    from unwarp.torch.script import (
        compiling,
        distributed,
        legacy_types,
        libraries,
        memory,
        parallel,
        queries,
        refusals,
        seeds,
        storages,
        streams,
    )

    environment.decline_gpu_binaries()
    environment.tell_runtime_of_devices()
    device.install(count, own_operators=not options.eager)
    queries.install(count)
    for part in (seeds, streams, memory, legacy_types, storages, parallel, distributed, libraries, refusals):
        part.install()
    compiling.install("eager" if options.eager else "unwarp")
    if options.report:
        _report_at_exit(is_child)


def _reason_to_be_late(torch: Any) -> str | None:
    if torch.autograd._get_sequence_nr():
        return "autograd has been used, and has counted the devices"
    if (importing := sys.modules.get("unwarp.torch.extension.importing")) and importing.has_loaded():
        return "an extension has been loaded for CPU tensors"
    return "a real GPU is in use" if torch.cuda.is_initialized() else None


def start(options: Options, *, is_child: bool = False) -> None:
    global _options
    if _options is not None:
        # A child that is started with options of its own has them, if there is still time.
        _options = options if options != Options() else _options
        return
    if "torch" in sys.modules and (reason := _reason_to_be_late(sys.modules["torch"])):
        raise RuntimeError(
            f"unwarp: enable() comes too late: {reason}. Restart Python, or the notebook's kernel, and call"
            " unwarp.torch.enable() first; or start the program with `python -m unwarp.torch`."
        )
    when_imported("torch", lambda _: _install(_options or options, is_child))
    _options = options
    children.reach(",".join(["on", *(name for name, is_on in vars(options).items() if is_on)]))


def start_in_child() -> None:
    if settings := environment.inherited().get(children.SETTINGS):
        names = (field.name for field in dataclasses.fields(Options))
        start(Options(**{name: name in settings.split(",") for name in names}), is_child=True)
