"""Makes a thread of each of a thread's neighbouring elements, where the same steps lead to each.

    scf.parallel (%x) to 256 { store f(a[4 * %x]), b[4 * %x]; ...; store f(a[4 * %x + 3]), b[4 * %x + 3] }
becomes
    scf.parallel (%x) to 1024 { store f(a[%x]), b[%x] }

The lanes then run along the thread's own elements: a `float4` stays whole, and a filter with four outputs a
thread needs no shuffles. The steps may include counted loops and branches that a row takes as one. This is
legal when no element's steps read what another's write.
"""

from collections.abc import Callable

from unwarp.dialects import arith, build, effects, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes import axes
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.analysis.memory_objects import MemoryObjects
from unwarp.passes.analysis.uniformity import Uniformity
from unwarp.passes.context import PassContext

_MOST_ELEMENTS, _MOST_OPS = 16, 2400


class _Elements:
    """Compares the steps that lead to each of a thread's elements with those of its first."""

    def __init__(self, loop: simt.ThreadLoop, indices: Indices, count: int) -> None:
        self.indices, self.count, self.x = indices, count, loop.coordinates[0]
        self.along_x = Uniformity(loop, [self.x])
        self.formulas: dict[Value, Form] = {}
        """The addresses and integers that the first element computes from x, with x counting elements."""
        self.kept: set[Value] = set()
        """What the first element needs of the values that loops carry."""
        self._alike: set[tuple[Value, Value, int]] = set()

    def step(self, value: Value) -> int | None:
        """What a value gains from one element to the next, if it is linear in x."""
        if (
            types.is_float(value.type)
            or not 8 <= types.width(value.type) <= 64
            or value.type == types.index()
        ):
            return None
        stride = self.indices.modular(value).stride(self.x, lambda atom: not self.along_x.is_uniform(atom))
        return (
            stride.number // self.count
            if stride and stride.number and not stride.number % self.count
            else None
        )

    def match(self, first: Value, other: Value, number: int) -> bool:
        if self.along_x.is_uniform(first) or self.along_x.is_uniform(other):
            return bool(first == other)
        if (first, other, number) in self._alike:
            return True
        if first.type != other.type:
            return False
        self._alike.add((first, other, number))
        if (step := self.step(first)) is not None:
            form = self.indices.modular(first)
            self.formulas[first] = form - Form.of(self.x) * (step * (self.count - 1))
            return self.indices.modular(other) == form + step * number
        if sources := scf.sources(first):
            self.kept.add(first)
            return _origin(first) == _origin(other) and self._match_all(sources, scf.sources(other), number)
        one, two = ir.definition(first), ir.definition(other)
        if one is None or two is None or len(one.results) > 1:
            return False
        # Loads may differ in their alignment.
        is_step = all(map(effects.is_plain_load, (one, two))) or (
            effects.is_pure(one) and ir.are_alike(one, two)
        )
        return is_step and self._match_all(ir.operands(one), ir.operands(two), number)

    def _match_all(self, firsts: list[Value], others: list[Value], number: int) -> bool:
        return all(self.match(*pair, number) for pair in zip(firsts, others, strict=True))


def _origin(value: Value) -> Op | ir.Block:
    return ir.definition(value) or ir.defining_block(value)


def side_by_side(stores: list[Op], x: Value, read: Callable[[Value], Form]) -> list[list[Op]] | None:
    """The stores, in runs that each fill the room between one thread's place and the next's."""
    waiting = {read(llvm.address(op)): op for op in stores}
    if len(waiting) < len(stores):
        return None
    groups = []
    for address in sorted(waiting, key=lambda each: each.constant):
        if (first := waiting.get(address)) is not None:
            size = effects.accessed_size(first)
            stride = (address.stride(x) or Form()).number or 0
            places = [address + each for each in range(0, min(stride, size * _MOST_ELEMENTS), size)]
            group = [waiting.pop(each) for each in places if each in waiting]
            if len(group) < 2 or len(group) * size != stride:
                return None
            groups.append(group)
    return groups if len({len(each) for each in groups}) == 1 else None


def _are_independent(loop: simt.ThreadLoop, groups: list[list[Op]], elements: _Elements) -> bool:
    """An element's accesses may only meet at its own place, and then in one order in all elements."""
    objects = MemoryObjects()

    def place(access: Op) -> tuple[Form, int]:
        return elements.indices.modular(llvm.address(access)), effects.accessed_size(access)

    for number, group in enumerate(groups):
        store = llvm.address(group[0])
        for other in groups[:number]:
            if objects.may_meet(store, llvm.address(other[0])):
                return False
        own = {place(op): op for op in group}
        for load in (op for op in llvm.loads(loop.op) if objects.may_meet(llvm.address(op), store)):
            following = own.get(place(load))
            if following is None or load.block != loop.body or not load.is_before_in_block(following):
                return False
    return True


def _rewrite(loop: simt.ThreadLoop, groups: list[list[Op]], elements: _Elements) -> None:
    for op in (each for group in groups for each in group[1:]):
        op.erase()
    for counted in map(scf.Counted, scf.counted_loops(loop.op)):
        for number, argument in enumerate(counted.arguments):
            if elements.kept.isdisjoint(
                (argument, counted.op.results[number])
            ) and not elements.along_x.is_uniform(argument):
                ir.set_operand(ir.terminator(counted.body), number, argument)
    rebuilt = {}
    for value, form in elements.formulas.items():
        with build.after(ir.defining_op(value)):
            new = elements.indices.build(form)
            rebuilt[value] = new if new.type == value.type else arith.truncate(new, value.type, fits=False)
    for old, new in rebuilt.items():
        old.replace_all_uses_with(new)
    for op in llvm.loads_and_stores(loop.op):
        llvm.loosen_alignment(op)


def _reroll(loop: simt.ThreadLoop, context: PassContext) -> None:
    indices, stores = Indices(), llvm.stores(loop.op)
    groups = side_by_side(stores, loop.coordinates[0], indices.modular)
    if not groups or any(op.block != loop.body for op in stores):
        return
    elements = _Elements(loop, indices, len(groups[0]))
    pairs = (
        (one, two, number)
        for group in groups
        for number, op in enumerate(group[1:], 1)
        for one, two in zip(group[0].operands, op.operands, strict=True)
    )
    holders = (op for op in ir.walk(loop.op)[1:] if len(op.regions))
    if any(scf.is_while(op) or elements.along_x.diverges(op) for op in holders):
        return
    if all(elements.match(*each) for each in pairs) and _are_independent(loop, groups, elements):
        context.remark(loop.op, f"lanes run along each thread's {elements.count} elements")
        _rewrite(loop, groups, elements)
        with build.before(loop.op):
            length = arith.without_overflow("muli", loop.sizes[0], arith.i32(elements.count))
        axes.rebuild(loop, [length, *loop.sizes[1:]], most_threads=loop.max_threads * elements.count)


def run(kernel: Op, context: PassContext) -> None:
    for loop in simt.thread_loops(kernel):
        is_candidate = (
            loop.starts_at_zero and len(llvm.stores(loop.op)) > 1 and len(ir.walk(loop.op)) <= _MOST_OPS
        )
        if is_candidate and effects.is_plain(loop.op):
            axes.spell_out_thread_ids(loop)
            _reroll(loop, context)
