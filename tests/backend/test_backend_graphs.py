"""What callers can observe besides values: strides, aliasing, mutation, fresh weights, shapes and reports."""

import copy
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import torch
from torch import nn
from torch.nn import functional as F

from unwarp.torch import reports
from unwarp.torch.backend import report
from unwarp.torch.backend.arena import Arena
from unwarp.torch.backend.operators import launch


def block():
    layers = nn.Conv2d(3, 32, 3, padding=1), nn.BatchNorm2d(32), nn.ReLU(inplace=True)
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(128, 5))


def test_no_way_of_changing_a_weight_gives_a_stale_answer():
    model, x = block().eval(), torch.randn(2, 3, 9, 9)
    compiled, shared = torch.compile(model, backend="unwarp"), model[0].weight.detach().numpy()
    changes = [
        lambda: None,
        lambda: model[0].weight.mul_(2),
        lambda: model[0].weight.data.neg_(),
        lambda: shared.__setitem__((1, 2, 0, 1), 9),
        lambda: model[1].running_var.data.fill_(3),
        lambda: model[5].weight.data[2].zero_(),
        lambda: model.load_state_dict(block().state_dict()),
        lambda: setattr(model[0].weight, "data", torch.randn(32, 3, 3, 3)),
    ]
    with torch.no_grad(), report() as ran:
        for change in changes:
            change()
            torch.testing.assert_close(compiled(x), model(x), rtol=1e-4, atol=1e-4)
    assert ("convolution + batch_norm + relu", "library", len(changes)) in [row[:3] for row in ran.rows]


def test_one_graph_serves_many_sizes(compare):
    comparison = compare(block(), dynamic=True)
    comparison(torch.randn(4, 3, 9, 12))
    with torch.compiler.set_stance("fail_on_recompile"):
        for shape in (7, 3, 20, 6), (2, 3, 31, 33):
            assert "convolution" in comparison(torch.randn(shape)).ours


def test_outputs_keep_their_strides_and_aliases(compare):
    def outputs(x, weight):
        y = F.conv2d(x, weight).relu()
        return y, y.view(2, -1), y[1:, ::2].transpose(1, 2), y.clone(), x[0], y.as_strided((5, 5), (7, 2), 3)

    comparison = compare(outputs)
    x, weight = torch.randn(2, 3, 40, 40), torch.randn(8, 3, 3, 3)
    comparison(x, weight.clone().requires_grad_())
    with torch.inference_mode():
        comparison(x, weight)
        whole, flat, part, separate, first, _ = comparison.compiled(x, weight)
        whole.fill_(7)
    assert (flat == 7).all() and (part == 7).all() and not (separate == 7).all()
    assert first.data_ptr() == x.data_ptr()
    assert whole.untyped_storage().resizable()


@torch.library.custom_op("unwarp_tests::in_memory_order", mutates_args=())
def in_memory_order(x: torch.Tensor) -> torch.Tensor:
    return x.view(-1).clone()


in_memory_order.register_fake(lambda x: x.new_empty(x.numel()))


def test_other_operators_and_dtypes_fall_back(compare):
    def mixed(x, weight, counts):
        y = F.conv2d(x, weight, padding=1)
        larger = F.interpolate(torch.cat([y, F.group_norm(y, 2)], 1), scale_factor=2)
        others = y.double().exp(), counts + 1, y * counts, y.cumsum(1), x[:0] * 2, y.bfloat16().relu()
        return larger, others, in_memory_order(y.detach()), F.dropout(y, 0.5), torch.randn_like(y)

    weight = torch.randn(4, 3, 3, 3) / 8
    ran = compare(mixed, 1e-2)(torch.randn(2, 3, 6, 5, requires_grad=True), weight, torch.arange(5))
    assert {"exp", "cumsum", "native_group_norm", "in_memory_order"} <= ran.pytorch
    assert "convolution" in ran.ours


def test_interpolation_stays_whole(compare):
    def resized(x):
        x = F.max_pool2d(x, 2)
        return (
            F.interpolate(x, scale_factor=2),
            F.interpolate(x, (5, x.shape[3] + 1), mode="bilinear", align_corners=True),
            F.interpolate(x, scale_factor=(1.7, 0.6), mode="bicubic"),
            F.interpolate(x, scale_factor=1.3, mode="nearest-exact", recompute_scale_factor=True),
        )

    comparison = compare(resized, dynamic=True)
    for shape in (2, 5, 12, 14), (3, 5, 19, 22):
        assert comparison(torch.randn(shape, requires_grad=True)).pytorch == {
            "interpolate",
            "interpolate_backward",
        }


def test_writes_to_inputs_and_graph_breaks(compare):
    def swap(x, y, weight):
        before = x.clone()
        x.copy_(F.conv2d(y, weight) + x)
        y[:, 1:].mul_(before[:, :2])
        torch._dynamo.graph_break()
        return before * x, F.max_pool2d(y, 2).mul_(x.shape[0])

    compare(swap, fullgraph=False)(torch.randn(2, 3, 4, 4), torch.randn(2, 3, 4, 4), torch.randn(3, 3, 1, 1))


def test_calls_that_overlap_keep_their_own_buffers():
    model = block()
    eager, compiled = copy.deepcopy(model), torch.compile(model, backend="unwarp")
    batches = list(torch.randn(4, 2, 3, 24, 24))
    compiled(batches[0])
    for each in (eager, compiled):
        with ThreadPoolExecutor(2) as pool:
            losses = list(pool.map(lambda x, each=each: each(x).square().sum(), batches))
        for loss in losses:
            loss.backward(retain_graph=loss is losses[-1])
        losses[-1].backward()
    torch.testing.assert_close(model[0].weight.grad, eager[0].weight.grad, rtol=1e-3, atol=1e-3)


def test_a_tape_follows_new_tensors_that_alias_differently():
    def shifted(x, y, weight):
        return F.conv2d(x, weight) + F.conv2d(y, weight).relu(), x[1:] * 2

    compiled, weight = torch.compile(shifted, backend="unwarp"), torch.randn(4, 3, 1, 1)
    memory = torch.randn(9, 3, 50, 50)
    starts = [(0, 0), (0, 0), (0, 0), (1, 5), (7, 2), (3, 3)]
    inputs = [(memory[i : i + 2], memory[j : j + 2], weight) for i, j in starts]
    torch.testing.assert_close([compiled(*each) for each in inputs], [shifted(*each) for each in inputs])


def test_the_arena_reuses_a_block_only_after_its_last_view_dies(monkeypatch):
    arena = Arena()
    first, second = arena.flat(1 << 20, torch.float32), arena.flat(1 << 20, torch.float32)
    start, view = first.data_ptr(), first[5:].detach().numpy()
    del first, second
    assert arena.flat(1 << 20, torch.float32).data_ptr() != start
    del view
    merged = arena.flat(2 << 20, torch.float32).fill_(3)
    assert merged.data_ptr() == start
    arena.flat(8 << 20, torch.float32).fill_(5)
    monkeypatch.setattr("unwarp.torch.backend.arena._TRIM_INTERVAL_SECONDS", 0)
    arena.trim_if_due()
    arena.trim_if_due()
    assert (merged == 3).all() and not arena.flat(8 << 20, torch.float32).any()


def test_the_report_names_places_and_shares():
    compiled = torch.compile(lambda x: (x @ x).softmax(-1).cumsum(0), backend="unwarp")
    with report() as ran:
        assert str(ran) == "no operator ran in a compiled graph or on the device"
        compiled(torch.randn(8, 8))
    compiled(torch.randn(8, 8))
    assert {row[:3] for row in ran.rows} >= {
        ("mm", "library", 1),
        ("softmax", "kernel", 1),
        ("aten.cumsum", "pytorch", 1),
    }
    assert sum(row.share for row in ran.rows) == pytest.approx(1)
    assert 0 < ran.share < 1 and f"{ran.share:.1%}" in str(ran).splitlines()[-1]


def test_the_report_leaves_out_compilation(monkeypatch):
    now, load = [0.0], launch._module

    def load_slowly(*names):
        now[0] += 60
        return load(*names)

    monkeypatch.setattr(reports, "time", SimpleNamespace(perf_counter=lambda: now[0]))
    monkeypatch.setattr(launch, "_module", load_slowly)
    with report() as ran:
        torch.compile(lambda x: x.softmax(-1), backend="unwarp")(torch.randn(4099, 67))
    assert now[0] > 0 and {row.seconds for row in ran.rows if row.place == "kernel"} == {0}


def test_an_unknown_option_is_refused():
    with pytest.raises(Exception, match="no option 'max_autotune'"):
        torch.compile(torch.relu, backend="unwarp", options={"max_autotune": True})(torch.ones(2))
