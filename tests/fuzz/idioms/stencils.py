"""Stencils on tiles in shared memory: with a halo, and as pyramids that take several steps at once."""

import itertools

from fuzz.idioms.sketch import Buffer, Sketch, blocks_for
from fuzz.tree import Kernel

_TILES = ((16, 16), (16, 16), (32, 8), (8, 8), (16, 4), (32, 4), (12, 9))


def _halved(value: str, type: str) -> str:
    return f"({value}) * ({type})0.5" if type in ("float", "double") else f"({value}) / 2"


def _shrinking(s: Sketch) -> Kernel:
    """Each step is computed by fewer threads than the last."""
    block = s.pick(((32, 1), (64, 1), (100, 1), (256, 1), (16, 16), (16, 16), (32, 8), (12, 9)))
    axes, type, steps = "xy" if block[1] > 1 else "x", s.type(), s.between(1, 3)
    inner = [extent - 2 * steps if extent > 1 else 1 for extent in block]
    width, height = (s.between(1, 4 * each) if each > 1 else 1 for each in inner)
    s.constants(Bx=block[0], By=block[1])
    s.sizes(steps=steps, nx=width, ny=height)
    source, power = (s.input(name, type, width * height * count) for name, count in (("in", 1), ("power", 3)))
    grid = blocks_for(width, inner[0]), blocks_for(height, inner[1])
    in_place = grid == (1, 1) and s.chance(0.5)
    target = s.alias("out", source) if in_place else s.output("out", type, width * height, source)
    here = "y * nx + x" if "y" in axes else "x"
    valid = " && ".join(
        s.within(a, "0", f"n{a} - 1") if s.chance(0.5) else s.within(f"t{a}", f"low{a}", f"high{a}")
        for a in axes
    )
    shrinking = " && ".join(s.within(f"t{a}", "i + 1", f"B{a} - i - 2") for a in axes)
    taps = ["now[ty][beforex]", "now[ty][afterx]", "now[beforey][tx]", "now[aftery][tx]"][: 2 * len(axes)]
    combine, value = s.operation(type), "now[ty][tx]"
    for tap in taps:
        value = s.pick((combine, "({0} + {1})")).format(value, tap)
    added = power[s.pick((here, f"i * nx * ny + {here}"))]
    return s.kernel(
        grid,
        block,
        f"__shared__ {type} now[By][Bx], next[By][Bx];",
        f"const int tx = threadIdx.x, ty = {'threadIdx.y' if 'y' in axes else 0};",
        *(
            f"const int first{a} = (B{a} - 2 * steps) * (int)blockIdx.{a} - steps, {a} = first{a} + t{a},"
            f" low{a} = max(-first{a}, 0), high{a} = min(B{a}, n{a} - first{a}) - 1,"
            f" before{a} = {s.clamped(f't{a} - 1', f'low{a}', f'high{a}')},"
            f" after{a} = {s.clamped(f't{a} + 1', f'low{a}', f'high{a}')};"
            for a in axes
        ),
        f"if ({valid}) now[ty][tx] = {source[here]};" + s.pick(("", "", " else now[ty][tx] = 0;")),
        "__syncthreads();",
        "bool computed = false;",
        "for (int i = 0; i < steps; i++) {",
        "  computed = false;",
        f"  if ({shrinking} && {valid}) computed = true, next[ty][tx] = {_halved(value, type)} + {added};",
        "  __syncthreads();",
        s.pick(("", "  if (i == steps - 1) break;")),
        "  if (computed) now[ty][tx] = next[ty][tx];",
        "  __syncthreads();",
        "}",
        f"if (computed) {target[here]} = next[ty][tx];",
    )


def _overlapping(s: Sketch) -> Kernel:
    """Tiles overlap by a fixed halo. Some results depend on the tile, or on cells that have gone stale."""
    block = s.pick(((32, 1), (64, 1), (16, 16), (16, 16), (32, 8), (12, 9)))
    axes, type, halo = "xy" if block[1] > 1 else "x", s.type(), s.between(1, 3)
    inner = [extent - 2 * halo if extent > 1 else 1 for extent in block]
    width, height = (s.between(33, 33 + 3 * each) if each > 1 else 1 for each in inner)
    s.constants(Bx=block[0], By=block[1], HALO=halo)
    s.sizes(nx=width, ny=height)
    if s.chance(0.5):
        s.limited("steps", s.pick((halo, halo + 5, s.between(0, halo))), halo)
    else:
        s.constants(steps=halo)
    source, power = (s.input(name, type, width * height) for name in ("in", "power"))
    target = s.output("out", type, width * height, source)
    inside = " && ".join(s.within(a, "0", f"n{a} - 1") for a in axes)

    def deep(margin: str) -> str:
        return " && ".join(s.within(f"t{a}", margin, f"B{a} - 1 - ({margin})") for a in axes)

    taps = ["now[ty][tx - 1]", "now[ty][tx + 1]", "now[ty - 1][tx]", "now[ty + 1][tx]"][: 2 * len(axes)]
    combine, value = s.operation(type), s.pick((*12 * ["heat"], "tx", "blockIdx.x", "ty", "x", "value"))
    value = f"({type})({value})"
    for tap in ("now[ty][tx]", *taps):
        value = s.pick((combine, "({0} + {1})")).format(value, tap)
    fresh = deep(s.pick((*6 * ["i + 1"], "1"))) + s.pick(("", " && inside", " && inside", "", " && x % 5"))
    keep, take = s.pick((("value", "value"), ("value", "value"), ("next[ty][tx]", "next[ty][tx]")))
    return s.kernel(
        (blocks_for(width, inner[0]), blocks_for(height, inner[1])),
        block,
        f"__shared__ {type} now[By][Bx{s.pick(('', '', ' + 1'))}], next[By][Bx];",
        f"const int tx = threadIdx.x, ty = {'threadIdx.y' if 'y' in axes else 0};",
        "const int x = blockIdx.x * (Bx - 2 * HALO) - HALO + tx,",
        f"  y = {'blockIdx.y * (By - 2 * HALO) - HALO + ty' if 'y' in axes else 0};",
        f"const bool inside = {inside};",
        f"{type} value = 0, heat = inside ? {power['y * nx + x']} : 0;",
        f"now[ty][tx] = inside ? {source['y * nx + x']} : 0;",
        "__syncthreads();",
        "for (int i = 0; i < steps; i++) {",
        f"  const bool fresh = {fresh};",
        f"  if (fresh) {keep} = {_halved(value, type)};",
        "  __syncthreads();",
        f"  if (fresh) now[ty][tx] = {take};",
        "  __syncthreads();",
        "}",
        f"if (inside && {deep('HALO')}) {target['y * nx + x']} = {s.pick(('value', 'now[ty][tx]'))};",
    )


def _shared_out(s: Sketch) -> Kernel:
    """The tile is larger than the block, whose threads take its cells in turn at each step."""
    block, type, steps = s.pick(((16, 16), (32, 4), (8, 8), (12, 9))), s.type(), s.between(1, 4)
    width, height = (s.between(1, 3 * each) for each in block)
    s.constants(Bx=block[0], By=block[1], R=steps, W=block[0] + 2 * steps, H=block[1] + 2 * steps)
    s.sizes(nx=width, ny=height, pitch=width)
    source = s.input("in", type, width * height)
    target = s.output("out", type, width * height, source)
    each, old = "for (int k = ty * Bx + tx; k < {}; k += Bx * By)", "tile[(step - 1) & 1]"
    taps = s.operation(type).format(f"{old}[j - 1][i] + {old}[j][i + 1]", f"{old}[j + 1][i - 1]")
    update = f"tile[step & 1][j][i] = {_halved(taps, type)};"
    sweeps = (
        f"const int w = W - 2 * step; {each.format('w * (H - 2 * step)')}"
        f" {{ const int j = k / w + step, i = k % w + step; {update} }}",
        f"{each.format('W * H')} {{ const int j = k / W, i = k % W;"
        f" if ({s.within('i', 'step', 'W - 1 - step')} && {s.within('j', 'step', 'H - 1 - step')})"
        f" {update} }}",
    )
    return s.kernel(
        (blocks_for(width, block[0]), blocks_for(height, block[1])),
        block,
        f"__shared__ {type} tile[2][H][W];",
        "const int tx = threadIdx.x, ty = threadIdx.y, left = blockIdx.x * Bx, top = blockIdx.y * By;",
        _fetch(s, source),
        f"{each.format('W * H')} tile[0][k / W][k % W] = fetch(top + k / W - R, left + k % W - R);",
        "__syncthreads();",
        f"for (int step = 1; step <= R; step++) {{ {s.pick(sweeps)} __syncthreads(); }}",
        "const int x = left + tx, y = top + ty;",
        f"if (x < nx && y < ny) {target['y * nx + x']} = tile[R & 1][ty + R][tx + R];",
    )


def pyramid(s: Sketch) -> Kernel:
    return s.pick((_shrinking, _overlapping, _shared_out))(s)


def _fetch(s: Sketch, source: Buffer) -> str:
    """A lambda that reads the image, also beyond its edges."""
    forms = (
        source[f"{s.clamped('y', '0', 'ny - 1')} * pitch + {s.clamped('x', '0', 'nx - 1')}"],
        source[f"{s.clamped('y', '0', 'ny - 1')} * pitch + {s.clamped('x', '0', 'nx - 1')}"],
        f"{s.within('x', '0', 'nx - 1')} && {s.within('y', '0', 'ny - 1')} ? {source['y * pitch + x']} : 0",
        source["(y + 2 * ny) % ny * pitch + (x + 2 * nx) % nx"],
        source["(y % ny + ny) % ny * pitch + (u32)(x + 2 * nx) % nx"],
    )
    scale = s.pick(("", "", "", "2 * "))
    return f"const auto fetch = [&](int y, int x) -> {source.type} {{ return {scale}({s.pick(forms)}); }};"


def _fill_with_halo(s: Sketch) -> list[str]:
    cell, counter = "tile[{0}][{1}] = fetch(top + {0} - R, left + {1} - R);", s.pick(("int", "int", "u32"))
    flat = (
        f"for ({counter} k = ty * Bx + tx; k < W * H; k += {s.pick(('Bx * By', 'blockDim.x * blockDim.y'))})"
    )
    forms = (
        [f"{flat} {{ const int row = k / W, column = k % W; {cell.format('row', 'column')} }}"],
        [f"{flat} {{ const int row = k / W, column = k - row * W; {cell.format('row', 'column')} }}"],
        [
            "for (int row = ty; row < H; row += By)",
            f"  for (int column = tx; column < W; column += Bx) {cell.format('row', 'column')}",
        ],
        [
            cell.format("ty + R", "tx + R"),
            f"if (tx < R) {{ {cell.format('ty + R', 'tx')} {cell.format('ty + R', 'tx + Bx + R')} }}",
            f"if (ty < R) {{ {cell.format('ty', 'tx + R')} {cell.format('ty + By + R', 'tx + R')} }}",
            "if (tx < R && ty < R) for (int row = ty; row < H; row += By + R)",
            f"  {{ {cell.format('row', 'tx')} {cell.format('row', 'tx + Bx + R')} }}",
        ],
    )
    return [*s.pick(forms), "const auto at = [&](int dy, int dx) { return tile[ty + R + dy][tx + R + dx]; };"]


def _fill_without_halo(s: Sketch, stays_inside: bool) -> list[str]:
    inside = f"{s.within('ty + dy', '0', 'By - 1')} && {s.within('tx + dx', '0', 'Bx - 1')}"
    value = f"{inside} ? tile[ty + dy][tx + dx] : fetch(y + dy, x + dx)"
    if stays_inside:
        value = f"tile[{s.clamped('ty + dy', '0', 'By - 1')}][{s.clamped('tx + dx', '0', 'Bx - 1')}]"
    return ["tile[ty][tx] = fetch(y, x);", f"const auto at = [&](int dy, int dx) {{ return {value}; }};"]


def _taps(s: Sketch, type: str, radius: int) -> list[str]:
    if s.chance(0.4):
        weight = s.pick(("", "(1 << (dx & 1)) * "))
        return [
            f"{s.unroll()}for (int dy = -R; dy <= R; dy++)",
            f"  for (int dx = -R; dx <= R; dx++) sum += {weight}at(dy, dx);",
        ]
    near = list(itertools.product(range(-radius, radius + 1), repeat=2))
    places = s.pick((s.random.sample(near, 4), [(0, -1), (0, 1), (-1, 0), (1, 0)]))
    combine = s.operation(type)
    return [f"sum = {combine.format('sum', f'({type})at{place}')};" for place in places]


def tile(s: Sketch) -> Kernel:
    block, type, radius = s.pick(_TILES), s.type("u8", "u8", "u16"), s.pick((1, 1, 2))
    grid, is_whole = (s.between(1, 5), s.between(1, 4)), s.chance(0.4)
    width, height = (b * g - (not is_whole) * s.between(0, b - 1) for b, g in zip(block, grid, strict=True))
    pitch, has_halo = width + s.pick((0, 0, 3)), s.chance(0.6)
    s.constants(Bx=block[0], By=block[1], R=radius, W=block[0] + 2 * radius, H=block[1] + 2 * radius)
    s.sizes(nx=width, ny=height, pitch=pitch)
    source, stays_inside = s.input("in", type, pitch * height), not has_halo and s.chance(0.6)
    in_place = stays_inside and is_whole and s.chance(0.7)
    target = s.alias("out", source) if in_place else s.output("out", type, pitch * height, source)
    total = "int" if type in ("u8", "u16") else type
    store = f"{target['y * pitch + x']} {s.pick(('=', '=', '+='))} {_halved('sum', total)};"
    leaves = not is_whole and s.chance(0.5)
    return s.kernel(
        grid,
        block,
        f"__shared__ {type} tile{s.pick(('[H][W]', '[H][W + 1]')) if has_halo else '[By][Bx]'};",
        "const int tx = threadIdx.x, ty = threadIdx.y, left = blockIdx.x * Bx, top = blockIdx.y * By;",
        "const int x = left + tx, y = top + ty;",
        _fetch(s, source),
        *(_fill_with_halo(s) if has_halo else _fill_without_halo(s, stays_inside)),
        "__syncthreads();",
        "if (x >= nx || y >= ny) return;" * leaves,
        f"{total} sum = at(0, 0);",
        *_taps(s, total, radius),
        store if is_whole or leaves else f"if (x < nx && y < ny) {store}",
    )
