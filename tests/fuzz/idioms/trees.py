"""Reductions, scans and wavefronts in shared memory: steps between barriers, in which few threads work."""

from fuzz.idioms.sketch import Buffer, Sketch, blocks_for
from fuzz.tree import Kernel


def _cells(s: Sketch, type: str, threads: int, per_thread: int = 1) -> tuple[Buffer, int, list[str]]:
    """The output, the grid, and lines that fill `cells` and set `B`, the block's size."""
    count = s.between(1, 4 * threads)
    s.sizes(count=count)
    source = s.input("in", type, count)
    target = s.alias("out", source) if s.chance(0.25) else s.output("out", type, count, source)
    room = threads * per_thread
    lines = [
        s.pick((*2 * [f"__shared__ {type} cells[{room}];"], f"DYNAMIC({type}, cells);")),
        f"const {s.pick(('int', 'u32'))} t = threadIdx.x, B = {s.pick((threads, 'blockDim.x'))};",
        f"const int first = blockIdx.x * B * {per_thread};",
        *(
            f"cells[{at}] = first + {at} < count ? {source[f'first + {at}']} : 0;"
            for at in ("t", "t + B")[:per_thread]
        ),
        "__syncthreads();",
    ]
    return target, blocks_for(count, room), lines


def reduction(s: Sketch) -> Kernel:
    type, threads = s.type("u64"), s.pick((2, 32, 64, 128, 256, 256, 48, 100))
    target, grid, lines = _cells(s, type, threads)
    combine = s.operation(type)

    def fold(at: str) -> str:
        return f"cells[{at}] = {combine.format(f'cells[{at}]', f'cells[{at} + d]')};"

    doubling = f"for ({s.pick(('int', 'u32'))} d = 1; d < B; d {s.pick(('*= 2', '<<= 1'))})"
    fits, whole = " && {} + d < B" * (threads.bit_count() > 1), 1 << (threads - 1).bit_length()
    halving = f"for (u32 d = {'B' if whole == threads else whole} / 2; d > {{}}; d >>= 1)"
    step = f"if (t < d{fits.format('t')}) {fold('t')}"
    forms = [
        f"{doubling} {{ if (t % (2 * d) == 0{fits.format('t')}) {fold('t')} __syncthreads(); }}",
        f"{doubling} {{ if ((t & (2 * d - 1)) == 0{fits.format('t')}) {fold('t')} __syncthreads(); }}",
        f"{doubling} {{ const int at = 2 * d * t; if (at + d < B) {fold('at')} __syncthreads(); }}",
        f"{halving.format(0)} {{ {step} __syncthreads(); }}",
        f"{halving.format(0)} {{ __syncthreads(); {step} }} __syncthreads();",
        f"for (int live = B; live > 1;) {{ const int d = (live + 1) / 2; if (t + d < live) {fold('t')}"
        " live = d; __syncthreads(); }",
    ]
    if threads >= 64:
        forms.append(
            f"{halving.format(16)} {{ {step} __syncthreads(); }} if (t < 32) {{ {type} own = cells[t];"
            f" for (int d = 16; d; d /= 2) {{ const {type} other = __shfl_down_sync(~0u, own, d);"
            f" own = {combine.format('own', 'other')}; }} cells[t] = own; }} __syncthreads();"
        )
    endings = (
        *3 * [f"if (t == 0) {target['first']} = cells[0];"],
        f"if (first + t < count) {target['first + t']} -= cells[0];",
        f"if (first + t < count) {target['first + t']} = cells[t];",
    )
    return s.kernel((grid,), (threads,), *lines, s.pick(forms), s.pick(endings))


def with_companion(s: Sketch) -> Kernel:
    """A tree that keeps where its value came from, or a scan that stops at flags."""
    type, threads = s.type(), s.pick((16, 32, 64, 128, 48))
    target, grid, lines = _cells(s, type, threads)
    better = f"cells[t + d] {s.pick(('<', '>', '<='))} cells[t]"
    take = "{ cells[t] = cells[t + d]; marks[t] = marks[t + d]; }"
    doubling, halving = "for (int d = 1; d < B; d *= 2)", "for (int d = B / 2; d > 0; d /= 2)"
    forms = (
        f"{doubling} {{ if (t % (2 * d) == 0 && t + d < B && {better}) {take} __syncthreads(); }}",
        f"{halving} {{ if (t < d && {better}) {take} __syncthreads(); }}",
        f"{halving} {{ if (t < d) {{ if (!({better})) {{}} else {take} }} __syncthreads(); }}",
        f"{doubling} {{ const bool is_less = cells[t] < cells[t ^ 1]; const int mark = marks[t];"
        " __syncthreads(); if (is_less && t % 2) marks[t - 1] = mark + d;"
        " if (mark % 3 == 0 && t % 2) marks[t] = mark + 1; __syncthreads(); }",
        f"{doubling} {{ {type} other = 0; int mark = 1;"
        " if (t >= d) other = cells[t - d], mark = marks[t - d];"
        " __syncthreads(); if (t >= d) { if (marks[t] % 4) cells[t] += other; marks[t] &= mark; }"
        " __syncthreads(); }",
    )
    return s.kernel(
        (grid,),
        (threads,),
        f"__shared__ int marks[{threads}]; marks[threadIdx.x] = threadIdx.x * 7;",
        *lines,
        s.pick(forms),
        f"if (first + t < count && {s.pick(('t == 0', 'true'))})",
        f"  {target['first + t']} = cells[t] + marks[t];",
    )


def scan(s: Sketch) -> Kernel:
    type, per_thread = s.type("u64"), s.pick((1, 1, 2))
    threads = s.pick((16, 32, 64, 128, 256) + (48, 100) * (per_thread == 1))
    target, grid, lines = _cells(s, type, threads, per_thread)
    combine = s.operation(type).format
    if per_thread == 2:
        pair = "const int low = d * (2 * t + 1) - 1, high = low + d;"
        up = f"cells[high] = {combine('cells[low]', 'cells[high]')};"
        rising = f"for (int d = 1; d <= B; d *= 2) {{ {pair} if (t < B / d) {up} __syncthreads(); }}"
        forms = (
            f"{rising} if (t == 0) cells[2 * B - 1] = 0; for (int d = B; d; d /= 2) {{"
            f" __syncthreads(); {pair} if (t < B / d) {{ const {type} old = cells[high]; {up}"
            " cells[low] = old; } } __syncthreads();",
            f"{rising} for (int d = B / 2; d; d /= 2) {{ const int low = 2 * d * (t + 1) - 1, high = low + d;"
            f" if (high < 2 * B) {up} __syncthreads(); }}",
        )
    else:
        doubling = "for (int d = 1; d < B; d *= 2)"
        forms = (
            f"{doubling} {{ const {type} other = t >= d ? cells[t - d] : 0; __syncthreads();"
            f" cells[t] = {combine('other', 'cells[t]')}; __syncthreads(); }}",
            f"{doubling} {{ {type} other; if (t >= d) other = cells[t - d]; __syncthreads();"
            f" if (t >= d) cells[t] = {combine('other', 'cells[t]')}; __syncthreads(); }}",
            f"__shared__ {type} spare[{threads}]; {type} *from = cells, *to = spare; {doubling} {{"
            f" to[t] = t >= d ? {combine('from[t - d]', 'from[t]')} : from[t]; __syncthreads();"
            f" {type}* const old = from; from = to; to = old; }} cells[t] = from[t];",
        )
    stores = (
        f"if (first + {at} < count) {target[f'first + {at}']} = cells[{at}];"
        for at in ("t", "t + B")[:per_thread]
    )
    return s.kernel((grid,), (threads,), *lines, s.pick(forms), *stores)


def wavefront(s: Sketch) -> Kernel:
    """A table whose cells need those above and to their left, filled one antidiagonal at a time."""
    type, side, blocks = s.type(), s.pick((16, 16, 32, 8, 13)), s.pick((1, 3, 9, 17))
    s.constants(B=side)
    s.sizes(pitch=blocks * (side + 1))
    source = s.input("in", type, blocks * (side + 1) ** 2)
    target = (
        s.alias("out", source) if s.chance(0.5) else s.output("out", type, blocks * (side + 1) ** 2, source)
    )
    choose = s.pick(("({0} > {1} ? {0} : {1})", "({0} < {1} ? {0} : {1})")).format
    diagonal = "(table[y - 1][x - 1] + costs[y - 1][x - 1])"
    cell = f"table[y][x] = {choose(diagonal, choose('(table[y][x - 1] - 3)', '(table[y - 1][x] - 3)'))};"
    sweeps = (
        f"for (int m = 0; m < B; m++) {{ if (t <= m) {{ const int x = t + 1, y = m - t + 1; {cell} }}"
        " __syncthreads(); } for (int m = B - 2; m >= 0; m--) {"
        f" if (t <= m) {{ const int x = t + B - m, y = B - t; {cell} }} __syncthreads(); }}",
        "for (int m = 0; m < 2 * B - 1; m++) { const int x = t + 1, y = m - t + 1;"
        f" if ({s.within('y', '1', 'B')}) {cell} __syncthreads(); }}",
        "for (int m = 2; m <= 2 * B; m++) { const int y = t + 1, x = m - y;"
        f" if ({s.within('x', '1', 'B')}) {cell} __syncthreads(); }}",
    )
    return s.kernel(
        (blocks,),
        (side,),
        f"__shared__ {type} table[B + 1][B + {s.pick((1, 1, 2))}], costs[B][B];",
        "const int t = threadIdx.x, corner = blockIdx.x * (B + 1);",
        f"if (t == 0) table[0][0] = {source['corner']};",
        f"table[0][t + 1] = {source['corner + t + 1']};",
        f"table[t + 1][0] = {source['corner + (t + 1) * pitch']};",
        f"for (int y = 0; y < B; y++) costs[y][t] = {source['corner + (y + 1) * pitch + t + 1']};",
        "__syncthreads();",
        s.pick(sweeps),
        f"for (int y = 1; y <= B; y++) {target['corner + y * pitch + t + 1']} = table[y][t + 1];",
    )
