"""Builds a static library of ours, once, into the cache."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from unwarp import toolchain
from unwarp.build import inputs, objects
from unwarp.build.cache import Cache, Entry

Part = TypeVar("Part")


def compile_all(parts: Iterable[Part], compile_one: Callable[[Part], Path]) -> list[Path]:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(compile_one, parts))


def build(name: str, step: str, cache: Cache, compile_parts: Callable[[], list[Path]]) -> Path:
    """The archive has one member, so a program and its shared libraries all bind to one whole library."""
    if found := cache.lookup(step):
        return found.file
    with cache.lock(name), cache.workdir() as workdir:
        if found := cache.lookup(step):
            return found.file
        archive = workdir / f"{name}.a"
        toolchain.run("ar", ["rcsD", archive, objects.merge(compile_parts(), workdir / f"{name}.o")])
        return cache.store(step, Entry(archive), inputs.Inputs()).file
