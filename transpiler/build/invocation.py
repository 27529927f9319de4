"""What one command line asks for."""

import enum
from dataclasses import dataclass, field
from pathlib import Path

from unwarp.options import Options


class Product(enum.Enum):
    """What to make, by the option that asks for it."""

    EXECUTABLE = "-link"
    SHARED_LIBRARY = "-shared"
    OBJECTS = "-c"
    ARCHIVE = "-lib"
    MERGED_OBJECT = "-r"
    DEVICE_LINK = "-dlink"
    PTX = "-ptx"
    CUBIN = "-cubin"
    FATBIN = "-fatbin"
    PREPROCESSED = "-E"
    HOST_SOURCE = "-cuda"
    DEPENDENCIES = "-M"


IMAGES = (Product.PTX, Product.CUBIN, Product.FATBIN)
"""They differ only in the suffix of their file."""


@dataclass(frozen=True)
class Source:
    path: Path
    language: str
    """A language of clang's -x, or `mlir` for an emitted stage."""


@dataclass(frozen=True)
class DependencyRules:
    """How to write Makefile rules that list the headers of each source."""

    wanted: bool = False
    system_headers: bool = True
    phony_targets: bool = False
    file: Path | None = None
    target: str | None = None


@dataclass(frozen=True)
class Invocation:
    options: Options = field(default_factory=Options)
    product: Product = Product.EXECUTABLE
    sources: tuple[Source, ...] = ()
    objects: tuple[Path, ...] = ()
    link_arguments: tuple[str | Path, ...] = ()
    """Libraries and flags for the link, in the user's order."""
    for_python: bool = False
    """The library will be loaded into Python, where it must share its threads with other packages."""
    output: Path | None = None
    output_directory: Path = Path()
    rules: DependencyRules = field(default_factory=DependencyRules)
    explain: bool = False
    verbose: bool = False
    run: bool = False
    clean: bool = False
    """Remove the product in place of making it."""
    host_queries: tuple[str, ...] = ()
    """Questions for the host compiler, such as `--version`. Their answer is all that is wanted."""
    program_arguments: tuple[str, ...] = ()
    stage: str | None = None
    passes: tuple[str, ...] = ()
