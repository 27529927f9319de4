"""Puts a check before each access of device code. The access then goes to the address that the check gives.

%x = load float, ptr %p        becomes        {%q, %taint} = check_load(%thread, site, %region, %p)
                                              %x = load float, ptr %q
"""

import re

from unwarp.frontend import ptx
from unwarp.frontend.checks import hooks, idioms, quick
from unwarp.frontend.checks.hooks import Hooks
from unwarp.frontend.checks.provenance import Provenance
from unwarp.frontend.checks.sites import Flag
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import Type, Value, handles
from unwarp.frontend.llvm.module import Module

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
    def __init__(self, hooks: Hooks, provenance: Provenance) -> None:
        self._hooks, self._builder, self._provenance = hooks, hooks.builder, provenance
        self._repeated = quick.blocks_in_loops(hooks.function)
        self._racing = idioms.polls(hooks.instructions) | idioms.guesses(hooks.instructions)
        self._waiting = idioms.plain_polls(hooks.instructions)
        self._values: dict[int, Value] = {}
        self._unchecked = {
            each
            for each in hooks.instructions
            if each.opcode in ("load", "store") and self._provenance.is_the_runtimes(each.operands[-1])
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

    def _is_unusual(self, access: Value, address: Value, size: int) -> Value | None:
        """For a local variable, whose usual access needs no call. A store also makes its bytes defined."""
        own, builder, wide = self._hooks, self._builder, self._hooks.context.integer(64)
        local = self._provenance.local(access.operands[-1])
        if local is None or size > min(local.size, _WIDEST_ACCESS):
            return None
        offset = builder.binary(
            "sub", *(builder.cast("ptrtoint", each, wide) for each in (address, own.generic(local.start)))
        )
        is_outside = builder.compare("ugt", offset, wide.integer(local.size - size))
        if local.origins is None:
            return is_outside
        origin, index = own.context.integer(16), handles([builder.select(is_outside, wide.zero(), offset)])
        origins = Value(api.BuildGEP2(builder, origin, local.origins, index, 1, b""))
        if access.opcode == "store":
            api.SetAlignment(
                Value(api.BuildStore(builder, own.context.integer(16 * size).zero(), origins)), 2
            )
            return is_outside
        return builder.binary(
            "or", is_outside, builder.compare("ne", builder.load(origin, origins), origin.zero())
        )

    def _is_not_quick(self, access: Value, flags: int, arguments: list[Value], size: int) -> Value | None:
        """For a plain access in a loop, whose usual case is handled by code that will be inlined."""
        own, is_plain = self._hooks, not flags & (Flag.ATOMIC | Flag.VOLATILE | Flag.TEXEL)
        is_simple = size.bit_count() == 1 and access.alignment <= size <= _WIDEST_ACCESS
        if not (is_plain and is_simple and access.block in self._repeated):
            return None
        needs = own.call(
            quick.HOOKS[access.opcode], own.word, *arguments, own.context.integer(64).integer(size)
        )
        return self._builder.compare("ne", needs, own.word.zero())

    def _check(self, access: Value, flags: int, place: list[Value], size: int) -> Value:
        """Of a load or a store. Gives the address to use."""
        own, builder, usual = self._hooks, self._builder, place[-1]
        if access.opcode == "load":
            pair = own.context.struct([own.pointer.zero(), own.word.zero()])
            usual = Value(api.BuildInsertValue(builder, pair, usual, 0, b""))
        else:
            if size not in self._values:
                self._values[size] = own.allocate(size)
            api.SetAlignment(Value(api.BuildStore(builder, access.operands[0], self._values[size])), 1)
        arguments = [*place, *([self._values[size], own.word.zero()] if access.opcode == "store" else [])]
        condition = self._is_unusual(access, place[-1], size) or self._is_not_quick(
            access, flags, arguments[:4], size
        )
        if condition:
            result = hooks.call_if(builder, condition, access.opcode, [own.thread, *arguments], usual)
        else:
            result = own.call(access.opcode, usual.type, *arguments)
        return Value(api.BuildExtractValue(builder, result, 0, b"")) if access.opcode == "load" else result

    def _access(self, access: Value) -> None:
        own, opcode, flags = self._hooks, access.opcode, mode_of(access)
        position, is_update = int(opcode == "store"), opcode in ("atomicrmw", "cmpxchg")
        flags |= Flag.ATOMIC * (access in self._racing)
        flags |= Flag.TEXEL * (opcode == "load" and self._provenance.is_texel(access.operands[0]))
        # SROA's name for a part of a struct that is copied whole.
        flags |= Flag.AGGREGATE * ("copyload" in access.name or accessed_type(access).is_aggregate)
        if is_update and (opcode == "cmpxchg" or api.GetAtomicRMWBinOp(access) != _EXCHANGE or access.users):
            flags |= Flag.UPDATES
        size = int(api.StoreSizeOfType(api.GetModuleDataLayout(own.module), accessed_type(access)))
        place = self._place(access, access.operands[position], flags, size, access.alignment)
        if access in self._waiting:
            own.call("repeat", None)
        ordering = api.GetCmpXchgSuccessOrdering(access) if opcode == "cmpxchg" else api.GetOrdering(access)
        if ordering in _RELEASING and opcode != "load":
            own.call("fence", None, own.word.integer(bool(flags & Flag.BLOCK_SCOPE)))
        address = (
            own.call("update", own.pointer, *place) if is_update else self._check(access, flags, place, size)
        )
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
            if not any(map(self._provenance.is_the_runtimes, call.arguments[: 1 + ("memset" not in name)])):
                self._block_operation(call, "memset" in name)
        elif name in ("__unwarp_malloc", "__unwarp_free"):
            site = own.sites.at(call)
            self._builder.before(call)
            call.replace_with(own.call(name.removeprefix("__unwarp_"), call.type, site, *call.arguments))
            call.erase()

    def run(self) -> None:
        own, calls = self._hooks, []
        self._provenance.expose_locals()
        for instruction in own.instructions:
            if (opcode := instruction.opcode) in ("load", "store", "atomicrmw", "cmpxchg"):
                if instruction not in self._unchecked:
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


def instrument(hooks: Hooks, provenance: Provenance) -> None:
    _Accesses(hooks, provenance).run()
