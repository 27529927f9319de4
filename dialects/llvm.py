"""Memory and calls, in the `llvm` dialect. Every address is a pointer plus one scaled index."""

from collections.abc import Sequence

from mlir import ir as mlir

from unwarp.dialects import arith, build, ir, types
from unwarp.dialects.ir import Op, Type, Value

ATOMIC_OPERATIONS = (
    *("xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin"),
    *("fadd", "fsub", "fmax", "fmin", "uinc_wrap", "udec_wrap"),
)
RELAXED, SEQUENTIAL = 2, 7
PURE = "simt.pure"
"""Marks a call whose result depends on its arguments alone."""
_SIZE = "simt.bytes"
_DYNAMIC_INDEX = -(2**31)


def offset(pointer: Value, index: Value | int, scale: int = 1) -> Value:
    """`pointer + index * scale`, for a 64-bit index. Either may be a vector."""
    if isinstance(index, int):
        index = arith.i64(index)
    attributes = {
        "rawConstantIndices": mlir.DenseI32ArrayAttr.get([_DYNAMIC_INDEX]),
        "elem_type": mlir.TypeAttr.get(types.byte_array(scale)),
    }
    shape = index.type if types.lane_count(index.type) else pointer.type
    return build.value("llvm.getelementptr", [pointer, index], types.like(shape, types.pointer()), attributes)


def offset_parts(op: Op) -> tuple[Value, Value | int, int]:
    """The pointer, index and scale of an `llvm.getelementptr`."""
    index = op.operands[1] if len(op.operands) > 1 else int(ir.attribute(op, "rawConstantIndices")[0])
    return op.operands[0], index, types.byte_count(ir.attribute(op, "elem_type").value)


def _access_attributes(type: Type, alignment: int | None, volatile: bool) -> dict[str, mlir.Attribute]:
    natural = types.size(type) & -types.size(type)
    attributes = {"alignment": build.number(min(alignment or natural, natural))}
    return {**attributes, "volatile_": mlir.UnitAttr.get()} if volatile else attributes


def load(type: Type, address: Value, alignment: int | None = None, volatile: bool = False) -> Value:
    return build.value("llvm.load", [address], type, _access_attributes(type, alignment, volatile))


def store(value: Value, address: Value, alignment: int | None = None, volatile: bool = False) -> Op:
    return build.op("llvm.store", [value, address], [], _access_attributes(value.type, alignment, volatile))


def is_load(op: Op) -> bool:
    return bool(op.name == "llvm.load")


def is_store(op: Op) -> bool:
    return bool(op.name == "llvm.store")


def is_load_or_store(op: Op) -> bool:
    return op.name in ("llvm.load", "llvm.store")


def is_atomic_update(op: Op) -> bool:
    return bool(op.name == "llvm.atomicrmw")


def is_call(op: Op) -> bool:
    return bool(op.name == "llvm.call")


def is_offset(op: Op) -> bool:
    return bool(op.name == "llvm.getelementptr")


def atomic_updates(root: Op) -> list[Op]:
    return ir.find(root, "llvm.atomicrmw")


def calls(root: Op) -> list[Op]:
    return ir.find(root, "llvm.call")


def allocas(root: Op) -> list[Op]:
    return ir.find(root, "llvm.alloca")


def loads(root: Op) -> list[Op]:
    return ir.find(root, "llvm.load")


def stores(root: Op) -> list[Op]:
    return ir.find(root, "llvm.store")


def loads_and_stores(root: Op) -> list[Op]:
    return ir.find(root, "llvm.load", "llvm.store")


def address(access: Op) -> Value:
    """Of a load, a store or an atomic."""
    return access.operands[1 if is_store(access) else 0]


def set_address(access: Op, new: Value) -> None:
    ir.set_operand(access, 1 if is_store(access) else 0, new)


def stored(write: Op) -> Value:
    """What a store writes, or an atomic's last operand."""
    return write.operands[0 if is_store(write) else -1]


def alignment_of(access: Op) -> int:
    found = ir.attribute(access, "alignment")
    return 1 if found is None else int(found.value)


def loosen_alignment(access: Op) -> None:
    """Promises no more than a field of a record has."""
    size = types.size((stored(access) if is_store(access) else access.result).type)
    access.attributes["alignment"] = build.number(min(alignment_of(access), size & -size))


def is_volatile(access: Op) -> bool:
    return "volatile_" in access.attributes


def make_volatile(access: Op) -> None:
    access.attributes["volatile_"] = mlir.UnitAttr.get()


def atomic(operation: str, address: Value, operand: Value) -> Value:
    attributes = {
        "bin_op": build.number(ATOMIC_OPERATIONS.index(operation)),
        "ordering": build.number(RELAXED),
    }
    return build.value("llvm.atomicrmw", [address, operand], operand.type, attributes)


def atomic_operation(op: Op) -> str:
    return ATOMIC_OPERATIONS[int(ir.attribute(op, "bin_op").value)]


def fence() -> None:
    build.op("llvm.fence", [], [], {"ordering": build.number(SEQUENTIAL)})


def alloca(size: int, alignment: int) -> Value:
    attributes = {
        "elem_type": mlir.TypeAttr.get(types.byte_array(size)),
        "alignment": build.number(alignment),
    }
    return build.value("llvm.alloca", [arith.i32(1)], types.pointer(), attributes)


def alloca_size(op: Op) -> int:
    return types.byte_count(ir.attribute(op, "elem_type").value)


def _current_module() -> Op:
    return list(ir.ancestors(ir.owner(mlir.InsertionPoint.current.block)))[-1]


def _declare(name: str, op_name: str, attributes: dict[str, mlir.Attribute]) -> None:
    module = _current_module()
    if name not in mlir.SymbolTable(module):
        with build.at_start(ir.body(module)), mlir.Location.unknown():
            build.op(op_name, [], [], {"sym_name": mlir.StringAttr.get(name), **attributes}, regions=1)


def declare_function(name: str, result: Type | None, parameters: Sequence[Type]) -> None:
    signature = mlir.Type.parse(f"!llvm.func<{result or 'void'} ({', '.join(map(str, parameters))})>")
    _declare(name, "llvm.func", {"function_type": mlir.TypeAttr.get(signature)})


def declare_variable(name: str, constant: bool, size: int) -> None:
    attributes = {
        _SIZE: build.number(size),
        "global_type": mlir.TypeAttr.get(types.byte_array(0)),
        "linkage": mlir.Attribute.parse("#llvm.linkage<external>"),
    }
    _declare(
        name, "llvm.mlir.global", {**attributes, "constant": mlir.UnitAttr.get()} if constant else attributes
    )


def address_of(name: str) -> Value:
    return build.value(
        "llvm.mlir.addressof", [], types.pointer(), {"global_name": mlir.FlatSymbolRefAttr.get(name)}
    )


def _variable_at(address: Op) -> Op:
    module = list(ir.ancestors(address))[-1]
    return mlir.SymbolTable(module)[ir.attribute(address, "global_name").value].operation


def is_constant_variable(address: Op) -> bool:
    return "constant" in _variable_at(address).attributes


def variable_size(address: Op) -> int:
    """Zero if it is not known."""
    return 0 if (found := ir.attribute(_variable_at(address), _SIZE)) is None else int(found.value)


def _call(
    name: str, operands: Sequence[Value], result: Type | None, attributes: dict[str, mlir.Attribute]
) -> Op:
    bundles = {**build.segments(len(operands), 0), "op_bundle_sizes": mlir.DenseI32ArrayAttr.get([])}
    return build.op(name, operands, [result] if result else [], {**attributes, **bundles})


def call(
    callee: str | Value, arguments: Sequence[Value], result: Type | None = None, pure: bool = False
) -> Op:
    attributes: dict[str, mlir.Attribute] = {PURE: mlir.UnitAttr.get()} if pure else {}
    if not isinstance(callee, str):
        return _call("llvm.call", [callee, *arguments], result, attributes)
    declare_function(callee, result, [argument.type for argument in arguments])
    return _call("llvm.call", arguments, result, {**attributes, "callee": mlir.FlatSymbolRefAttr.get(callee)})


def callee_of(op: Op) -> str | None:
    found = ir.attribute(op, "callee")
    return None if found is None else str(found.value)


def intrinsic(name: str, arguments: Sequence[Value], result: Type | None = None) -> Op:
    return _call("llvm.call_intrinsic", arguments, result, {"intrin": mlir.StringAttr.get(name)})


def bitcast(value: Value, type: Type) -> Value:
    return build.value("llvm.bitcast", [value], type)


def freeze(value: Value) -> Value:
    """The value, or any fixed one in place of poison."""
    return build.value("llvm.freeze", [value], value.type)


def compare_exchange(address: Value, expected: Value, desired: Value) -> Value:
    """Gives the value that was there."""
    orderings = {"success_ordering": build.number(RELAXED), "failure_ordering": build.number(RELAXED)}
    pair = mlir.Type.parse(f"!llvm.struct<({expected.type}, i1)>")
    outcome = build.value("llvm.cmpxchg", [address, expected, desired], pair, orderings)
    return build.value(
        "llvm.extractvalue", [outcome], expected.type, {"position": mlir.DenseI64ArrayAttr.get([0])}
    )


def prefetch(address: Value) -> None:
    """Never faults, whatever the address."""
    attributes = {name: build.number(value, 32) for name, value in (("rw", 0), ("hint", 3), ("cache", 1))}
    build.op("llvm.intr.prefetch", [address], [], attributes)


def opaque(value: Value, register_class: str) -> Value:
    """The same value, with its origin hidden from LLVM."""
    attributes = {
        "asm_string": mlir.StringAttr.get(""),
        "constraints": mlir.StringAttr.get(f"={register_class},0"),
    }
    return build.value("llvm.inline_asm", [value], value.type, attributes)
