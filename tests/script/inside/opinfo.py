"""Compares the device with the CPU on the samples of PyTorch's OpInfo database.

    python -m unwarp.torch tests/script/inside/opinfo.py [--samples N] [--dtype TYPE] [OPERATOR ...]

It covers results, gradients, out= and the forms in place.
Prints each operator that departs from the CPU, and fails if there is one.
"""

import argparse
import itertools
import random
import sys
import warnings

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils import _pytree as pytree

from unwarp.torch.device import on_host

UNDEFINED_VALUES = {
    "empty",
    "empty_like",
    "empty_strided",
    "empty_permuted",
    "new_empty",
    "new_empty_strided",
}
# A GPU sums half types in float32, and some of the CPU's kernels do not.
TOLERANCES = {torch.float16: 2e-2, torch.bfloat16: 1e-1}


def copy_to(side, value):
    """With its strides and all of its storage. What the sample put on the host stays there."""
    if isinstance(value, str | torch.device) and str(value).startswith("cuda"):
        return side
    if not isinstance(value, torch.Tensor):
        return value
    side = side if value.is_cuda else "cpu"
    if value.layout != torch.strided or value.is_conj():
        made = value.detach().to(side, copy=True)
    else:
        whole = torch.empty(0, dtype=value.dtype).set_(on_host(value).untyped_storage()).to(side, copy=True)
        made = whole.as_strided(value.shape, value.stride(), value.storage_offset()).detach()
    return made.requires_grad_(value.requires_grad)


def tensors_in(values):
    return [each for each in pytree.tree_leaves(values) if isinstance(each, torch.Tensor)]


def observe(op, sample, side, form):
    given = (sample.input, sample.args, sample.kwargs)
    first, args, kwargs = given = pytree.tree_map(lambda each: copy_to(side, each), given)
    torch.manual_seed(0)
    if form != "plain":
        with torch.no_grad():
            if form == "in place":
                return op.inplace_variant(first, *args, **kwargs), first
            out = pytree.tree_map(lambda each: each.new_empty(0), op(first, *args, **kwargs))
            out = out if isinstance(out, torch.Tensor) else tuple(out)
            return op(first, *args, **kwargs, out=out), out
    result = op(first, *args, **kwargs)
    tracked = [each for each in tensors_in(sample.output_process_fn_grad(result)) if each.requires_grad]
    leaves = [each for each in tensors_in(given) if each.requires_grad]
    if not (tracked and leaves):
        return result
    tracked = [each if each.layout == torch.strided else each.to_dense() for each in tracked]
    weights = [torch.randn(each.shape, dtype=each.dtype).to(each.device) for each in tracked]
    return result, torch.autograd.grad(tracked, leaves, weights, allow_unused=True)


def compare(op, sample, form, tolerance):
    """Whether there was a result to compare. What the CPU refuses is not asked of the device."""
    try:
        expected = observe(op, sample, "cpu", form)
    except Exception:
        return False
    found = observe(op, sample, "cuda", form)
    was_on_device = any(each.is_cuda for each in tensors_in((sample.input, sample.args)))
    for ours, theirs in zip(pytree.tree_leaves(found), pytree.tree_leaves(expected), strict=True):
        if not isinstance(theirs, torch.Tensor):
            assert repr(ours) == repr(theirs), f"{ours} is not {theirs}"
            continue
        assert ours.is_cuda or not was_on_device or stays_on_host(op, sample), "a result is on the host"
        if op.name in UNDEFINED_VALUES or op.name.startswith("resize"):
            assert (ours.shape, ours.stride()) == (theirs.shape, theirs.stride())
        else:
            torch.testing.assert_close(ours.cpu(), theirs, rtol=tolerance, atol=tolerance, equal_nan=True)
    return True


def stays_on_host(op, sample):
    return (
        op.name == "to"
        or sample.kwargs.get("device") == "cpu"
        or any(each.is_cpu for each in tensors_in((sample.input, sample.args, sample.kwargs)))
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("operators", nargs="*")
    parser.add_argument("--samples", type=int, help="of each operator, drawn with a fixed seed")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--verbose", action="store_true", help="name each operator, to find one that crashes")
    given = parser.parse_args()
    dtype, choose = getattr(torch, given.dtype), random.Random(0)
    warnings.simplefilter("ignore")
    chosen = [
        op for op in op_db if op.name in (given.operators or [op.name]) and op.supports_dtype(dtype, "cpu")
    ]
    failures = compared = 0
    for op in chosen:
        if given.verbose:
            print(op.full_name, flush=True)
        forms = ["plain", *["out"] * op.supports_out, *["in place"] * (op.inplace_variant is not None)]
        has_gradient = op.supports_autograd and dtype in op.supported_backward_dtypes("cpu")
        form = "making the samples"
        try:
            samples = op.sample_inputs("cuda", dtype, requires_grad=has_gradient)
            samples = list(itertools.islice(samples, given.samples and 4 * given.samples))
            samples = choose.sample(samples, min(given.samples or len(samples), len(samples)))
            for sample, form in itertools.product(samples, forms):
                compared += compare(op, sample, form, TOLERANCES.get(dtype, 1e-4))
        except Exception as error:
            failures += 1
            print(
                f"{op.full_name}, {form}: {type(error).__name__}: {' '.join(str(error).split())[:240]}",
                flush=True,
            )
    print(f"{len(chosen) - failures} of {len(chosen)} operators agree, in {compared} comparisons")
    sys.exit(failures > 0)


main()
