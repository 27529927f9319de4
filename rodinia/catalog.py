"""The suite's programs. Each is a directory, `programs/SET/NAME`, with a CUDA source and its twin."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from unwarp.errors import CompileError

PROGRAMS_DIRECTORY = Path(__file__).parent / "programs"
SETS = ("rodinia", "modern", "textbook")


@dataclass(frozen=True)
class Program:
    directory: Path

    @property
    def name(self) -> str:
        return self.directory.name

    @property
    def set(self) -> str:
        return self.directory.parent.name

    @property
    def cuda_source(self) -> Path:
        return self.directory / "cuda.cu"

    @property
    def twin_source(self) -> Path:
        return self.directory / "openmp.cpp"


def programs_in(set_name: str) -> list[Program]:
    """The programs of one of SETS, or of `all`, in alphabetical order."""
    sets = SETS if set_name == "all" else (set_name,)
    return [
        Program(source.parent)
        for each in sets
        for source in sorted((PROGRAMS_DIRECTORY / each).glob("*/cuda.cu"))
    ]


def programs_named(names: Sequence[str]) -> list[Program]:
    known = {program.name: program for program in programs_in("all")}
    for name in names:
        if name not in known:
            raise CompileError(
                f"unwarp: error: the suite has no program '{name}'\n  it has {', '.join(known)}"
            )
    return [known[name] for name in dict.fromkeys(names)]
