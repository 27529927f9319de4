"""Tensors that leave the process, or come into it."""

import io
import pickle

import pytest
import safetensors.torch
import torch
from torch import nn
from torch.testing import assert_close

GPU = torch.device("cuda", 0)


def double_in_place(tensor):
    tensor *= 2
    assert torch.ones(1 << 20).sum() == 1 << 20


def test_another_process_shares_a_tensor():
    x = torch.ones(1 << 16, device="cuda")
    view = x[:2]
    with torch.multiprocessing.get_context("fork").Pool(1) as pool:
        pool.apply(double_in_place, (x[1:],))
    assert view.tolist() == [1, 2]


def saved_on_a_gpu(value, monkeypatch, **options):
    file = io.BytesIO()
    with monkeypatch.context() as patch:
        patch.setattr(torch.serialization, "location_tag", lambda storage: "cuda:3")
        torch.save(value, file, **options)
    assert b"cuda:3" in file.getvalue()
    return file.getvalue()


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize(
    ("location", "on_gpu"),
    [
        (None, True),
        ("cuda", True),
        (GPU, True),
        ({"cuda:3": "cuda:0"}, True),
        (lambda storage, _: storage.cuda(0), True),
        ("cpu", False),
    ],
)
@pytest.mark.filterwarnings("ignore:TypedStorage")
def test_checkpoints(location, on_gpu, zipped, monkeypatch):
    saved = saved_on_a_gpu({"w": torch.arange(3)}, monkeypatch, _use_new_zipfile_serialization=zipped)
    loaded = torch.load(io.BytesIO(saved), map_location=location)["w"]
    assert (loaded.tolist(), loaded.is_cuda) == ([0, 1, 2], on_gpu)


@pytest.mark.parametrize("device", ["cuda", "cuda:0", 0])
def test_safetensors(device, tmp_path):
    safetensors.torch.save_file({"w": torch.arange(3, device="cuda")}, tmp_path / "w")
    loaded = safetensors.torch.load_file(tmp_path / "w", device=device)["w"]
    assert (loaded.tolist(), loaded.is_cuda) == ([0, 1, 2], True)
    with safetensors.safe_open(tmp_path / "w", "pt", device=device) as file:
        assert file.get_slice("w")[1:].tolist() == [1, 2]


def test_what_is_saved_names_its_device():
    file = io.BytesIO()
    torch.save(nn.Linear(2, 2).cuda(1), file)
    assert b"unwarp" not in file.getvalue()
    assert torch.load(io.BytesIO(file.getvalue()), weights_only=False).weight.device == torch.device(1)
    x = torch.arange(3, device="cuda")
    assert_close(pickle.loads(pickle.dumps(x)), x)


def shifted(x):
    return x.float() + torch.ones(2, device=x.device)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_torchscript_and_fx():
    x = torch.ones(2, device="cuda")
    file = io.BytesIO()
    torch.jit.save(torch.jit.script(shifted), file)
    file.seek(0)
    for function in (
        torch.jit.load(file, "cuda"),
        torch.jit.trace(shifted, x),
        torch.fx.symbolic_trace(shifted),
    ):
        assert function(x).tolist() == [2, 2]


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")
@pytest.mark.parametrize(
    ("layer", "shape"),
    [
        (nn.Conv2d(16, 32, 3), (2, 16, 9, 9)),
        (nn.ConvTranspose3d(2, 2, 2), (1, 2, 3, 3, 3)),
        (nn.LSTMCell(4, 4), (3, 4)),
        (nn.GRU(4, 4), (2, 3, 4)),
        (nn.TransformerEncoderLayer(8, 2, 8), (5, 3, 8)),
    ],
)
def test_a_trace_follows_new_inputs(layer, shape):
    layer, (first, second) = layer.cuda().eval().requires_grad_(False), torch.randn(2, *shape, device="cuda")
    assert_close(torch.jit.trace(layer, first, check_trace=False)(second), layer(second))
