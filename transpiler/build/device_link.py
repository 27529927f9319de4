"""The device link: compiles again, in lanes, the kernels that call another file's functions.

Each object has such kernels as fibers. The object made here hands the runtime their new versions when the
program starts. Symbols are left to the ordinary link.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from unwarp import carried, toolchain
from unwarp.build import cache as caching
from unwarp.build import identity, objects, specializer, symbols
from unwarp.build.cache import Cache, Entry
from unwarp.build.inputs import Inputs
from unwarp.build.invocation import Invocation
from unwarp.carried import Carried
from unwarp.errors import CompileError
from unwarp.options import Options

_REPLACER = Path(__file__).with_suffix(".c")


def _archives(invocation: Invocation) -> Iterator[Path]:
    words = [str(word) for word in invocation.link_arguments]
    directories = [Path(word[2:]) for word in words if word.startswith("-L")]
    named = [f"lib{word[2:]}.a" for word in words if word.startswith("-l")]
    yield from (Path(word) for word in words if word.endswith(".a"))
    yield from (directory / name for name in named for directory in directories)


def _table(record: Carried) -> str:
    return f"__unwarp_linked_{record.unit}"


def _upgrade(
    record: Carried, records: Sequence[Carried], cache: Cache, workdir: Path
) -> tuple[list[Path], str]:
    """Files that round in another way cannot be inlined."""
    from unwarp.frontend import module_table, relocatable

    alike = [each.bitcode for each in records if each is not record and each.rounds_like(record)]
    table = _table(record)
    try:
        joined = relocatable.join([record.bitcode, *alike], record.waiting, record.unit)
    except CompileError:
        # Members of archives may define one name twice. The kernels stay as they are, and are announced.
        joined = relocatable.join([record.bitcode], record.waiting, record.unit)
    order = specializer.Order(
        source=Path(record.source),
        unit=record.unit,
        device=joined,
        kernels={name: tuple((x, y, z) for x, y, z in shapes) for name, shapes in record.waiting.items()},
        table=table,
    )
    options = replace(Options(relocatable=True), **record.settings)  # type: ignore[arg-type]
    compiled = specializer.specialize(order, options, cache)
    replacer = workdir / f"{record.unit}.o"
    flags = (*options.machine.clang_flags, "-xc", "-fPIC", "-c")
    names = (f"-DOLD={module_table.table_symbol(record.unit)}", f"-DNEW={table}")
    toolchain.run("clang++", [*flags, *names, _REPLACER, "-o", replacer])
    return [compiled.file, replacer], compiled.messages


def link(invocation: Invocation, compiled: Sequence[Path], cache: Cache) -> Entry | None:
    """None where no kernel calls another file, or an earlier device link has seen to it."""
    files = filter(Path.is_file, (*compiled, *invocation.objects, *_archives(invocation)))
    compiler = caching.key(identity.compiler())
    by_unit = {each.unit: each for file in files for each in carried.found_in(file.read_bytes(), compiler)}
    records = list(by_unit.values())
    waiting = [each for each in records if each.waiting]
    done = symbols.names(invocation.objects) if waiting else ()
    waiting = [each for each in waiting if _table(each) not in done]
    if not waiting:
        return None
    step = caching.key(
        "device link",
        compiler,
        identity.machine(),
        [(each.unit, each.settings, each in waiting) for each in records],
    )
    if found := cache.lookup(step):
        return found
    with cache.workdir() as workdir:
        upgrades = [_upgrade(each, records, cache, workdir) for each in waiting]
        merged = objects.merge([file for made, _ in upgrades for file in made], workdir / "linked.o")
        return cache.store(step, Entry(merged, "".join(notices for _, notices in upgrades)), Inputs())
