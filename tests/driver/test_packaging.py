"""The wheel holds all that is needed, away from the checkout."""

import shutil
import sys
import sysconfig
import zipfile
from pathlib import Path

FOLDERS = {"transpiler": "", "dialects": "dialects/", "passes": "passes/", "rodinia": "rodinia/"}


def test_the_installed_wheel_runs_a_program(project, repository):
    source = project / "source"
    for folder in FOLDERS:
        shutil.copytree(repository / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in (repository / "pyproject.toml", *repository.glob("README*")):
        shutil.copy(file, source)
    expected = {
        f"unwarp/{place}{file.relative_to(source / folder)}"
        for folder, place in FOLDERS.items()
        for file in (source / folder).rglob("*")
        if file.is_file()
    }
    project.execute(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", ".", source)
    shutil.rmtree(source)
    (wheel,) = project.directory.glob("*.whl")
    assert expected - set(zipfile.ZipFile(wheel).namelist()) == set()

    # The new environment borrows the large dependencies, so the test downloads nothing.
    project.execute(sys.executable, "-m", "venv", "--without-pip", "env")
    python = project / "env/bin/python"
    project.execute(
        sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel
    )
    (packages,) = (project / "env").glob("lib/*/site-packages")
    for dependency in ("mlir", "llvm", "cuda", "numpy", "numpy.libs"):
        (packages / dependency).symlink_to(Path(sysconfig.get_path("platlib")) / dependency)
    for name in ("barrier_after_exit.cu", "check.h"):
        shutil.copy(repository / "tests/cases" / name, project.directory)
    done = project.execute(
        project / "env/bin/unwarp",
        "run",
        "--no-fallback",
        "barrier_after_exit.cu",
        env={"UNWARP_CACHE_DIR": project / "cache"},
    )
    assert done.stdout == "PASS\n"
