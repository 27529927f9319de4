"""Reads, writes, extends and optimizes LLVM modules."""

from __future__ import annotations

import ctypes
import functools
import os
from collections.abc import Sequence

from unwarp.errors import CompileError
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import (
    OPCODES,
    Block,
    Function,
    Global,
    Handle,
    Linkage,
    Type,
    TypeKind,
    Value,
    attribute_kind,
    chain,
    handles,
)

INTEGER_PREDICATES = ("eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle")
"""By LLVMIntPredicate, which starts at 32."""
_UNORDERED = 8


@functools.cache
def _gpu_machine() -> int:
    """Gives LLVM's passes the GPU's address spaces and costs. It never generates code."""
    api.InitializeNVPTXTargetInfo()
    api.InitializeNVPTXTarget()
    api.InitializeNVPTXTargetMC()
    triple, target, message = b"nvptx64-nvidia-cuda", ctypes.c_void_p(), ctypes.c_char_p()
    api.GetTargetFromTriple(triple, ctypes.byref(target), ctypes.byref(message))
    return int(api.CreateTargetMachine(target, triple, b"sm_75", b"+ptx78", 2, 0, 0))


class Context(Handle):
    __slots__ = ()

    def __init__(self) -> None:
        super().__init__(api.ContextCreate())

    def parse(self, content: bytes) -> Module:
        """Reads bitcode or text."""
        buffer = api.CreateMemoryBufferWithMemoryRangeCopy(content, len(content), b"")
        module, message = ctypes.c_void_p(), ctypes.c_char_p()
        failed = api.ParseIRInContext2(self, buffer, ctypes.byref(module), ctypes.byref(message))
        api.DisposeMemoryBuffer(buffer)
        if failed or module.value is None:
            raise CompileError(f"unwarp: error: cannot read LLVM IR: {os.fsdecode(message.value or b'')}")
        return Module(module.value, self)

    @property
    def void(self) -> Type:
        return Type(api.VoidTypeInContext(self))

    def integer(self, width: int) -> Type:
        return Type(api.IntTypeInContext(self, width))

    def pointer(self, address_space: int = 0) -> Type:
        return Type(api.PointerTypeInContext(self, address_space))

    def bytes_type(self, count: int) -> Type:
        return Type(api.ArrayType2(self.integer(8), count))

    def struct(self, fields: Sequence[Value]) -> Value:
        return Value(api.ConstStructInContext(self, handles(fields), len(fields), False))

    def array(self, items: Sequence[Value]) -> Value:
        element = items[0].type if items else self.integer(8)
        return Value(api.ConstArray2(element, handles(items), len(items)))

    def string(self, text: str | bytes) -> Value:
        encoded = os.fsencode(text)
        return Value(api.ConstStringInContext2(self, encoded, len(encoded), False))


class Module(Handle):
    __slots__ = ("context",)

    def __init__(self, address: int, context: Context) -> None:
        super().__init__(address)
        self.context = context

    def __str__(self) -> str:
        return ctypes.string_at(api.PrintModuleToString(self)).decode(errors="replace")

    def bitcode(self) -> bytes:
        buffer = api.WriteBitcodeToMemoryBuffer(self)
        content = ctypes.string_at(api.GetBufferStart(buffer), api.GetBufferSize(buffer))
        api.DisposeMemoryBuffer(buffer)
        return content

    def clone(self) -> Module:
        return Module(api.CloneModule(self), self.context)

    def link(self, other: Module) -> None:
        """Moves `other` into this module."""
        other.adopt_target(self)
        if api.LinkModules2(self, other):
            raise CompileError("unwarp: error: the kernels do not link with the rest of the device code")

    def strip_debug_info(self) -> None:
        api.StripModuleDebugInfo(self)

    @property
    def triple(self) -> str:
        return os.fsdecode(api.GetTarget(self))

    def adopt_target(self, other: Module) -> None:
        api.SetTarget(self, api.GetTarget(other))
        api.SetDataLayout(self, api.GetDataLayoutStr(other))

    def optimize(self, passes: str, function: Function | None = None) -> None:
        machine = _gpu_machine() if self.triple.startswith("nvptx") else None
        options = api.CreatePassBuilderOptions()
        if function is None:
            error = api.RunPasses(self, passes.encode(), machine, options)
        else:
            error = api.RunPassesOnFunction(function, passes.encode(), machine, options)
        api.DisposePassBuilderOptions(options)
        if error:
            raise RuntimeError(api.GetErrorMessage(error).decode())

    @property
    def functions(self) -> list[Function]:
        return [Function(each) for each in chain(api.GetFirstFunction(self), api.GetNextFunction)]

    @property
    def definitions(self) -> list[Function]:
        return [function for function in self.functions if not function.is_declaration]

    @property
    def variables(self) -> list[Global]:
        return [Global(each) for each in chain(api.GetFirstGlobal(self), api.GetNextGlobal)]

    @property
    def aliases(self) -> list[Global]:
        return [Global(each) for each in chain(api.GetFirstGlobalAlias(self), api.GetNextGlobalAlias)]

    def function(self, name: str) -> Function | None:
        found = api.GetNamedFunction(self, os.fsencode(name))
        return Function(found) if found else None

    def variable(self, name: str) -> Global | None:
        found = api.GetNamedGlobal(self, os.fsencode(name))
        return Global(found) if found else None

    def calls_of(self, name: str) -> list[Value]:
        function = self.function(name)
        return function.calls if function else []

    def declare(self, name: str, result: Type, parameters: Sequence[Type]) -> Function:
        signature = api.FunctionType(result, handles(parameters), len(parameters), False)
        return self.function(name) or Function(api.AddFunction(self, os.fsencode(name), signature))

    def intrinsic(self, name: str, overloads: Sequence[Type]) -> Function:
        identity = api.LookupIntrinsicID(name.encode(), len(name))
        return Function(api.GetIntrinsicDeclaration(self, identity, handles(overloads), len(overloads)))

    def declare_variable(self, name: str, type: Type, address_space: int = 0) -> Global:
        return Global(api.AddGlobalInAddressSpace(self, type, os.fsencode(name), address_space))

    def add_constant(self, value: Value, name: str = "") -> Global:
        variable = self.declare_variable(name, value.type)
        api.SetInitializer(variable, value)
        api.SetGlobalConstant(variable, True)
        variable.linkage = Linkage.PRIVATE
        return variable

    def size_of(self, type: Type) -> int:
        return int(api.ABISizeOfType(api.GetModuleDataLayout(self), type))

    def alignment_of(self, type: Type) -> int:
        return int(api.ABIAlignmentOfType(api.GetModuleDataLayout(self), type))

    def offset_of(self, aggregate: Type, member: int) -> int:
        if aggregate.kind == TypeKind.STRUCT:
            return int(api.OffsetOfElement(api.GetModuleDataLayout(self), aggregate, member))
        return member * self.size_of(aggregate.element)


class Builder(Handle):
    __slots__ = ("module",)

    def __init__(self, module: Module) -> None:
        super().__init__(api.CreateBuilderInContext(module.context))
        self.module = module

    def __del__(self) -> None:
        api.DisposeBuilder(self)

    def before(self, instruction: Value) -> Builder:
        api.PositionBuilderBefore(self, instruction)
        api.SetCurrentDebugLocation2(self, api.InstructionGetDebugLoc(instruction))
        return self

    def start(self, function: Function) -> Builder:
        """Gives a declaration a body, and builds at its end."""
        block = Block(api.AppendBasicBlockInContext(self.module.context, function, b""))
        api.PositionBuilderAtEnd(self, block)
        api.SetCurrentDebugLocation2(self, None)
        return self

    def binary(self, opcode: str, left: Value, right: Value) -> Value:
        return Value(api.BuildBinOp(self, OPCODES.index(opcode), left, right, b""))

    def cast(self, opcode: str, value: Value, type: Type) -> Value:
        return Value(api.BuildCast(self, OPCODES.index(opcode), value, type, b""))

    def compare(self, predicate: str, left: Value, right: Value) -> Value:
        return Value(api.BuildICmp(self, 32 + INTEGER_PREDICATES.index(predicate), left, right, b""))

    def is_nan(self, value: Value) -> Value:
        return Value(api.BuildFCmp(self, _UNORDERED, value, value, b""))

    def select(self, condition: Value, if_true: Value, if_false: Value) -> Value:
        return Value(api.BuildSelect(self, condition, if_true, if_false, b""))

    def load(self, type: Type, address: Value, offset: int = 0) -> Value:
        if offset:
            context = self.module.context
            index = handles([context.integer(64).integer(offset)])
            address = Value(api.BuildGEP2(self, context.integer(8), address, index, 1, b""))
        return Value(api.BuildLoad2(self, type, address, b""))

    def store(self, value: Value, address: Value) -> None:
        api.BuildStore(self, value, address)

    def call(self, callee: Function, arguments: Sequence[Value]) -> Value:
        call = Value(api.BuildCall2(self, callee.value_type, callee, handles(arguments), len(arguments), b""))
        for position in range(len(arguments)):
            for name in ("byval", "align", "zeroext", "signext"):
                if found := api.GetEnumAttributeAtIndex(callee, position + 1, attribute_kind(name)):
                    api.AddCallSiteAttribute(call, position + 1, found)
        return call

    def call_named(self, name: str, result: Type, arguments: Sequence[Value]) -> Value:
        return self.call(self.module.declare(name, result, [each.type for each in arguments]), arguments)

    def return_void(self) -> None:
        api.BuildRetVoid(self)
