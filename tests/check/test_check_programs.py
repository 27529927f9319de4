"""Each program in `programs/` has bugs, marked by `// finds KIND`, beside code that only looks wrong."""

import json
import re
from pathlib import Path

import pytest

PROGRAMS = [
    pytest.param(each, id=each.stem, marks=[pytest.mark.thorough] * (each.stem == "thrust"))
    for each in sorted((Path(__file__).parent / "programs").glob("*.cu"))
]


def marked(source):
    lines = enumerate(source.read_text().splitlines(), 1)
    return {(number, kind) for number, line in lines for kind in re.findall(r"// finds ([a-z-]+)", line)}


@pytest.mark.parametrize("source", PROGRAMS)
def test_finds_the_marked_bugs_and_nothing_else(project, source):
    project.unwarp("build", "--check", "-w", source, "-o", "checked")
    for threads in (1, 3):
        done = project.execute(
            "./checked", status=1, env={"OMP_NUM_THREADS": threads, "UNWARP_CHECK_JSON": "found"}
        )
        findings = json.loads((project / "found").read_text())["findings"]
        first = {(each["places"][0]["line"], each["kind"]) for each in findings}
        named = {(place["line"], each["kind"]) for each in findings for place in each["places"]}
        assert (sorted(first - marked(source)), sorted(marked(source) - named), done.stdout) == ([], [], "")
