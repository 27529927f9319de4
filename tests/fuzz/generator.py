"""Grows a kernel from a seed. Whatever a thread computes or loads ends up in `h`, which it stores last."""

import math
from random import Random

from fuzz import races, themes
from fuzz.builder import FULL_MASK, Builder, Recipe, Scope
from fuzz.idioms.sketch import Sketch
from fuzz.places import Focus
from fuzz.tree import Body, Kernel, Launch, Statement

_ROWS = tuple((x, 1, 1) for x in (1, 2, 7, 17, 31, 32, 33, 48, 64, 64, 65, 96, 100, 128, 129, 256))
_PLANES = ((1, 40, 1), (3, 11, 1), (8, 8, 1), (16, 4, 1), (16, 16, 1), (17, 3, 1), (32, 2, 1), (40, 3, 1))
_BOXES = ((1, 1, 5), (4, 4, 4), (5, 3, 3), (19, 2, 2), (32, 1, 2), (16, 2, 3))
_GRIDS = ((1, 1, 1), (2, 1, 1), (3, 1, 1), (5, 1, 1), (2, 2, 1), (1, 3, 1), (1, 2, 3), (2, 1, 2), (2, 2, 2))
_LIVE_LANES = ("__ballot_sync(~0u, true)", "t < n / 32 * 32 ? ~0u : (1u << n % 32) - 1")


def _launch(random: Random, recipe: Recipe) -> Launch:
    grid = random.choice(_GRIDS)
    if recipe.focus is None:
        shapes = random.choice((_ROWS, _ROWS, _ROWS, _PLANES, _PLANES, _BOXES))
        if recipe.warps and random.random() < 0.7:
            shapes = tuple(shape for shape in shapes if math.prod(shape) % 32 == 0)
        return Launch(grid, random.choice(shapes), random.random() < 0.3, random.choice(("A", "A + 1", "B")))
    # Threads of one vector run in step, which would hide a missing barrier.
    shapes = _PLANES + _BOXES if recipe.focus == Focus.SAME_COLUMN else _ROWS + _PLANES[-3:]
    block = random.choice([shape for shape in shapes if math.prod(shape) > 32 and shape[0] > 1])
    return Launch(grid, block, random.random() < 0.15, "A + 1")


def _body(b: Builder) -> Body:
    whole_warps = b.launch.threads % 32 == 0 and b.chance(0.7)
    scope = Scope(members=(FULL_MASK if whole_warps else "live") if b.recipe.warps else None)
    nodes: Body = tuple(b.places.initializers)
    while b.budget > 0:
        nodes += b.grow(scope)
    return races.synchronize((*nodes, b.places.pick([]).load(), Statement("out[g] = h;")))


def _variables(b: Builder) -> dict[str, str]:
    pick, (x, y, z) = b.pick, b.launch.block
    flat = "threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)"
    literal = f"(threadIdx.z * {y} + threadIdx.y) * {x} + threadIdx.x"
    own = pick(("threadIdx.x", "threadIdx.x", flat) if y * z == 1 else (flat, literal))
    threads = pick(("blockDim.x" if y * z == 1 else "blockDim.x * blockDim.y * blockDim.z", x * y * z))
    block = "blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z)"
    integers = b.expressions.integers.items()
    return {
        "t": f"const {pick(('int', 'u32'))} t = {own};",
        "n": f"const u32 n = {threads};",
        "block": f"const u32 block = {'blockIdx.x' if b.launch.grid[1:] == (1, 1) else block};",
        "g": "const u32 g = block * n + t;",
        "stride": "const u32 stride = gridDim.x * gridDim.y * gridDim.z * n;",
        "lane": f"const int lane = t {pick(('% 32', '& 31'))};",
        "live": f"u32 live = {pick(_LIVE_LANES)};",
        "same": "const u32* same = in + SAME;",
        "floats": "const float* floats = (const float*)(in + FLOATS);",
        "doubles": "const double* doubles = (const double*)(in + DOUBLES);",
        **b.places.declarations(),
        "h": f"u32 h = {pick(('g', 'g * 2654435761u', 'in[g]'))};",
        "u": "u32 u = block + 2;",
        **{name: f"{type} {name} = {pick(('t', 'in[t]', 'p.narrow', '1'))};" for name, type in integers},
        "f": f"{b.expressions.real_type} f = (int)t - 9;",
        "x": "float x = floats[g];",
        "y": "double y = doubles[t];",
        "local": "u32 local[6] = {1, g, 3, 4, n, 6};",
        "cursor": "const u32* cursor = in + t;",
        "narrow": f"{pick(('u8', 'i8', 'u16', 'i16'))} narrow = t + {pick((120, 250, 32760, 65530))};",
        **b.variables,
    }


def generate(seed: int) -> Kernel:
    if isinstance(theme := themes.theme_of(seed), themes.Idiom):
        return theme.write(Sketch(seed))
    random = Random(seed)
    recipe = themes.recipe(theme, random)
    b = Builder(random, _launch(random, recipe), recipe)
    body = _body(b)
    out, source = (random.choice(("", " __restrict__", " __restrict__")) for _ in range(2))
    parameters = f"u32* a, u32* b, u32* __restrict__ r, u32*{out} out, const u32*{source} in, Parameters p"
    arguments = f"memory + A, memory + {b.launch.second_pointer}, memory + R, memory, input, parameters"
    return Kernel(seed, b.launch, parameters, arguments, b.functions, _variables(b), body, b.may_fall_back)
