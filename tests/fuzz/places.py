"""The memory that a block's threads share, the views through which they see it, and who owns what.

A kernel keeps to a few views and indices, so that the same addresses come up again and again, and most
barriers have a single reason to exist.
"""

import enum
from dataclasses import dataclass, replace
from random import Random

from fuzz.tree import READ, WRITE, Access, Launch, Role, Statement

ROOM = 528
"""The words in a memory that has more than one for each thread."""


class Focus(enum.Enum):
    """The one way in which the threads of a short kernel meet, so that a single rule keeps its barriers."""

    NOWHERE = enum.auto()
    NEIGHBOURS = enum.auto()
    MOVING_INDEX = enum.auto()
    SAME_COLUMN = enum.auto()
    SAME_INDEX = enum.auto()
    ALIASED_POINTERS = enum.auto()
    TWO_WIDTHS = enum.auto()


@dataclass(frozen=True)
class Element:
    type: str
    bytes: int
    load: str = "h = h * 31 + {};"
    store: str = "{} = {};"


WORD = Element("u32", 4)
_OTHER_ELEMENTS = (
    Element("u8", 1),
    Element("i16", 2),
    Element("int", 4),
    Element("u64", 8, "h = h * 31 + fold({});"),
    Element("float", 4, "h = h * 31 + __float_as_uint({});", "{} = (i16)({});"),
    Element("float2", 8, "h = h * 31 + fold({});", "{} = make_float2((i16)({}), t);"),
    Element("float4", 16, "h = h * 31 + fold({});", "{} = make_float4(t, (i16)({}), 1, h & 255);"),
    Element("Cell", 8, "h = h * 31 + fold({});", "{} = Cell{{{}, (u16)h, (u8)t, 7}};"),
    Element("Cell", 8, "h = h * 31 + {}.middle;", "{}.middle = {};"),
    Element("uchar4", 4, "h = h * 31 + fold({});", "{} = make_uchar4({}, t, h >> 8, 7);"),
    Element("int3", 12, "h = h * 31 + fold({});", "{} = make_int3({}, t, ~h);"),
    Element("Fields", 4, "h = h * 31 + {}.middle;", "{}.middle = {};"),
)


@dataclass(frozen=True)
class View:
    memories: tuple[str, ...]
    pointer: str
    words: int
    start: str = ""
    """Where the block's part begins, if `pointer` leads to that of every block."""
    shift: int = 0
    element: Element = WORD

    @property
    def length(self) -> int:
        return (self.words - self.shift) * 4 // self.element.bytes

    @property
    def first(self) -> str:
        return f"({self.pointer} + {self.start})" if self.start else self.pointer

    def at(self, index: str) -> str:
        return f"{self.pointer}[{self.start} + ({index})]" if self.start else f"{self.pointer}[{index}]"


@dataclass(frozen=True)
class Index:
    text: str
    bound: int
    guard: str | None = None
    """Picks threads among which the index is one-to-one, unless it is so among all."""
    counter: str | None = None


@dataclass(frozen=True)
class Place:
    view: View
    index: Index

    @property
    def text(self) -> str:
        return self.view.at(self.index.text)

    def accesses(self, mode: str) -> frozenset[Access]:
        """Only writes stand under the index's guard."""
        view, index = self.view, self.index
        if index.guard is not None and mode != WRITE:
            return frozenset(Access(memory, mode) for memory in view.memories)
        owner = f"{view.shift} + {view.element.bytes} * ({index.text}) if {index.guard}"
        return frozenset(Access(memory, mode, owner, index.counter) for memory in view.memories)

    def write(self, text: str) -> Statement:
        guard = f"if ({self.index.guard}) " if self.index.guard else ""
        return Statement(guard + text, self.accesses(WRITE))

    def load(self) -> Statement:
        return Statement(self.view.element.load.format(self.text), self.accesses(READ))

    def store(self, value: str) -> Statement:
        return self.write(self.view.element.store.format(self.text, value))


def _indices(random: Random, launch: Launch) -> list[Index]:
    n, (x, y, z) = launch.threads, launch.block
    near = random.randint(1, 7)
    found = [
        Index("n - 1 - t", n),
        Index(f"{n - 1} - t", n),
        Index(f"(t + {near}) % n", n),
        Index("t == 0 ? n - 1 : t - 1", n),
        Index(f"t + {near}", n + near),
        Index("t + 1", n + 1),
        Index("t + p.three", n + 3),
        Index("t + n", 2 * n),
        Index("2 * t", 2 * n),
        Index("2 * t + 1", 2 * n),
        Index("t ^ 1", n + n % 2),
        Index(f"(u8)(t + {256 - near})", 256),
        Index("t + p.minus_five + 8", n + 3),
        Index("0", 1, f"t == {random.choice((0, n - 1, n // 2))}"),
        Index("p.three", 4, "t == n - 1"),
        Index("t / 2", n, "t % 2 == 1"),
        Index("t & 15", min(n, 16), "t < 16"),
        Index("(u8)(t * 16)", 256, "t < 16"),
        Index("t * p.zero", 1, "t == n - 1"),
        Index("max((int)t - 1, 0)", n, "t > 0"),
        Index("min(t + 1, n - 1)", n, "t + 1 < n"),
    ]
    if y * z > 1:
        found += 3 * [
            Index("threadIdx.x", x, f"threadIdx.y == {random.randrange(y)} && threadIdx.z == {z - 1}"),
            Index("threadIdx.x", x, "threadIdx.y + threadIdx.z == 0"),
            Index("threadIdx.x + threadIdx.y", x + y, "threadIdx.y + threadIdx.z == 0"),
            Index(f"threadIdx.y * {x} + threadIdx.x", x * y, f"threadIdx.z == {z - 1}" if z > 1 else None),
            Index(f"threadIdx.y * {x - 1} + threadIdx.x", x * y, f"threadIdx.x < {x - 1} && !threadIdx.z"),
            Index(f"(threadIdx.x * {y} + threadIdx.y) * {z} + threadIdx.z", n),
        ]
    return found


def _moving_indices(counter: str, n: int) -> list[Index]:
    forms = (
        ("t + {}", n + 4),
        ("t + {}", n + 4),
        ("t + 4 - {}", n + 4),
        ("(t + {}) % n", n),
        ("t + ({} & 1) * n", 2 * n),
        ("t ^ {}", n + 7),
    )
    return [Index(text.format(counter), bound, counter=counter) for text, bound in forms]


class Places:
    def __init__(self, random: Random, launch: Launch, focus: Focus | None) -> None:
        self.random, self.threads, self.focus = random, launch.threads, focus
        may_be_exact = focus in (None, Focus.NOWHERE, Focus.SAME_COLUMN)
        self.words = random.choice((self.threads, ROOM)) if may_be_exact else ROOM
        self.initializers: list[Statement] = []
        self._own = Index("t", self.threads)
        self._moving: dict[str, Index] = {}
        self.views = self._any_views(launch) if focus is None else self._focused_views(launch)
        self._indices = self._choose_indices(launch)

    def _any_views(self, launch: Launch) -> list[View]:
        pick = self.random.choice
        families = (self._static, self._static, self._dynamic, self._aliased, self._restricted)
        views = [view for number in range(pick((1, 1, 2, 2, 3))) for view in pick(families)(number, launch)]
        if self.random.random() < 0.3:
            views.append(self._reinterpreted(pick(views)))
        return views + self._either(views) if self.random.random() < 0.15 else views

    def _focused_views(self, launch: Launch) -> list[View]:
        if self.focus == Focus.ALIASED_POINTERS:
            return self._aliased(0, launch)
        views = self.random.choice((self._static, self._static, self._dynamic, self._restricted))(0, launch)
        if self.focus != Focus.TWO_WIDTHS:
            return views[:1]
        return views if len(views) > 1 else [*views, self._reinterpreted(views[0])]

    def _choose_indices(self, launch: Launch) -> list[Index]:
        pick, own = self.random.choice, self._own
        fitting = [each for each in _indices(self.random, launch) if each.bound <= self.words]
        guarded = [each for each in fitting if each.guard]
        match self.focus:
            case None:
                return self.random.sample(fitting, pick((1, 1, 2, 3))) + [own] * pick((0, 1, 1, 2))
            case Focus.NEIGHBOURS:
                return [own, Index(f"t + {pick((1, 1, 3, 16))}", self.threads + 16)]
            case Focus.SAME_COLUMN:
                return [pick([each for each in guarded if each.text.startswith("threadIdx")])]
            case Focus.SAME_INDEX:
                return [pick(guarded)]
        return [own]

    def _initialize(self, view: View) -> View:
        if view.words == self.threads:
            first = Place(view, Index("t", self.threads)).store(f"g * 77 + {len(self.initializers)}")
        else:
            text = f"for (u32 k = t; k < {view.words}; k += n) {view.at('k')} = k * 77 + block;"
            first = Statement(text, frozenset({Access(view.memories[0], WRITE, "block stride")}))
        if all(first.accesses != each.accesses for each in self.initializers):
            self.initializers.append(replace(first, role=Role.INITIALIZER))
        return view

    def _static(self, number: int, launch: Launch) -> list[View]:
        return [self._initialize(View((f"s{number}",), f"s{number}", self.words))]

    def _dynamic(self, number: int, launch: Launch) -> list[View]:
        words = self._initialize(View(("dynamic",), "dynamic", self.words))
        element = self.random.choice(_OTHER_ELEMENTS[:3])
        return [words, replace(words, pointer=f"dynamic_{element.type}", element=element)]

    def _aliased(self, number: int, launch: Launch) -> list[View]:
        first = View(("A",), "a", self.words, "start")
        second = {
            "A": replace(first, pointer="b"),
            "A + 1": replace(first, pointer="b", shift=1),
            "B": replace(first, pointer="b", memories=("B",)),
        }[launch.second_pointer]
        others = [second, second, replace(first, pointer="p.a"), replace(first, pointer="(arena + A)")]
        return [first, self.random.choice(others)]

    def _restricted(self, number: int, launch: Launch) -> list[View]:
        return [View(("R",), "r", self.words, "start")]

    def _reinterpreted(self, view: View) -> View:
        aligned = view.words == ROOM and not view.shift
        element = self.random.choice([each for each in _OTHER_ELEMENTS if aligned or each.bytes <= 4])
        return replace(view, pointer=f"(({element.type}*){view.first})", start="", element=element)

    def _either(self, views: list[View]) -> list[View]:
        plain = [view for view in views if view.element == WORD and not view.shift]
        one, other = self.random.choice(plain), self.random.choice(plain)
        choice = self.random.choice(("t & 1", "p.three", "h & 4"))
        # Without the casts, g++ 12 moves a subscript into both arms, and works it out in only one.
        pointer = f"((u32*)(u8*)({choice} ? {one.first} : {other.first}))"
        return [View((*one.memories, *other.memories), pointer, self.words)]

    def declarations(self) -> dict[str, str]:
        stride = "n" if self.words == self.threads else ROOM
        dynamic = {"dynamic": "u32"} | {f"dynamic_{each.type}": each.type for each in _OTHER_ELEMENTS[:3]}
        return {
            "start": f"const u32 start = block * {stride};",
            **{name: f"__shared__ __align__(16) u32 {name}[{self.words}];" for name in ("s0", "s1", "s2")},
            **{name: f"DYNAMIC({type}, {name});" for name, type in dynamic.items()},
        }

    def pick(self, counters: list[str]) -> Place:
        """`counters` are those of the uniform loops around the access."""
        view, indices = self.random.choice(self.views), self._indices
        if counters and self.random.random() < {None: 0.5, Focus.MOVING_INDEX: 1}.get(self.focus, 0):
            counter = self.random.choice(counters)
            fresh = self.random.choice(_moving_indices(counter, self.threads))
            indices = [self._moving.setdefault(counter, fresh)]
        for candidates in (indices, self._indices, [self._own]):
            if fitting := [each for each in candidates if each.bound <= view.length]:
                return Place(view, self.random.choice(fitting))
        return Place(self.views[0], self._own)

    def anywhere(self) -> Place:
        """For reads and commutative atomics, whose index may depend on the thread's data."""
        view = self.random.choice([each for each in self.views if each.element == WORD and each.length])
        index = self.random.choice((f"h % {view.length}", f"t % {min(view.length, 3)}", "0"))
        return Place(view, Index(index, view.length, "false"))
