"""Everything that a user can choose about a run of the suite."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    threads: int
    runs: int
    size: str
    """`small` or `normal`, as the programs spell them."""
    cpu: str
    """For both sides, as `cpus.canonical` gives it."""
    twin_compilers: tuple[str, ...]
    twin_fast_math: bool
    disabled_passes: tuple[str, ...]
    reference: bool
