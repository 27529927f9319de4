"""Filters without tiles, whose edges are clamped, wrapped or skipped, and threads with several elements."""

from fuzz.idioms.sketch import Sketch, blocks_for
from fuzz.tree import Kernel

_BLOCKS = ((16, 16), (16, 16), (32, 4), (32, 8), (20, 3), (64, 2))


def _tap(s: Sketch, source, manner: str, dx: str, dy: str) -> str:
    x, y = f"x + ({dx})", f"y + ({dy})"
    if manner == "clamped":
        return source[f"{s.clamped(y, '0', 'ny - 1')} * nx + {s.clamped(x, '0', 'nx - 1')}"]
    if manner == "periodic":
        return source[f"({y} + 2 * ny) % ny * nx + ({x} + 2 * nx) % nx"]
    if manner == "mirrored":
        return source[f"{s.clamped(y, '0', 'ny - 1')} * nx + min(abs({x}), nx - 1)"]
    tap = source[f"({y}) * nx + {x}"]
    inside = f"{s.within(x, '0', 'nx - 1')} && {s.within(y, '0', 'ny - 1')}"
    return tap if manner == "skipped" else f"({inside} ? {tap} : 1)"


def filter_(s: Sketch) -> Kernel:
    """Weights may come from a table, and a short branch picks what is stored."""
    type, block, reach = s.pick(("u8", "u8", "u8", "u16", "int", "float")), s.pick(_BLOCKS), s.pick((1, 1, 2))
    width, height = s.pick((s.between(1, 100), 3 * block[0])), s.between(1, 3 * block[1])
    s.sizes(nx=width, ny=height, limit=s.pick((0, 3, 300, 900, -32769, 32767, 32768, 70000)))
    source = s.input(
        "in", type, width * height, {"u8": s.pick(((0, 256), (0, 2))), "u16": (0, 9999)}.get(type)
    )
    target = s.output("out", type, width * height, source)
    manner = s.pick(("clamped", "periodic", "mirrored", "padded", "skipped"))
    weights = ", ".join(str(s.between(-2, 4)) for _ in range(2 * reach + 1))
    sum_type, weight = "float" if type == "float" else "int", s.pick(("1", f"weights[i + {reach}]"))
    place, span = target["y * nx + x"], f"= -{reach}; {{0}} <= {reach}; {{0}}++"
    own, margin = source["y * nx + x"], reach * (manner == "skipped")
    kept = f"({type})({'sum' if type in ('int', 'float') else 'sum & 255'})"
    store = s.pick(
        (
            f"{place} = {kept};",
            f"if (sum {s.pick(('>', '<=', '==', '!='))} limit) {place} = 255; else {place} = {own};",
            f"{place} = sum == 3 || (limit < sum && {own});",
            f"if (sum > limit) {place} = {kept};",
        )
    )
    return s.kernel(
        (blocks_for(width, block[0]), blocks_for(height, block[1])),
        block,
        f"{s.pick(('', 'const ', 'static const '))}int weights[] = {{{weights}}};",
        "const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;",
        f"if (x < {margin} || y < {margin} || x >= nx - {margin} || y >= ny - {margin}) return;",
        f"{sum_type} sum = 0;",
        f"for (int j {span.format('j')}) for (int i {span.format('i')})",
        f"  if ({s.pick(('true', 'i || j', '!i || !j'))})",
        f"    sum += {weight} * {_tap(s, source, manner, 'i', 'j')};",
        store,
    )


def coarsened(s: Sketch) -> Kernel:
    """Each thread has a few neighbouring outputs. In some, one of them is computed unlike the others."""
    type, each, threads = s.type("u8"), s.pick((2, 3, 4, 4, 8)), s.pick((1, 32, 50, 128))
    count, taps, in_place = s.between(1, 5 * threads), s.pick((1, 3, 12)), s.chance(0.25)
    s.constants(EACH=each)
    s.sizes(count=count, taps=taps)
    source, table = s.input("in", type, count * each + 16), s.input("table", type, count + 16)
    target = s.alias("out", source) if in_place else s.output("out", type, count * each, source)
    near = ("r", "r", "EACH - 1 - r", "0") if in_place else (*4 * ["r + k"], "k", "r / 2 + k")
    factor = s.pick((*4 * [table["k"]], table["r"], table["i"], f"({type})(i * EACH + r)", f"({type})i"))
    term = s.operation(type).format(source[f"i * EACH + {s.pick(near)}"], factor)
    return s.kernel(
        (blocks_for(count, threads),),
        (threads,),
        f"const {s.pick(('int', 'int', 'u32', 'size_t'))} i = blockIdx.x * blockDim.x + threadIdx.x;",
        "if (i >= count) return;",
        f"{type} sums[EACH] = {{{s.pick(('', '', '', '0, 1'))}}};",
        f"for (int k = 0; k < taps; k++) {s.unroll()} for (int r = 0; r < EACH; r++) sums[r] += {term};",
        f"for (int r = 0; r < EACH; r++) {target['i * EACH + r']} {s.pick(('=', '=', '+='))} sums[r];",
    )
