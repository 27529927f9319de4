"""Gives each value that may be undefined a taint, which says where it came from.

Kernels often compute with garbage that they then discard, as in the halo of a tile. So an undefined value is
reported only where it matters: when it decides a branch or an address, or is stored in global memory.

    %c = fadd %a, %b        gains        %c.taint = umax(%a.taint, %b.taint)
"""

from unwarp.frontend import builtins
from unwarp.frontend.checks import declarations, hooks
from unwarp.frontend.checks.hooks import Hooks, hook_name
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import Block, TypeKind, Value, ValueKind
from unwarp.frontend.llvm.module import Module
from unwarp.frontend.llvm.source_lines import is_library

_ARITHMETIC = (
    *("add", "sub", "mul", "sdiv", "udiv", "srem", "urem", "fadd", "fsub", "fmul", "fdiv", "frem", "fneg"),
    *("fpext", "fptrunc", "sitofp", "uitofp", "fptosi", "fptoui", "icmp", "fcmp", "call"),
)
_LIBRARY = b"unwarp.library"
_PACKING = ("and", "shl", "zext")
_POINTERS = {"load": (3,), "store": (3,), "update": (3,), "fill": (3,), "copy": (3, 6)}
"""Which arguments of each check are addresses."""


def _library_mark(module: Module) -> int:
    return int(api.GetMDKindIDInContext(module.context, _LIBRARY, len(_LIBRARY)))


def mark_library_branches(module: Module) -> None:
    """Before inlining. A GPU converts or rounds garbage without a branch, where our headers may have one."""
    kind, mark = _library_mark(module), api.MDNodeInContext(module.context, None, 0)
    for function in module.definitions:
        if (line := function.source_line) is None or is_library(line.file):
            for block in function.blocks:
                api.SetMetadata(block.terminator, kind, mark)


def _callee(instruction: Value) -> str:
    return instruction.callee.name if instruction.callee else ""


def _check_of(access: Value) -> Value | None:
    """The call that gave a load its address."""
    address = access.operands[0]
    is_checked = address.opcode == "extractvalue" and hook_name(address.operands[0]) == "load"
    return address.operands[0] if is_checked else None


def _is_source(instruction: Value) -> bool:
    if instruction.opcode == "load":
        return _check_of(instruction) is not None
    return _callee(instruction) in (declarations.UNSET, builtins.SHUFFLE)


def _hands_on(user: Value) -> bool:
    if user.type.kind == TypeKind.VOID or user.opcode in ("load", "atomicrmw", "cmpxchg", "alloca"):
        return False
    return user.opcode != "call" or bool(user.callee and user.callee.is_declaration and not hook_name(user))


def _needs_all(instruction: Value) -> bool:
    """Whether one defined operand makes the result of use: a struct, packed fields, a condition."""
    opcode, operands = instruction.opcode, instruction.operands
    if opcode in ("insertvalue", "insertelement"):
        return operands[0].kind not in (ValueKind.UNDEF, ValueKind.POISON)
    if opcode == "or":
        is_condition = instruction.type.kind == TypeKind.INTEGER and instruction.type.width == 1
        return is_condition or any(each.opcode in _PACKING for each in operands)
    return opcode == "and" and operands[1].integer is None


class _Taints:
    def __init__(self, hooks: Hooks) -> None:
        self._hooks, self._builder, self._clean = hooks, hooks.builder, hooks.word.zero()
        self._taints: dict[Value, Value] = {}

    def _of(self, value: Value) -> Value:
        return self._taints.get(value, self._clean)

    def _combine(self, intrinsic: str, taints: list[Value]) -> Value:
        first, *others = dict.fromkeys(taints)
        for other in others:
            first = self._builder.call(self._hooks.module.intrinsic(intrinsic, [first.type]), [first, other])
        return first

    def _any(self, values: list[Value]) -> Value:
        return self._combine(
            "llvm.umax", [self._of(each) for each in values if each in self._taints] or [self._clean]
        )

    def _source(self, instruction: Value) -> Value:
        own = self._hooks
        if instruction.opcode == "load":
            return Value(api.BuildExtractValue(self._builder, _check_of(instruction), 1, b""))
        if _callee(instruction) == declarations.UNSET:
            return hooks.call(self._builder, "unset", own.word, *instruction.arguments)
        api.SetOperand(Value(api.GetPreviousInstruction(instruction)), 2, self._of(instruction.arguments[1]))
        hooks.after(self._builder, instruction)
        return own.call("shuffled", own.word)

    def _compute(self, instruction: Value) -> Value:
        builder, opcode, operands = (
            self._builder.before(instruction),
            instruction.opcode,
            instruction.operands,
        )
        if _is_source(instruction):
            return self._source(instruction)
        if opcode == "select" and not operands[0].type.is_aggregate:
            chosen = builder.select(operands[0], self._of(operands[1]), self._of(operands[2]))
            return self._combine("llvm.umax", [chosen, self._of(operands[0])])
        if _needs_all(instruction):
            return self._combine("llvm.umin", [self._of(each) for each in operands[:2]])
        taint = self._any(operands)
        # SROA's name for a byte that it repeats to fill a word.
        if opcode not in _ARITHMETIC or "isplat" in instruction.name:
            return taint
        return builder.binary("or", taint, builder.binary("shl", taint, taint.type.integer(16)))

    def _report(self, hook: str, instruction: Value, values: list[Value]) -> None:
        own = self._hooks
        if not any(each in self._taints for each in values):
            return
        site, builder = own.sites.at(instruction), self._builder.before(instruction)
        taint = self._any(values)
        hooks.call_if(builder, builder.compare("ne", taint, self._clean), hook, [own.thread, site, taint])

    def _hand_to_store(self, check: Value, taint: Value) -> None:
        api.SetOperand(check, 5, taint)
        for condition in check.arguments[6:7]:
            is_tainted = self._builder.before(check).compare("ne", taint, self._clean)
            api.SetOperand(check, 6, self._builder.binary("or", condition, is_tainted))

    def _use(self, instruction: Value) -> None:
        opcode, operands, hook = instruction.opcode, instruction.operands, hook_name(instruction)
        if opcode in ("br", "switch") and not api.GetMetadata(instruction, _library_mark(self._hooks.module)):
            self._report("decide", instruction, operands[:1])
        elif hook in _POINTERS:
            self._report("decide", instruction, [operands[each] for each in _POINTERS[hook]])
            if hook == "fill":
                api.SetOperand(instruction, 6, self._of(operands[4]))
        elif opcode == "store" and hook_name(operands[1]) == "store":
            self._hand_to_store(operands[1], self._of(operands[0]))
        elif opcode in ("atomicrmw", "cmpxchg"):
            self._report("pass", instruction, operands[1:])
        elif opcode == "ret" or (
            opcode == "call" and not (instruction.callee and instruction.callee.is_declaration)
        ):
            self._report("pass", instruction, operands)

    def _in_order(self) -> list[Value]:
        """Each block comes after those that dominate it."""
        order: dict[Block, None] = {}
        pending = self._hooks.function.blocks[:1]
        while pending:
            if (block := pending.pop()) not in order:
                order[block] = None
                pending += block.successors
        return [each for block in order for each in block.instructions]

    def run(self) -> None:
        instructions = self._in_order()
        pending = list(filter(_is_source, instructions))
        doubtful = set(pending)
        while pending:
            found = set(filter(_hands_on, pending.pop().users)) - doubtful
            doubtful |= found
            pending += found
        phis = [each for each in instructions if each in doubtful and each.opcode == "phi"]
        self._taints |= {phi: hooks.add_phi(self._builder, phi, self._hooks.word) for phi in phis}
        for instruction in instructions:
            self._use(instruction)
            if instruction in doubtful and instruction not in self._taints:
                self._taints[instruction] = self._compute(instruction)
        for phi in phis:
            hooks.fill_phi(self._taints[phi], phi, self._of)
        for marker in [each for each in instructions if _callee(each) == declarations.UNSET]:
            marker.replace_with(marker.type.zero())
            marker.erase()


def follow(hooks: Hooks) -> None:
    _Taints(hooks).run()
