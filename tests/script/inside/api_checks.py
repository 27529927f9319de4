"""What `torch.cuda` offers besides tensors."""

import threading
import time
import warnings

import pytest
import torch
from torch.utils.data import DataLoader, TensorDataset
from torch.utils.flop_counter import FlopCounterMode

GPU = torch.device("cuda", 0)


def test_queries():
    assert torch.cuda.is_available() and torch.accelerator.is_available()
    assert torch.accelerator.current_accelerator() == torch.device("cuda")
    assert (torch.cuda.device_count(), torch.cuda.current_device()) == (2, 0)
    assert (
        torch.cuda.get_device_name(0) == torch.cuda.get_device_properties("cuda").name == "unwarp CPU device"
    )
    assert torch.cuda.get_device_capability() == (7, 5)
    assert torch.version.cuda == "12.0" or "+cpu" not in torch.__version__
    assert torch.get_device_module() is torch.cuda
    torch.cuda.set_device(0)
    torch.backends.cuda.cufft_plan_cache.clear()
    with torch.cuda.device(GPU), torch.cuda.nvtx.range("step"):
        torch.cuda.synchronize()
    torch.backends.cudnn.benchmark = torch.backends.cuda.matmul.allow_tf32 = True
    with torch.backends.cudnn.flags(enabled=True, deterministic=True):
        assert torch.backends.cudnn.deterministic
    assert torch.backends.cudnn.is_available() and torch.backends.cudnn.benchmark
    torch.backends.cudnn.benchmark = False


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


def test_attention_is_counted():
    q = torch.ones(1, 2, 16, 8, device="cuda", requires_grad=True)
    with FlopCounterMode(display=False) as counter:
        torch.nn.functional.scaled_dot_product_attention(q, q, q).sum().backward()
    assert counter.get_total_flops() == (2 + 5) * 2 * q.numel() * 16


def test_the_profiler():
    activities = [torch.profiler.ProfilerActivity.CPU, torch.profiler.ProfilerActivity.CUDA]
    with warnings.catch_warnings(action="ignore"), torch.profiler.profile(activities=activities) as profile:
        torch.ones(2, device="cuda").exp()
    assert "aten::exp" in profile.key_averages().table(sort_by="cuda_time_total")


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
