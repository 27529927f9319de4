"""Bad input gets one clear message, a failing status and no damage."""

import shutil
import sys

import pytest

from unwarp import cli
from unwarp.build import products

MAIN = "int main() {}\n"


def test_an_error_is_shown_once_and_spares_the_output(project):
    project.write("bad.cu", "__global__ void k() {\n  missing = 1;\n}\n")
    project.write("out", "precious")
    message = project.refusal("build", "bad.cu", "-o", "out")
    assert message.startswith("bad.cu:2: error: use of undeclared identifier 'missing'")
    assert message.count("error") == 1
    assert (project / "out").read_text() == "precious"
    assert sorted(path.name for path in project.directory.iterdir()) == ["bad.cu", "out"]


def test_errors_of_either_side_are_all_shown(project):
    project.write("sides.cu", "#ifdef __CUDA_ARCH__\n#error device\n#else\n#error host\n#endif\n")
    message = project.refusal("run", "sides.cu")
    assert "sides.cu:2: error: device" in message and "sides.cu:4: error: host" in message


def test_a_warning_is_shown_once_at_each_run(project):
    project.write("warns.cu", f"#warning careful\n{MAIN}")
    for _ in ("compiled", "cached"):
        assert project.unwarp("run", "warns.cu").stderr.count("warns.cu:1: warning: careful") == 1
    assert project.unwarp("run", "warns.cu", "-w").stderr == ""


@pytest.mark.parametrize(
    ("source", "flags", "message"),
    [
        ('#include "gone.h"\n', [], "a.cu:1: error: 'gone.h' file not found"),
        ("#include <cusolverDn.h>\n", [], "one of NVIDIA's libraries"),
        ("", [], "a.cu: error: there is no main function"),
        ("void f(int);\nint main() { f(1); f(2); }\n", [], "a.cu: error: undefined reference to 'f(int)'"),
        ("void f(int);\nint main() { f(1); }\n", ["-g"], "a.cu:2: error: undefined reference to 'f(int)'"),
        ("\x7fELF\0\0", [], "a.cu:1: error: this is not text"),
        (MAIN, ["-x", "cu", "-"], "so it must be a file"),
        (MAIN, ["-lnowhere"], "cannot find the library -lnowhere"),
        (MAIN, ["--cpu", "z80"], "unknown CPU 'z80'"),
        (MAIN, ["--disable-pass", "magic"], "no pass 'magic'"),
        (MAIN, ["-Xcompiler", "-fmagic"], "unwarp: error: unknown argument: '-fmagic'"),
        (MAIN, ["b.cu"], "b.cu: error: cannot read this file: No such file"),
        (MAIN, ["-o", "a.cu"], "would overwrite an input"),
        (MAIN, ["-o", "nowhere/a"], "there is no directory nowhere"),
        (MAIN, ["-o", "."], "is a directory"),
    ],
)
def test_refusals(project, source, flags, message):
    project.write("a.cu", source)
    refusal = project.refusal("build", "a.cu", *flags)
    assert message in refusal
    assert refusal.count("error:") == 1
    assert (project / "a.cu").read_text() == source


def test_a_duplicate_definition_names_both_files(project):
    project.write("a.cpp", MAIN)
    project.write("b.cpp", MAIN)
    assert project.refusal("build", "a.cpp", "b.cpp") == "b.cpp: error: 'main' is already defined in a.cpp\n"


def test_a_file_that_is_no_object_is_named(project):
    project.write("junk.o", "junk\n")
    assert project.refusal("build", "junk.o").startswith("junk.o: error: this is not an object file")


def test_an_unknown_stage_lists_the_known(project):
    project.write("a.cu", MAIN)
    assert "parallel, optimized, openmp, llvm" in project.refusal("emit", "--stage", "ptx", "a.cu")


def test_a_missing_tool_says_how_to_install_it(project):
    project.write("a.cu", MAIN)
    assert "apt install clang-22" in project.refusal("run", "a.cu", env={"PATH": project.directory})
    report = project.unwarp("doctor", status=1, env={"PATH": project.directory}).stdout
    assert "apt install clang-22" in report and "apt install mlir-22-tools" in report


def test_a_tool_of_another_version_is_refused(project):
    project.write("a.cu", MAIN)
    project.write("clang++", f"#!{sys.executable}\nprint('clang version 14.0.6')\n").chmod(0o755)
    assert "is version 14.0.6, and 22" in project.refusal("run", "a.cu", env={"PATH": project.directory})


def test_doctor_passes_here(project):
    report = project.unwarp("doctor").stdout
    assert "gives the right answer" in report and str(shutil.which("ld")) in report


def test_an_internal_error_is_short_unless_asked(monkeypatch, capsys):
    monkeypatch.setattr(products, "build", lambda invocation: {}["key"])
    monkeypatch.delenv("UNWARP_TRACEBACK", raising=False)
    assert cli.main(["build", "a.cu"]) == 70
    assert capsys.readouterr().err.startswith("unwarp: internal error: KeyError")
    monkeypatch.setenv("UNWARP_TRACEBACK", "1")
    with pytest.raises(KeyError):
        cli.main(["build", "a.cu"])
