"""The tensor cores' instructions: `mma`, `ldmatrix` and `movmatrix`.

All are made of tiles of 8 rows. In each, four neighbouring lanes hold a row, a register's worth each.
"""

import re
from collections.abc import Sequence

from unwarp.frontend import builtins
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import Type, Value, handles
from unwarp.frontend.ptx import address_spaces, floats, formats, memory, warps
from unwarp.frontend.ptx.formats import FORMATS, U32, Format
from unwarp.frontend.ptx.operation import Operation, Rule
from unwarp.frontend.ptx.syntax import Operand
from unwarp.frontend.ptx.terms import Code, Term, joined

_ELEMENTS = ("f16", "bf16", "tf32", "e4m3", "e5m2", "s8", "u8", "s4", "u4", "xor", "and", "f64")
"""As in `runtime/include/unwarp/matrix_product.h`."""
_FAMILIES = (
    *((("f16",), ("f16", "f32")), (("bf16",), ("f32",)), (("tf32",), ("f32",)), (("f64",), ("f64",))),
    *((("e4m3", "e5m2"), ("f16", "f32")), (("s8", "u8"), ("s32",)), (("s4", "u4"), ("s32",))),
    (("b1",), ("s32",)),
)
"""The types that may be multiplied with each other, and those that may accumulate their products."""
_HALF = FORMATS["f16"]


def _product(code: Code, kind: int, a: list[Term], b: list[Term], c: list[Term]) -> list[Term]:
    """The one place at which a warp multiplies matrices. `builtins.h` describes the operands."""
    word, parts = code.context.integer(32), ((a, 4), (b, 4), (c, 8))
    padded = [each for part, count in parts for each in (*part, *[code.integer(0)] * count)[:count]]
    arrays = handles([Type(api.ArrayType2(word, count)) for _, count in parts])
    type = Type(api.StructTypeInContext(code.context, arrays, len(parts), False))
    tiles = code.builtin(builtins.MMA, type, code.integer(-1), code.integer(kind), *padded)
    sums = api.BuildExtractValue(code.builder, tiles, 2, b"")
    return [Term(code, Value(api.BuildExtractValue(code.builder, sums, i, b""))) for i in range(len(c))]


def _words(it: Operation, operand: Operand, format: Format, count: int) -> list[Term]:
    """The registers that hold `count` elements, as 32-bit words."""
    register = format if format.width >= 32 else U32
    operands = it.elements(operand, count * format.width // register.width)
    return [word for each in operands for word in it.read(each, register).fields(32)]


def _floats(words: Sequence[Term], format: Format) -> list[Term]:
    return [x for word in words for x in floats.values(word, format, flushes=False)]


def _write_floats(it: Operation, numbers: Sequence[Term], format: Format) -> None:
    words = [formats.narrow(x, format) for x in numbers]
    _write(it, [joined(words[i : i + 2]) for i in range(0, len(words), 2)] if format == _HALF else words)


def _write(it: Operation, registers: Sequence[Term]) -> None:
    for operand, register in zip(it.elements(it.operands[0], len(registers)), registers, strict=True):
        it.write(operand, register)


def _quad_pair_product(it: Operation, target: Format, addend: Format) -> None:
    """Volta's m8n8k4: lanes 4n to 4n + 3 and those 16 above them have a product of their own."""
    code, own = it.code, warps.lane(it.code)
    a, b = (joined(_words(it, each, _HALF, 4)) for each in it.operands[1:3])
    c = _words(it, it.operands[3], addend, 8)
    a_runs_along_k, b_runs_along_k = it.need("row", "col") == "row", it.need("row", "col") == "col"

    def held_by(value: Term, index: Term) -> Term:
        return warps.shuffle(code.integer(-1), value, own & 12 | index & 3 | (index & 4) << 2)

    def line(matrix: Term, index: Term, runs_along_k: bool) -> list[Term]:
        if runs_along_k:
            return _floats([held_by(matrix, index)], _HALF)
        return _floats([held_by(matrix, index & 4 | k).field((index & 3) * 16, 16) for k in range(4)], _HALF)

    if target == _HALF:
        rows, columns = [own & 3 | own >> 2 & 4], [code.integer(i) for i in range(8)]
        places = [(0, i) for i in range(8)]
    else:
        rows, columns = [own & 1 | own >> 2 & 4 | i for i in (0, 2)], [own & 2 | i for i in (0, 1, 4, 5)]
        places = [(i >> 1 & 1, i >> 1 & 2 | i & 1) for i in range(8)]
    if addend != target:
        held = [held_by(joined(c), row) for row in rows]
        c = [held[row].field(columns[column] * 16, 16) for row, column in places]
    left, right = (
        [line(a, each, a_runs_along_k) for each in rows],
        [line(b, each, b_runs_along_k) for each in columns],
    )
    totals = [
        sum((x * y for x, y in zip(left[row], right[column], strict=True)), start)
        for (row, column), start in zip(places, _floats(c, addend), strict=True)
    ]
    _write_floats(it, totals, target)


def _shape(it: Operation) -> tuple[int, int]:
    """The rows of A, and its columns."""
    for word in it.modifiers:
        if shape := re.fullmatch(r"m(8|16)n8k(\d+)", word):
            it.take(word)
            return int(shape[1]), int(shape[2])
    raise it.refusal()


def _multiply(it: Operation) -> None:
    it.ignore("sync", "aligned", "rn")
    (target, first, second, addend), (rows, depth), code = it.types(4), _shape(it), it.code
    factors, sums = {str(first), str(second)}, {str(target), str(addend)}
    if not any(factors <= set(inputs) and sums <= set(outputs) for inputs, outputs in _FAMILIES):
        raise it.refusal()
    _, *sources = it.expect(4)
    if (rows, depth, first) == (8, 4, _HALF) and (target, addend) != (_HALF, formats.F32):
        _quad_pair_product(it, target, addend)
        return
    steps = {128: 1, 256: 2}.get(depth * first.width)
    is_dense_shape = (
        (rows, steps) == (8, 2) if first.width == 64 else rows == 16 or (steps == 1 and not first.floating)
    )
    if not steps or not is_dense_shape or (it.take("row", "col"), it.take("row", "col")) != ("row", "col"):
        raise it.refusal()

    names = [it.need("xor", "and")] * 2 if first.width == 1 and it.need("popc") else [str(first), str(second)]
    kind = _ELEMENTS.index(names[0]) | _ELEMENTS.index(names[1]) << 4 | steps << 8 | rows // 8 << 12 | 1 << 16
    a, b = _words(it, sources[0], first, rows * depth // 32), _words(it, sources[1], second, depth // 4)
    c = _words(it, sources[2], addend, rows // 4)
    if target.width == 64:
        words = _product(code, kind, a, b, c)
        _write(it, [joined(words[:2]), joined(words[2:])])
    elif target.floating:
        words = _product(code, kind, a, b, [x.bits() for x in _floats(c, addend)])
        _write_floats(it, [word.as_float() for word in words], target)
    elif it.take("satfinite"):
        products = _product(code, kind, a, b, [code.integer(0)] * len(c))
        _write(it, [x.call("sadd.sat", y) for x, y in zip(products, c, strict=True)])
    else:
        _write(it, _product(code, kind, a, b, c))


def _transposed(tile: Term) -> Term:
    own, everyone = warps.lane(tile.code), tile.code.integer(-1)
    pairs = (warps.shuffle(everyone, tile, (own & 3) * 8 + row * 4 + (own >> 3)) for row in range(2))
    return joined([pair.field((own & 4) * 4, 16) for pair in pairs])


def _tile_modifiers(it: Operation) -> None:
    it.ignore("sync", "aligned")
    it.need("m8n8")
    if it.format.bits != 16:
        raise it.refusal()


def _move_matrix(it: Operation) -> Term:
    _tile_modifiers(it)
    it.need("trans")
    return _transposed(*it.sources(U32))


def _load_matrices(it: Operation) -> None:
    """Lane 8i + r gives the address of row r of tile i."""
    _tile_modifiers(it)
    count, transposes = int(it.need("x1", "x2", "x4")[1]), it.take("trans")
    row, offset = memory.shared_address(it, it.expect(2)[1], memory.space_of(it))
    own, everyone = warps.lane(it.code), it.code.integer(-1)
    addresses = [warps.shuffle(everyone, row, (own >> 2) + 8 * i) for i in range(count)]
    tiles = [address_spaces.from_shared(each, offset).displaced((own & 3) * 4).load(32) for each in addresses]
    it.code.do(builtins.SYNC_WARP, everyone)
    _write(it, list(map(_transposed, tiles)) if transposes else tiles)


RULES: dict[str, Rule] = {"mma": _multiply, "ldmatrix": _load_matrices, "movmatrix": _move_matrix}
