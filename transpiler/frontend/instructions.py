"""Translates one LLVM instruction that is neither a phi nor a terminator."""

from collections.abc import Callable

from unwarp.dialects import arith, build, llvm, types
from unwarp.dialects.ir import Type, Value
from unwarp.frontend import calls, undefined
from unwarp.frontend.llvm import ir as llvm_ir
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.module import INTEGER_PREDICATES
from unwarp.frontend.operands import Operands, UntranslatableError, layout, scalar_type, scalar_types

_WRAPPING = {"add": "addi", "sub": "subi", "mul": "muli", "shl": "shli", "trunc": "trunci"}
_ELEMENTWISE = {
    **{opcode: f"arith.{name}" for opcode, name in _WRAPPING.items()},
    **{opcode: f"arith.{opcode}i" for opcode in ("and", "or", "xor")},
    **{f"f{name}": f"arith.{name}f" for name in ("add", "sub", "mul", "div", "neg")},
    **{f"{sign}{name}": f"arith.{name}{sign}i" for sign in "su" for name in ("div", "rem")},
    **{"lshr": "arith.shrui", "ashr": "arith.shrsi", "zext": "arith.extui", "sext": "arith.extsi"},
    **{"fptrunc": "arith.truncf", "fpext": "arith.extf", "bitcast": "arith.bitcast"},
    **{opcode: f"arith.{opcode}" for opcode in ("fptoui", "fptosi", "uitofp", "sitofp")},
    **{opcode: f"llvm.{opcode}" for opcode in ("ptrtoint", "inttoptr")},
}
_FLOAT_PREDICATES = (*arith.FLOAT_PREDICATES[:8], "uno", *arith.FLOAT_PREDICATES[8:14], "true")
"""By LLVMRealPredicate."""
_MAX_LOCAL_ALIGNMENT = 256


def _elementwise(instruction: llvm_ir.Value, operands: Operands) -> list[Value]:
    opcode, attributes = instruction.opcode, None
    # Upstream's folds leave a truncation's flags in place when they change its operand.
    if opcode in _WRAPPING and opcode != "trunc":
        flags = (("nsw", api.GetNSW(instruction)), ("nuw", api.GetNUW(instruction)))
        attributes = arith.overflow_flags(*(name for name, present in flags if present))
    if opcode == "zext" and api.GetNNeg(instruction):
        opcode = "sext"
    inputs = [operands.scalar(each) for each in instruction.operands]
    return [build.value(_ELEMENTWISE[opcode], inputs, scalar_type(instruction.type), attributes)]


def _call(instruction: llvm_ir.Value, operands: Operands) -> list[Value]:
    opcode = undefined.opcode_of(instruction.callee.name) if instruction.callee else None
    if opcode is None:
        return calls.translate(instruction, operands)
    inputs = [operands.scalar(each) for each in instruction.arguments]
    return [build.value(_ELEMENTWISE[opcode], inputs, scalar_type(instruction.type))]


def _compare(instruction: llvm_ir.Value, operands: Operands) -> list[Value]:
    left, right = (operands.scalar(each) for each in instruction.operands)
    if instruction.opcode == "fcmp":
        return [arith.compare(_FLOAT_PREDICATES[api.GetFCmpPredicate(instruction)], left, right)]
    predicate = INTEGER_PREDICATES[api.GetICmpPredicate(instruction) - 32]
    if types.is_pointer(left.type):
        attributes = {"predicate": build.number(arith.INTEGER_PREDICATES.index(predicate))}
        return [build.value("llvm.icmp", [left, right], types.integer(1), attributes)]
    return [arith.compare(predicate, left, right)]


def _select(instruction: llvm_ir.Value, operands: Operands) -> list[Value]:
    condition, if_true, if_false = instruction.operands
    pairs = zip(operands.scalars(if_true), operands.scalars(if_false), strict=True)
    return [arith.select(operands.scalar(condition), *pair) for pair in pairs]


def _remainder(instruction: llvm_ir.Value, operands: Operands) -> list[Value]:
    arguments = [operands.scalar(each) for each in instruction.operands]
    return [calls.libm_call("fmod", arguments, arguments[0].type)]


def _pieces(
    access: llvm_ir.Value, type: llvm_ir.Type, address: Value, operands: Operands
) -> list[tuple[Type, Value, int]]:
    """The type, address and alignment of each scalar that a load or store moves."""
    return [
        (
            scalar,
            llvm.offset(address, start) if start else address,
            min(access.alignment, start & -start or 2**32),
        )
        for start, scalar in layout(operands.module, type)
    ]


def _fence_if_ordering(access: llvm_ir.Value) -> None:
    """Atomic loads and stores become volatile ones, with fences where they order other accesses."""
    ordering = api.GetCmpXchgSuccessOrdering if access.opcode == "cmpxchg" else api.GetOrdering
    if ordering(access) > llvm.RELAXED:
        llvm.fence()


def _load(instruction: llvm_ir.Value, operands: Operands) -> list[Value]:
    pieces = _pieces(instruction, instruction.type, operands.scalar(instruction.operands[0]), operands)
    values = [llvm.load(*piece, volatile=instruction.is_ordered_access) for piece in pieces]
    _fence_if_ordering(instruction)
    return values


def _store(instruction: llvm_ir.Value, operands: Operands) -> list[Value]:
    stored, address = instruction.operands
    _fence_if_ordering(instruction)
    pieces = _pieces(instruction, stored.type, operands.scalar(address), operands)
    for value, (_, piece, alignment) in zip(operands.scalars(stored), pieces, strict=True):
        llvm.store(value, piece, alignment, instruction.is_ordered_access)
    return []


def _atomic(instruction: llvm_ir.Value, operands: Operands) -> list[Value]:
    code = api.GetAtomicRMWBinOp(instruction)
    if code >= len(llvm.ATOMIC_OPERATIONS):
        raise UntranslatableError("uses an uncommon atomic operation")
    address, operand = (operands.scalar(each) for each in instruction.operands)
    _fence_if_ordering(instruction)
    old = llvm.atomic(llvm.ATOMIC_OPERATIONS[code], address, operand)
    _fence_if_ordering(instruction)
    return [old]


def _compare_exchange(instruction: llvm_ir.Value, operands: Operands) -> list[Value]:
    address, expected, desired = (operands.scalar(each) for each in instruction.operands)
    if types.is_pointer(expected.type):
        raise UntranslatableError("compares and exchanges a pointer")
    _fence_if_ordering(instruction)
    old = build.value("simt.compare_exchange", [address, expected, desired], expected.type)
    _fence_if_ordering(instruction)
    return [old, arith.compare("eq", old, expected)]


def _fence(instruction: llvm_ir.Value, operands: Operands) -> list[Value]:
    llvm.fence()
    return []


def _alloca(instruction: llvm_ir.Value, operands: Operands) -> list[Value]:
    count = instruction.operands[0].integer
    if count is None or instruction.alignment > _MAX_LOCAL_ALIGNMENT:
        raise UntranslatableError("has a local array of variable size or extreme alignment")
    size = operands.module.size_of(llvm_ir.Type(api.GetAllocatedType(instruction)))
    return [llvm.alloca(max(count * size, 1), instruction.alignment)]


def _member(instruction: llvm_ir.Value, operands: Operands) -> list[Value]:
    """extractvalue, insertvalue, and their kin for vectors."""
    whole, *rest = instruction.operands
    if instruction.opcode.endswith("value"):
        path = instruction.member_path
    elif (lane := rest[-1].integer) is not None:
        path = [lane]
    else:
        raise UntranslatableError("indexes a vector type with a variable")
    start, type = 0, whole.type
    for index in path:
        start += sum(len(scalar_types(member)) for member in type.members[:index])
        type = type.members[index]
    scalars, end = operands.scalars(whole), start + len(scalar_types(type))
    if instruction.opcode.startswith("extract"):
        return scalars[start:end]
    return [*scalars[:start], *operands.scalars(rest[0]), *scalars[end:]]


_RULES: dict[str, Callable[[llvm_ir.Value, Operands], list[Value]]] = {
    **dict.fromkeys(_ELEMENTWISE, _elementwise),
    **dict.fromkeys(("icmp", "fcmp"), _compare),
    **dict.fromkeys(("extractvalue", "insertvalue", "extractelement", "insertelement"), _member),
    **dict.fromkeys(("addrspacecast", "freeze"), lambda each, operands: operands.scalars(each.operands[0])),
    "getelementptr": lambda each, operands: [operands.address(each)],
    "select": _select,
    "frem": _remainder,
    "load": _load,
    "store": _store,
    "atomicrmw": _atomic,
    "cmpxchg": _compare_exchange,
    "fence": _fence,
    "alloca": _alloca,
    "call": _call,
}


def translate(instruction: llvm_ir.Value, operands: Operands) -> list[Value]:
    if instruction.opcode not in _RULES:
        raise UntranslatableError(f"uses the instruction '{instruction.opcode}'")
    return _RULES[instruction.opcode](instruction, operands)
