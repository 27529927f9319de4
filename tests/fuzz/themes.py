"""Which shapes a kernel is made of, or which idiom it is.

Seeds take the themes in turn, so that a small sample has them all.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from random import Random

from fuzz.builder import Recipe, Shape
from fuzz.idioms import flat, images, products, rows, stencils, tallies, trees
from fuzz.idioms.sketch import Sketch
from fuzz.places import Focus
from fuzz.shapes import (
    atomics,
    barriers,
    calls,
    constants,
    control,
    floats,
    meetings,
    memory,
    records,
    unset,
    waits,
    warps,
)
from fuzz.tree import Kernel

Weights = Mapping[Shape, float]


@dataclass(frozen=True)
class Theme:
    name: str
    length: int
    weights: Weights
    warps: bool = False
    focus: Focus | None = None


@dataclass(frozen=True)
class Idiom:
    name: str
    write: Callable[[Sketch], Kernel]


_BACKGROUND: Weights = {
    memory.shared: 2,
    memory.private: 1,
    control.divergent: 2,
    control.uniform: 1.5,
    control.jump: 3,
    control.leave: 0.5,
    barriers.barrier: 1,
}
_FLOATS: Weights = {floats.arithmetic: 8, floats.library: 3, floats.one_result: 1.5}
_CONSTANTS: Weights = {constants.conversion: 5, constants.shift: 4, constants.bit_pattern: 3}
_RECORDS: Weights = {records.unaligned: 6, records.bytewise: 2, records.union: 2, records.structure: 1.5}
_ATOMICS: Weights = {atomics.update: 7, atomics.ticket: 2, atomics.retry: 2}
_CALLS: Weights = {calls.call: 6, calls.closure: 5}
_WARPS: Weights = {warps.collective: 6, warps.voted_branch: 3, warps.voted_loop: 1.5, warps.voted_return: 1.5}
_GUESTS = (_FLOATS, _CONSTANTS, _RECORDS, _ATOMICS, _CALLS, {unset.passed: 10}, {barriers.straddle: 10})
"""One of these joins each kernel in a small share, so that the families meet."""
_GUEST_SHARE = 0.2

THEMES = (
    *(Theme("exchange", 1, {barriers.focused: 1}, focus=focus) for focus in Focus),
    Theme("shared", 6, {memory.shared: 16, control.uniform: 4, barriers.barrier: 3}),
    Theme("barriers", 8, {memory.shared: 8, control.uniform: 5, barriers.barrier: 4, control.leave: 3}),
    Theme("divergence", 7, {memory.private: 8, control.divergent: 8, control.jump: 5}),
    Theme("integers", 5, {memory.private: 16}),
    *2 * [Theme("straddle", 2, {barriers.straddle: 20})],
    *2 * [Theme("floats", 4, _FLOATS)],
    *2 * [Theme("constants", 4, _CONSTANTS)],
    Theme("records", 3, _RECORDS),
    Theme("records", 1, {**_RECORDS, records.stray: 30}, warps=True),
    Theme("unset", 4, {unset.passed: 12}),
    Theme("unset", 3, {**_WARPS, unset.shuffled: 14}, warps=True),
    *2 * [Theme("warps", 4, _WARPS, warps=True)],
    *2 * [Theme("meetings", 2, {**_WARPS, meetings.meeting: 20}, warps=True)],
    Theme("atomics", 5, _ATOMICS),
    *2 * [Theme("waits", 2, {waits.lock: 10, waits.chain: 10})],
    Theme("calls", 5, _CALLS),
    Idiom("pyramids", stencils.pyramid),
    Idiom("tiles", stencils.tile),
    Idiom("flat", flat.elements),
    Idiom("walks", rows.walk),
    Idiom("short-rows", rows.short_rows),
    Idiom("searches", rows.search),
    *(Idiom("products", each) for each in (products.naive, products.tiled, products.registers)),
    *(Idiom("trees", each) for each in (trees.reduction, trees.scan, trees.with_companion)),
    Idiom("wavefronts", trees.wavefront),
    *(Idiom("tallies", each) for each in (tallies.scatter, tallies.histogram)),
    *(Idiom("images", each) for each in (images.filter_, images.coarsened)),
)


def theme_of(seed: int) -> Theme | Idiom:
    return THEMES[seed % len(THEMES)]


def recipe(theme: Theme, random: Random) -> Recipe:
    weights = theme.weights
    if theme.focus is None:
        guests = {shape: weight * _GUEST_SHARE for shape, weight in random.choice(_GUESTS).items()}
        weights = {**_BACKGROUND, **guests, **weights}
    return Recipe(weights, theme.length, theme.warps, theme.focus)
