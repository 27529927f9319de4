"""The state of a kernel that is growing, which every shape draws on and adds to."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import count
from random import Random

from fuzz.expressions import Expressions
from fuzz.places import Focus, Places
from fuzz.reals import Reals
from fuzz.tree import Access, Body, Compound, Flow, Launch, Statement

FULL_MASK = "~0u"
_DEEPEST = 3
_PROVABLY_UNIFORM = ("p.three", "(u & 3)", "(blockIdx.x & 3)")
_UNIFORM_BY_DATA = ("same[t]", "same[t]", "(same[g] - block % 3)")


@dataclass(frozen=True)
class Scope:
    """Where a statement stands."""

    depth: int = 0
    counters: tuple[str, ...] = ()
    """Those of the uniform loops around."""
    together: set[Access] | None = None
    """In divergent code, where no barrier can stand: every access of the outermost divergent compound."""
    jumps: tuple[str, ...] = ()
    members: str | None = None
    """The mask of the lanes that come here together, if collectives may stand here."""
    in_function: bool = False

    @property
    def converged(self) -> bool:
        return self.together is None

    def deeper(self) -> "Scope":
        return replace(self, depth=self.depth + 1)

    def diverged(self) -> "Scope":
        inner = replace(self.deeper(), members=None)
        return replace(inner, together=set(), jumps=()) if self.converged else inner


Shape = Callable[["Builder", Scope], Body]
"""Makes a few statements of one kind, or none if they cannot stand in the scope."""


@dataclass(frozen=True)
class Recipe:
    weights: Mapping[Shape, float]
    length: int
    warps: bool
    focus: Focus | None


def lines(*texts: str) -> Body:
    """Statements that touch nothing which the block's threads share."""
    return tuple(map(Statement, texts))


def braces(*texts: str, first: str = "") -> Body:
    """Such statements in a block, whose `first` line declares what they need and survives shrinking."""
    return (Compound(Flow.DIVERGENT, (f"{{ {first}".rstrip(), "}"), (lines(*texts),), declares=bool(first)),)


class Builder:
    def __init__(self, random: Random, launch: Launch, recipe: Recipe) -> None:
        self.random, self.pick, self.launch, self.recipe = random, random.choice, launch, recipe
        self.expressions = Expressions(random, launch.threads)
        self.reals = Reals(self.expressions)
        self.places = Places(random, launch, recipe.focus)
        self.budget, self._numbers = recipe.length, count()
        self.variables: dict[str, str] = {}
        """The lines at the top of the kernel, by the name that each declares."""
        self.functions: dict[str, str] = {}
        """Likewise, those before the kernel."""
        self.some_have_returned = False
        self.may_fall_back = False
        """Whether threads wait for each other, or collectives may meet from different places."""

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def name(self, stem: str) -> str:
        return f"{stem}{next(self._numbers)}"

    def variable(self, stem: str, type: str, rest: str = " = 0") -> str:
        name = self.name(stem)
        self.variables[name] = f"{type} {name}{rest};"
        return name

    def function(self, name: str, definition: str, template: str = "") -> str:
        """Defines a device function at its first use, and leaves to chance whether it is inlined."""
        qualifier = self.pick(("inline", "__forceinline__", "__noinline__"))
        head = f"template <{template}> " if template else ""
        self.functions.setdefault(name, f"{head}__device__ {qualifier} {definition}")
        return name

    def value(self) -> str:
        if self.chance(0.15):
            return self.expressions.integer("u32", 1)
        return self.pick(("h", "h + t", f"h ^ {self.random.randrange(1, 999)}", "g + 1000"))

    def uniform_count(self) -> str:
        """At most 3, and the same in all of a block's threads."""
        if not self.chance(0.15 if self.recipe.warps else 0.5):
            return self.pick(_PROVABLY_UNIFORM)
        self.may_fall_back |= self.recipe.warps
        return self.pick(_UNIFORM_BY_DATA)

    def may_nest(self, scope: Scope) -> bool:
        return scope.depth < _DEEPEST and self.budget > 0

    def grow(self, scope: Scope) -> Body:
        self.budget -= 1
        shapes, weights = list(self.recipe.weights), list(self.recipe.weights.values())
        while not (body := self.random.choices(shapes, weights)[0](self, scope)):
            pass
        return body

    def arm(self, scope: Scope, least: int = 1) -> Body:
        length = least + (self.budget > 0) * self.random.randrange(3)
        return tuple(node for _ in range(length) for node in self.grow(scope))

    def loop_body(self, scope: Scope, counter: str) -> Body:
        self.expressions.counters.append(counter)
        body = self.arm(scope, least=2)
        self.expressions.counters.pop()
        return body

    def counter(self) -> str:
        return self.variable("i", self.pick(("int", "u32")))
