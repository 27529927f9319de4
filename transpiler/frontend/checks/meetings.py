"""Tells the checker where each thread waits for others, and whether it has ended by a `return` statement."""

import re

from unwarp.frontend import builtins
from unwarp.frontend.checks.hooks import Hooks
from unwarp.frontend.checks.sites import Flag, Sites
from unwarp.frontend.llvm.ir import TypeKind
from unwarp.frontend.llvm.module import Builder, Module
from unwarp.frontend.llvm.source_lines import nearest_line, user_line

_RETURN = "__unwarp_return"
_LEAVING = re.compile(rb"(return|goto|[A-Z_][A-Z\d_]+)\b")
"""A macro may hide either."""
_MEETINGS = builtins.SYNCHRONIZING - {builtins.ACTIVE_MASK, builtins.WAIT_POINT}


def mark_returns(module: Module, sites: Sites) -> None:
    """clang makes `return;` a jump like any other, and only its place in the source tells."""
    builder = Builder(module)
    for function in module.definitions:
        for block in function.blocks if function.return_type.kind == TypeKind.VOID else ():
            jump = block.terminator
            line = user_line(jump) if jump.opcode == "br" and len(jump.operands) == 1 else None
            if line and _LEAVING.match(sites.text_of(line), line.column - 1):
                builder.before(jump).call_named(_RETURN, module.context.void, [])


def instrument(hooks: Hooks, is_kernel: bool) -> None:
    for instruction in hooks.function.instructions:
        name = instruction.callee.name if instruction.callee else ""
        if name in _MEETINGS:
            # The barriers of PTX and of cooperative groups may be reached at different places.
            is_aligned = b"syncthreads" in hooks.sites.text_of(nearest_line(instruction))
            site = hooks.sites.at(
                instruction, Flag.ALIGNED * is_aligned | Flag.SHUFFLE * (name == builtins.SHUFFLE)
            )
            hooks.builder.before(instruction)
            hooks.call("meet", None, site, hooks.word.zero())
        elif name == _RETURN:
            hooks.builder.before(instruction)
            hooks.call("return", None)
            instruction.erase()
        elif is_kernel and instruction.opcode == "ret":
            hooks.builder.before(instruction)
            hooks.call("end", None)
