"""`python -m unwarp.torch`. Each process pays for importing PyTorch, so most checks share one, in inside/."""

import re
import socket
import sys
from pathlib import Path

import pytest

INSIDE = Path(__file__).parent / "inside"
RUNNER = (sys.executable, "-m", "unwarp.torch")
LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
BOTH_AGREE = ["rank 0 agrees", "rank 1 agrees"]


def run(project, *command):
    """Unlike `execute`, this allows a traceback."""
    with project.start(*command) as process:
        out, err = process.communicate("input\n")
    return process.returncode, out, err


def test_inside_a_script(project):
    result = project.execute(*RUNNER, "-m", "pytest", INSIDE, env={"UNWARP_DEVICES": 2})
    assert re.search(r"^\d+ passed", result.stdout, re.MULTILINE)


@pytest.mark.thorough
def test_a_draw_of_pytorchs_own_samples(project):
    result = project.execute(*RUNNER, INSIDE / "opinfo.py", "--samples=1", env={"OMP_NUM_THREADS": 1})
    assert re.search(r"(\d{3}) of \1 operators agree", result.stdout)


def test_the_example(project, repository):
    result = project.execute(*RUNNER, "--report", repository / "examples/gpu_script/train.py")
    losses = [float(loss) for loss in re.findall(r"on cuda:0: loss ([\d.]+)", result.stdout)]
    # What PyTorch prints when the script's device is changed to the CPU.
    assert losses == pytest.approx([1.320, 0.075, 0.022], abs=2e-3)
    assert re.search(r"library +aten._convolution", result.stderr)


@pytest.mark.thorough
def test_two_ranks_give_the_gradients_of_one_process(project):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    torchrun = (
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    )
    result = project.execute(
        *torchrun, "--nproc-per-node=2", "-m", "unwarp.torch", INSIDE / "ranks.py", env=LOOPBACK
    )
    assert sorted(result.stdout.splitlines()) == BOTH_AGREE


@pytest.mark.thorough
def test_spawned_ranks(project):
    result = project.execute(*RUNNER, "--eager", INSIDE / "spawned.py", env=LOOPBACK)
    assert sorted(result.stdout.splitlines()) == BOTH_AGREE


def test_enable_says_when_it_is_too_late(project):
    code = "import torch, unwarp.torch; torch.ones(1, requires_grad=True).exp(); unwarp.torch.enable()"
    assert re.search("too late: autograd .* Restart", run(project, sys.executable, "-c", code)[2])


def test_a_script_starts_and_fails_as_under_python(project):
    project.write("tools/neighbour.py", "def fail():\n    raise KeyError('gone')\n")
    project.write(
        "tools/main.py",
        "import atexit, pickle, sys, neighbour\n"
        "class Mine: pass\n"
        "atexit.register(lambda: print(pickle.dumps(Mine())))\n"
        "print(sorted(globals()), __name__, __file__, __spec__, sys.argv, sys.path, input())\n"
        "neighbour.fail()\n",
    )
    words = ("tools/main.py", "--report", "two words")
    plain = run(project, sys.executable, *words)
    assert plain[0] == 1 and "KeyError" in plain[2]
    assert run(project, *RUNNER, *words) == plain


def test_exit_status_and_hidden_gpus(project):
    code = "import sys, torch; print(torch.cuda.is_available()); sys.exit(int(sys.argv[1]))"
    assert (
        project.execute(*RUNNER, "-c", code, "7", status=7, env={"CUDA_VISIBLE_DEVICES": ""}).stdout
        == "False\n"
    )


def test_a_package_for_gpus_is_named(project):
    status, _, err = run(project, *RUNNER, "-c", "import flash_attn")
    assert status == 1 and "unwarp: the package flash_attn is not supported" in err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((), "usage:"),
        (("-m",), "needs an argument"),
        (("-u", "a.py"), "unknown option"),
        (("a.py",), "cannot open"),
    ],
)
def test_bad_usage(project, words, message):
    assert message in project.execute(*RUNNER, *words, status=2).stderr
