"""Loads, stores, atomics, copies and fences."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from unwarp.frontend import builtins
from unwarp.frontend.ptx import address_spaces, floats, formats
from unwarp.frontend.ptx.formats import PRED, U32, U64
from unwarp.frontend.ptx.operation import SINK, Operation, Rule
from unwarp.frontend.ptx.syntax import Address, Name, Operand
from unwarp.frontend.ptx.terms import Term, joined

_SHARED = ("shared", "shared::cta")
ORDERS = ("relaxed", "acquire", "release", "acq_rel")
SCOPES = ("cta", "gpu", "sys")
_SPACES = (*_SHARED, "global", "const", "local")
_HINTS = (
    *(
        "weak",
        "mmio",
        "nc",
        "ca",
        "cs",
        "lu",
        "wb",
        "wt",
        "L1::no_allocate",
        "L2::64B",
        "L2::128B",
        "L2::256B",
    ),
    *(f"L{level}::evict_{rule}" for level in (1, 2) for rule in ("normal", "unchanged", "first", "last")),
)
_SPACE_TESTS = {"shared": builtins.IS_SHARED, "local": builtins.IS_LOCAL, "const": builtins.IS_CONSTANT}


def space_of(it: Operation) -> str:
    return it.take(*_SPACES).removesuffix("::cta")


def _base(it: Operation, operand: Operand, space: str) -> tuple[Term, int]:
    """What `[base + offset]` holds: a pointer, or for shared memory a 32-bit address."""
    if not isinstance(operand, Address):
        raise it.misuse()
    base, code = operand.base, it.code
    is_variable = base and not it.registers.find(base.text, it.instruction.scope)
    if base and is_variable and (variable := it.registers.variable(base.text)):
        return address_spaces.generic(code, variable), operand.offset
    number = it.registers.read(base, it.instruction.scope) if base else code.integer(0, 64)
    if space == "shared":
        return number.to(32), operand.offset
    if number.width < 64:
        raise it.refusal("with a 32-bit address")
    return number.reinterpreted(code.context.pointer()), operand.offset


def pointer(it: Operation, operand: Operand, space: str) -> Term:
    base, offset = _base(it, operand, space)
    return base.displaced(offset) if base.width == 64 else address_spaces.from_shared(base, offset)


def shared_address(it: Operation, operand: Operand, space: str) -> tuple[Term, int]:
    """For an operand that must lie in shared memory, even if it is generic."""
    base, offset = _base(it, operand, space)
    return it.code.ask(builtins.TO_SHARED, base) if base.width == 64 else base, offset


def _without_hints(it: Operation) -> None:
    it.ignore(*_HINTS)
    if it.take("L2::cache_hint"):
        it.operands = it.operands[:-1]


@contextmanager
def _ordering(it: Operation) -> Iterator[bool]:
    """Puts fences around an access, and tells whether it may exchange values with running threads."""
    order, within_block = it.take("volatile", *ORDERS), it.take(*SCOPES) == "cta"
    if order in ("release", "acq_rel"):
        it.code.fence(within_block)
    yield bool(order)
    if order in ("acquire", "acq_rel"):
        it.code.fence(within_block)


def _count(it: Operation) -> int:
    return int(it.take("v2", "v4", "v8")[1:] or 1)


def _piece(it: Operation, count: int, is_ordered: bool, space: str) -> int:
    """How many bits to move at once. Programs put a flag beside its value, as a GPU tears no vector."""
    if is_ordered and space != "shared":
        return min(it.format.bits * count, 128)
    return min(it.format.bits, 64)


def _regrouped(parts: list[Term], width: int) -> list[Term]:
    if parts[0].width >= width:
        return [piece for part in parts for piece in part.fields(width)]
    count = width // parts[0].width
    return [joined(parts[start : start + count]) for start in range(0, len(parts), count)]


def _load(it: Operation) -> None:
    _without_hints(it)
    (targets, address), format, count, space = it.expect(2), it.format, _count(it), space_of(it)
    start, bypasses_cache = pointer(it, address, space), bool(it.take("cg", "cv"))
    with _ordering(it) as is_ordered:
        piece = _piece(it, count, is_ordered, space)
        places = [start.displaced(bit // 8) for bit in range(0, count * format.bits, piece)]
        pieces = [
            each.compare_exchange(*[it.code.integer(0, piece)] * 2)
            if piece == 128
            else each.load(piece, is_ordered or bypasses_cache)
            for each in places
        ]
    for target, part in zip(it.elements(targets, count), _regrouped(pieces, format.bits), strict=True):
        it.write(target, part.as_signed(format.signed))


def _store(it: Operation) -> None:
    _without_hints(it)
    it.ignore("cg")
    (address, sources), count, space = it.expect(2), _count(it), space_of(it)
    start, parts = (
        pointer(it, address, space),
        [it.read(each, it.format) for each in it.elements(sources, count)],
    )
    with _ordering(it) as is_ordered:
        for index, piece in enumerate(_regrouped(parts, _piece(it, count, is_ordered, space))):
            place = start.displaced(index * piece.width // 8)
            if piece.width == 128:
                _exchange(place, piece)
            else:
                place.store(piece, is_ordered)


def update(place: Term, width: int, compute: Callable[[Term], Term]) -> Term:
    """Any atomic change. Returns the old value."""
    seen = place.code.variable(place.load(min(width, 64)).to(width))
    start = place.code.start_loop()
    expected = seen.get()
    seen.set(place.compare_exchange(expected, compute(expected)))
    place.code.repeat_if(seen.get().differs(expected), start)
    return seen.get()


def _exchange(place: Term, term: Term) -> Term:
    return place.atomic("exch", term) if term.width <= 64 else update(place, term.width, lambda old: term)


def _add_floats(it: Operation, place: Term, term: Term) -> Term:
    if it.format.width >= 32:
        return place.atomic("fadd", term.as_float())

    def total(old: Term) -> Term:
        pairs = zip(*(floats.values(each, it.format, False) for each in (old, term)), strict=True)
        return joined([formats.narrow(a + b, it.format.single) for a, b in pairs])

    it.ignore("noftz")
    return update(place, term.width, total)


def _atomic(it: Operation) -> Term | None:
    _without_hints(it)
    integer_only = ("and", "or", "xor", "exch", "cas", "inc", "dec", "min", "max")
    name, returns = it.need("add", *integer_only * (not it.format.floating)), it.name == "atom"
    if it.format.bits < 16 or (it.format.bits > 64 and name not in ("cas", "exch")):
        raise it.refusal()
    address, *others = it.expect(2 + returns + (name == "cas"))[returns:]
    place, terms = pointer(it, address, space_of(it)), [it.read(each, it.format) for each in others]
    with _ordering(it):
        if name == "cas":
            old = place.compare_exchange(*terms)
        elif name == "exch":
            old = _exchange(place, *terms)
        elif it.format.floating:
            old = _add_floats(it, place, *terms)
        else:
            old = place.atomic("us"[it.format.signed] + name if name in ("min", "max") else name, *terms)
    return old if returns else None


def _is_predicate(it: Operation, operand: Operand) -> bool:
    if not isinstance(operand, Name) or operand.text in it.registers.operands:
        return False
    register = it.registers.find(operand.text, it.instruction.scope)
    return register is not None and register.width == 1


def _copy_part(target: Term, source: Term, size: int, length: Term) -> None:
    """The first `length` bytes, and zeros after them. No other byte of the source is read."""
    code = target.code
    words = [code.variable(code.integer(0)) for _ in range(0, size, 4)]
    with code.when(length >= size):
        for index, word in enumerate(words):
            word.set(source.displaced(4 * index).load(32))
    for index, word in enumerate(words):
        target.displaced(4 * index).store(word.get())
    with code.when((length > 0) & (length < size)):
        done = code.variable(code.integer(0))
        start = code.start_loop()
        target.displaced(done.get()).store(source.displaced(done.get()).load(8))
        done.set(done.get() + 1)
        code.repeat_if(done.get() < length, start)


def copy(it: Operation) -> None:
    """A copy is complete when it is issued, so no group or barrier has anything to wait for."""
    it.need("async")
    if it.take("commit_group", "wait_group", "wait_all"):
        return
    it.need("cg", "ca")
    _without_hints(it)
    to, origin, amount, *limit = it.expect(3, 4)
    target, source, size = (
        pointer(it, to, space_of(it)),
        pointer(it, origin, space_of(it)),
        it.literal(amount),
    )
    if size not in (4, 8, 16):
        raise it.misuse()
    if not limit or limit[0] == size:
        for offset, word in [(offset, source.displaced(offset).load(32)) for offset in range(0, size, 4)]:
            target.displaced(offset).store(word)
    elif _is_predicate(it, limit[0]):
        _copy_part(target, source, size, it.read(limit[0], PRED).choose(0, it.code.integer(size)))
    else:
        _copy_part(target, source, size, it.read(limit[0], U32))


def _convert_address(it: Operation) -> Term:
    """Only shared addresses differ from generic ones."""
    is_to_space, space, (address,) = it.take("to"), space_of(it), it.alike(1)
    if address.width != 64:
        raise it.refusal()
    if space != "shared":
        return address
    if is_to_space:
        return it.code.ask(builtins.TO_SHARED, address.reinterpreted(it.code.context.pointer()))
    return address_spaces.from_shared(address.to(32), 0).bits()


def _test_space(it: Operation) -> Term:
    """Constant memory lies inside the global window."""
    space, address = space_of(it), it.sources(U64)[0].reinterpreted(it.code.context.pointer())
    if space in _SPACE_TESTS:
        return it.code.ask(_SPACE_TESTS[space], address).differs(0)
    return (it.code.ask(builtins.IS_SHARED, address) | it.code.ask(builtins.IS_LOCAL, address)).equals(0)


def _fence(it: Operation) -> None:
    """A block stays on one system thread, so its fence only has to hold the compiler back."""
    it.ignore("sc", "proxy", "alias", *ORDERS)
    it.code.fence(compiler_only=it.take("gl", *SCOPES) == "cta")


def _hint(it: Operation) -> None:
    it.modifiers = []
    if it.name == "createpolicy":
        it.write(it.operands[0] if it.operands else SINK, it.code.integer(0, 64))


RULES: dict[str, Rule] = {
    **dict.fromkeys(("ld", "ldu"), _load),
    **dict.fromkeys(("atom", "red"), _atomic),
    **dict.fromkeys(("membar", "fence"), _fence),
    **dict.fromkeys(("prefetch", "prefetchu", "applypriority", "discard", "createpolicy"), _hint),
    **{"st": _store, "cvta": _convert_address, "isspacep": _test_space},
}
