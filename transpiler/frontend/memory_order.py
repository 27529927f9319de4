"""Keeps, on a weakly ordered CPU, the order of accesses that CUDA programs count on.

A GPU's thread does not run ahead of a value that it branches on. So programs, NVIDIA's examples among them,
read a flag or a counter and then the data that it announces, with no fence between. An Arm core may read the
data first. So each volatile or atomic read whose value is used becomes an acquire, as the checker takes it to
be. Exchanges, with which programs unlock, also release.
"""

from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import AddressSpace, Value
from unwarp.frontend.llvm.module import Builder, Module

_RELAXED, _ACQUIRE, _ACQUIRE_RELEASE, _SEQUENTIAL = 2, 4, 6, 7
"""By LLVMAtomicOrdering."""
_EXCHANGE = 0


def _is_own(address: Value) -> bool:
    """Whether it surely leads into a block's memory, which only one system thread touches."""
    while address.opcode in ("getelementptr", "addrspacecast"):
        address = address.operands[0]
    return address.opcode == "alloca" or address.type.address_space == AddressSpace.SHARED


def _strengthen(access: Value, builder: Builder) -> None:
    if access.opcode == "cmpxchg":
        if api.GetCmpXchgSuccessOrdering(access) != _SEQUENTIAL:
            api.SetCmpXchgSuccessOrdering(access, _ACQUIRE_RELEASE)
        api.SetCmpXchgFailureOrdering(access, max(api.GetCmpXchgFailureOrdering(access), _ACQUIRE))
    elif access.opcode == "atomicrmw":
        ordering = api.GetOrdering(access)
        if api.GetAtomicRMWBinOp(access) == _EXCHANGE:
            api.SetOrdering(access, max(ordering, _ACQUIRE_RELEASE))
        elif access.users:
            api.SetOrdering(access, max(ordering, _ACQUIRE_RELEASE) if ordering > _ACQUIRE else _ACQUIRE)
    elif access.users and api.GetOrdering(access) <= _RELAXED:
        api.BuildFence(builder.before(Value(api.GetNextInstruction(access))), _ACQUIRE, False, b"")


def strengthen(module: Module) -> None:
    builder = Builder(module)
    for function in module.definitions:
        for each in function.instructions:
            if each.is_ordered_access and each.opcode != "store" and not _is_own(each.operands[0]):
                _strengthen(each, builder)
