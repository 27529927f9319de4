"""nvcc's options, as Makefiles and CMake spell them."""

import shlex
from pathlib import Path

import pytest

from unwarp.build import arguments
from unwarp.build.invocation import Product
from unwarp.errors import CompileError


def parse(line):
    return arguments.parse(shlex.split(line))


@pytest.mark.parametrize(
    "flags",
    [
        "-lto -dlto --dlink-time-opt -gen-opt-lto -time t.csv -jtd 5 -e k --frandom-seed=1",
        "--gpu-architecture=compute_75 --gpu-code=sm_75",
        "-Xptxas -v --ptxas-options=-O3,-v",
        '-Xcompiler ""',
        "-Xcompiler -fPIC,-Werror",
        "-lineinfo -m64 -maxrregcount 32 --threads 0 -t4 --expt-relaxed-constexpr",
        "-ccbin g++ --default-stream legacy -Werror all-warnings",
        "-O 2",
    ],
)
def test_options_without_meaning_here_change_nothing(flags):
    assert parse(f"{flags} a.cu") == parse("a.cu")


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("-Ia -I b -I=c --include-path d,e", "-I a -I b -I c -I d -I e"),
        ("-isystem=a -isystem b -include c.h", "-isystem a -isystem b -include c.h"),
        ("-DA=1 -D B=2,C -UA", "-DA=1 -DB=2 -DC -UA"),
        (r"""'-DF(x,y)=x' '-DS="a,b"' '-DL=1\,2'""", r"""'-DF(x,y)=x' '-DS="a,b"' -DL=1,2"""),
        ("-Xcompiler '-DA -I b'", "-DA -I b"),
        (r"""'-DA=\"a,b\"' '-DB="a\\n"' '-DC="a\"b"'""", r"""'-DA="a,b"' '-DB="a\n"' '-DC="a\"b"'"""),
        ("--default-stream per-thread", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1"),
    ],
)
def test_preprocessor_options(flags, expected):
    assert parse(f"{flags} a.cu").options.preprocessor == tuple(shlex.split(expected))


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("-arch sm_13", [50]),
        ("-arch=sm_20 -code=sm_20,compute_20", [50]),
        ("-arch=compute_70 -code=sm_80", [70]),
        ("-code=sm_86", [86]),
        ("-arch=sm_60 --gpu-architecture sm_86", [86]),
        ("-arch=native", [75]),
        ("-arch=sm_", [75]),
        ("-arch=all-major", [50, 60, 70, 80]),
        ("-arch=sm_90a", [89]),
        ("-arch=sm_52 -gencode 'arch=compute_120f,code=\"sm_120,compute_120\"'", [52, 89]),
        (
            "--generate-code=arch=compute_80,code=[compute_80,sm_80] -gencode code=sm_70,arch=compute_70",
            [70, 80],
        ),
    ],
)
def test_architectures(flags, expected):
    options = parse(f"{flags} a.cu").options
    assert [each.nearest for each in options.architectures] == expected
    assert options.architecture == expected[-1]


def test_the_template_depth_reaches_clang():
    assert parse("-ftemplate-depth 2000 a.cu").options.host_flags == ("-ftemplate-depth=2000",)


def test_an_option_of_its_own_overrides_fast_math():
    options = parse("--prec-div=true -use_fast_math a.cu").options
    assert options.flush_to_zero and options.precise_division


def test_host_flags_are_parted_from_link_flags():
    invocation = parse("a.cu -Xcompiler -fopenmp,-O1 -Xcompiler -Wl,-z,now -Xlinker -rpath,/x -lm,z b.a")
    assert invocation.options.host_flags == ("-fopenmp",)
    assert invocation.options.host_optimization == "1"
    expected = ("-Wl,-z,now", "-Xlinker", "-rpath", "-Xlinker", "/x", "-lm", "-lz", Path("b.a"))
    assert invocation.link_arguments == expected


@pytest.mark.parametrize(
    ("line", "product", "whole_program"),
    [
        ("a.cu -lm", Product.EXECUTABLE, True),
        ("A.CU", Product.EXECUTABLE, True),
        ("a.cu b.cpp", Product.EXECUTABLE, False),
        ("a.cu b.o", Product.EXECUTABLE, False),
        ("a.cu -L. -lmine", Product.EXECUTABLE, False),
        ("-c a.cu", Product.OBJECTS, False),
        ("-shared -dc a.cu", Product.OBJECTS, False),
        ("-Xcompiler -shared a.cu", Product.SHARED_LIBRARY, False),
        ("-shared -dlink a.o", Product.DEVICE_LINK, False),
        ("-MM -c a.cu", Product.DEPENDENCIES, False),
    ],
)
def test_products(line, product, whole_program):
    invocation = parse(line)
    assert (invocation.product, invocation.options.whole_program) == (product, whole_program)


def test_own_options():
    options = parse("a.cu --cpu avx2 --sanitize=address --disable-pass a,b --fmad=false -rdc true").options
    assert (options.cpu, options.disabled_passes) == ("x86-64-v3", {"a", "b"})
    assert options.reference and options.relocatable and not options.fused_multiply_add


def test_the_programs_arguments_are_left_alone():
    assert parse("a.cu -- -o --bogus '' -- x").program_arguments == ("-o", "--bogus", "", "--", "x")


def test_options_files(tmp_path):
    (tmp_path / "options").write_text('-I"a b"\r\n-DX\n')
    assert parse(f"--options-file {tmp_path}/options a.cu").options.preprocessor == ("-I", "a b", "-DX")
    (tmp_path / "loop").write_text(f"-optf {tmp_path}/loop")
    with pytest.raises(CompileError, match="includes itself"):
        parse(f"-optf {tmp_path}/loop")


def test_unknown_options_reach_the_host_compiler_on_request():
    assert parse("-forward-unknown-to-host-compiler -mavx2 a.cu").options.host_flags == ("-mavx2",)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a.cu --frobnicate", "unknown option '--frobnicate'"),
        ("a.cu --referance", "did you mean '--reference'"),
        ("a.cu -ltoir", "'-ltoir' asks for GPU code"),
        ("a.cu -o", "'-o' needs a value"),
        ("a.cu -lineinfo=1", "'-lineinfo' takes no value"),
        ("a.cu -std=c++12", r"not 'c\+\+12'"),
        ("a.cu -arch=sm80", "such as sm_80.* not 'sm80'"),
        ("a.cu -gencode sm_80", "takes arch=...,code=..."),
        ("a.cu -rdc=yes", "takes one of true, false"),
        ("a.cu --sanitize=thread", "not 'thread'"),
        ("a.cu --reference --no-fallback", "--no-fallback forbids"),
        ("a.cu 1024", "1024: error: .* go after '--'"),
    ],
)
def test_refusals(line, message):
    with pytest.raises(CompileError, match=message):
        parse(line)
