"""Runs the examples of docs/checking.md, in order."""

import doctest
import os
import re
import sys
from pathlib import Path


def blocks_of(page):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page.read_text())


def test_the_examples(repository, project):
    page = repository / "docs" / "checking.md"
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, text in blocks_of(page):
        if language == "pycon":
            example = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
            results = doctest.DocTestRunner(verbose=False).run(example)
            assert results.attempted and not results.failed
        elif language == "console":
            for command, output in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", text):
                assert (
                    project.execute("sh", "-c", f"exec 2>&1; {command}", status=None, env=path).stdout
                    == output
                )
        else:
            project.write(text.splitlines()[0].removeprefix("// "), text)


def test_the_readme_shows_the_first_of_them(repository):
    (shown,) = (text for language, text in blocks_of(repository / "README.md") if language == "console")
    assert shown in (repository / "docs" / "checking.md").read_text()
