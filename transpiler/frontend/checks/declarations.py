"""Marks each local variable as undefined where it is declared.

clang fills a variable with zeros there. The zero becomes a call that LLVM cannot see through, so that it can
still be told from the program's own values when the variable has left memory:

    store float 0.0, ptr %sum, !annotation      becomes      memset(%sum, @unset(site), 4)
"""

from unwarp.frontend.checks.sites import Flag, Sites, plain_name
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import Type, Value
from unwarp.frontend.llvm.module import Builder, Module
from unwarp.frontend.llvm.source_lines import user_line

UNSET = "__unwarp_unset"


def _filled(instruction: Value, module: Module) -> tuple[Value, Value] | None:
    """The address and the size."""
    if instruction.opcode == "store":
        value, address = instruction.operands
        return address, module.context.integer(64).integer(module.size_of(value.type))
    is_memset = instruction.callee is not None and instruction.callee.name.startswith("llvm.memset")
    return (instruction.arguments[0], instruction.arguments[2]) if is_memset else None


def mark(module: Module, sites: Sites) -> None:
    builder, context = Builder(module), module.context
    annotation = api.GetMDKindIDInContext(context, b"annotation", len("annotation"))
    byte = context.integer(8)
    unset = module.declare(UNSET, byte, [context.pointer()])
    for promise in ("memory", "nounwind", "willreturn", "speculatable"):
        unset.add_attribute(promise)
    for function in module.definitions:
        for instruction in function.instructions:
            filled = api.GetMetadata(instruction, annotation) and _filled(instruction, module)
            if not filled or not user_line(instruction):
                continue
            variable = address = filled[0]
            while variable.opcode in ("getelementptr", "addrspacecast"):
                variable = variable.operands[0]
            if variable.opcode != "alloca":
                continue
            flags = Flag.DECLARATION | Flag.AGGREGATE * Type(api.GetAllocatedType(variable)).is_aggregate
            value = builder.before(instruction).call(
                unset, [sites.at(instruction, flags, plain_name(variable))]
            )
            memset = module.intrinsic("llvm.memset", [address.type, filled[1].type])
            builder.call(memset, [address, value, filled[1], context.integer(1).zero()])
            instruction.erase()
