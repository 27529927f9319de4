"""Random kernels must give the oracle's results, with every optimization and in reference mode."""

import os
import sys
from dataclasses import replace

import pytest
from fuzz import races, source
from fuzz.builds import Symptom
from fuzz.compare import Comparison, Side
from fuzz.generator import generate
from fuzz.shrink import shrink_in_batches, shrink_singly
from fuzz.tree import BARRIER, READ, WRITE, Access, Compound, Flow, Role, Statement, size, statements

from unwarp import toolchain

BATCH = 30
NEEDED_FEATURES = {"baseline": "sse2", "avx2": "avx2", "avx512": "avx512vl"}


def touch(mode, owner=None, counter=None):
    return Statement(f"{mode} {owner}", frozenset({Access("s", mode, owner, counter)}))


def loop(*body, flow=Flow.LOOP):
    return Compound(flow, ("for (;;) {", "}"), (body,), "i")


def with_line(text):
    definition = "\n#ifdef FAULTY\nenum { FAULT = 1 };\n#else\nenum { FAULT };\n#endif"
    body = (Statement(text), Statement("out[g] = h;"))
    return replace(generate(0), functions={"FAULT": definition}, body=body)


@pytest.mark.parametrize(
    ("number", "cpu"), [pytest.param(0, "baseline", marks=pytest.mark.thorough), (1, "avx2"), (2, "avx512")]
)
def test_sample_agrees_with_the_oracle(project, repository, number, cpu):
    runnable = cpu if NEEDED_FEATURES[cpu] in toolchain.cpu_features("native") else "native"
    arguments = (f"--seed={number * BATCH}", f"--count={BATCH}", f"--cpu={runnable}", "--shrink=0")
    done = project.execute(repository / "tools/fuzz", *arguments)
    assert f"{BATCH}/{BATCH} kernels, 0 failed" in done.stdout


def test_the_sample_notices_a_broken_rule(project, repository, private_cache):
    """The rule forgets that a write must not overtake another thread's read."""
    project.write(
        "broken/sitecustomize.py",
        "from unwarp.passes.analysis.effects import Effects\n"
        "sound = Effects.conflicts\n"
        "Effects.conflicts = lambda *arguments: (pair for pair in sound(*arguments) if pair[0].writes)\n",
    )
    path = os.pathsep.join([str(project / "broken"), str(repository / "tests")])
    arguments = ("--theme=exchange", "--count=14", "--shrink=0")
    done = project.execute(sys.executable, "-m", "fuzz", *arguments, env={"PYTHONPATH": path}, status=1)
    assert Symptom.DIFFERENCE.value in done.stdout


def test_a_seed_always_gives_the_same_kernel(project, repository):
    printed = project.execute(repository / "tools/fuzz", "--count=50", "--print", env={"PYTHONHASHSEED": 1})
    assert printed.stdout == source.program([generate(seed) for seed in range(50)])


def test_generated_kernels_are_race_free():
    assert all(races.is_race_free(generate(seed).body) for seed in range(300))


@pytest.mark.parametrize(
    "body",
    [
        (touch(WRITE, "t"), touch(READ, "n - 1 - t")),
        (touch(READ), touch(WRITE, "t")),
        (touch(WRITE, "t"), touch(WRITE, "t + 1")),
        (touch("atomicAdd"), touch("atomicMax")),
        (loop(touch(WRITE, "t + i", "i")),),
        (touch(WRITE, "t"), loop(BARRIER, flow=Flow.SKIPPABLE_LOOP), touch(READ)),
        (touch(WRITE, "t"), Compound(Flow.BRANCH, ("if (u) {", "}"), ((BARRIER,),)), touch(READ)),
        (loop(touch(WRITE, "t"), Statement("break;", role=Role.BREAK), BARRIER), touch(READ)),
        (loop(touch(READ), BARRIER, touch(WRITE, "t"), Statement("continue;", role=Role.CONTINUE), BARRIER),),
    ],
)
def test_a_race_gets_one_barrier(body):
    assert size(races.synchronize(body)) == size(body) + 1


@pytest.mark.parametrize(
    "body",
    [
        (touch(WRITE, "t"), touch(READ, "t")),
        (touch(READ), touch(READ, "t")),
        (touch("atomicAdd"), touch("atomicAdd")),
        (loop(touch(WRITE, "t + i", "i"), touch(READ, "t + i", "i"), BARRIER),),
        (touch(WRITE, "t"), loop(BARRIER), touch(READ)),
    ],
)
def test_harmless_accesses_get_no_barrier(body):
    assert races.is_race_free(body)


@pytest.mark.parametrize("shrink", [shrink_in_batches, shrink_singly])
@pytest.mark.parametrize("seed", range(20))
def test_shrinking_keeps_only_what_the_failure_needs(shrink, seed):
    kernel = generate(seed)
    culprit = [each for each in statements(kernel.body) if each.accesses][-1]
    initializers = {each for each in statements(kernel.body) if each.role == Role.INITIALIZER}
    memories = {access.memory for access in culprit.accesses}
    needed = {each for each in initializers if any(access.memory in memories for access in each.accesses)}

    def still_fails(kernels):
        assert all(races.is_race_free(each.body) for each in kernels)
        return [culprit in statements(each.body) for each in kernels]

    small = shrink(kernel, still_fails)
    assert {each for each in small.body if each.role != Role.BARRIER} == {culprit, *needed}
    assert size(small.body) <= len(needed) + 2


@pytest.mark.thorough
def test_each_symptom_is_pinned_on_its_kernel():
    kernels = [
        with_line("h += FAULT;"),
        with_line("if (FAULT) *(volatile u32*)(u64)p.zero = h;"),
        with_line("h++;"),
        with_line("static_assert(!FAULT);"),
    ]
    verdicts = Comparison(("-DFAULTY",))(kernels, [Side.OPTIMIZED])
    symptoms = [[each.symptom for each in verdict.failures] for verdict in verdicts]
    assert symptoms == [[Symptom.DIFFERENCE], [Symptom.CRASH], [], [Symptom.REFUSAL]]


@pytest.mark.parametrize(
    ("line", "symptom"),
    [
        ("h += a[0]; a[0] = g;", Symptom.DIFFERENCE),
        ("if (t % 2) h += __shfl_sync(0xaaaaaaaa, h, 0);", Symptom.DIFFERENCE),
        ("if (t % 2) __syncthreads(); else __syncthreads();", Symptom.CRASH),
        ("h <<= p.count;", Symptom.CRASH),
    ],
)
def test_the_oracle_rejects_a_kernel_whose_result_is_open(line, symptom):
    ((failure,),) = (each.failures for each in Comparison()([with_line(line)]))
    assert (failure.side, failure.symptom) == (Side.ORACLE, symptom)


@pytest.mark.thorough
def test_a_difference_is_shrunk_to_a_program_that_shows_it(project, repository):
    project.write("fault.h", "#define __syncthreads_count(x) (__syncthreads_count(x) + 1)\n")
    fault = ("-include", "fault.h")
    kernels = sorted(map(generate, range(200)), key=lambda kernel: size(kernel.body))
    kernel = next(each for each in kernels if "__syncthreads_count" in source.program([each]))
    done = project.execute(repository / "tools/fuzz", f"--seed={kernel.seed}", "--count=1", *fault, status=1)
    assert "the results differ" in done.stdout
    path = project / f"build/fuzz/seed{kernel.seed}.cu"
    assert len(path.read_text()) < len(source.program([kernel]))
    assert project.unwarp("run", path, *fault).stdout != project.unwarp("run", path, "--reference").stdout
