"""Cuts a failing kernel down, through kernels that are all as valid and race-free as the first."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from fuzz import races
from fuzz.tree import Body, Compound, Flow, Kernel, Node, Role, accesses, size, statements

Position = tuple[int, ...]
"""A node's number in the body, then pairs of an arm's number and a node's number in that arm."""
Cuts = Mapping[Position, bool]
"""The nodes that go, and for each whether its contents stay."""
StillFails = Callable[[Sequence[Kernel]], Sequence[bool]]

_JUMPS = (Role.LOCAL_JUMP, Role.BREAK, Role.CONTINUE)


def _can_unwrap(node: Compound) -> bool:
    """Without its loop or label, a jump would lead somewhere else."""
    is_branch = node.flow == Flow.BRANCH or node.frame[0].startswith("if")
    return not node.declares and (is_branch or all(each.role not in _JUMPS for each in statements((node,))))


def _single_cuts(body: Body, prefix: Position = ()) -> Iterator[Cuts]:
    for number, node in enumerate(body):
        yield {(*prefix, number): False}
        if isinstance(node, Compound):
            if _can_unwrap(node):
                yield {(*prefix, number): True}
            for which, arm in enumerate(node.arms):
                yield from _single_cuts(arm, (*prefix, number, which))


def _without(body: Body, cuts: Cuts, prefix: Position = ()) -> Body:
    kept: list[Node] = []
    for number, node in enumerate(body):
        position = (*prefix, number)
        if isinstance(node, Compound):
            arms = tuple(_without(arm, cuts, (*position, which)) for which, arm in enumerate(node.arms))
            node = replace(node, arms=arms)
            if cuts.get(position):
                kept += (each for arm in arms for each in arm)
        if position not in cuts:
            kept.append(node)
    return tuple(kept)


def _initialized(body: Body) -> set[str]:
    initializers = tuple(each for each in statements(body) if each.role == Role.INITIALIZER)
    return {access.memory for access in accesses(initializers)}


def _cut(kernel: Kernel, cuts: Cuts) -> Kernel | None:
    body = races.synchronize(_without(kernel.body, cuts))
    undefined = _initialized(kernel.body) - _initialized(body)
    if size(body) >= size(kernel.body) or any(access.memory in undefined for access in accesses(body)):
        return None
    return replace(kernel, body=body)


def _failing(kernel: Kernel, options: Sequence[Cuts], still_fails: StillFails) -> list[tuple[Cuts, Kernel]]:
    """Smallest first."""
    valid = [(cuts, smaller) for cuts in options if (smaller := _cut(kernel, cuts))]
    verdicts = still_fails([smaller for _, smaller in valid]) if valid else []
    failing = (each for each, fails in zip(valid, verdicts, strict=True) if fails)
    return sorted(failing, key=lambda each: size(each[1].body))


def shrink_in_batches(kernel: Kernel, still_fails: StillFails) -> Kernel:
    """Each round tries every cut in one batch, then combinations of the successful ones in another."""
    while singles := _failing(kernel, list(_single_cuts(kernel.body)), still_fails):
        combinations = [singles[0][0]]
        for cuts, _ in singles[1:]:
            combinations.append({**cuts, **combinations[-1]})
        kernel = (_failing(kernel, combinations[1:], still_fails) or singles)[0][1]
    return kernel


def shrink_singly(kernel: Kernel, still_fails: StillFails) -> Kernel:
    """Tries one cut at a time, which takes fewer builds where a failing kernel spoils its whole batch."""
    accepted: Cuts = {}
    best = kernel
    for cuts in _single_cuts(kernel.body):
        smaller = _cut(kernel, {**cuts, **accepted})
        if smaller and size(smaller.body) < size(best.body) and still_fails([smaller])[0]:
            accepted, best = {**cuts, **accepted}, smaller
    return shrink_singly(best, still_fails) if accepted else kernel
