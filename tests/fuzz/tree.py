"""A generated kernel: lines of CUDA in a tree, each with the memory that it touches."""

import enum
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

READ, WRITE = "read", "write"


@dataclass(frozen=True)
class Access:
    memory: str
    """Names bytes that a block's threads share. No two memories overlap, and no two blocks share one."""
    mode: str
    """READ, WRITE, or the name of a commutative atomic operation."""
    owner: str | None = None
    """Names a division of the memory among the threads, within which each keeps to its own part."""
    counter: str | None = None
    """The loop counter with which that division changes."""


class Role(enum.Enum):
    PLAIN = enum.auto()
    BARRIER = enum.auto()
    INITIALIZER = enum.auto()
    """Gives shared memory its first contents."""
    LOCAL_JUMP = enum.auto()
    """A break, continue or goto that stays within a divergent compound."""
    BREAK = enum.auto()
    """All threads, or none, leave the uniform loop around it."""
    CONTINUE = enum.auto()


@dataclass(frozen=True)
class Statement:
    text: str
    accesses: frozenset[Access] = frozenset()
    role: Role = Role.PLAIN


class Flow(enum.Enum):
    DIVERGENT = enum.auto()
    """Any control flow on which threads may disagree. It holds no barrier."""
    BRANCH = enum.auto()
    """All threads take the same arm. With a single arm, all may skip it."""
    LOOP = enum.auto()
    """All threads make the same number of trips, at least one."""
    SKIPPABLE_LOOP = enum.auto()


@dataclass(frozen=True)
class Compound:
    flow: Flow
    frame: tuple[str, ...]
    """The lines before, between and after the arms."""
    arms: tuple["Body", ...]
    counter: str | None = None
    declares: bool = False
    """Whether the frame declares something that the arms need."""


Node = Statement | Compound
Body = tuple[Node, ...]
Extents = tuple[int, int, int]
BARRIER = Statement("__syncthreads();", role=Role.BARRIER)


@dataclass(frozen=True)
class Launch:
    grid: Extents
    block: Extents
    hidden: bool
    """Whether the compiler is kept from seeing the block's shape."""
    second_pointer: str = "B"
    """Where in the arena the argument `b` points."""

    @property
    def threads(self) -> int:
        return self.block[0] * self.block[1] * self.block[2]


@dataclass(frozen=True)
class Kernel:
    seed: int
    launch: Launch
    parameters: str
    arguments: str
    functions: Mapping[str, str]
    variables: Mapping[str, str]
    """Both map names to the lines that declare them. Those that nothing mentions stay out of the source."""
    body: Body
    may_fall_back: bool = False
    buffers: Mapping[str, str] = field(default_factory=dict)
    """Maps names to the calls that allocate them, for a kernel that does not work in the arena."""


def statements(body: Body) -> Iterator[Statement]:
    for node in body:
        if isinstance(node, Statement):
            yield node
        else:
            for arm in node.arms:
                yield from statements(arm)


def accesses(body: Body) -> frozenset[Access]:
    return frozenset(access for statement in statements(body) for access in statement.accesses)


def size(body: Body) -> int:
    return sum(1 if isinstance(node, Statement) else 1 + sum(map(size, node.arms)) for node in body)
