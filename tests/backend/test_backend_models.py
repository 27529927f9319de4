"""Whole models against PyTorch."""

import copy
import re

import pytest
import torch
import transformers
from torch import nn
from torch.nn import functional as F

from unwarp.torch.backend import report


@pytest.mark.thorough
def test_pretrained_resnet50_gives_pytorchs_logits():
    model = transformers.AutoModelForImageClassification.from_pretrained("microsoft/resnet-50").eval()
    compiled = torch.compile(model, backend="unwarp", fullgraph=True)
    with torch.no_grad(), report() as ran:
        for shape in (1, 3, 224, 224), (4, 3, 160, 97), (3, 3, 200, 256):
            images = torch.randn(shape)
            torch.testing.assert_close(compiled(images).logits, model(images).logits, rtol=0, atol=1e-3)
    left = {row.operator for row in ran.rows if row.place == "pytorch"}
    assert left <= {"aten.reshape", "aten.t", "aten.sym_size.int"}


def test_a_small_resnet_has_pytorchs_gradients_and_losses():
    config = transformers.ResNetConfig(embedding_size=16, hidden_sizes=[32, 64], depths=[2, 1], num_labels=10)
    eager = transformers.ResNetForImageClassification(config)
    ours = copy.deepcopy(eager)
    batches = list(zip(torch.randn(8, 8, 3, 32, 32), torch.randint(10, (8, 8)), strict=True))

    def train(model, call):
        optimizer, losses = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9), []
        for images, labels in batches:
            optimizer.zero_grad()
            losses.append(call(images, labels=labels).loss)
            losses[-1].backward()
            if len(losses) == 1:
                first = {name: each.grad.clone() for name, each in model.named_parameters()}
            optimizer.step()
        return first, torch.stack(losses)

    expected, found = train(eager, eager), train(ours, torch.compile(ours, backend="unwarp", fullgraph=True))
    torch.testing.assert_close(found[0], expected[0], rtol=1e-3, atol=1e-4)
    torch.testing.assert_close(found[1], expected[1], rtol=0, atol=5e-3)
    torch.testing.assert_close(dict(ours.named_buffers()), dict(eager.named_buffers()), rtol=1e-2, atol=1e-2)
    assert all(each.grad.stride() == each.stride() for each in ours.parameters())


@pytest.mark.thorough
def test_distilgpt2_gives_the_same_greedy_tokens():
    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2").eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained("distilbert/distilgpt2")
    prompt = tokenizer("The fastest way to run a kernel is", return_tensors="pt")
    expected = model.generate(**prompt, max_new_tokens=20, do_sample=False)
    model.forward = torch.compile(model.forward, backend="unwarp", dynamic=True)
    with report() as ran:
        assert torch.equal(model.generate(**prompt, max_new_tokens=20, do_sample=False), expected)
    assert ran.share > 0.5


class InvertedResidual(nn.Module):
    def __init__(self):
        super().__init__()
        self.widen = nn.Sequential(
            nn.Conv2d(10, 36, 1, bias=False), nn.BatchNorm2d(36), nn.ReLU6(inplace=True)
        )
        self.filter = nn.Sequential(nn.Conv2d(36, 36, 5, 1, 2, groups=36), nn.BatchNorm2d(36), nn.Hardswish())
        self.gate, self.narrow, self.dropout = nn.Conv2d(36, 36, 1), nn.Conv2d(36, 10, 1), nn.Dropout2d(0.2)

    def forward(self, x):
        y = self.filter(self.widen(x))
        y = self.narrow(y * F.hardsigmoid(self.gate(y.mean((2, 3), keepdim=True))))
        y += x
        return self.dropout(y)


@pytest.mark.parametrize("is_training", [True, False])
def test_a_depthwise_block(compare, is_training):
    with torch.set_grad_enabled(is_training):
        compare(InvertedResidual().train(is_training), 1e-3)(torch.randn(3, 10, 13, 9))


def test_a_transformer_layer_with_dropout(compare):
    layer = nn.TransformerEncoderLayer(24, 3, 50, activation="gelu", batch_first=True)
    assert {"layer_norm_backward", "softmax"} <= compare(layer)(
        torch.randn(2, 7, 24, requires_grad=True)
    ).ours


def test_the_manuals_example_runs(repository, capsys):
    example = re.search(r"```python\n(.*?)```", (repository / "docs/pytorch.md").read_text(), re.DOTALL)
    exec(example[1], {})
    assert re.search(r"library +convolution_backward_weight", capsys.readouterr().out)
