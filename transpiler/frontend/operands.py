"""The MLIR types and values that stand for LLVM's. A struct, array or vector becomes a list of scalars."""

from collections import ChainMap

from mlir import ir as mlir

from unwarp.dialects import arith, build, llvm, types
from unwarp.dialects.ir import Type, Value
from unwarp.frontend.llvm import ir as llvm_ir
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import AddressSpace, TypeKind, ValueKind
from unwarp.frontend.llvm.module import Module

_FLOAT_TYPES = {TypeKind.HALF: "f16", TypeKind.BFLOAT: "bf16", TypeKind.FLOAT: "f32", TypeKind.DOUBLE: "f64"}


class UntranslatableError(Exception):
    """Valid code that only fibers can run. The text completes "the kernel ..."."""


def scalar_type(type: llvm_ir.Type) -> Type:
    kind = type.kind
    if kind == TypeKind.INTEGER:
        return types.integer(type.width)
    if kind == TypeKind.POINTER:
        return types.pointer()
    if kind not in _FLOAT_TYPES:
        raise UntranslatableError(f"uses a value of {kind.name.lower()} type here")
    return mlir.Type.parse(_FLOAT_TYPES[kind])


def scalar_types(type: llvm_ir.Type) -> list[Type]:
    if type.is_aggregate:
        return [scalar for member in type.members for scalar in scalar_types(member)]
    return [scalar_type(type)]


def layout(module: Module, type: llvm_ir.Type, start: int = 0) -> list[tuple[int, Type]]:
    """Each scalar of a type, with its offset in bytes."""
    if not type.is_aggregate:
        return [(start, scalar_type(type))]
    members = enumerate(type.members)
    return [
        each for i, member in members for each in layout(module, member, start + module.offset_of(type, i))
    ]


class Operands:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.known: ChainMap[llvm_ir.Value, list[Value]] = ChainMap()

    def scalar(self, value: llvm_ir.Value) -> Value:
        if value.type.is_aggregate:
            raise UntranslatableError("uses a struct or vector as a whole here")
        return self.scalars(value)[0]

    def scalars(self, value: llvm_ir.Value) -> list[Value]:
        return self.known.get(value) or self._constant(value)

    def address(self, element_pointer: llvm_ir.Value) -> Value:
        """Translates a getelementptr, one index at a time."""
        base, *indices = element_pointer.operands
        address, constant_bytes = self.scalar(base), 0
        type = llvm_ir.Type(api.GetGEPSourceElementType(element_pointer))
        for depth, index in enumerate(indices):
            literal = index.integer
            if depth and type.kind == TypeKind.STRUCT:
                assert literal is not None
                constant_bytes += self.module.offset_of(type, literal)
                type = type.members[literal]
                continue
            type = type.element if depth else type
            scale = self.module.size_of(type)
            if literal is not None:
                constant_bytes += literal * scale
            elif scale:
                address = llvm.offset(address, arith.resize(self.scalar(index), 64, signed=True), scale)
        return llvm.offset(address, constant_bytes) if constant_bytes else address

    def _constant(self, value: llvm_ir.Value) -> list[Value]:
        kind, type = value.kind, value.type
        if kind in (ValueKind.UNDEF, ValueKind.POISON, ValueKind.ZERO, ValueKind.NULL):
            return [arith.zero(each) for each in scalar_types(type)]
        if type.is_aggregate:
            members = (llvm_ir.Value(api.GetAggregateElement(value, i)) for i in range(len(type.members)))
            return [scalar for member in members for scalar in self.scalars(member)]
        if (number := value.integer) is not None:
            return [arith.constant(number, scalar_type(type))]
        if kind == ValueKind.FLOAT:
            word = self.module.context.integer(types.width(scalar_type(type)))
            return [
                arith.from_bits(llvm_ir.Value(api.ConstBitCast(value, word)).integer or 0, scalar_type(type))
            ]
        if kind in (ValueKind.VARIABLE, ValueKind.FUNCTION):
            return [self._symbol(value.as_global())]
        return [self._expression(value)]

    def _expression(self, value: llvm_ir.Value) -> Value:
        opcode = value.opcode
        if opcode == "getelementptr":
            return self.address(value)
        operands = [self.scalar(operand) for operand in value.operands] if opcode else []
        if opcode == "addrspacecast":
            return operands[0]
        if opcode in ("ptrtoint", "inttoptr"):
            return build.value(f"llvm.{opcode}", operands, scalar_type(value.type))
        if opcode in ("add", "sub", "xor"):
            return arith.binary(f"{opcode}i", *operands)
        if opcode == "trunc":
            return arith.resize(operands[0], value.type.width, signed=False)
        raise UntranslatableError(f"uses the constant '{value}'")

    def _symbol(self, symbol: llvm_ir.Global) -> Value:
        if symbol.kind == ValueKind.FUNCTION:
            function = symbol.as_function()
            returned = function.return_type
            result = None if returned.kind == TypeKind.VOID else scalar_type(returned)
            llvm.declare_function(
                symbol.name, result, [scalar_type(each.type) for each in function.parameters]
            )
        else:
            constant = symbol.type.address_space == AddressSpace.CONSTANT or api.IsGlobalConstant(symbol)
            size = 0 if symbol.is_declaration else self.module.size_of(symbol.value_type)
            llvm.declare_variable(symbol.name, bool(constant), size)
        return llvm.address_of(symbol.name)
