"""Matrix products: plain, with tiles in shared memory, and with a tile of registers for each thread."""

from fuzz.idioms.sketch import Sketch, blocks_for
from fuzz.tree import Kernel


class _Operands:
    """Lambdas `left` and `right` read the factors, and `put` writes the result."""

    def __init__(self, s: Sketch, tile: tuple[int, int, int], *, has_barrier: bool) -> None:
        self.type, is_whole = s.type(), s.chance(0.4)
        in_place = has_barrier and s.chance(0.2)
        counts = s.between(1, 3), 1 if in_place else s.between(1, 3), s.between(1, 4)
        m, n, k = (t * c - (not is_whole) * s.between(0, t - 1) for t, c in zip(tile, counts, strict=True))
        self.grid = blocks_for(n, tile[1]), blocks_for(m, tile[0]), s.pick((1, 1, 1, 2))
        turned = not in_place and s.chance(0.25), s.chance(0.25)
        spare = s.pick((0, 0, 4, 1))
        lda, ldb, ldc = (m if turned[0] else k) + spare, (k if turned[1] else n) + spare, n + spare
        if in_place:
            lda = ldc = max(lda, ldc)
        room = (max(m, n, k) + spare) * max(m, n, k)
        s.sizes(M=m, N=n, K=k, lda=lda, ldb=ldb, ldc=ldc)
        a, b = (s.input(name, self.type, room * self.grid[2]) for name in "ab")
        c = s.alias("c", a) if in_place else s.output("c", self.type, room * self.grid[2], b)
        batch = f"blockIdx.z * {room} + " * (self.grid[2] > 1)
        left = a[batch + ("k * lda + i" if turned[0] else "i * lda + k")]
        right = b[batch + ("j * ldb + k" if turned[1] else "k * ldb + j")]
        result = c[f"{batch}i * ldc + j"]
        endings = ("sum", "sum", f"2 * sum + 4 * {result}", f"{result} - sum", "sum > 0 ? sum : 0")
        store = f"{result} = {s.pick(endings)};"
        self.factors = left, right
        """Without bounds checks, in terms of `i`, `j` and `k`."""
        if not is_whole:
            left, right = f"i < M && k < K ? {left} : 0", f"k < K && j < N ? {right} : 0"
            store = f"if (i < M && j < N) {store}"
        self.lines = (
            f"const auto left = [&](int i, int k) -> {self.type} {{ return {left}; }};",
            f"const auto right = [&](int k, int j) -> {self.type} {{ return {right}; }};",
            f"const auto put = [&](int i, int j, {self.type} sum) {{ {store} }};",
        )


def _accumulate(s: Sketch, type: str, total: str, left: str, right: str) -> str:
    forms = [*3 * ["{0} += {1} * {2};"], "{0} = {2} * {1} + {0};", "{0} -= {1} * {2};"]
    forms += ["{0} += ({1} < {2} ? {2} - {1} : {1} - {2});"]
    forms += {"float": ["{0} = fmaf({1}, {2}, {0});"], "int": ["{0} = min({0}, {1} + {2});"]}.get(type, [])
    return s.pick(forms).format(total, left, right)


def naive(s: Sketch) -> Kernel:
    block = s.pick(((16, 16), (32, 8), (8, 8), (32, 1), (5, 7)))
    rows, columns = s.pick(("yx", "yx", "xy"))
    height, width = block[::-1] if rows == "y" else block
    m = _Operands(s, (height, width, 12), has_barrier=False)
    own = "blockIdx.{0} * blockDim.{0} + threadIdx.{0}"
    return s.kernel(
        m.grid if rows == "y" else (m.grid[1], m.grid[0], m.grid[2]),
        block,
        m.lines[-1],
        f"const {s.pick(('int', 'u32'))} i = {own.format(rows)}, j = {own.format(columns)};",
        "if (i >= M || j >= N) return;",
        f"{m.type} sum = {s.pick((0, 0, 1))};",
        f"for (int k = 0; k < {s.pick(('K', 'K', 'K', 'min(K, (int)i + 1)'))}; k++)",
        f"  {_accumulate(s, m.type, 'sum', *m.factors)}",
        "put(i, j, sum);",
    )


def tiled(s: Sketch) -> Kernel:
    side = s.pick((16, 16, 8, 32, 6))
    s.constants(T=side)
    m, pad = _Operands(s, (side, side, side), has_barrier=True), s.pick(("", "", " + 1"))
    steps = (
        "for (int base = 0; base < K; base += T) {",
        "for (int step = 0; step < (K + T - 1) / T; step++) { const int base = step * T;",
    )
    stored, read = s.pick((("[ty][tx]", "[k][tx]"), ("[ty][tx]", "[k][tx]"), ("[tx][ty]", "[tx][k]")))
    is_flat = s.chance(0.25)
    ids = "tx = threadIdx.x % T, ty = threadIdx.x / T" if is_flat else "tx = threadIdx.x, ty = threadIdx.y"
    return s.kernel(
        m.grid,
        (side * side,) if is_flat else (side, side),
        *m.lines,
        f"__shared__ {m.type} as[T][T{pad}], bs[T][T{pad}];",
        f"const int {ids}, i = blockIdx.y * T + ty, j = blockIdx.x * T + tx;",
        f"{m.type} sum = 0;",
        s.pick(steps),
        f"  as[ty][tx] = left(i, base + tx); bs{stored} = right(base + ty, j);",
        "  __syncthreads();",
        f"  {s.unroll()}for (int k = 0; k < {s.pick(('T', 'T', 'T', 'min(T, K - base)'))}; k++)",
        f"    {_accumulate(s, m.type, 'sum', 'as[ty][k]', f'bs{read}')}",
        "  __syncthreads();",
        "}",
        "put(i, j, sum);",
    )


def registers(s: Sketch) -> Kernel:
    (x, y), (tm, tn) = (
        s.pick(((8, 8), (16, 4), (4, 8))),
        s.pick(((4, 4), (4, 4), (8, 1), (2, 4), (4, 8), (3, 2))),
    )
    depth = s.pick((4, 8, 16))
    s.constants(X=x, Y=y, TM=tm, TN=tn, BM=y * tm, BN=x * tn, BK=depth)
    m = _Operands(s, (y * tm, x * tn, depth), has_barrier=True)
    row, column = s.pick((*2 * [("ty * TM + p", "tx * TN + q")], ("ty + p * Y", "tx + q * X")))
    shape, cell = s.pick((("[BM][BK]", "as[{0}][{1}]"), ("[BK][BM]", "as[{1}][{0}]")))
    each_p, each_q = (
        f"{s.unroll()}for (int {v} = 0; {v} < {n}; {v}++)" for v, n in (("p", "TM"), ("q", "TN"))
    )
    fetch = f"{each_q} bq[q] = bs[k][{column}];"
    if m.type == "float" and tn % 4 == 0 and "TN" in column and s.chance(0.7):
        fetch = f"for (int q = 0; q < TN; q += 4) *(float4*)&bq[q] = *(const float4*)&bs[k][{column}];"
    is_flat = s.chance(0.5)
    ids = (
        "t = threadIdx.x, tx = t % X, ty = t / X"
        if is_flat
        else "tx = threadIdx.x, ty = threadIdx.y, t = ty * X + tx"
    )
    return s.kernel(
        m.grid,
        (x * y,) if is_flat else (x, y),
        *m.lines,
        f"__shared__ __align__(16) {m.type} as{shape}, bs[BK][BN];",
        f"const int {ids}, top = blockIdx.y * BM, first = blockIdx.x * BN;",
        f"__align__(16) {m.type} sums[TM][TN] = {{}}, ap[TM], bq[TN];",
        "for (int base = 0; base < K; base += BK) {",
        "  for (int e = t; e < BM * BK; e += X * Y)",
        f"    {cell.format('e / BK', 'e % BK')} = left(top + e / BK, base + e % BK);",
        "  for (int e = t; e < BK * BN; e += X * Y)",
        "    bs[e / BN][e % BN] = right(base + e / BN, first + e % BN);",
        "  __syncthreads();",
        f"  {s.unroll()}for (int k = 0; k < BK; k++) {{",
        f"    {each_p} ap[p] = {cell.format(row, 'k')};",
        f"    {fetch}",
        f"    {each_p} {each_q} {_accumulate(s, m.type, 'sums[p][q]', 'ap[p]', 'bq[q]')}",
        "  }",
        "  __syncthreads();",
        "}",
        f"{each_p} {each_q} put(top + {row}, first + {column}, sums[p][q]);",
    )
