"""Links objects with the runtime, statically, so that the result does not need the cache to run."""

import re
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from unwarp import environment, toolchain
from unwarp.build import cache as caching
from unwarp.build import (
    device_link,
    identity,
    inputs,
    libraries,
    link_errors,
    runtime_library,
    shared_pool,
    symbols,
)
from unwarp.build.cache import Cache, Entry
from unwarp.build.invocation import Invocation, Product
from unwarp.errors import CompileError

# We stand in for the runtime and our own libraries. The others need a GPU, yet Makefiles often name them
# without calling them; a call that is there gets its own error. LLVM's OpenMP library serves for gcc's.
_OMITTED_LIBRARY = re.compile(
    r"(-l|lib)(cudart|cuda|cudadevrt|culibos|nvToolsExt|gomp|"
    + "|".join(name for library in libraries.LIBRARIES for name in library.link_names)
    + r"|cusolver|nvrtc-builtins|cutil\w*|shrutil\w*)(_static)?(\.a|\.so[.\d]*)?"
)


def system_libraries() -> list[str]:
    """What generated code and the runtime call, besides OpenMP."""
    return ["-lstdc++", "-lm", "-lpthread", "-ldl"]


def _user_arguments(invocation: Invocation) -> list[str | Path]:
    return [
        argument
        for argument in invocation.link_arguments
        if not _OMITTED_LIBRARY.fullmatch(argument.name if isinstance(argument, Path) else argument)
    ]


def _files_read(rule_file: Path) -> list[Path]:
    """The linker writes each file on a line of its own, without escapes."""
    lines = rule_file.read_text(encoding="utf-8", errors="surrogateescape").partition("\n\n")[0].splitlines()
    return [Path(name) for name in dict.fromkeys(line.lstrip().removesuffix(" \\") for line in lines[1:])]


def _openmp(invocation: Invocation, objects: Sequence[Path], cache: Cache) -> Sequence[str | Path]:
    archives = [word for word in invocation.link_arguments if isinstance(word, Path) and word.suffix == ".a"]
    callers = [*objects, *invocation.objects, *filter(Path.is_file, archives)]
    arguments = shared_pool.link_arguments if invocation.for_python else shared_pool.for_program
    return arguments(callers, cache, invocation.options.machine)


def _link(invocation: Invocation, compiled: Sequence[Path], cache: Cache, output: Path, rules: Path) -> str:
    """Returns the linker's warnings."""
    is_shared, machine = invocation.product is Product.SHARED_LIBRARY, invocation.options.machine
    joined = device_link.link(invocation, compiled, cache)
    objects = [*compiled, *([joined.file] if joined else [])]

    def attempt(archives: Sequence[Path]) -> subprocess.CompletedProcess[str]:
        return toolchain.attempt(
            "clang++",
            [
                *machine.clang_flags,
                *(["-shared"] if is_shared else []),
                *("-Wl,--start-group", *objects, *invocation.objects, *_user_arguments(invocation)),
                *archives,
                *(str(runtime_library.build(cache, machine)), "-Wl,--end-group", "-Wl,--as-needed"),
                *(*_openmp(invocation, [*objects, *archives], cache), *system_libraries()),
                *("-Xlinker", f"--dependency-file={rules}", "-o", output),
            ],
        )

    # The libraries are slow to build, so they take part only if a link misses them.
    done = attempt(())
    missed = (
        symbols.undefined([output]) if is_shared and not done.returncode else link_errors.missed(done.stderr)
    )
    if called := libraries.called_by(missed):
        done = attempt([library.archive(cache, machine) for library in called])
    names = {str(made): str(source.path) for made, source in zip(compiled, invocation.sources, strict=True)}
    if done.returncode:
        raise CompileError(link_errors.explain(done.stderr, names))
    notices = joined.messages if joined else ""
    if "-v" in invocation.link_arguments or not done.stderr:
        return notices + done.stderr
    return f"{notices}{link_errors.explain(done.stderr, names)}\n"


def link(invocation: Invocation, compiled: Sequence[Path], cache: Cache, *, reuse: bool) -> Entry:
    """`compiled` holds the object of each source. Linking anew repeats side effects, such as a map file."""
    variables = environment.read()
    step = caching.key(
        *(identity.compiler(), str(Path.cwd()), variables.library_path, variables.run_path),
        *(invocation.product.value, [made.name for made in compiled]),
        *(invocation.objects, invocation.link_arguments, invocation.for_python, invocation.options.machine),
    )
    if reuse and (found := cache.lookup(step)):
        return found
    started = time.time_ns()
    with cache.workdir() as workdir:
        output, rules = workdir / "linked", workdir / "linked.d"
        warnings = _link(invocation, compiled, cache, output, rules)
        outside = (file for file in _files_read(rules) if not file.is_relative_to(cache.root))
        searched = [str(word)[2:] for word in invocation.link_arguments if str(word).startswith("-L")]
        directories = [Path(name) for name in (*searched, *variables.library_path)]
        read = inputs.of_link(outside, directories, started) if reuse else None
        return cache.store(step, Entry(output, warnings), read)
