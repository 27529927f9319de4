"""An instruction as its rule sees it: types, modifiers to take, and operands to read and write."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from unwarp.frontend.ptx.formats import FORMATS, Format
from unwarp.frontend.ptx.registers import CARRY, Registers
from unwarp.frontend.ptx.syntax import Encoded, Instruction, Name, Operand, Pair, UnsupportedPtxError, Vector
from unwarp.frontend.ptx.terms import Term, Variable, joined

SINK = Name("_")


class Operation:
    def __init__(self, instruction: Instruction, registers: Registers) -> None:
        self.instruction, self.registers, self.code = instruction, registers, registers.code
        self.name, self.operands = instruction.name, instruction.operands
        self.formats = [FORMATS[word] for word in instruction.suffixes if word in FORMATS]
        self.modifiers = [word for word in instruction.suffixes if word not in FORMATS]
        """Those that the rule has not taken. Any that it leaves are refused, so none is ever ignored."""

    def refusal(self, what: str = "") -> UnsupportedPtxError:
        return UnsupportedPtxError(f"'{self.instruction}' is not supported{' ' * bool(what)}{what}")

    def misuse(self) -> UnsupportedPtxError:
        return self.refusal(f"with '.{self.modifiers[0]}'" if self.modifiers else "with these operands")

    @property
    def format(self) -> Format:
        return self.types(1)[0]

    def types(self, count: int) -> list[Format]:
        if len(self.formats) != count:
            raise self.refusal()
        return self.formats

    def take(self, *choices: str) -> str:
        """The first of the instruction's modifiers that is among these, or else nothing."""
        found = next((word for word in self.modifiers if word in choices), "")
        if found:
            self.modifiers.remove(found)
        return found

    def need(self, *choices: str) -> str:
        if not (found := self.take(*choices)):
            raise self.refusal()
        return found

    def ignore(self, *words: str) -> None:
        self.modifiers = [word for word in self.modifiers if word not in words]

    def expect(self, *counts: int) -> Sequence[Operand]:
        if len(self.operands) not in counts:
            raise self.misuse()
        return self.operands

    def _number(self, number: Encoded | float, format: Format) -> Term:
        if isinstance(number, Encoded) and number.width == format.bits:
            return self.code.integer(number.bits, format.bits)
        if isinstance(number, int) and not format.floating:
            return self.code.integer(bool(number) if format.bits == 1 else number, min(format.bits, 64))
        if format.element not in ("f32", "f64", "b32", "b64"):
            raise self.misuse()
        return self.code.real(float(number), format.bits).bits()

    def read(self, operand: Operand, format: Format) -> Term:
        """The operand's bits, signed if the format is. Braces pack their parts, the lowest first."""
        match operand:
            case Name(negated=negated) if not negated or format.bits == 1:
                bits = self.registers.read(operand, self.instruction.scope).to(format.bits)
                bits = ~bits if negated else bits
            case Vector(elements) if part := FORMATS.get(f"b{format.bits / len(elements):g}"):
                bits = joined([self.read(each, part) for each in elements])
            case Encoded() | int() | float():
                bits = self._number(operand, format)
            case _:
                raise self.misuse()
        return bits.to(format.bits).as_signed(format.signed)

    def sources(self, *formats: Format) -> list[Term]:
        """All operands after the destination."""
        return list(map(self.read, self.expect(len(formats) + 1)[1:], formats))

    def alike(self, count: int) -> list[Term]:
        return self.sources(*[self.format] * count)

    def literal(self, operand: Operand) -> int:
        if not isinstance(operand, int):
            raise self.misuse()
        return operand

    def elements(self, operand: Operand, count: int) -> Sequence[Operand]:
        found = operand.elements if isinstance(operand, Vector) else (operand,)
        if len(found) != count:
            raise self.misuse()
        return found

    def destinations(self) -> tuple[Operand, Operand]:
        """Both parts of `d|p`, of which the second is optional."""
        first = self.operands[0]
        return (first.first, first.second) if isinstance(first, Pair) else (first, SINK)

    def write(self, operand: Operand, term: Term) -> None:
        """A register that is wider is filled as the term's sign says. Braces unpack."""
        if isinstance(operand, Vector) and term.width % len(operand.elements) == 0:
            parts = term.fields(term.width // len(operand.elements)) if operand.elements[1:] else [term]
            for element, part in zip(operand.elements, parts, strict=True):
                self.write(element, part)
        elif not isinstance(operand, Name) or operand.suffix or operand.negated:
            raise self.misuse()
        elif register := self.registers.find(operand.text, self.instruction.scope):
            register.set(term)
        elif operand != SINK:
            raise self.registers.unknown(operand)

    @property
    def carry(self) -> Variable:
        found = self.registers.find(CARRY, self.instruction.scope)
        assert found is not None
        return found


Rule = Callable[[Operation], Term | None]
"""Builds an instruction. What it returns goes to the first operand."""
