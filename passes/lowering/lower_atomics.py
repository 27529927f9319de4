"""Makes atomics on a block's own memory plain, and lowers the remaining compare-and-swaps.

    %old = llvm.atomicrmw add %shared, %v
becomes
    %old = llvm.load %shared; llvm.store (addi %old, %v), %shared

One system thread runs all threads of a block, and a single lane at a time does an atomic. The pass comes
in two halves, because pointers are hard to follow once they have been through vectors.
"""

from unwarp.dialects import arith, build, effects, ir, llvm, scf, types
from unwarp.dialects.ir import Op, Value
from unwarp.dialects.views import CompareExchange
from unwarp.passes.analysis.memory_objects import Kind, MemoryObjects
from unwarp.passes.context import PassContext

_UNCONTENDED = "simt.uncontended"
_EXTREMES = ("max", "min", "umax", "umin")
_BINARY = {
    **{
        "add": "addi",
        "sub": "subi",
        "and": "andi",
        "or": "ori",
        "xor": "xori",
        "fadd": "addf",
        "fsub": "subf",
    },
    **{
        "max": "maxsi",
        "min": "minsi",
        "umax": "maxui",
        "umin": "minui",
        "fmax": "maxnumf",
        "fmin": "minnumf",
    },
}


def mark_uncontended(atomic: Op) -> None:
    atomic.attributes[_UNCONTENDED] = build.unit()


def is_uncontended(atomic: Op) -> bool:
    return _UNCONTENDED in atomic.attributes


def is_private_sum(op: Op) -> bool:
    """Whether it only adds, where no other worker can reach. Such updates may come in any order."""
    is_sum = llvm.is_atomic_update(op) and llvm.atomic_operation(op) in ("add", "fadd")
    return is_sum and is_uncontended(op) and not ir.is_used(op.result)


def mark(kernel: Op, context: PassContext) -> None:
    objects = MemoryObjects()
    for op in ir.find(kernel, *effects.ATOMICS):
        if objects.is_only(llvm.address(op), Kind.SHARED, Kind.LOCAL):
            mark_uncontended(op)


def _updated(op: Op, old: Value) -> Value:
    operand = llvm.stored(op)
    if exchange := CompareExchange.of(op):
        return arith.select(arith.compare("eq", old, exchange.expected), exchange.desired, old)
    operation = llvm.atomic_operation(op)
    if operation == "nand":
        return arith.invert(arith.binary("andi", old, operand))
    if operation == "uinc_wrap":
        return arith.select(arith.compare("uge", old, operand), arith.zero(old.type), arith.add(old, 1))
    if operation == "udec_wrap":
        below = arith.add(old, -1)
        return arith.select(arith.compare("uge", below, operand), operand, below)
    return operand if operation == "xchg" else arith.binary(_BINARY[operation], old, operand)


def expand(atomic: Op) -> None:
    with build.before(atomic):
        old = llvm.load(atomic.result.type, llvm.address(atomic))
        llvm.store(_updated(atomic, old), llvm.address(atomic))
    ir.replace(atomic, [old])


def _extend_in_register(address: Value) -> None:
    """Zen 4 takes `incl (base, index)` for the same place again if only `pextrd` wrote the index since.

    Each update then takes ten cycles. An extension that LLVM cannot drop avoids that.
    """
    while (offset := ir.defined_by(address, "llvm.getelementptr")) is not None:
        address, extension = offset.operands[0], ir.defined_by(offset.operands[-1], *arith.EXTENSIONS)
        load = extension and ir.defined_by(extension.operands[0], "llvm.load")
        if extension and load and types.width(load.result.type) == 32:
            with build.before(extension):
                ir.set_operand(extension, 0, llvm.opaque(load.result, "r"))


def _look_first(atomic: Op) -> None:
    """Most minima and maxima change nothing, and a load leaves the cache line with the other cores."""
    with build.before(atomic):
        old = llvm.load(atomic.result.type, llvm.address(atomic), volatile=True)
        changes = arith.compare("ne", _updated(atomic, old), old)
        ir.replace(atomic, scf.if_(changes, lambda: [ir.clone(atomic, {}).result], lambda: [old]))


def _exchange(address: Value, expected: Value, desired: Value) -> list[Value]:
    """Swapping a value for itself is only a load, as in most rounds of a minimum or a maximum."""
    return scf.if_(
        arith.compare("eq", expected, desired),
        lambda: [llvm.load(expected.type, address, volatile=True)],
        lambda: [llvm.compare_exchange(address, expected, desired)],
    )


def run(kernel: Op, context: PassContext) -> None:
    for op in ir.find(kernel, *effects.ATOMICS):
        if is_uncontended(op):
            _extend_in_register(llvm.address(op))
            expand(op)
        elif exchange := CompareExchange.of(op):
            with build.before(op):
                ir.replace(op, _exchange(exchange.address, exchange.expected, exchange.desired))
        elif llvm.atomic_operation(op) in _EXTREMES:
            _look_first(op)
