"""`torch.cuda.Stream` and `torch.cuda.Event`, on PyTorch's classes for any device."""

import ctypes
from typing import Any, Self

import torch
from torch.cuda._utils import _get_device_index

_C: Any = torch._C
_CUDA = int(_C._autograd.DeviceType.CUDA)


class Stream(torch.Stream):
    cuda_stream = 0
    """To an extension, every stream is the runtime's legacy stream."""
    _as_parameter_ = ctypes.c_void_p(0)
    priority = 0

    def __new__(cls, device: Any = None, priority: int = 0, **identity: Any) -> Self:
        make: Any = super().__new__
        if not identity:
            identity = {"device": torch.device("cuda", _get_device_index(device, optional=True))}
        made: Self = make(cls, **identity)
        made.priority = priority
        return made

    @staticmethod
    def priority_range() -> tuple[int, int]:
        return 0, -1

    def record_event(self, event: Any = None) -> Any:
        event = Event() if event is None else event
        event.record(self)
        return event

    def wait_event(self, event: Any) -> None:
        """It has happened."""

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.cuda_stream


class Event(torch.Event):
    cuda_event = 0
    _timed: torch.Event
    """PyTorch measures time only to an event of exactly this class."""

    def __new__(
        cls,
        enable_timing: bool = False,
        blocking: bool = False,
        interprocess: bool = False,
        external: bool = False,
    ) -> Self:
        make: Any = super().__new__
        made: Self = make(cls, "cuda", enable_timing=enable_timing)
        made._timed = torch.Event("cuda", enable_timing=enable_timing)
        return made

    def record(self, stream: Any = None) -> None:
        self._timed.record(stream)

    def elapsed_time(self, other: Any) -> float:
        return self._timed.elapsed_time(other._timed if isinstance(other, Event) else other)


def _current(index: int) -> tuple[int, int, int]:
    stream = _C._accelerator_getStream(index)
    return stream.stream_id, stream.device_index, stream.device_type


def install() -> None:
    vars(_C).update(
        _cuda_getCurrentStream=_current,
        _cuda_getDefaultStream=lambda index: (0, _current(index)[1], _CUDA),
        _cuda_getCurrentRawStream=lambda index: Stream.cuda_stream,
        _cuda_setStream=lambda **identity: _C._accelerator_setStream(torch.Stream(**identity)),
    )
    for module in (torch.cuda, torch.cuda.streams):
        vars(module).update(Stream=Stream, Event=Event)
    Stream.__module__ = Event.__module__ = "torch.cuda.streams"
