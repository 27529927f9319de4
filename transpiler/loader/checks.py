"""Runs a launch of a module that was compiled with `--check`."""

import dataclasses
import json
import os
from collections.abc import Callable, Iterator, Mapping

from unwarp.errors import CheckError, DeviceError
from unwarp.loader import libraries


def _extents(value: object) -> Iterator[tuple[int, int]]:
    """The address and the size of each array in a value, however deep in structs and lists."""
    from unwarp.loader import views

    if dataclasses.is_dataclass(value):
        value = [getattr(value, each.name) for each in dataclasses.fields(value)]
    if isinstance(value, Mapping | tuple | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _extents(item)
    elif (view := views.of(value)) and view.is_contiguous:
        yield view.address, view.size


def _take_errors(*, as_json: bool) -> str:
    return os.fsdecode(libraries.ffi.string(libraries.checker().__unwarp_check_take_errors(as_json)))


def run(launch: Callable[[], None], values: object) -> None:
    for address, size in list(_extents(values)):
        libraries.checker().__unwarp_check_lend(address, size)
    try:
        launch()
    except DeviceError:
        if text := _take_errors(as_json=False):
            raise CheckError(text.rstrip(), json.loads(_take_errors(as_json=True))["findings"]) from None
        raise
