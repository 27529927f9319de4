"""Calls the checker from one function."""

from collections.abc import Callable, Sequence

from unwarp.frontend.checks.sites import Sites
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import Block, Function, Linkage, Type, Value, handles
from unwarp.frontend.llvm.module import Builder, Module

PREFIX = "__unwarp_check_"


def hook_name(instruction: Value) -> str:
    """Of the checker's function that an instruction calls, without the prefix."""
    callee = instruction.callee
    return (
        callee.name.removeprefix(PREFIX).removesuffix(".if")
        if callee and callee.name.startswith(PREFIX)
        else ""
    )


def call(builder: Builder, name: str, result: Type | None, *arguments: Value) -> Value:
    made = builder.call_named(PREFIX + name, result or builder.module.context.void, arguments)
    # Or nothing that comes after it could leave its loop.
    for promise in ("nounwind", "willreturn"):
        made.called.as_function().add_attribute(promise)
    return made


def call_if(
    builder: Builder, condition: Value, name: str, arguments: Sequence[Value], otherwise: Value | None = None
) -> Value:
    """Through a function that will be inlined. Its arguments are the checker's, then the condition."""
    module, context = builder.module, builder.module.context
    given = [*arguments, condition, *([otherwise] if otherwise else [])]
    result = otherwise.type if otherwise else context.void
    function = module.declare(f"{PREFIX}{name}.if", result, [each.type for each in given])
    if function.is_declaration:
        function.linkage = Linkage.INTERNAL
        function.add_attribute("alwaysinline")
        function.add_attribute("nounwind")
        inner, own = Builder(module).start(function), function.parameters
        calling, skipping = (Block(api.AppendBasicBlockInContext(context, function, b"")) for _ in range(2))
        api.BuildCondBr(inner, own[len(arguments)], calling, skipping)
        api.PositionBuilderAtEnd(inner, calling)
        made = call(inner, name, result, *own[: len(arguments)])
        api.BuildRet(inner, otherwise and made)
        api.PositionBuilderAtEnd(inner, skipping)
        api.BuildRet(inner, otherwise and own[-1])
    return builder.call(function, given)


def after(builder: Builder, instruction: Value) -> Builder:
    following = Value(api.GetNextInstruction(instruction))
    while following.opcode == "phi":
        following = Value(api.GetNextInstruction(following))
    return builder.before(following)


def add_phi(builder: Builder, beside: Value, type: Type) -> Value:
    return Value(api.BuildPhi(builder.before(beside), type, b""))


def fill_phi(phi: Value, model: Value, counterpart: Callable[[Value], Value]) -> None:
    """Gives `phi` the counterpart of each value that comes into `model`."""
    for index in range(api.CountIncoming(model)):
        value = counterpart(Value(api.GetIncomingValue(model, index)))
        api.AddIncoming(phi, handles([value]), handles([Block(api.GetIncomingBlock(model, index))]), 1)


class Hooks:
    """For a function of device code, which starts by asking for its thread."""

    def __init__(self, module: Module, sites: Sites, function: Function) -> None:
        self.module, self.context, self.sites, self.function = module, module.context, sites, function
        self.builder = Builder(module)
        self.instructions = function.instructions
        """Those that it had before any was added."""
        self.pointer, self.word = self.context.pointer(), self.context.integer(32)
        self.thread = call(self.builder.before(self.instructions[0]), "thread", self.pointer)

    def call(self, name: str, result: Type | None, *arguments: Value) -> Value:
        return call(self.builder, name, result, self.thread, *arguments)

    def allocate(self, size: int) -> Value:
        memory = Value(
            api.BuildAlloca(Builder(self.module).before(self.thread), self.context.bytes_type(size), b"")
        )
        api.SetAlignment(memory, 16)
        return memory

    def generic(self, pointer: Value) -> Value:
        return (
            pointer
            if pointer.type == self.pointer
            else self.builder.cast("addrspacecast", pointer, self.pointer)
        )
