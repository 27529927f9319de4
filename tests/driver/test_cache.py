"""The cache never serves a stale or damaged result, and otherwise spares the work."""

import os
import sys
import time

import pytest

from unwarp.build import identity, inputs
from unwarp.build.cache import Cache, Entry

pytestmark = pytest.mark.usefixtures("private_cache")

# Most of these use C, which takes the same way through the cache as CUDA and compiles much sooner.
PRINT_VALUE = '#include <stdio.h>\n#include "value.h"\nint main(void) { printf("%d", VALUE); }\n'
KERNEL = """
#include <cstdio>
#ifdef __CUDA_ARCH__
#include "value.h"
#else
#define VALUE 0
#endif
__global__ void show() { printf("%d", VALUE); }
int main() { show<<<1, 1>>>(); cudaDeviceSynchronize(); }
"""


def run(project, *arguments, **keywords):
    """What the program printed, and whether it was compiled for that."""
    done = project.unwarp("run", "-v", *arguments, **keywords)
    return done.stdout, "compiled" in done.stderr


def define(project, path, value):
    project.write(path, f"#define VALUE {value}\n")


def test_a_header_that_only_the_device_reads_is_followed(project):
    project.write("a.cu", KERNEL)
    define(project, "value.h", 1)
    assert run(project, "a.cu") == ("1", True)
    os.utime(project / "a.cu")
    define(project, "value.h", 1)
    assert run(project, "a.cu") == ("1", False)
    before = (project / "value.h").stat()
    define(project, "value.h", 2)
    os.utime(project / "value.h", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run(project, "a.cu") == ("2", True)
    (project / "value.h").unlink()
    assert "'value.h' file not found" in project.refusal("run", "a.cu")


def test_a_hit_loads_no_compiler(project):
    project.write("a.cu", "int main() {}\n")
    project.unwarp("run", "a.cu")
    imports = project.unwarp("run", "a.cu", env={"PYTHONPROFILEIMPORTTIME": 1}).stderr
    assert "unwarp.build.cache" in imports and "unwarp.pipeline" not in imports and "mlir" not in imports


def test_a_new_header_that_hides_another_is_noticed(project):
    project.write("src/a.c", PRINT_VALUE)
    for value, directory in enumerate(("late", "early", "src")):
        define(project, f"{directory}/value.h", value)
        assert run(project, "src/a.c", "-Iearly", "-Ilate") == (str(value), True)
        assert run(project, "src/a.c", "-Iearly", "-Ilate") == (str(value), False)


def test_a_header_that_was_only_probed_for_is_noticed(project):
    project.write("a.c", PRINT_VALUE)
    project.write(
        "value.h", "#if __has_include(<extra/x.h>)\n#define VALUE 1\n#else\n#define VALUE 0\n#endif\n"
    )
    assert run(project, "a.c", "-I.") == ("0", True)
    project.write("extra/x.h", "")
    assert run(project, "a.c", "-I.") == ("1", True)


def test_options_and_include_variables_are_part_of_the_key(project):
    project.write("a.c", PRINT_VALUE)
    define(project, "one/value.h", "N")
    define(project, "two/value.h", "-N")
    assert run(project, "a.c", "-DN=1", env={"CPATH": "one"}) == ("1", True)
    assert run(project, "a.c", "-DN=2", env={"CPATH": "one"}) == ("2", True)
    assert run(project, "a.c", "-DN=2", env={"CPATH": "two"}) == ("-2", True)
    assert run(project, "a.c", "-DN=1", env={"CPATH": "one"}) == ("1", False)


def test_the_c_library_is_part_of_the_key(monkeypatch):
    here = identity.compiler()
    monkeypatch.setattr(os, "confstr", lambda name: "glibc 1.0")
    assert identity.compiler.__wrapped__() != here


def test_a_changed_or_newly_hiding_library_is_linked(project):
    project.write("a.c", "int value(void);\nint main(void) { return value(); }\n")
    for value, directory in ((1, "late"), (2, "late"), (3, "early")):
        project.write(f"{directory}/v.c", f"int value(void) {{ return {value}; }}\n")
        project.unwarp("build", "-lib", f"{directory}/v.c", "-o", f"{directory}/libv.a")
        project.unwarp("run", "a.c", "-Learly", "-Llate", "-lv", status=value)


def test_a_result_is_not_kept_if_it_tells_the_time_or_its_input_changed_meanwhile(project):
    started = time.time_ns()
    clock = project.write("clock.h", "const char* built = __TIME__;")
    plain = project.write("plain.h", "int plain;")
    assert inputs.of_compilation([plain], [], time.time_ns()) is not None
    assert inputs.of_compilation([clock], [], time.time_ns()) is None
    assert inputs.of_compilation([plain], [], started - 10**10) is None


@pytest.mark.parametrize("part", ["files", "steps"])
def test_damage_costs_only_a_rebuild(project, private_cache, part):
    project.write("a.c", PRINT_VALUE)
    define(project, "value.h", 7)
    runtime = set((private_cache.root / part).iterdir())
    assert run(project, "a.c") == ("7", True)
    for file in set((private_cache.root / part).iterdir()) - runtime:
        file.write_bytes(file.read_bytes()[:100])
    assert run(project, "a.c") == ("7", True)
    assert run(project, "a.c") == ("7", False)


def test_concurrent_and_killed_builds(project, private_cache):
    project.write("a.cu", KERNEL)
    define(project, "value.h", 5)
    command = (sys.executable, "-m", "unwarp", "run", "a.cu")
    with project.start(*command) as victim:
        while victim.poll() is None and not any((private_cache.root / "work").iterdir()):
            time.sleep(0.01)
        victim.kill()
    racers = [project.start(*command) for _ in range(3)]
    assert [racer.communicate() for racer in racers] == [("5", "")] * 3
    assert run(project, "a.cu") == ("5", False)


def test_trimming_removes_the_least_recently_used(project, private_cache):
    cache = Cache(private_cache.root, 0)
    for name in ("old", "used"):
        cache.store(name, Entry(project.write(name, name)), inputs.Inputs())
    (cache.root / "work" / "abandoned").mkdir()
    for path in cache.root.glob("*/*"):
        os.utime(path, (0, 0))
    assert cache.lookup("used")
    cache.trim()
    assert cache.lookup("used") and not cache.lookup("old")
    assert len(list(cache.root.glob("*/*"))) == 2


def test_an_unwritable_cache_is_replaced_by_a_temporary_one(project):
    project.write("a.c", "int value;\n")
    variables = {"UNWARP_CACHE_DIR": project / "a.c" / "cache", "TMPDIR": project.directory}
    for expected in ("compiled", "reused"):
        assert expected in project.unwarp("build", "-v", "-c", "a.c", env=variables).stderr
