"""Keeps two mistakes that would be gone before they could be checked.

clang takes the alignment of `*(float4*)&tile[i]` from the variable, where a GPU demands that of the type. And
LLVM drops `own[4]` as undefined, if that local array has four elements.
"""

from unwarp.frontend.checks import hooks
from unwarp.frontend.checks.accesses import accessed_type
from unwarp.frontend.checks.provenance import STEPS, stripped
from unwarp.frontend.checks.sites import Sites
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import Type, TypeKind, Value, ValueKind, attribute_kind
from unwarp.frontend.llvm.module import Builder, Module
from unwarp.frontend.llvm.source_lines import is_library, nearest_line

_VECTOR_SIZES = (8, 16)


def _has_fields(type: Type) -> bool:
    return _has_fields(type.element) if type.kind == TypeKind.ARRAY else type.kind == TypeKind.STRUCT


def _leads_to_numbers(pointer: Value) -> bool:
    """Into a variable with no fields, and by way of none. Nothing there is packed, and a struct is a cast."""
    while pointer.opcode in STEPS:
        if len(pointer.operands) > 2 and _has_fields(Type(api.GetGEPSourceElementType(pointer))):
            return False
        pointer = pointer.operands[0]
    if pointer.opcode == "alloca":
        return not _has_fields(Type(api.GetAllocatedType(pointer)))
    return pointer.kind == ValueKind.VARIABLE and not _has_fields(pointer.as_global().value_type)


def _align_access(module: Module, access: Value) -> None:
    """A constant address no longer shows whether it went through a packed struct."""
    pointer = access.operands[-1]
    is_computed = pointer.kind == ValueKind.INSTRUCTION and stripped(pointer).kind == ValueKind.VARIABLE
    if is_computed and _leads_to_numbers(pointer):
        api.SetAlignment(access, module.alignment_of(accessed_type(access)))


def _is_assignment(instruction: Value, sites: Sites) -> bool:
    """Of a struct. A call of `memcpy` itself takes any address."""
    is_copy = instruction.callee is not None and instruction.callee.name.startswith("llvm.memcpy")
    return is_copy and b"memcpy" not in sites.text_of(nearest_line(instruction))


def _align_copy(module: Module, copy: Value) -> None:
    """Two or four words that are moved at once are a vector, unless the other side's type says no."""
    *sides, size = copy.arguments[:3]
    if size.integer not in _VECTOR_SIZES:
        return
    are_numbers = list(map(_leads_to_numbers, sides))
    if all(are_numbers[side] or copy.argument_alignment(side) >= size.integer for side in (0, 1)):
        alignment = api.CreateEnumAttribute(module.context, attribute_kind("align"), size.integer)
        for side in (0, 1):
            if are_numbers[side] and stripped(sides[side]).kind == ValueKind.VARIABLE:
                api.AddCallSiteAttribute(copy, side + 1, alignment)


def _leaves_local_array(step: Value) -> bool:
    array, index = Type(api.GetGEPSourceElementType(step)), step.operands[-1].integer
    if array.kind != TypeKind.ARRAY or len(step.operands) != 3 or index is None:
        return False
    return not 0 <= index < api.GetArrayLength2(array) and stripped(step).opcode == "alloca"


def _hide(module: Module, step: Value) -> None:
    hidden = Value(api.BuildFreeze(hooks.after(Builder(module), step), step, b""))
    step.replace_with(hidden)
    api.SetOperand(hidden, 0, step)


def keep(module: Module, sites: Sites) -> None:
    """In device code as clang wrote it."""
    for function in module.definitions:
        line = function.source_line
        for each in function.instructions if line and not is_library(line.file) else ():
            if each.opcode == "getelementptr" and _leaves_local_array(each):
                _hide(module, each)
            elif each.opcode in ("load", "store"):
                _align_access(module, each)
            elif _is_assignment(each, sites):
                _align_copy(module, each)
