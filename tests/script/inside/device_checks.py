"""Runs under `python -m unwarp.torch -m pytest`, with two devices."""

import copy
import io
import pickle
import threading
import time
import warnings

import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn
from torch.nn import functional
from torch.testing import assert_close
from torch.utils.data import DataLoader, TensorDataset

import unwarp

GPU = torch.device("cuda", 0)
SPELLINGS = ["cuda", "cuda:0", 0, torch.device("cuda"), torch.device("cuda:0"), torch.device(0)]
pytestmark = pytest.mark.filterwarnings(
    "error::UserWarning", "ignore:.*(beta state|experimental|prototype|deprecated)"
)


def test_queries():
    assert torch.cuda.is_available() and torch.accelerator.is_available()
    assert torch.accelerator.current_accelerator() == torch.device("cuda")
    assert (torch.cuda.device_count(), torch.cuda.current_device()) == (2, 0)
    assert (
        torch.cuda.get_device_name(0) == torch.cuda.get_device_properties("cuda").name == "unwarp CPU device"
    )
    assert torch.cuda.get_device_capability() == (7, 5)
    assert torch.version.cuda == "12.0"
    assert torch.get_device_module() is torch.cuda
    torch.cuda.set_device(0)
    with torch.cuda.device(GPU), torch.cuda.nvtx.range("step"):
        torch.cuda.synchronize()
    torch.backends.cudnn.benchmark = torch.backends.cuda.matmul.allow_tf32 = True
    with torch.backends.cudnn.flags(enabled=True, deterministic=True):
        assert torch.backends.cudnn.deterministic
    assert torch.backends.cudnn.is_available() and torch.backends.cudnn.benchmark
    torch.backends.cudnn.benchmark = False


@pytest.mark.parametrize("device", SPELLINGS)
def test_every_way_to_the_gpu(device):
    host = torch.ones(2, 2)
    made = [
        host.to(device),
        host.to(device=device, dtype=torch.float64, non_blocking=True),
        host.to(device, torch.int32),
        host.cuda(device),
        host.new_zeros(3, device=device),
        torch.zeros(3, device=device),
        torch.tensor([1, 2], device=device),
        torch.as_tensor(host, device=device),
        torch.arange(4, device=device),
        torch.randint(5, (2,), device=device),
        torch.normal(0.0, 1.0, (2,), device=device),
        torch.randn(2, device=device, generator=torch.Generator(device)),
        torch.full_like(host, 2, device=device),
        torch.fft.fftfreq(4, device=device),
        torch.signal.windows.hann(4, device=device),
        torch.eye(2).to_sparse().to(device),
        nn.Linear(2, 2, device=device).weight,
        nn.Linear(2, 2).to(device).weight,
        nn.Linear(2, 2).to(device=device).bias,
        nn.BatchNorm1d(2).cuda(device).running_mean,
        nn.Linear(2, 2, device="meta").to_empty(device=device).weight,
        nn.LazyLinear(2).to(device)(host.cuda()),
    ]
    for tensor in made:
        assert (tensor.device, tensor.is_cuda, tensor.is_cpu, tensor.get_device()) == (GPU, True, False, 0)
    assert host.device == torch.device("cpu")


def test_places_follow_the_data():
    host, gpu = torch.ones(2, 2), torch.ones(2, 2, device="cuda")
    for source in (host, gpu):
        derived = [source[0], source.t(), source.clone(), source.double(), source.to(torch.int8)]
        derived += [
            torch.zeros_like(source),
            source.new_ones(1),
            torch.ones(1).to(source),
            copy.deepcopy(source),
        ]
        derived += [torch.ones(1).type_as(source), torch.ones(1, device=source.device), nn.Parameter(source)]
        assert [tensor.device for tensor in derived] == [source.device] * len(derived)
    assert (gpu @ gpu + 1).is_cuda
    assert not any(t.is_cuda for t in ((gpu + 1).cpu(), gpu.to("cpu"), torch.from_numpy(np.ones(2))))
    model = nn.Linear(2, 2)
    assert not model(host).is_cuda and not copy.deepcopy(model).weight.is_cuda
    assert model.cuda()(gpu).is_cuda and copy.deepcopy(model).weight.is_cuda
    assert not model.to(torch.device("cpu")).weight.is_cuda
    assert torch.ones(1, device="meta").device.type == "meta"


def test_moves_copy_and_staying_does_not():
    array = np.zeros(3, np.float32)
    for host in (torch.zeros(3), torch.zeros(3) * 2, torch.from_numpy(array)):
        for moved in (host.cuda(), host.to("cuda"), torch.as_tensor(host, device="cuda")):
            moved += 1
            assert moved.cuda() is moved and moved.to(GPU) is moved and torch.as_tensor(moved) is moved
        assert host.sum() == 0
    torch.as_tensor(array, device="cuda").add_(1)
    torch.cuda.FloatTensor(array).add_(1)
    assert array.sum() == 0
    torch.as_tensor(array).add_(1)
    assert array.sum() == 3

    model = nn.Linear(2, 2).cuda()
    best = {name: value.cpu() for name, value in model.state_dict().items()}
    nn.init.zeros_(model.weight)
    assert best["weight"].abs().sum() > 0
    assert best["weight"].cpu() is best["weight"]
    total = torch.ones(4, device="cuda") * 0
    assert total.to("cuda") is total


def test_gradients_cross_a_move():
    host = torch.ones(2, requires_grad=True)
    (host.cuda() * 3).cpu().sum().backward()
    assert host.grad.tolist() == [3, 3]
    leaf = (torch.ones(2, device="cuda") * 2).requires_grad_().to("cuda")
    leaf.sum().backward()
    assert leaf.grad.tolist() == [1, 1]


def test_default_device():
    with torch.device("cuda"):
        assert torch.ones(1).is_cuda and nn.Linear(1, 1).weight.is_cuda and torch.get_default_device() == GPU
        assert not torch.ones(1, device="cpu").is_cuda
    torch.set_default_device("cuda")
    assert torch.tensor([1]).is_cuda and torch.get_default_device() == GPU
    with torch.device("meta"):
        assert torch.ones(1).is_meta
    assert len(list(DataLoader(range(4), shuffle=True, generator=torch.Generator("cuda")))) == 4
    torch.set_default_device(None)
    assert not torch.ones(1).is_cuda


def test_legacy_types():
    tensor = torch.cuda.LongTensor([1, 2])
    assert (
        tensor.is_cuda
        and tensor.type() == "torch.cuda.LongTensor"
        and isinstance(tensor, torch.cuda.LongTensor)
    )
    assert not isinstance(tensor.cpu(), torch.cuda.LongTensor)
    assert torch.ones(1).type(torch.cuda.HalfTensor).type() == "torch.cuda.HalfTensor"
    assert torch.ones(1).type(tensor.type()).is_cuda
    assert tensor.type(torch.FloatTensor).type() == "torch.FloatTensor"
    torch.set_default_tensor_type("torch.cuda.DoubleTensor")
    assert torch.ones(1).type() == "torch.cuda.DoubleTensor"
    with warnings.catch_warnings(action="ignore"):
        torch.set_default_tensor_type(torch.FloatTensor)
    assert torch.ones(1).type() == "torch.FloatTensor"


def test_a_seed_gives_plain_pytorchs_numbers():
    def draws(device):
        torch.manual_seed(3)
        torch.cuda.manual_seed_all(3)
        ones = torch.ones(50, device=device)
        return [torch.rand(4), torch.randn(4, device=device), functional.dropout(ones), torch.randperm(9)]

    assert_close(draws("cuda"), draws("cpu"), check_device=False)
    own = [torch.Generator(side).manual_seed(3) for side in ("cuda", "cpu")]
    assert_close(*(torch.rand(4, device=each.device, generator=each).cpu() for each in own))
    with pytest.raises(RuntimeError, match="Expected a 'cuda' device type for generator"):
        torch.rand(1, device="cuda", generator=own[1])


def test_seeding_one_side_leaves_the_other_alone():
    def draws(host_seed, device_seed):
        torch.manual_seed(host_seed)
        torch.cuda.manual_seed(device_seed)
        x = torch.ones(5, 2, 8, device="cuda")
        layers = nn.GRU(8, 8, 2, dropout=0.5, device="cuda")
        on_device = torch.cat([functional.dropout(x), layers(x)[0]])
        return torch.rand(4).tolist(), on_device.tolist()

    first, second, third = draws(0, 1000), draws(0, 1001), draws(1, 1000)
    assert first[0] == second[0] != third[0] and first[1] == third[1] != second[1]
    torch.manual_seed(0)
    state, seen = torch.get_rng_state(), set()
    for _ in range(3):
        torch.set_rng_state(state)
        seen.add(torch.rand(1, device="cuda").item())
    assert len(seen) == 3


@pytest.mark.parametrize("device_seed", [3, 4])
def test_saved_random_states(device_seed):
    def draws():
        return [torch.rand(4, device=side) for side in ("cpu", "cuda", "cpu", "cuda")]

    torch.manual_seed(3)
    torch.cuda.manual_seed(device_seed)
    draws()
    restorers = [
        (torch.set_rng_state, torch.get_rng_state()),
        (torch.cuda.set_rng_state, torch.cuda.get_rng_state()),
    ]
    with torch.random.fork_rng([0]):
        expected = draws()
    for order in (restorers, restorers[::-1]):
        assert_close(draws(), expected)
        for restore, state in order:
            restore(state)
    assert_close(draws(), expected)
    torch.cuda.set_rng_state(torch.tensor([3, 40]).view(torch.uint8))
    assert torch.cuda.initial_seed() == 3


def test_mixing_sides_is_an_error():
    host, gpu = torch.ones(2, 2), torch.ones(2, 2, device="cuda")
    for mix in (
        lambda: host + gpu,
        lambda: gpu @ host,
        lambda: torch.cat([gpu, host]),
        lambda: gpu + gpu.to(1),
        lambda: host.sum().add_(gpu.sum()),
        lambda: host[gpu.long()],
        lambda: torch.add(gpu, gpu, out=host),
        lambda: nn.Conv1d(2, 2, 1).cuda()(host),
        lambda: nn.LSTM(2, 2).cuda()(gpu, (host[:1], host[:1])),
    ):
        with pytest.raises(RuntimeError, match="same device"):
            mix()
    with pytest.raises(TypeError, match="cuda:0"):
        gpu.numpy()
    assert (gpu * host.sum())[host.long()].device == GPU and "device='cuda:0'" in repr(gpu)


def test_views_and_resizing_share_memory():
    x = torch.arange(6.0, device="cuda")
    view = x.view(2, 3).t()
    view[0].add_(10)
    assert x.tolist() == [10, 1, 2, 13, 4, 5]
    with pytest.raises(RuntimeError, match="single memory location"):
        x[1:].copy_(x[:-1])
    assert x.resize_(1 << 20) is x and view.data_ptr() == x.data_ptr() and view[0].tolist() == [10, 13]
    out = torch.empty(0, device="cuda")
    assert torch.add(view, 1, out=out) is out and out[0].tolist() == [11, 14]
    assert out.set_(x[:2]).is_set_to(x[:2]) and out.set_().device == GPU and not out.numel()
    x.untyped_storage().resize_(24)
    assert view.untyped_storage().nbytes() == 24 and view[0].tolist() == [10, 13]
    lazy = torch._lazy_clone(view).add_(1)
    assert (lazy - view).eq(1).all()
    assert torch.from_dlpack(view).data_ptr() == view.data_ptr()
    torch.from_dlpack(view).zero_()
    assert not view.any()


def test_sparse_nested_and_quantized_tensors():
    def results(side):
        dense = torch.tensor([[0.0, 2], [3, 0]], device=side)
        coo, csr = dense.to_sparse(), dense.to_sparse_csr()
        coo.add_(torch.eye(2, device=side).to_sparse())
        csr.values().mul_(2)
        nested = torch.nested.nested_tensor([dense[:1], dense], device=side)
        jagged = torch.nested.nested_tensor([dense[:1], dense], layout=torch.jagged)
        small = torch.quantize_per_tensor(dense, 0.5, 0, torch.qint8)
        made = [
            coo @ dense,
            coo.coalesce(),
            csr @ dense,
            csr.to_dense(),
            small.dequantize(),
            small.int_repr(),
        ]
        made += [coo.cpu().to(side), csr.cpu().to(side), torch.zeros(2, layout=torch.sparse_coo, device=side)]
        return [
            *made,
            *(nested * 2).cpu().to(side).unbind(),
            nested.to_padded_tensor(0),
            jagged.sin().values(),
        ]

    found = results("cuda")
    assert all(each.device == GPU for each in found)
    assert_close([each.cpu() for each in found], results("cpu"))


def test_the_gradient_of_a_sparse_maximum():
    x = torch.tensor([[1.0], [2.0]], device="cuda", requires_grad=True)
    torch.sparse.mm(torch.ones(1, 2, device="cuda").to_sparse_csr(), x, "amax").sum().backward()
    assert x.grad.tolist() == [[0], [1]]


def test_several_devices():
    x = torch.ones(3, device="cuda:1", requires_grad=True)
    with torch.cuda.device(1):
        assert torch.ones(1).cuda().device == x.device and torch.cuda.current_stream().device == x.device
    (x.to(0) * 2).sum().backward()
    assert x.grad.device == x.device and torch.cuda.current_device() == 0 and torch.cuda.memory_allocated(1)
    with pytest.raises(RuntimeError, match=r"invalid device ordinal\n.*UNWARP_DEVICES"):
        torch.ones(1, device="cuda:2")
    host, batch = nn.Linear(3, 2), torch.randn(5, 3)
    parallel = nn.DataParallel(copy.deepcopy(host).cuda())
    for model in (host, parallel):
        model(batch).square().sum().backward()
    assert_close(parallel.module.weight.grad.cpu(), host.weight.grad)


def test_streams_and_events():
    side = torch.cuda.Stream()
    start, end = torch.cuda.Event(enable_timing=True), torch.Event(enable_timing=True)
    with pytest.raises(ValueError, match="recorded"):
        start.elapsed_time(end)
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        assert torch.cuda.current_stream() == side
        start.record()
        time.sleep(0.01)
        torch.ones(1, device="cuda").record_stream(side)
        side.record_event(end).synchronize()
    assert torch.cuda.current_stream() == torch.cuda.default_stream()
    assert end.query() and start.elapsed_time(end) >= 10
    side.wait_event(later := side.record_event(torch.cuda.Event(enable_timing=True)))
    assert start.elapsed_time(later) >= 10


def test_memory_statistics():
    before = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    host = torch.ones(1 << 20)
    tensors = [host.cuda()]
    tensors += [tensors[0] * 2, tensors[0][1:]]
    assert torch.cuda.memory_allocated() - before == 8 << 20
    del tensors
    torch.cuda.empty_cache()
    assert torch.cuda.memory_allocated() == before
    assert torch.cuda.max_memory_allocated() >= before + (8 << 20)
    free, total = torch.cuda.mem_get_info()
    assert 0 < free <= total == torch.cuda.get_device_properties(0).total_memory
    assert "Allocated memory" in torch.cuda.memory_summary()
    with pytest.raises(torch.OutOfMemoryError):
        torch.empty(1 << 50, device="cuda")


@pytest.mark.parametrize("workers", [0, 1])
def test_pinned_memory(workers):
    assert torch.empty(2, pin_memory=True).is_pinned() and torch.ones(2).pin_memory().is_pinned()
    assert not torch.ones(2).is_pinned()
    batches = list(DataLoader(TensorDataset(torch.arange(4)), 2, pin_memory=True, num_workers=workers))
    assert [batch.cuda(non_blocking=True).tolist() for (batch,) in batches] == [[0, 1], [2, 3]]
    assert all(batch.is_pinned() and not batch.is_cuda for (batch,) in batches)


def test_other_threads():
    x = torch.ones(1, device="cuda", requires_grad=True)
    thread = threading.Thread(target=lambda: (x * 2).backward())
    thread.start()
    thread.join()
    assert x.grad.item() == 2


class InFloat32(torch.autograd.Function):
    @staticmethod
    @torch.amp.custom_fwd(device_type="cuda", cast_inputs=torch.float32)
    def forward(ctx, x):
        return x * 2


def test_autocast():
    layer, x = nn.Linear(4, 4).cuda(), torch.ones(2, 4, device="cuda")
    with torch.autocast("cuda"):
        y = layer(x)
        assert y.dtype == torch.float16 and torch.is_autocast_enabled()
        assert (y * 0 + 20).exp().isfinite().all()
        for result in (y.softmax(1), y.sum(), functional.layer_norm(y, [4]), InFloat32.apply(y), y**2):
            assert result.dtype == torch.float32
        with torch.autocast(x.device.type, enabled=False):
            assert layer(x).dtype == torch.float32
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        assert torch.cuda.amp.autocast(dtype=torch.bfloat16)(layer)(x).dtype == torch.bfloat16
    assert layer(x).dtype == torch.float32 and y.sum().dtype == torch.float16


def test_autocast_has_cudas_lists_and_spares_the_host():
    x, host = torch.randn(4, 8, device="cuda"), torch.full((1, 64), 100.0)
    y, lstm = x.half(), nn.LSTM(8, 8).cuda()
    with torch.autocast("cuda"):
        narrow = (
            torch.mv(y, x[0]),
            torch.linalg.multi_dot([y, x.T, x]),
            lstm(x)[0],
            nn.GRUCell(8, 8).cuda()(x),
        )
        wide = torch.dot(y[0], x[0]), x.scatter_add(0, torch.zeros_like(x, dtype=torch.long), y)
        assert (host @ host.T).item() == 640000
    assert {each.dtype for each in narrow} == {torch.float16} and {each.dtype for each in wide} == {
        torch.float32
    }
    narrow[2].float().sum().backward()
    assert lstm.weight_hh_l0.grad.dtype == torch.float32


@pytest.mark.parametrize("options", [{"fused": True}, {"foreach": True}, {"capturable": True}])
def test_scaler_and_optimizers(options):
    weight = nn.Parameter(torch.ones(2, device="cuda"))
    optimizer, scaler = (
        torch.optim.Adam([weight], lr=0.5, **options),
        torch.amp.GradScaler("cuda", init_scale=8),
    )
    for factor, expected, scale in ((float("inf"), 1, 4), (1, 0.5, 4)):
        optimizer.zero_grad()
        scaler.scale(weight.sum() * factor).backward()
        scaler.step(optimizer)
        scaler.update()
        assert (weight[0].item(), scaler.get_scale()) == (pytest.approx(expected, 1e-4), scale)


def test_histogram_of_integers():
    counts = torch.histc(torch.tensor([0, 2, 2], dtype=torch.int32, device="cuda"), bins=3, min=0, max=2)
    assert (counts.tolist(), counts.dtype) == ([1, 0, 2], torch.int32)


def test_attention_kernels_of_the_gpu():
    q = torch.randn(1, 2, 4, 8, device="cuda")
    expected = functional.scaled_dot_product_attention(q, q, q)
    with nn.attention.sdpa_kernel(nn.attention.SDPBackend.EFFICIENT_ATTENTION):
        torch.testing.assert_close(functional.scaled_dot_product_attention(q, q, q), expected)


def test_half_types_have_the_operators_of_a_gpu():
    x = torch.randn(4, 8, device="cuda")
    half = x.half().requires_grad_()
    assert_close(torch.fft.rfft(half).to(torch.complex64), torch.fft.rfft(x), atol=0.02, rtol=0)
    assert_close(torch.mm(half.detach(), half.detach().T, torch.float32), half.float() @ half.float().T)
    pooled = functional.avg_pool3d(half.view(1, 2, 2, 8), 2)
    assert_close(pooled, functional.avg_pool3d(half.float().view(1, 2, 2, 8), 2).half())
    (half.log_softmax(1, torch.float32)[0, 0] + pooled.sum()).backward()
    assert half.grad.dtype == torch.float16


def test_the_profiler():
    activities = [torch.profiler.ProfilerActivity.CPU, torch.profiler.ProfilerActivity.CUDA]
    with warnings.catch_warnings(action="ignore"), torch.profiler.profile(activities=activities) as profile:
        torch.ones(2, device="cuda").exp()
    assert "aten::exp" in profile.key_averages().table(sort_by="cuda_time_total")


def test_kernels_and_operators_of_unwarp_take_the_devices_tensors():
    x = torch.ones(4, device="cuda")
    unwarp.compile("__global__ void twice(float* x) { x[threadIdx.x] *= 2; }").twice[1, 4](x)
    assert unwarp.ops.add(x, x).tolist() == [4] * 4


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


@pytest.mark.parametrize(
    ("use", "named"),
    [
        (lambda: torch.cuda.CUDAGraph(), "torch.cuda.CUDAGraph"),
        (lambda: torch.cuda.make_graphed_callables(abs, ()), "CUDA graphs"),
        (lambda: torch.cuda.utilization(), "torch.cuda.utilization"),
        (lambda: torch.cuda.current_blas_handle(), "torch.cuda.current_blas_handle"),
    ],
)
def test_refusals(use, named):
    with pytest.raises(NotImplementedError, match=f"unwarp: .*{named}"):
        use()
