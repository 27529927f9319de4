"""Gives each pointer the region that it was derived from, so that an index cannot stray into a neighbour.

    %p = phi [%a, ...], [%next, ...]        gains        %p.region = phi [find(%a), ...], [%p.region, ...]
    %next = getelementptr %p, 1

A root is where the trail ends: a variable, a parameter, or a pointer from memory or from an integer.
"""

from typing import NamedTuple

from unwarp.frontend import device
from unwarp.frontend.checks import hooks
from unwarp.frontend.checks.hooks import Hooks
from unwarp.frontend.checks.sites import plain_name
from unwarp.frontend.clang import LARGEST_CHECKED_LOCAL
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import Type, Value, ValueKind
from unwarp.frontend.llvm.source_lines import NOWHERE, demangle

STEPS = ("getelementptr", "addrspacecast", "freeze")
_REGION_BYTES = 80
MEMORY_INTRINSICS = ("llvm.memcpy", "llvm.memmove", "llvm.memset", "llvm.lifetime")
_PARAMETER_BUFFER = "__unwarp_parameter_buffer"
_IMAGE = "struct.__unwarp::Image"


class Local(NamedTuple):
    start: Value
    size: int
    origins: Value | None
    """Two bytes for each of its own, which are zero while that is defined."""


def stripped(pointer: Value) -> Value:
    while pointer.opcode in STEPS:
        pointer = pointer.operands[0]
    return pointer


def variable_name(symbol: str) -> str:
    name = demangle(symbol.removeprefix(device.PREFIX).partition(".")[0])
    return name.rpartition("::")[2].partition("__intern__")[0].partition("__static__")[0]


def _escapes(local: Value) -> bool:
    """Whether something may write it by a pointer whose trail we cannot follow."""
    seen, pending = {local}, [local]
    while pending:
        pointer = pending.pop()
        for user in set(pointer.users) - seen:
            if user.opcode in (*STEPS, "phi", "select"):
                seen.add(user)
                pending.append(user)
            elif user.opcode in ("store", "atomicrmw", "cmpxchg"):
                if pointer in (user.operands[:1] if user.opcode == "store" else user.operands[1:]):
                    return True
            elif user.opcode not in ("load", "icmp") and not (
                user.callee and user.callee.name.startswith(MEMORY_INTRINSICS)
            ):
                return True
    return False


class Provenance:
    def __init__(self, hooks: Hooks) -> None:
        self._hooks, self._regions, self._roots = hooks, dict[Value, Value](), dict[Value, frozenset[Value]]()
        function, self._origins = hooks.function, dict[Value, Value]()
        self._locals = {
            each: hooks.module.size_of(Type(api.GetAllocatedType(each))) * count
            for each in hooks.instructions
            if each.opcode == "alloca" and (count := each.operands[0].integer)
        }
        for position, parameter in enumerate(function.parameters):
            if type := function.by_value_type(position):
                self._locals[parameter] = hooks.module.size_of(type)
        self._escaping = list(filter(_escapes, self._locals))
        self._followed = {
            each for each, size in self._locals.items() if each.opcode and size <= LARGEST_CHECKED_LOCAL
        }.difference(self._escaping)
        self._images = {
            root
            for each in hooks.instructions
            if each.opcode == "getelementptr"
            and Type(api.GetGEPSourceElementType(each)).name.startswith(_IMAGE)
            for root in self.roots(each)
        }

    def expose_locals(self) -> None:
        """Lets the checker find the variables that escape. A small one gets a gap of its size behind it."""
        own = self._hooks
        exposed = [each for each in self._escaping if not each.opcode or each.block == own.thread.block]
        for local in exposed:
            region = self.region(local)
            hooks.after(own.builder, region)
            own.call("expose", None, region)
            if (
                local.opcode
                and local.operands[0].integer == 1
                and self._locals[local] <= LARGEST_CHECKED_LOCAL
            ):
                api.SetOperand(local, 0, own.word.integer(2))
        for instruction in own.instructions if exposed else ():
            if instruction.opcode == "ret":
                own.builder.before(instruction)
                own.call("conceal", None, own.word.integer(len(exposed)))

    def roots(self, pointer: Value) -> frozenset[Value]:
        start = stripped(pointer)
        if start not in self._roots:
            found, seen, pending = set(), {start}, [start]
            while pending:
                value = pending.pop()
                if value.opcode in ("phi", "select"):
                    sources = set(map(stripped, value.operands[value.opcode == "select" :])) - seen
                    seen |= sources
                    pending += sources
                else:
                    found.add(value)
            self._roots[start] = frozenset(found)
        return self._roots[start]

    @property
    def own_parameters(self) -> set[Value]:
        """The structs that the function gets by value, and that only its own stores can change."""
        return {each for each in self._locals if not each.opcode}.difference(self._escaping)

    def is_local(self, root: Value) -> bool:
        return root in self._locals

    def is_exact(self, pointer: Value) -> bool:
        return all(each.kind == ValueKind.VARIABLE or each in self._locals for each in self.roots(pointer))

    def is_the_runtimes(self, pointer: Value) -> bool:
        """Our own code fills a child launch's buffer, and reads what describes a texture."""
        return any(
            root in self._images or (root.callee and root.callee.name == _PARAMETER_BUFFER)
            for root in self.roots(pointer)
        )

    def is_texel(self, pointer: Value) -> bool:
        return any(
            root.opcode == "load" and self.roots(root.operands[0]) & self._images
            for root in self.roots(pointer)
        )

    def name(self, pointer: Value) -> str:
        root, *others = self.roots(pointer)
        if others or not (root.kind in (ValueKind.VARIABLE, ValueKind.ARGUMENT) or root in self._locals):
            return ""
        return variable_name(root.name) if root.kind == ValueKind.VARIABLE else plain_name(root)

    def region(self, pointer: Value) -> Value:
        """Moves the builder."""
        value, builder = stripped(pointer), self._hooks.builder
        if len(roots := self.roots(value)) == 1:
            (value,) = roots
        if value not in self._regions:
            if value.opcode == "phi":
                self._regions[value] = hooks.add_phi(builder, value, self._hooks.pointer)
                hooks.fill_phi(self._regions[value], value, self.region)
            elif value.opcode == "select":
                condition, *choices = value.operands
                first, second = map(self.region, choices)
                self._regions[value] = builder.before(value).select(condition, first, second)
            else:
                self._regions[value] = self._of_root(value)
        return self._regions[value]

    def local(self, pointer: Value) -> Local | None:
        """The one variable that it leads into. Its region must have been asked for."""
        root, *others = self.roots(pointer)
        return (
            None
            if others or root not in self._locals
            else Local(root, self._locals[root], self._origins.get(root))
        )

    def _of_root(self, root: Value) -> Value:
        own = self._hooks
        builder = hooks.after(own.builder, root if root.kind == ValueKind.INSTRUCTION else own.thread)
        if root not in self._locals:
            return own.call("find", own.pointer, own.generic(root))
        size = self._locals[root]
        site = own.sites.make([own.function.source_line or NOWHERE], name=plain_name(root), size=size)
        if root in self._followed:
            self._origins[root] = own.allocate(2 * size)
        origins = self._origins.get(root, own.pointer.zero())
        return hooks.call(
            builder, "local", own.pointer, own.allocate(_REGION_BYTES), site, own.generic(root), origins
        )
