"""Runs the checks in `check*.cpp` on each instruction set: every microkernel, then whole operators."""

import functools
import operator
import os
import re
from pathlib import Path

import pytest

from unwarp import toolchain
from unwarp.build import microkernels, operators
from unwarp.build.cache import open_cache
from unwarp.build.cross import emulator
from unwarp.ops.binding import lib

HERE = Path(__file__).parent
MACHINE = os.uname().machine


@functools.cache
def program(machine, directory, has_sve):
    """The objects are cached, so workers share them. SVE's take long, and NEON's cases never call them."""
    cache = open_cache()
    cross = () if machine == MACHINE else (f"--target={machine}-linux-gnu",)
    harness, include = (HERE / "harness.h").read_bytes(), ("-I", str(operators.INCLUDE_DIRECTORY))
    sources = (*sorted(HERE.glob("check*.cpp")), HERE / "plug_in.cpp")
    units = [operators.Unit(file.stem, harness + file.read_bytes(), include, file) for file in sources]
    targets = [each for each in microkernels.TARGETS if has_sve or each not in microkernels.SVE]
    units += operators.units(machine, targets) if cross else ()
    with cache.lock(f"checks-{machine}"):
        parts = operators.compile_units(units, cross, cache)
    rest = ["-static"] if cross else [operators.archive(cache), *toolchain.openmp_flags()]
    rest += ["-Wl,--unresolved-symbols=ignore-all"] if cross and not has_sve else []
    toolchain.run("clang++", [*cross, *parts, *rest, "-o", made := directory / f"{machine}-{has_sve}"])
    return made


def features_of(family):
    names = filter(None, (*family.target.features, family.feature))
    return functools.reduce(operator.or_, (getattr(lib, f"UNWARP_{name}") for name in names), 0)


def families_in_use(machine, features):
    usable = [family for family in microkernels.families(machine) if not features_of(family) & ~features]
    return {family.word if "F" in family.word else "int8": family for family in usable}.values()


AVX512 = lib.UNWARP_AVX2 | lib.UNWARP_AVX512
CASES = {
    "baseline": ("x86_64", 0, 300),
    "avx2": ("x86_64", lib.UNWARP_AVX2, 300),
    "avx_vnni": ("x86_64", lib.UNWARP_AVX2 | lib.UNWARP_AVX_VNNI, 60),
    "avx512": ("x86_64", AVX512, 300),
    "avx512_dot": ("x86_64", AVX512 | lib.UNWARP_AVX512_VNNI | lib.UNWARP_AVX512_BF16, 500),
    "neon": ("aarch64", 0, 30),
    "neon_dot": ("aarch64", lib.UNWARP_NEON_DOT | lib.UNWARP_NEON_BF16, 16),
    "sve256": ("aarch64", lib.UNWARP_SVE256 | lib.UNWARP_NEON_BF16, 16),
    "sve512": ("aarch64", lib.UNWARP_SVE512 | lib.UNWARP_NEON_BF16, 30),
}


def test_the_cases_cover_every_family():
    covered = {
        family for machine, features, _ in CASES.values() for family in families_in_use(machine, features)
    }
    assert covered == set(microkernels.FAMILIES)


@pytest.mark.parametrize(
    "case", [pytest.param(case, marks=[pytest.mark.thorough] * case.startswith("sve")) for case in CASES]
)
def test_against_double_arithmetic_and_guard_pages(project, tmp_path_factory, case):
    machine, features, count = CASES[case]
    if machine == MACHINE and features & ~lib.unwarp_features():
        pytest.skip(f"this CPU cannot run {case}")
    if machine not in (MACHINE, "aarch64"):
        pytest.skip("x86-64 is not emulated")
    launcher = () if machine == MACHINE else emulator(case.partition("_")[0])
    checks = program(machine, tmp_path_factory.getbasetemp(), case.startswith("sve"))
    threads = {"OMP_NUM_THREADS": 3, "OMP_WAIT_POLICY": "passive"}
    *tested, verdict = project.execute(
        *launcher, checks, str(features), str(count), env=threads
    ).stdout.splitlines()
    assert re.fullmatch(r"\d{3,} cases passed", verdict)
    assert set(tested) == {
        name for family in families_in_use(machine, features) for name in microkernels.variants(family)
    }
