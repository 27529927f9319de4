"""The video instructions: exact arithmetic on chosen bytes and halves of words, saturated or accumulated."""

import operator
from collections.abc import Callable
from dataclasses import replace

from unwarp.frontend.ptx.comparisons import RELATIONS
from unwarp.frontend.ptx.formats import U32, Format
from unwarp.frontend.ptx.operation import Operation, Rule
from unwarp.frontend.ptx.syntax import Name, Operand
from unwarp.frontend.ptx.terms import Term, joined

_PART_WIDTHS = {"b": 8, "h": 16}
_OPERATIONS: dict[str, Callable[[Term, Term], Term]] = {
    **{"add": operator.add, "sub": operator.sub, "min": Term.min, "max": Term.max},
    "absdiff": lambda a, b: abs(a - b),
    "avrg": lambda a, b: (a + b + (a + b >= 0).to(a.width)) >> 1,
}


def _split(operand: Operand) -> tuple[Operand, str, bool]:
    """An operand's register, its selector such as `b3210`, and whether it has a minus sign."""
    if isinstance(operand, Name):
        return replace(operand, suffix="", negated=False), operand.suffix, operand.negated
    return operand, "", False


def _selected(it: Operation, selector: str, parts: int) -> list[int]:
    """The numbers in a selector, the lowest part's first. Each must be below `parts`."""
    if selector[0] not in _PART_WIDTHS or not selector[1:] or set(selector[1:]) - set("01234567"[:parts]):
        raise it.refusal(f"with the selector '.{selector}'")
    return [int(digit) for digit in selector[:0:-1]]


def _part(it: Operation, selector: str) -> tuple[int, int]:
    """The start and the width of what a scalar instruction's selector names."""
    if not selector:
        return 0, 32
    width = _PART_WIDTHS.get(selector[0], 32)
    return _selected(it, selector, 32 // width)[0] * width, width


def _scalar_source(it: Operation, operand: Operand, format: Format, width: int = 64) -> Term:
    register, selector, _ = _split(operand)
    return it.read(register, U32).field(*_part(it, selector), format.signed).to(width).as_signed()


def _operation(it: Operation, name: str) -> tuple[list[Format], Callable[[Term, Term], Term]]:
    """The types of the result and both sources, and what to compute."""
    if name == "set":
        relation = RELATIONS[it.need(*RELATIONS)]
        return [U32, *it.types(2)], lambda a, b: relation(a, b).to(a.width).as_signed()
    if name in _OPERATIONS:
        return it.types(3), _OPERATIONS[name]
    shift, clamps = operator.lshift if name == "shl" else operator.rshift, it.need("clamp", "wrap") == "clamp"
    # The intermediate result has 34 bits.
    return it.types(3), lambda a, b: shift(a, b.min(32) if clamps else b & 31).to(34).to(64)


def _scalar(it: Operation) -> None:
    (target, *sources), compute = _operation(it, it.name[1:])
    destination, selector, _ = _split(it.expect(3, 4)[0])
    secondary, (start, width) = it.take("add", "min", "max"), _part(it, selector)
    operands = it.expect(4 if secondary or selector else 3)
    a, b = (_scalar_source(it, *each) for each in zip(operands[1:3], sources, strict=True))
    result = compute(a, b).saturated(width, target.signed) if it.take("sat") else compute(a, b)
    if secondary:
        result = _OPERATIONS[secondary](result, it.read(operands[3], target).to(64))
    result = result.to(32)
    if selector:
        mask = (1 << width) - 1 << start
        result = result << start & mask | it.read(operands[3], U32) & ~mask
    it.write(destination, result)


def _multiply_add(it: Operation) -> Term:
    (_, first, second), (_, *operands) = it.types(3), it.expect(4)
    minus_a, minus_b, minus_c = (_split(each)[2] for each in operands)
    signed = first.signed or second.signed or minus_a != minus_b or minus_c
    saturates = it.take("sat")
    width = 128 if saturates else 64
    product = _scalar_source(it, operands[0], first, width) * _scalar_source(it, operands[1], second, width)
    c = it.read(_split(operands[2])[0], U32).as_signed(signed).to(width)
    total = (-product if minus_a != minus_b else product) + (-c if minus_c else c) + bool(it.take("po"))
    total >>= int(it.take("shr7", "shr15")[3:] or 0)
    return (total.saturated(32, signed) if saturates else total).to(32)


def _packed(it: Operation) -> None:
    """Selectors number the parts of `a`, then those of `b`. Parts outside the mask come from `c`."""
    count = int(it.name[-1])
    (target, *sources), compute = _operation(it, it.name[1:-1])
    width = 32 // count
    (destination, mask, _), *inputs = map(_split, it.expect(4))
    a, b, c = (it.read(register, U32) for register, _, _ in inputs)
    parts, chosen = [*a.fields(width), *b.fields(width)], []
    for position, format in enumerate(sources):
        selector = inputs[position][1]
        picks = _selected(it, selector, 2 * count) if selector else range(position * count, 2 * count)[:count]
        if len(picks) != count:
            raise it.misuse()
        chosen.append([parts[pick].as_signed(format.signed).to(32).as_signed() for pick in picks])
    results = list(map(compute, *chosen))
    if it.take("sat"):
        results = [each.saturated(width, target.signed) for each in results]
    written = _selected(it, mask, count) if mask else range(count)
    if it.take("add"):
        it.write(destination, sum((results[index] for index in written), c))
    else:
        kept = enumerate(c.fields(width))
        it.write(destination, joined([results[i].to(width) if i in written else old for i, old in kept]))


RULES: dict[str, Rule] = {
    **{f"v{name}": _scalar for name in ("add", "sub", "absdiff", "min", "max", "shl", "shr", "set")},
    **{f"v{name}{count}": _packed for name in (*_OPERATIONS, "set") for count in (2, 4)},
    "vmad": _multiply_add,
}
