"""Finds where bugs can be planted in a program's text, and at which lines each must then be reported."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

_KERNEL = re.compile(r"^[^\n]*__global__[^{;]*\{", re.MULTILINE)
_TYPE = r"(__shared__|\b(int|float|double|unsigned|char|bool|[iu]\d+|float\d|Cell))\b"
_DECLARED = re.compile(rf"{_TYPE}([^=(;?]*|[^;]*, \w+(\[\w+\])*)$")
_HEAD = re.compile(r"\s*(if( constexpr)?|for|while|switch) \(")
_ELSE = re.compile(r"\s*else\b")


@dataclass(frozen=True)
class Mutant:
    kind: str
    insertions: tuple[tuple[int, str], ...]
    """Offsets and texts, in which `{}` is the condition that turns it on."""
    line: int
    sides: tuple[set[int], ...]
    """A right finding has a place of its own on one line of each."""

    def is_explained_by(self, finding: dict) -> bool:
        places = [
            {site["line"] for site in (place, *place["callers"]) if site["file"].endswith("mutants.cu")}
            for place in finding["places"]
        ]
        if self.kind != "barrier":
            return any(place & self.sides[0] for place in places)
        return finding["kind"] == "race" and any(
            all(map(set.intersection, self.sides, pair)) for pair in (places[:2], places[1::-1])
        )


def _closing(text: str, start: int) -> int:
    depth = 0
    for at in range(start, len(text)):
        depth += (text[at] in "([{") - (text[at] in ")]}")
        if not depth:
            return at
    raise ValueError("unbalanced brackets")


def _statement_end(text: str, at: int, takes_else: bool = True) -> int:
    if head := _HEAD.match(text, at):
        end = _statement_end(text, _closing(text, head.end() - 1) + 1)
        other = takes_else and head[1].startswith("if") and _ELSE.match(text, end)
        return _statement_end(text, other.end()) if other else end
    if text[at:].lstrip().startswith("{"):
        return _closing(text, text.index("{", at)) + 1
    while text[at] != ";":
        at = (_closing(text, at) if text[at] in "([{" else at) + 1
    return at + 1


class _Kernel:
    """Places are offsets in the program's text."""

    def __init__(self, text: str, start: int) -> None:
        self.text, self.body = text, range(start, _closing(text, start))
        self.loops, self.arms = self._statements(r"\b(for \(|while \(|do \{)"), self._statements(r"\bif \(")
        self.arms += [range(each.end(), _statement_end(text, each.end())) for each in self._all(r"\belse\b")]
        self.barriers = [each.start() for each in self._all(r"__syncthreads\(\);")]

    def _all(self, pattern: str) -> Iterator[re.Match[str]]:
        return re.compile(pattern).finditer(self.text, self.body.start, self.body.stop)

    def _statements(self, pattern: str) -> list[range]:
        return [
            range(each.start(), _statement_end(self.text, each.start(), False)) for each in self._all(pattern)
        ]

    def lines(self, one: int, other: int) -> set[int]:
        first, last = sorted(self.text.count("\n", 0, each) + 1 for each in (one, other))
        return set(range(first, last + 1))

    def _beside(self, barrier: int, step: int) -> set[int]:
        """The lines that a thread can reach from a barrier, forward or backward, without meeting another."""
        avoidable = [each for each in (*self.loops, *self.arms) if barrier not in each]
        stops = [each for each in self.barriers if not any(each in around for around in avoidable)]

        def next_stop(at: int) -> int:
            ahead = [each for each in (*stops, self.body[::step][-1]) if (each - at) * step > 0]
            return min(ahead, key=lambda each: each * step)

        lines = self.lines(barrier, next_stop(barrier))
        for loop in self.loops:
            if barrier in loop and next_stop(barrier) not in loop:
                lines |= self.lines(loop[::step][0], next_stop(loop[::step][0]))
        return lines

    def _bounds_tests(self) -> Iterator[tuple[tuple[tuple[int, str], ...], set[int]]]:
        """With the lines that each guards."""
        for found in self._all(r"\bif \("):
            last = _closing(self.text, found.end() - 1)
            action = re.match(r"\s*(\w*)", self.text[last + 1 :])[1]
            is_test = re.fullmatch(r"[^;]*( (<|>|<=|>=) |inside)[^;]*", self.text[found.end() : last])
            if not is_test or action == "break":
                continue
            ends = {
                "return": [self.body.stop],
                "continue": [each.stop for each in self.loops if last in each],
            }
            end = min(ends.get(action) or [_statement_end(self.text, found.start())])
            added = ") && !{}" if action in ends else ") || {}"
            yield ((found.end(), "("), (last, added)), self.lines(last, end - 1)

    def mutants(self) -> Iterator[Mutant]:
        def make(kind: str, insertions: tuple[tuple[int, str], ...], *sides: set[int]) -> Mutant:
            at = insertions[0][0]
            (line,) = self.lines(at, at)
            return Mutant(kind, insertions, line, sides or ({line},))

        for at in self.barriers:
            yield make("barrier", ((at, "{} ? void() : "),), self._beside(at, -1), self._beside(at, 1))
        for insertions, guarded in self._bounds_tests():
            yield make("bounds", insertions, guarded)
        for found in self._all(r"\batomic(Add|Sub|Min|Max|And|Or|Xor)\("):
            yield make("atomic", ((found.start(), "maybe_"), (found.end(), "{}, ")))
        for found in self._all(r"(?<=[\w\]])\["):
            if not _DECLARED.search(self.text[self.text.rfind("\n", 0, found.start()) : found.start()]):
                yield make("index", ((found.end(), "("), (_closing(self.text, found.start()), ") + {}")))


def choose(text: str, random: Random, each: int) -> Iterator[tuple[int, Mutant]]:
    """With the number of its kernel. There are at most `each` of a kind in a kernel."""
    for number, head in enumerate(_KERNEL.finditer(text)):
        possible, taken = list(_Kernel(text, head.end() - 1).mutants()), Counter[str]()
        for mutant in random.sample(possible, len(possible)):
            taken[mutant.kind] += 1
            if taken[mutant.kind] <= each:
                yield number, mutant


def planted(text: str, mutants: Sequence[Mutant]) -> str:
    edits = [
        (offset, added.format(f"IS({number})"))
        for number, mutant in enumerate(mutants, 1)
        for offset, added in mutant.insertions
    ]
    for offset, added in sorted(edits, key=lambda edit: -edit[0]):
        text = text[:offset] + added + text[offset:]
    return text
