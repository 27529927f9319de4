"""Tells the checker where each thread waits for others, and whether it has ended by a `return` statement."""

import re

from unwarp.frontend import builtins
from unwarp.frontend.checks.hooks import Hooks
from unwarp.frontend.checks.sites import Flag, Sites
from unwarp.frontend.llvm.call_graph import CallGraph
from unwarp.frontend.llvm.ir import Block, Function
from unwarp.frontend.llvm.module import Builder, Module
from unwarp.frontend.llvm.source_lines import is_library, user_line

_RETURN, _ALIGNED = "__unwarp_return", "__unwarp_aligned"
_LEAVING = re.compile(rb"(return|goto|[A-Z_][A-Z\d_]+)\b")
"""A macro may hide either."""
_SYNCTHREADS = re.compile(r"llvm\.nvvm\.barrier\.cta\.sync|_ZL\d+__syncthreads_")
"""The barriers of PTX and of cooperative groups may be reached at different places."""
_MEETINGS = builtins.SYNCHRONIZING - {builtins.ACTIVE_MASK, builtins.WAIT_POINT}


def _may_meet(function: Function) -> bool:
    """By itself. Inline PTX, a call by pointer and a function of another file may do anything."""
    if not function.is_declaration:
        return any(each.opcode == "call" and not each.callee for each in function.instructions)
    name = function.name
    return name in _MEETINGS or bool(_SYNCTHREADS.match(name)) or not name.startswith(("llvm.", "__unwarp_"))


def _before_meetings(function: Function, graph: CallGraph, meeting: set[Function]) -> list[Block]:
    """The blocks up to the last from which a thread may come to a meeting, in the order of the source."""
    blocks, leading = function.blocks, set[Block]()
    calls = graph.calls_in(function).items()
    pending = [call.block for call, targets in calls if graph.reachable(targets) & meeting]
    pending += blocks * (function in meeting)
    while pending:
        if (block := pending.pop()) not in leading:
            leading.add(block)
            pending += block.predecessors
    last = max((number for number, each in enumerate(blocks) if each in leading), default=-1)
    return blocks[: last + 1]


def mark(module: Module, sites: Sites) -> None:
    """Before inlining. clang makes `return;` a jump like any other, and only its text tells."""
    builder, graph = Builder(module), CallGraph(module)
    own = [each for each in module.definitions if each.source_line and not is_library(each.source_line.file)]
    meeting = set(filter(_may_meet, graph.reachable(set(own))))
    for function in own:
        for block in _before_meetings(function, graph, meeting):
            jump = block.terminator
            line = user_line(jump) if len(block.successors) < 2 else None
            if line and _LEAVING.match(sites.text_of(line), line.column - 1):
                builder.before(jump).call_named(_RETURN, module.context.void, [])
        for call in graph.calls_in(function):
            if call.callee and _SYNCTHREADS.match(call.callee.name):
                builder.before(call).call_named(_ALIGNED, module.context.void, [])


def instrument(hooks: Hooks, is_kernel: bool) -> None:
    is_aligned = False
    for instruction in hooks.function.instructions:
        name = instruction.callee.name if instruction.callee else ""
        if name in _MEETINGS:
            flags = Flag.ALIGNED * is_aligned | Flag.SHUFFLE * (name == builtins.SHUFFLE)
            site, is_aligned = hooks.sites.at(instruction, flags), False
            hooks.builder.before(instruction)
            hooks.call("meet", None, site, hooks.word.zero())
        elif name == _ALIGNED:
            is_aligned = True
            instruction.erase()
        elif name == _RETURN:
            hooks.builder.before(instruction)
            hooks.call("return", None)
            instruction.erase()
        elif is_kernel and instruction.opcode == "ret":
            hooks.builder.before(instruction)
            hooks.call("end", None)
