"""Puts a check before each access of device code. The access then goes to the address that the check gives.

%x = load float, ptr %p        becomes        {%q, %taint} = check_load(%thread, site, %region, %p)
                                              %x = load float, ptr %q
"""

import re

from unwarp.frontend import ptx
from unwarp.frontend.checks import hooks, idioms
from unwarp.frontend.checks.hooks import Hooks
from unwarp.frontend.checks.provenance import Provenance
from unwarp.frontend.checks.sites import Flag
from unwarp.frontend.llvm_api import api
from unwarp.frontend.llvm_ir import Type, Value, handles
from unwarp.frontend.llvm_module import Module

_WIDEST_ACCESS = 16
_BLOCK_ATOMIC = re.compile(r"_ZL?\d+atomic[A-Za-z]+_block")
_RELEASING = (5, 6, 7)
"""By LLVMAtomicOrdering."""
_EXCHANGE = 0


def mark_block_scope(module: Module) -> None:
    """Before inlining, while the name of `atomicAdd_block` is known. A block stays on one system thread."""
    for function in module.definitions:
        for instruction in function.instructions if _BLOCK_ATOMIC.match(function.name) else ():
            if instruction.opcode in ("atomicrmw", "cmpxchg"):
                api.SetAtomicSingleThread(instruction, True)


def mode_of(access: Value) -> int:
    """Of a load, a store or an atomic."""
    is_update = access.opcode in ("atomicrmw", "cmpxchg")
    is_atomic = is_update or bool(api.GetOrdering(access))
    return (
        Flag.WRITES * (access.opcode != "load")
        | Flag.ATOMIC * is_atomic
        | Flag.VOLATILE * bool(api.GetVolatile(access) and not is_update)
        | Flag.BLOCK_SCOPE * (is_atomic and bool(api.IsAtomicSingleThread(access)))
    )


def accessed_type(access: Value) -> Type:
    return access.type if access.opcode == "load" else access.operands[access.opcode != "store"].type


class _Accesses:
    def __init__(self, hooks: Hooks) -> None:
        self._hooks, self._builder = hooks, hooks.builder
        self._provenance, self._racing = Provenance(hooks), idioms.racing_reads(hooks.instructions)
        self._values: dict[int, Value] = {}
        self._of_textures = {
            each
            for each in hooks.instructions
            if each.opcode in ("load", "store") and self._provenance.is_of_texture(each.operands[-1])
        }

    def _place(self, access: Value, pointer: Value, flags: int, size: int, alignment: int) -> list[Value]:
        """The site, the region and the address. Leaves the builder before the access."""
        provenance = self._provenance
        if any(root.name == ptx.BARRIER_COUNTERS for root in provenance.roots(pointer)):
            flags |= Flag.ATOMIC
        flags |= Flag.EXACT * provenance.is_exact(pointer)
        # A field of an aligned struct may be read alone, or with its neighbours.
        alignment = min(alignment, _WIDEST_ACCESS)
        site = self._hooks.sites.at(access, flags, provenance.name(pointer), size, alignment)
        region = provenance.region(pointer)
        self._builder.before(access)
        return [site, region, self._hooks.generic(pointer)]

    def _load(self, load: Value, place: list[Value]) -> Value:
        own = self._hooks
        pair = Type(api.StructTypeInContext(own.context, handles([own.pointer, own.word]), 2, False))
        return Value(api.BuildExtractValue(self._builder, own.call("load", pair, *place), 0, b""))

    def _store(self, store: Value, place: list[Value]) -> Value:
        own, value = self._hooks, store.operands[0]
        size = own.module.size_of(value.type)
        if size not in self._values:
            self._values[size] = own.allocate(size)
        api.SetAlignment(Value(api.BuildStore(self._builder, value, self._values[size])), 1)
        return own.call("store", own.pointer, *place, self._values[size], own.word.zero())

    def _access(self, access: Value) -> None:
        own, opcode, flags = self._hooks, access.opcode, mode_of(access)
        position, is_update = int(opcode == "store"), opcode in ("atomicrmw", "cmpxchg")
        flags |= Flag.ATOMIC * (access in self._racing)
        # SROA's name for a part of a struct that is copied whole.
        flags |= Flag.AGGREGATE * ("copyload" in access.name or accessed_type(access).is_aggregate)
        if is_update and (opcode == "cmpxchg" or api.GetAtomicRMWBinOp(access) != _EXCHANGE or access.users):
            flags |= Flag.UPDATES
        size = int(api.StoreSizeOfType(api.GetModuleDataLayout(own.module), accessed_type(access)))
        place = self._place(access, access.operands[position], flags, size, access.alignment)
        ordering = api.GetCmpXchgSuccessOrdering(access) if opcode == "cmpxchg" else api.GetOrdering(access)
        if ordering in _RELEASING and opcode != "load":
            own.call("fence", None, own.word.integer(bool(flags & Flag.BLOCK_SCOPE)))
        if is_update:
            address = own.call("update", own.pointer, *place)
        else:
            address = self._load(access, place) if opcode == "load" else self._store(access, place)
        api.SetOperand(access, position, address)
        if not mode_of(access) & Flag.ATOMIC:
            api.SetAlignment(access, 1)
        if opcode != "store" and flags & (Flag.ATOMIC | Flag.VOLATILE) and access.users:
            hooks.after(self._builder, access)
            own.call("acquire", None, *place[1:])

    def _block_operation(self, call: Value, is_fill: bool) -> None:
        own, (target, source, size, is_volatile) = self._hooks, call.arguments
        flags = Flag.AGGREGATE | Flag.VOLATILE * bool(is_volatile.integer)
        # A copy of more than a vector is made of whatever pieces are aligned.
        alignments = [call.argument_alignment(each) if size.integer else 1 for each in (0, 1)]
        arguments = self._place(call, target, flags | Flag.WRITES, 0, alignments[0])
        if is_fill:
            arguments.append(self._builder.cast("zext", source, own.word))
        else:
            arguments += self._place(call, source, flags, 0, alignments[1])
        arguments.append(self._builder.cast("zext", size, own.context.integer(64)))
        own.call("fill" if is_fill else "copy", None, *arguments, *[own.word.zero()] * is_fill)
        call.erase()

    def _call(self, call: Value, name: str) -> None:
        own = self._hooks
        if name.startswith(("llvm.memcpy", "llvm.memmove", "llvm.memset")):
            if not any(map(self._provenance.is_of_texture, call.arguments[: 1 + ("memset" not in name)])):
                self._block_operation(call, "memset" in name)
        elif name in ("__unwarp_malloc", "__unwarp_free"):
            site = own.sites.at(call)
            self._builder.before(call)
            call.replace_with(own.call(name.removeprefix("__unwarp_"), call.type, site, *call.arguments))
            call.erase()

    def run(self) -> None:
        own, calls = self._hooks, []
        for instruction in own.instructions:
            if (opcode := instruction.opcode) in ("load", "store", "atomicrmw", "cmpxchg"):
                if instruction not in self._of_textures:
                    self._access(instruction)
            elif opcode == "fence":
                self._builder.before(instruction)
                own.call("fence", None, own.word.integer(api.IsAtomicSingleThread(instruction)))
            elif opcode == "alloca":
                api.SetAlignment(instruction, max(instruction.alignment, _WIDEST_ACCESS))
            elif callee := instruction.callee:
                calls.append((instruction, callee.name))
        # A root may be a call of malloc, so those are replaced last.
        for call, name in sorted(calls, key=lambda each: each[1] == "__unwarp_malloc"):
            self._call(call, name)


def instrument(hooks: Hooks) -> None:
    _Accesses(hooks).run()
