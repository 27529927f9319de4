"""Times the operator library beside its peers: python tools/time_ops.py [gemm] [linear] [matmul] [conv]

Contestants take turns, a whole list of shapes at a time, with a pause in which the last one's threads stop
spinning. A figure is the best of the rounds. XNNPACK takes part if Debian's libxnnpack0 is installed.
"""

import argparse
import ctypes.util
import os
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

# These would hold OpenBLAS to older kernels than it can run.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import numpy as np
import torch
from torch.nn import functional

from unwarp import ops, toolchain
from unwarp.build import shared_pool
from unwarp.build.cache import open_cache

RANDOM = np.random.default_rng(0)
PAUSE_SECONDS = 0.2
BATCHES = (1, 4, 16, 64, 256, 1000)
# Inputs and outputs.
LAYERS = ((256, 256), (784, 128), (512, 10), (768, 768), (768, 3072), (3072, 768), (2048, 1000), (4096, 4096))
# The input's side and channels, the output's channels, the kernel's side, the stride, and how many there are.
RESNET_50 = (
    *((224, 3, 64, 7, 2, 1), (56, 64, 64, 1, 1, 1), (56, 64, 64, 3, 1, 3), (56, 64, 256, 1, 1, 4)),
    *((56, 256, 64, 1, 1, 2), (56, 256, 128, 1, 1, 1), (56, 128, 128, 3, 2, 1), (28, 128, 512, 1, 1, 4)),
    *((56, 256, 512, 1, 2, 1), (28, 512, 128, 1, 1, 3), (28, 128, 128, 3, 1, 3), (28, 512, 256, 1, 1, 1)),
    *((28, 256, 256, 3, 2, 1), (14, 256, 1024, 1, 1, 6), (28, 512, 1024, 1, 2, 1), (14, 1024, 256, 1, 1, 5)),
    *((14, 256, 256, 3, 1, 5), (14, 1024, 512, 1, 1, 1), (14, 512, 512, 3, 2, 1), (7, 512, 2048, 1, 1, 3)),
    *((14, 1024, 2048, 1, 2, 1), (7, 2048, 512, 1, 1, 2), (7, 512, 512, 3, 1, 2)),
)


def normal(*shape):
    """On a cache line, as PyTorch allocates."""
    return torch.from_numpy(RANDOM.standard_normal(shape, dtype=np.float32)).clone().numpy()


def seconds(call, least):
    """The shortest of the calls that fit in that time."""
    best, end = float("inf"), time.perf_counter() + least
    while True:
        start = time.perf_counter()
        call()
        now = time.perf_counter()
        best = min(best, now - start)
        if now >= end:
            return best


def race(cases, rounds, least=0.003, passes=1):
    """Each case maps contestants to calls. Returns the same with seconds."""
    best = [dict.fromkeys(case, float("inf")) for case in cases]
    for _ in range(rounds):
        for name in cases[0]:
            time.sleep(PAUSE_SECONDS)
            for case, times in list(zip(cases, best, strict=True)) * passes:
                times[name] = min(times[name], seconds(case[name], least))
    return best


def show(title, labels, results):
    """Prints microseconds, and the fastest peer's time over ours."""
    ratios = [min(t for name, t in times.items() if name != "unwarp") / times["unwarp"] for times in results]
    print(f"\n{title:34}", *(f"{name:>10}" for name in results[0]), "     ratio")
    for label, times, ratio in zip(labels, results, ratios, strict=True):
        print(f"{label:34}", *(f"{t * 1e6:10.1f}" for t in times.values()), f"{ratio:10.2f}")
    print(f"geomean {statistics.geometric_mean(ratios):.2f}, lowest {min(ratios):.2f}")


def agree(case):
    first, *others = (np.asarray(call()) for call in case.values())
    for other in others:
        np.testing.assert_allclose(first, other, rtol=0, atol=1e-4 * np.abs(other).max())
    return case


def fma_peak():
    with tempfile.TemporaryDirectory() as name:
        source, unit, library = (
            Path(__file__).with_name("fma_peak.cpp"),
            Path(name, "peak.o"),
            Path(name, "peak.so"),
        )
        toolchain.run("clang++", ["-O2", "-march=native", "-fopenmp", "-fPIC", "-c", source, "-o", unit])
        toolchain.run(
            "clang++", ["-shared", unit, *shared_pool.link_arguments([unit], open_cache()), "-o", library]
        )
        function = ctypes.CDLL(str(library)).multiply_and_add
    function.restype = ctypes.c_double
    return partial(function, ctypes.c_long(2_000_000))


def product(a, b):
    in_torch = partial(torch.matmul, torch.from_numpy(a), torch.from_numpy(b))
    return agree(
        {"unwarp": partial(ops.matmul, a, b), "NumPy": partial(np.matmul, a, b), "PyTorch": in_torch}
    )


def time_gemm(options):
    peak, sizes = fma_peak(), (1000, 2048)
    results = race(
        [product(normal(n, n), normal(n, n)) | {"peak": peak} for n in sizes], options.rounds, 0.15
    )
    best = peak() / min(times.pop("peak") for times in results) / 1e9
    print(f"\nFMA peak: {best:.0f} GFLOP/s")
    for n, times in zip(sizes, results, strict=True):
        rates = {name: 2 * n**3 / t / 1e9 for name, t in times.items()}
        print(f"{n}^3:", ", ".join(f"{name} {rate:.0f} ({rate / best:.0%})" for name, rate in rates.items()))


def time_linear(options):
    cases = {}
    for inputs, outputs in LAYERS:
        weight, bias = normal(outputs, inputs), normal(outputs)
        layer, turned = ops.Linear(weight, bias), normal(inputs, outputs)
        turned[:] = weight.T
        for batch in BATCHES:
            x = normal(batch, inputs)
            case = {"unwarp": partial(layer, x), "NumPy": partial(numpy_linear, x, weight.T, bias)}
            case["NumPy.T"] = partial(numpy_linear, x, turned, bias)
            case["PyTorch"] = partial(functional.linear, *map(torch.from_numpy, (x, weight, bias)))
            cases[f"{batch} x {inputs} -> {outputs}"] = agree(case)
    show("Linear, with bias", cases, race(list(cases.values()), options.rounds))


def numpy_linear(x, weight, bias):
    y = x @ weight
    y += bias
    return y


def time_matmul(options):
    cases = {}
    for k, n in LAYERS[:-1]:
        for suffix, b in (("", normal(k, n)), (".T", normal(n, k).T)):
            cases |= {f"({m}, {k}) @ ({k}, {n}){suffix}": product(normal(m, k), b) for m in BATCHES}
    cases["(12, 128, 64) @ (12, 64, 128)"] = product(normal(12, 128, 64), normal(12, 64, 128))
    cases["(4000, 500).T @ (4000, 300)"] = product(normal(4000, 500).T, normal(4000, 300))
    show("matmul, unpacked", cases, race(list(cases.values()), options.rounds))


class Xnnpack:
    """The C API of the version in Debian 12."""

    def __init__(self, path):
        self.library, threads = ctypes.CDLL(path), ctypes.CDLL(ctypes.util.find_library("pthreadpool"))
        threads.pthreadpool_create.restype = ctypes.c_void_p
        self.pool = ctypes.c_void_p(threads.pthreadpool_create(ctypes.c_size_t(torch.get_num_threads())))
        self.library.xnn_initialize(None)

    def convolution(self, x, weight, bias, stride):
        (batch, inputs, side, _), (outputs, _, kernel, _) = x.shape, weight.shape
        y, operator = normal(batch, side // stride, side // stride, outputs), ctypes.c_void_p()
        failed = self.library.xnn_create_convolution2d_nhwc_f32(
            *(*[kernel // 2] * 4, kernel, kernel, stride, stride, 1, 1, 1),
            *map(ctypes.c_size_t, (inputs, outputs, inputs, outputs)),
            *(
                weight.ctypes,
                bias.ctypes,
                ctypes.c_float(-np.inf),
                ctypes.c_float(np.inf),
                0,
                ctypes.byref(operator),
            ),
        ) or self.library.xnn_setup_convolution2d_nhwc_f32(
            operator, *map(ctypes.c_size_t, (batch, side, side)), x.ctypes, y.ctypes, self.pool
        )
        if failed:
            raise SystemExit(f"XNNPACK failed with status {failed}")
        shown = y.transpose(0, 3, 1, 2)
        return lambda: self.library.xnn_run_operator(operator, self.pool) or shown


def convolution(x, outputs, kernel, stride, xnnpack):
    """oneDNN runs both ways that PyTorch offers: as a plain call, and with weights already packed."""
    weight, bias = normal(outputs, kernel, kernel, x.shape[1]).transpose(0, 3, 1, 2), normal(outputs)
    images, filters, offsets = map(torch.from_numpy, (x, weight, bias))
    settings = ([kernel // 2] * 2, [stride] * 2, [1, 1], 1)
    packed = torch.ops.mkldnn._reorder_convolution_weight(filters, *settings, list(x.shape))
    case = {
        "unwarp": partial(ops.Conv2d(weight, bias, stride, kernel // 2, winograd=True), x),
        "oneDNN": partial(functional.conv2d, images, filters, offsets, stride, kernel // 2),
        "packed": partial(
            torch.ops.mkldnn._convolution_pointwise.default,
            images,
            packed,
            offsets,
            *settings,
            "none",
            [],
            "",
        ),
    }
    return agree(case | ({"XNNPACK": xnnpack.convolution(x, weight, bias, stride)} if xnnpack else {}))


def time_conv(options):
    """All 53 layers run in turn, each with its own weights, which therefore stream from memory."""
    path = ctypes.util.find_library("XNNPACK")
    xnnpack, cases, labels = path and Xnnpack(path), [], []
    for side, inputs, outputs, kernel, stride, count in RESNET_50:
        x = normal(options.batch, side, side, inputs).transpose(0, 3, 1, 2)
        cases += [convolution(x, outputs, kernel, stride, xnnpack) for _ in range(count)]
        labels += [f"{count} of {side}^2 {inputs} -> {outputs}, {kernel}x{kernel}/{stride}"] * count
    totals = {label: dict.fromkeys(cases[0], 0) for label in labels}
    for label, times in zip(labels, race(cases, options.rounds, 0, passes=4), strict=True):
        totals[label] = {name: totals[label][name] + t for name, t in times.items()}
    show(f"ResNet-50, batch {options.batch}", totals, list(totals.values()))
    print(
        "in all, ms:",
        ", ".join(f"{name} {sum(t[name] for t in totals.values()) * 1e3:.1f}" for name in cases[0]),
    )


def main():
    parts = {"gemm": time_gemm, "linear": time_linear, "matmul": time_matmul, "conv": time_conv}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)} (default: all)")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--batch", type=int, default=1, help="of the convolutions")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part called {unknown.pop()}")
    print(f"{torch.get_num_threads()} threads")
    with torch.inference_mode():
        for name in options.parts or parts:
            parts[name](options)


if __name__ == "__main__":
    main()
