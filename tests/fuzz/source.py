"""Writes kernels out as one self-contained program."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from fuzz import arena
from fuzz.tree import Body, Kernel, Statement

_HARNESS = Path(__file__).with_name("harness.h")
_NAME = re.compile(r"(?<![\w.])\w+")


def _lines(body: Body) -> Iterator[str]:
    for node in body:
        if isinstance(node, Statement):
            yield node.text
            continue
        for line, arm in zip(node.frame, (*node.arms, ()), strict=True):
            yield line
            yield from (f"  {each}" for each in _lines(arm))


def _needed(declarations: Mapping[str, str], lines: Sequence[str]) -> list[str]:
    names, kept = set(_NAME.findall("\n".join(lines))), []
    for name, line in reversed(list(declarations.items())):
        if name in names:
            kept.append(line)
            names.update(_NAME.findall(line))
    return kept[::-1]


def _definition(kernel: Kernel, number: int) -> str:
    statements, launch = list(_lines(kernel.body)), kernel.launch
    body = _needed(kernel.variables, statements) + statements
    block = ", ".join(f"{extent}{' + unseen_zero' * launch.hidden}" for extent in launch.block)
    lines = (
        f"namespace case{number} {{  // Seed {kernel.seed}.",
        *_needed(kernel.functions, body),
        f"__global__ void kernel{number}({kernel.parameters}) {{",
        *(f"  {line}" for line in body),
        "}",
        "static void launch() {",
        f"  const dim3 grid = {{{', '.join(map(str, launch.grid))}}}, block = {{{block}}};",
        *(f"  auto* const {name} = {call};" for name, call in kernel.buffers.items()),
        f"  LAUNCH(kernel{number}, grid, block, {kernel.arguments});",
        "}",
        "}",
    )
    return "".join(f"{line}\n" for line in lines)


def program(kernels: Sequence[Kernel]) -> str:
    launches = ", ".join(f"case{number}::launch" for number in range(len(kernels)))
    main = (
        "int main(int, char** argv) {\n"
        f"  static void (*const launches[])() = {{{launches}}};\n"
        f"  run_all(launches, {len(kernels)}, argv[1]);\n"
        "}\n"
    )
    definitions = (_definition(kernel, number) for number, kernel in enumerate(kernels))
    return "\n".join((arena.declaration() + _HARNESS.read_text(), *definitions, main))
