"""Questions about the control flow graph of a kernel version, before it is given structure."""

import heapq
import itertools
from collections.abc import Container, Iterable

from unwarp.frontend import builtins
from unwarp.frontend.llvm.ir import Block, Function, Value

_WRITING_OPCODES = ("store", "call", "atomicrmw", "cmpxchg")


def reverse_postorder(entry: Block, skipped_edges: Container[tuple[Block, Block]] = ()) -> list[Block]:
    order, seen, stack = [], {entry}, [(entry, entry.successors)]
    while stack:
        block, successors = stack[-1]
        if not successors:
            order.append(block)
            stack.pop()
        elif (following := successors.pop()) not in seen and (block, following) not in skipped_edges:
            seen.add(following)
            stack.append((following, following.successors))
    return order[::-1]


def reaching(targets: Iterable[Block]) -> set[Block]:
    """The blocks from which some target can be reached."""
    found = set(targets)
    pending = list(found)
    while pending:
        fresh = set(pending.pop().predecessors) - found
        found |= fresh
        pending += fresh
    return found


def nesting_depths(entry: Block) -> dict[Block, int]:
    """How deep each block will lie in branches and loops, judged by the edges that pass over it."""
    order = reverse_postorder(entry)
    rank, changes = {block: number for number, block in enumerate(order)}, [0] * (len(order) + 1)
    for block in order:
        for following in block.successors:
            changes[min(rank[block] + 1, rank[following])] += 1
            changes[max(rank[block], rank[following])] -= 1
    return dict(zip(order, itertools.accumulate(changes), strict=False))


def has_effects(blocks: Iterable[Block]) -> bool:
    return any(each.opcode in _WRITING_OPCODES for block in blocks for each in block.instructions)


def _is_barrier(instruction: Value) -> bool:
    callee = instruction.callee
    return callee is not None and callee.name in (
        builtins.BARRIER,
        builtins.BARRIER_COUNT,
        builtins.WAIT_POINT,
    )


def _until_reconvergence(branch: Block, rank: dict[Block, int]) -> tuple[set[Block], set[Block]]:
    """The blocks that only some of a branch's threads may run, and the block where they meet again."""
    seen = {each for each in branch.successors if each in rank}
    frontier = sorted((rank[each], each) for each in seen)
    while len(frontier) > 1:
        for following in heapq.heappop(frontier)[1].successors:
            if following in rank and following not in seen:
                seen.add(following)
                heapq.heappush(frontier, (rank[following], following))
    meeting = {block for _, block in frontier}
    return seen - meeting, meeting


def _divergent_blocks(order: list[Block], per_thread: Iterable[Value]) -> set[Block]:
    """The blocks whose branch some threads may take without the others. It errs toward too many."""
    rank = {block: number for number, block in enumerate(order)}
    instructions = (each for block in order for each in block.instructions)
    opaque = (each for each in instructions if each.opcode in ("alloca", "call") or each.is_ordered_access)
    pending = [*per_thread, *(each for each in opaque if not _is_barrier(each))]
    varying, divergent = set(pending), set[Block]()
    while pending:
        value = pending.pop()
        affected = [user for user in value.users if not _is_barrier(user)]
        if value.opcode == "br" and value.block in rank:
            partial, meeting = _until_reconvergence(value.block, rank)
            divergent |= partial | {value.block}
            affected = [
                each for block in partial | meeting for each in block.instructions if each.opcode == "phi"
            ]
        pending += [each for each in affected if each not in varying]
        varying.update(affected)
    return divergent


def early_exits(function: Function, per_thread: Iterable[Value]) -> dict[Block, Block]:
    """The edges on which some threads may leave the last barrier behind while others go on to one.

    What those threads still do must be done before the others pass their next barrier.
    """
    with_barrier = reaching(each.block for each in function.instructions if _is_barrier(each))
    order = [block for block in reverse_postorder(function.blocks[0]) if block in with_barrier]
    exits = {}
    for block in _divergent_blocks(order, per_thread):
        leaving = [each for each in block.successors if each not in with_barrier]
        if len(leaving) == 1 and len(block.successors) == 2:
            exits[block] = leaving[0]
    return exits
