"""The headers that an extension is compiled against: ours in `torch/include`, in front of PyTorch's."""

import re
import sysconfig
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch

from unwarp.build.cache import Cache
from unwarp.errors import CompileError

TORCH_DIRECTORY = Path(torch.__file__).parent
_OURS = Path(__file__).parent.parent / "include"

# No other header can change the inside of a class, so these edits are made to copies of the installed files.
# include/unwarp/torch/stand_in.h says what they are for.
_EDITS = {
    "c10/core/Device.h": {
        rb"type_\(type\),\s*index_\(index\)": (
            rb"type_(__unwarp::stored(type)), index_(__unwarp::is_stand_in(type) ? -1 : index)"
        ),
        rb"return index_;": rb"return __unwarp::is_stand_in(type_) ? 0 : index_;",
        rb"return type_(;| == DeviceType::(CPU|CUDA);)": rb"return __unwarp::shown(type_)\1",
    },
    "c10/core/TensorOptions.h": {rb"\bpinned_memory_ = \*pinned_memory": rb"\g<0> && !__unwarp::stands_in()"},
    "c10/core/impl/DeviceGuardImplInterface.h": {
        rb"getDeviceGuardImpl\(DeviceType type\) {": rb"\g<0> type = __unwarp::stored(type);"
    },
    "ATen/core/ivalue.h": {rb"(as_device\.type = )(d\.type\(\))": rb"\1__unwarp::stored(\2)"},
    "ATen/core/DeprecatedTypeProperties.h": {rb"backendToDeviceType\(backend_\)": rb"__unwarp::shown(\g<0>)"},
    "torch/csrc/utils/device_lazy_init.h": {
        rb"(?<=supported\()device\.type\(\)": rb"__unwarp::stored(\g<0>)"
    },
    "torch/csrc/stable/tensor_inl.h": {rb"(?<=Device\()extension_device_type": rb"__unwarp::shown(\g<0>)"},
    "torch/csrc/stable/tensor_struct.h": {
        rb"== aoti_torch_device_type_cpu\(\)": rb"\g<0> && __unwarp::shown(c10::kCPU) == c10::kCPU"
    },
}

# The headers worth precompiling, each with those that it serves for. An earlier one includes the later ones.
_UMBRELLAS = {
    "torch/extension.h": ("torch/extension.h", "torch/torch.h"),
    "torch/all.h": ("torch/all.h",),
    "torch/types.h": ("torch/types.h", "ATen/ATen.h"),
}
_OPENING = re.compile(
    rb"""\s+ | \xef\xbb\xbf | //[^\n]* | /\*.*?\*/ | \#\s*pragma\s+once
       | \#\s*ifndef\s+(?P<guard>\w+)\s*\#\s*define\s+(?P=guard)[ \t\r]*\n | \#\s*endif\b
       | \#\s*include\s*[<"](?P<header>[^>"\n]+)[>"]""",
    re.DOTALL | re.VERBOSE,
)


def _edited(name: str) -> bytes:
    file = TORCH_DIRECTORY / "include" / name
    text = file.read_bytes()
    for pattern, replacement in _EDITS[name].items():
        text, count = re.subn(pattern, replacement, text)
        if not count:
            raise CompileError(
                f"{file}: error: unwarp does not know this header of PyTorch {torch.__version__}"
            )
    return text


def search_path(cache: Cache, with_cuda: bool) -> list[Path]:
    """An extension without CUDA is written for the CPU, and must not take it for a GPU."""
    installed = TORCH_DIRECTORY / "include"
    ours = [_OURS, cache.directory_of({name: _edited(name) for name in _EDITS})] if with_cuda else []
    python = Path(sysconfig.get_path("include", scheme="posix_prefix"))
    return [*ours, installed, installed / "torch/csrc/api/include", python]


def _opening_includes(file: Path, directories: Sequence[Path], seen: set[Path]) -> Iterator[str | None]:
    """The system headers that a file includes first, also through its own. None is anything else."""
    seen.add(file)
    text, position = file.read_bytes(), 0
    while found := _OPENING.match(text, position):
        position = found.end()
        if name := (found["header"] or b"").decode(errors="replace"):
            own = next(
                (path for each in (file.parent, *directories) if (path := each / name).is_file()), None
            )
            if own is None or own.is_relative_to(TORCH_DIRECTORY):
                yield name
            elif own.resolve() not in seen:
                yield from _opening_includes(own.resolve(), directories, seen)
    if position < len(text):
        yield None


def umbrella(source: Path, directories: Sequence[Path]) -> str | None:
    """The largest of PyTorch's headers that a source includes before anything that could affect it."""
    opening = set(iter(_opening_includes(source, directories, set()).__next__, None))
    return next((header for header, names in _UMBRELLAS.items() if opening.intersection(names)), None)
