"""Fixtures for tests that use unwarp as its users do: as a command, in a directory of their own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from unwarp.build import runtime_library
from unwarp.build.cache import Entry, open_cache
from unwarp.build.inputs import Inputs

TIMEOUT_SECONDS = 300


class Project:
    """A directory in which a test writes files and runs commands."""

    def __init__(self, directory):
        self.directory = directory
        self.environment = {"OMP_NUM_THREADS": "2"}

    def __truediv__(self, name):
        return self.directory / name

    def write(self, name, contents):
        path = self / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    def start(self, *command, env=None):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        variables = os.environ | self.environment | {name: str(value) for name, value in (env or {}).items()}
        return subprocess.Popen(
            command, cwd=self.directory, env=variables, encoding="utf-8", errors="surrogateescape", **pipes
        )

    def execute(self, *command, status=0, env=None, stdin=""):
        """Runs a program and checks its status, unless that is None."""
        with self.start(*command, env=env) as process:
            try:
                out, err = process.communicate(stdin, TIMEOUT_SECONDS)
            finally:
                process.kill()
        assert status in (None, process.returncode), f"{command}: status {process.returncode}\n{out}{err}"
        assert "Traceback (most recent call last)" not in err
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def unwarp(self, *arguments, **keywords):
        return self.execute(sys.executable, "-m", "unwarp", *arguments, **keywords)

    def refusal(self, *arguments, **keywords):
        """The message of an unwarp command that must fail."""
        return self.unwarp(*arguments, status=1, **keywords).stderr


@pytest.fixture(scope="session", autouse=True)
def _without_personal_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("UNWARP_TRACEBACK", raising=False)
        patch.setenv("UNWARP_SCHEDULES", str(tmp_path_factory.mktemp("tuning") / "schedules.txt"))
        yield


@pytest.fixture
def project(tmp_path):
    directory = tmp_path / "project"
    directory.mkdir()
    return Project(directory)


@pytest.fixture(scope="session")
def repository():
    return Path(__file__).parent.parent


@pytest.fixture
def private_cache(project, tmp_path, monkeypatch):
    """Gives the project a cache of its own, holding only the runtime, which is slow to build."""
    runtime = runtime_library.build(open_cache())
    monkeypatch.setenv("UNWARP_CACHE_DIR", str(tmp_path / "cache"))
    cache = open_cache()
    cache.store(runtime_library.identify(), Entry(runtime), Inputs())
    return cache
