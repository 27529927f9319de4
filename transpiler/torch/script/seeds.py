"""The devices' default generators. device/src/generator.h says when they draw from the host's."""

from typing import Any

import torch

from unwarp.torch import device
from unwarp.torch.script.patching import Function, wrap


def _on_host_alone(original: Function) -> Function:
    def change(*args: Any, **kwargs: Any) -> Any:
        device.call("part_generators")
        try:
            return original(*args, **kwargs)
        finally:
            device.call("join_generators")

    return change


def install() -> None:
    defaults = map(torch.ops.unwarp.default_generator, range(torch.cuda.device_count()))
    vars(torch.cuda)["default_generators"] = tuple(defaults)
    wrap(torch.random, "_manual_seed_impl", _on_host_alone)
    vars(torch)["set_rng_state"] = wrap(torch.random, "set_rng_state", _on_host_alone)
