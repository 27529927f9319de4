#!/usr/bin/env python3
"""Times ResNet-50 and SmolLM2-135M on unwarp beside PyTorch, or measures each one's peak memory.

    tools/time_pytorch.py                  inference at batch 1 and 4, and a training step at batch 4
    tools/time_pytorch.py decode-8         16 tokens from SmolLM2, in its own bfloat16, at batch 8
    tools/time_pytorch.py --on A B         on these backends only; speedups are of the first
    tools/time_pytorch.py --inductor       with Inductor, and without the `cuda` device
    tools/time_pytorch.py --direct         without cudnn.benchmark, and so without Winograd's algorithm
    tools/time_pytorch.py --memory         peak resident memory, each in a process of its own

The backends are `unwarp` and `inductor` under torch.compile, unwarp's `cuda` device without it, and PyTorch's
`default`, `channels-last` and `native`, which has oneDNN off. Inductor's first compilation takes minutes.
Run it with the Python that has unwarp, PyTorch and transformers. Backends take turns, and times are medians.
"""

import argparse
import copy
import multiprocessing
import re
import statistics
import time
from pathlib import Path

import torch
import transformers

import unwarp.torch

TASKS = ("infer-1", "infer-4", "train-4")
EAGER = ("cuda", "native", "default", "channels-last")
TOKENS = 16


def load(task):
    transformers.logging.disable_progress_bar()
    if task.startswith("decode"):
        return transformers.AutoModelForCausalLM.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    return transformers.AutoModelForImageClassification.from_pretrained("microsoft/resnet-50")


def prepare(model, backend, task, direct):
    """A function that does the task once."""
    torch.backends.cudnn.benchmark = not direct
    batch, is_training = int(task.partition("-")[2]), task.startswith("train")
    device = "cuda" if backend == "cuda" else "cpu"
    model.to(device).train(is_training)
    if task.startswith("decode"):
        prompt = torch.randint(100, 1000, (batch, 1), device=device)
        lengths = {"min_new_tokens": TOKENS, "max_new_tokens": TOKENS}
        return lambda: model.generate(prompt, attention_mask=torch.ones_like(prompt), **lengths)
    images = torch.randn(batch, 3, 224, 224, device=device)
    labels = torch.randint(1000, (batch,), device=device)
    if backend == "channels-last":
        model.to(memory_format=torch.channels_last)
    options = {"freezing": True} if backend == "inductor" and not is_training else None
    call = (
        model if backend in EAGER else torch.compile(model, backend=backend, dynamic=False, options=options)
    )
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4, momentum=0.9)

    def run():
        torch.backends.mkldnn.enabled = backend != "native"
        with torch.set_grad_enabled(is_training):
            logits = call(images).logits
            if is_training:
                torch.nn.functional.cross_entropy(logits, labels).backward()
                optimizer.step()
                optimizer.zero_grad()

    return run


def seconds(run):
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def compare_times(task, backends, rounds, direct, shows_report):
    from unwarp.torch.backend import report

    model = load(task)
    runs = {backend: prepare(copy.deepcopy(model), backend, task, direct) for backend in backends}
    for run in (3 if "unwarp" in runs else 1) * list(runs.values()):
        run()
    samples = [[seconds(run) for run in runs.values()] for _ in range(rounds)]
    times = dict(zip(runs, map(statistics.median, zip(*samples, strict=True)), strict=True))
    with report() as ran:
        runs[backends[0]]()
    if shows_report:
        print(ran)
    print(f"{task}: {ran.share:.1%} of operator time in unwarp's library and kernels")
    for backend, taken in times.items():
        print(f"  {backend:14} {taken * 1e3:8.1f} ms {taken / times[backends[0]]:6.2f}x", flush=True)


def peak_megabytes(backend, task, direct):
    run = prepare(load(task), backend, task, direct)
    for _ in range(4):
        run()
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) >> 10


def compare_memory(task, backends, direct):
    print(task)
    for backend in backends:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(f"  {backend:14} {pool.apply(peak_megabytes, (backend, task, direct)):6} MiB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help="infer-BATCH, train-BATCH or decode-BATCH")
    parser.add_argument("--on", nargs="+", choices=("unwarp", *EAGER))
    parser.add_argument("--inductor", action="store_true", help="add it to the backends")
    parser.add_argument("--report", action="store_true", help="show the first backend's operators")
    parser.add_argument("--direct", action="store_true")
    parser.add_argument("--memory", action="store_true")
    parser.add_argument("--rounds", type=int, default=9)
    arguments = parser.parse_args()
    if unknown := [
        each for each in arguments.tasks if not re.fullmatch(r"(infer|train|decode)-[1-9]\d*", each)
    ]:
        parser.error(f"no task '{unknown.pop()}'")
    # With the device, a request for Inductor would get unwarp.
    if not arguments.inductor:
        unwarp.torch.enable()
    for task in arguments.tasks or TASKS:
        usual = ["cuda", "default"] if task.startswith("decode") else ["unwarp", *EAGER[arguments.inductor :]]
        backends = [*(arguments.on or usual), *["inductor"] * arguments.inductor]
        torch.compiler.reset()
        if arguments.memory:
            compare_memory(task, backends, arguments.direct)
        else:
            compare_times(task, backends, arguments.rounds, arguments.direct, arguments.report)


if __name__ == "__main__":
    main()
