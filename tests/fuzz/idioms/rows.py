"""A thread, or a warp, for each row of a matrix."""

from fuzz.idioms.sketch import Sketch, blocks_for
from fuzz.tree import Kernel


def _each_row(s: Sketch, rows: int, per_block: int, own: str, step: str) -> tuple[int, str]:
    """The grid, and a line that opens a block of code for `row`."""
    type, blocks = s.pick(("int", "int", "u32", "size_t")), blocks_for(rows, per_block)
    return s.pick(
        (
            (blocks, f"const {type} row = {own}; if (row < rows) {{"),
            (blocks + 1, f"const {type} row = {own}; if (row >= rows) return; {{"),
            (2, f"for ({type} row = {own}; row < rows; row += {step}) {{"),
        )
    )


def walk(s: Sketch) -> Kernel:
    """Along a row or down a column."""
    type, threads = s.type(), s.pick((32, 48, 64, 128, 256))
    rows, length = s.between(1, 300), s.pick((1, 3, 8, 16, 17, 34, 64, s.between(1, 70)))
    by_column = s.chance(0.4)
    pitch = (rows if by_column else length) + s.pick((0, 0, 1, 8))
    count, place = (
        pitch * (length if by_column else rows),
        "{} * pitch + row" if by_column else "row * pitch + {}",
    )
    s.sizes(rows=rows, length=length, pitch=pitch)
    matrix, vector = s.input("in", type, count), s.input("vector", type, 3 * length)
    in_place = s.chance(0.3)
    target = s.alias("out", matrix) if in_place else s.output("out", type, count, matrix)
    item, combine = matrix[place.format("k")], s.operation(type)
    each = s.pick(
        (
            *3 * ["for (int k = 0; k < length; k++)"],
            "for (int k = length - 1; k >= 0; k--)",
            "for (u32 k = 0; k < length; k += 2)",
            "for (int k = 0; k <= row % length; k++)",
            "for (int k = row % 3; k < length; k++)",
        )
    )
    result = target[place.format("(length / 2)") if in_place else "row"]
    difference = f"({item} > c ? {item} - c : c - {item})"
    forms = (
        f"{each} sum += {item} * {vector['k']}; {result} = sum;",
        f"{each} sum = {combine.format('sum', item)}; {result} = sum;",
        f"{each} {result} += {item};",
        f"{each} {{ sum = {combine.format('sum', item)}; {target[place.format('k')]} = sum; }}",
        f"{each} if (k) {target[place.format('k')]} = {item} + {matrix[place.format('(k - 1)')]};",
        f"{each} sum += {item}; {each} {target[place.format('k')]} = {item} - sum;",
        f"{each} {target[place.format('k')]} = {combine.format(item, vector['k'])};",
        f"int best = -1; {each} if ({item} > sum) sum = {item}, best = k; {result} = best;",
        f"{each} {{ if ({item} > {vector['k']} && k > 2) break; sum += {item}; }} {result} = sum;",
        f"for (int j = 0; j < 3; j++) {{ {type} far = 0; {each} {{"
        f" const {type} c = {vector['j * length + k']};"
        f" far += {difference}; }} if (!j || far < sum) sum = far; }} {result} = sum;",
    )
    grid, head = _each_row(
        s, rows, threads, "blockIdx.x * blockDim.x + threadIdx.x", "gridDim.x * blockDim.x"
    )
    return s.kernel((grid,), (threads,), head, f"  {type} sum = 0;", f"  {s.pick(forms)}", "}")


def _across_lanes(s: Sketch, type: str, lanes: int) -> str:
    members = "~0u" if lanes == 32 else f"{(1 << lanes) - 1}u << (t % 32 - lane)"
    halving = f"{s.unroll()}for (int d = L / 2; d > 0; d {s.pick(('/= 2', '>>= 1'))})"
    combine, width = s.operation(type), ", L" if lanes < 32 or s.chance(0.3) else ""
    shuffled = f"__shfl_{s.pick(('down', 'down', 'xor'))}_sync({members}, sum, d{width})"
    if s.chance(0.8):
        return f"{halving} {{ const {type} other = {shuffled}; sum = {combine.format('sum', 'other')}; }}"
    return (
        f"__shared__ {type} cells[256]; {halving} {{ cells[t] = sum; __syncwarp({members});"
        f" if (lane < d) sum = {combine.format('sum', 'cells[t + d]')}; __syncwarp({members}); }}"
    )


def short_rows(s: Sketch) -> Kernel:
    """Of a sparse matrix, or of a dense one. Most are shorter than the lanes that share them."""
    type, lanes, threads = s.type(), s.pick((32, 32, 32, 16, 8, 4)), s.pick((32, 64, 128, 256))
    rows, longest = s.between(1, 60), s.pick((3, 6, 12, 33, 70))
    s.constants(L=lanes)
    s.sizes(rows=rows, longest=longest)
    s.offsets("starts", rows, longest)
    values, columns = (
        s.input("values", type, rows * longest),
        s.input("columns", "int", rows * longest, (0, 99)),
    )
    vector = s.input("vector", type, 99)
    target = s.output("out", type, rows, vector)
    term = s.pick((f"{values['k']} * {vector[columns['k']]}", values["k"]))
    first, end = s.pick((*2 * [("starts[row]", "starts[row + 1]")], ("row * longest", "(row + 1) * longest")))
    gathers = (
        f"for (int k = {first} + lane; k < {end}; k += L) sum += {term};",
        f"const int end = {end}; for (int k = {first} + lane; k < end; k += L) sum += {term};",
        f"for (int base = {first}; base < {end}; base += L) {{ const int k = base + lane;"
        f" if (k < {end}) sum += {term}; }}",
    )
    own_cell = f"__shared__ volatile {type} own[256]; own[t] = sum;"
    gathers += (f"{own_cell} {gathers[0].replace('sum +=', 'own[t] = own[t] +')} sum = own[t];",)
    if s.chance(0.3):
        block, own, step = (lanes, threads // lanes), "blockIdx.x * blockDim.y + threadIdx.y", "blockDim.y"
        ids = "const int lane = threadIdx.x, t = threadIdx.y * L + lane;"
    else:
        block, own, step = (threads,), "(blockIdx.x * blockDim.x + threadIdx.x) / L", "blockDim.x / L"
        ids = f"const int t = threadIdx.x, lane = t {s.pick(('% L', '& (L - 1)'))};"
    grid, head = _each_row(s, rows, threads // lanes, own, f"gridDim.x * {step}")
    return s.kernel(
        (grid,),
        block,
        ids,
        head,
        f"  {type} sum = {s.pick(('0', '0', '0', '1'))};",
        f"  {s.pick(gathers)}",
        f"  {_across_lanes(s, type, lanes)}",
        f"  if (lane == {s.pick((0, 0, 0, 'L - 1'))}) {target['row']} {s.pick(('=', '+='))} sum;",
        "}",
    )


def search(s: Sketch) -> Kernel:
    """In a sorted table, for keys that neighbours nearly agree on, or that they do not."""
    count, threads, rows = s.between(1, 200), s.pick((32, 100, 128)), s.between(1, 300)
    s.sizes(rows=rows, count=count)
    s.offsets("table", count, 6)
    keys = s.input("keys", "int", rows, (0, 3 * count + 9))
    target = s.alias("out", keys) if s.chance(0.3) else s.output("out", "int", rows, keys)
    forms = (
        "for (int k = 0; k < count; k++) if (table[k] >= key) { found = k; break; }",
        "for (found = 0; found < count && table[found] < key;) found++;",
        "for (int k = 0; k < count; k++) if (table[k] == key) found = k;",
        "found = 0; for (int high = count; found < high;) { const int middle = (found + high) / 2;"
        " if (table[middle] < key) found = middle + 1; else high = middle; }",
        "for (int low = 0, high = count - 1; low <= high;) { const int middle = low + (high - low) / 2;"
        " if (table[middle] == key) { found = middle; break; }"
        " if (table[middle] < key) low = middle + 1; else high = middle - 1; }",
    )
    grid, head = _each_row(
        s, rows, threads, "blockIdx.x * blockDim.x + threadIdx.x", "gridDim.x * blockDim.x"
    )
    key = s.pick((keys["row"], f"row + {keys['row']} % 3"))
    body = f"  int key = {key}, found = -1; {s.pick(forms)} {target['row']} = found;"
    return s.kernel((grid,), (threads,), head, body, "}")
