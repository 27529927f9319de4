"""The registers that one `asm` statement sees. Each holds bits, and an instruction says how to read them."""

from collections.abc import Mapping
from dataclasses import dataclass

from unwarp.frontend import builtins
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import Block, Global, Linkage
from unwarp.frontend.llvm.module import Module
from unwarp.frontend.ptx import address_spaces
from unwarp.frontend.ptx.formats import FORMATS
from unwarp.frontend.ptx.syntax import Name, Scope, UnsupportedPtxError
from unwarp.frontend.ptx.terms import Code, Term, Variable

CARRY = "carry flag"
LASTING = "ptx.register."
"""Starts the name of a global that stands for a register which several statements use."""
_HALVES = {
    "globaltimer_lo": ("globaltimer", 0),
    "globaltimer_hi": ("globaltimer", 32),
    "clock_hi": ("clock64", 32),
}


def declared_width(type: str) -> int:
    if type not in FORMATS:
        raise UnsupportedPtxError(f"registers of type '.{type}' are not supported")
    return FORMATS[type].bits


def _lasting_global(module: Module, name: str, width: int) -> Global:
    if (found := module.variable(LASTING + name)) is None:
        found = module.declare_variable(LASTING + name, module.context.integer(width))
        api.SetInitializer(found, found.value_type.zero())
        found.linkage = Linkage.INTERNAL
    return found


@dataclass(frozen=True)
class Surroundings:
    """What a statement must know of the rest of its file."""

    lasting: Mapping[str, int]
    """The width of each register that one statement leaves for another."""
    symbol_prefix: str
    has_arrivals: bool
    """Whether any thread arrives at a named barrier without waiting there."""


class Registers:
    def __init__(self, code: Code, surroundings: Surroundings) -> None:
        self.code, self.surroundings = code, surroundings
        self.operands: dict[str, Variable] = {}
        """`%0`, `%1` and so on."""
        self._declared: dict[tuple[Scope | None, str], Variable] = {}
        self._labels: dict[tuple[Scope, str], Block] = {}

    def find(self, name: str, scope: Scope) -> Variable | None:
        if name in self.operands:
            return self.operands[name]
        owner = scope.declaring(name)
        if name in self.surroundings.lasting and (owner is None or owner.is_open):
            width = self.surroundings.lasting[name]
            return Variable(Term(self.code, _lasting_global(self.code.builder.module, name, width)), width)
        if owner is None and name != CARRY:
            return None
        if (owner, name) not in self._declared:
            type = owner and owner.type_of(name)
            self._declared[owner, name] = self.code.allocate(declared_width(type or "pred"))
        return self._declared[owner, name]

    def variable(self, name: str) -> Global | None:
        """A variable of the program, by the name that it has in PTX."""
        return self.code.builder.module.variable(self.surroundings.symbol_prefix + name)

    def _special(self, name: Name) -> Term | None:
        register = name.text[1:] + f".{name.suffix}" * bool(name.suffix)
        if register == "dynamic_smem_size":
            return self.code.ask(builtins.DYNAMIC_SHARED_BYTES)
        whole, start = _HALVES.get(register, (register, None))
        if (value := builtins.special_register(self.code.builder, whole)) is None:
            return None
        return Term(self.code, value) if start is None else Term(self.code, value).field(start, 32)

    def read(self, name: Name, scope: Scope) -> Term:
        if (register := self.find(name.text, scope)) and not name.suffix:
            return register.get()
        if not register and name.text.startswith("%") and (special := self._special(name)):
            return special
        if (variable := self.variable(name.text)) is not None:
            return address_spaces.address_of(self.code, variable)
        raise self.unknown(name)

    def unknown(self, name: Name) -> UnsupportedPtxError:
        spelling = name.text + f".{name.suffix}" * bool(name.suffix)
        return UnsupportedPtxError(f"the register '{spelling}' is not declared, or not supported")

    def label(self, name: str, scope: Scope) -> Block:
        owner = next((each for each in scope.outward() if name in each.labels), None)
        if owner is None:
            raise UnsupportedPtxError(f"the label '{name}' must be in the same asm statement as its branch")
        if (owner, name) not in self._labels:
            self._labels[owner, name] = self.code.new_block()
        return self._labels[owner, name]
