"""Structured control flow. Inside its two parallel loops, a kernel has `scf.if`, `scf.while` and `scf.for`.

An `scf.for` always counts from zero in steps of one.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from mlir import ir as mlir

from unwarp.dialects import arith, build, ir, types
from unwarp.dialects.ir import Block, Op, Value

Values = Sequence[Value]
LOOPS = ("scf.while", "scf.for")
_BOUNDS = 3
_HINTS = "loop_annotation"


def is_branch(op: Op) -> bool:
    return bool(op.name == "scf.if")


def is_counted(op: Op) -> bool:
    return bool(op.name == "scf.for")


def is_while(op: Op) -> bool:
    return bool(op.name == "scf.while")


def is_loop(op: Op) -> bool:
    return op.name in LOOPS


def branches(root: Op) -> list[Op]:
    return ir.find(root, "scf.if")


def counted_loops(root: Op) -> list[Op]:
    return ir.find(root, "scf.for")


def while_loops(root: Op) -> list[Op]:
    return ir.find(root, "scf.while")


def loops(root: Op) -> list[Op]:
    return ir.find(root, *LOOPS)


def yield_(values: Values = ()) -> None:
    build.op("scf.yield", values)


def _adopt(holder: Op, region: int, block: Block) -> None:
    block.append_to(holder.regions[region])


def _draft(*argument_lists: Values) -> tuple[Op, list[Block]]:
    """Blocks to fill before the result types of their op are known."""
    holder = build.op("scf.execute_region", regions=1)
    return holder, [build.new_block(holder, 0, [each.type for each in values]) for values in argument_lists]


def if_(
    condition: Value, then: Callable[[], Values | None], otherwise: Callable[[], Values | None] | None = None
) -> list[Value]:
    """With no `otherwise`, the results are zero when the condition is false."""
    holder, (then_block, else_block) = _draft((), ())
    with build.at_end(then_block):
        values = then() or ()
        yield_(values)
    with build.at_end(else_block):
        yield_((otherwise() or ()) if otherwise else [arith.zero(value.type) for value in values])
    branch = build.op("scf.if", [condition], [value.type for value in values], regions=2)
    _adopt(branch, 0, then_block)
    _adopt(branch, 1, else_block)
    holder.erase()
    return ir.results(branch)


def while_(
    initial: Values,
    before: Callable[[list[Value]], tuple[Value, Values]],
    after: Callable[[list[Value]], Values] = lambda forwarded: forwarded,
) -> list[Value]:
    """`before` gives the condition and the values that go on to `after`, or out of the loop."""
    holder, (before_block,) = _draft(initial)
    with build.at_end(before_block):
        condition, forwarded = before(ir.arguments(before_block))
        build.op("scf.condition", [condition, *forwarded])
    result_types = [value.type for value in forwarded]
    loop = build.op("scf.while", initial, result_types, regions=2)
    _adopt(loop, 0, before_block)
    holder.erase()
    after_block = build.new_block(loop, 1, result_types)
    with build.at_end(after_block):
        yield_(after(ir.arguments(after_block)))
    return ir.results(loop)


def counted(count: Value, initial: Values, body: Callable[[Value, list[Value]], Values]) -> list[Value]:
    """`body` takes the counter and the carried values, and gives those of the next iteration."""
    bounds, carried = (
        [arith.zero(count.type), count, arith.constant(1, count.type)],
        [v.type for v in initial],
    )
    loop = build.op("scf.for", [*bounds, *initial], carried, regions=1)
    block = build.new_block(loop, 0, [count.type, *carried])
    with build.at_end(block):
        yield_(body(block.arguments[0], ir.arguments(block)[1:]))
    return ir.results(loop)


@contextmanager
def for_(count: Value, unrolled: bool | None = None) -> Iterator[Value]:
    """Counts from zero. `unrolled` asks LLVM to write out every iteration, or none."""
    loop = build.op("scf.for", [arith.zero(count.type), count, arith.constant(1, count.type)], regions=1)
    if unrolled is not None:
        hint = "full" if unrolled else "disable"
        loop.attributes[_HINTS] = mlir.Attribute.parse(f"#llvm.loop_annotation<unroll = <{hint} = true>>")
    block = build.new_block(loop, 0, [count.type])
    with build.at_end(block):
        yield block.arguments[0]
        yield_()


@contextmanager
def parallel(bounds: Values, starts: Values = ()) -> Iterator[list[Value]]:
    """Counts from zero, or from `starts`, and gives the coordinates as 32-bit integers."""
    rank, zero, one = len(bounds), arith.zero(types.index()), arith.constant(1, types.index())
    operands = [*(starts or [zero] * rank), *bounds, *[one] * rank]
    loop = build.op("scf.parallel", operands, [], build.segments(rank, rank, rank, 0), regions=1)
    block = build.new_block(loop, 0, [types.index()] * rank)
    with build.at_end(block):
        yield [arith.cast("index_cast", each, types.integer(32)) for each in ir.arguments(block)]
        build.op("scf.reduce")


def parallel_bounds(loop: Op) -> list[Value]:
    rank = len(ir.body(loop).arguments)
    return ir.operands(loop)[rank : 2 * rank]


def yielded(block: Block) -> list[Value]:
    return ir.operands(ir.terminator(block))


@dataclass(frozen=True)
class Loop:
    """The parts of an `scf.while`."""

    op: Op

    @property
    def before(self) -> Block:
        return self.op.regions[0].blocks[0]

    @property
    def after(self) -> Block:
        return self.op.regions[1].blocks[0]

    @property
    def condition(self) -> Value:
        return yielded(self.before)[0]

    @property
    def forwarded(self) -> list[Value]:
        """What the arguments of `after`, and the loop's results, receive."""
        return yielded(self.before)[1:]

    @property
    def carried(self) -> list[Value]:
        """What the arguments of `before` receive from the previous iteration."""
        return yielded(self.after)


@dataclass(frozen=True)
class Counted:
    """The parts of an `scf.for`."""

    op: Op

    @property
    def body(self) -> Block:
        return ir.body(self.op)

    @property
    def count(self) -> Value:
        return self.op.operands[1]

    @property
    def counter(self) -> Value:
        return self.body.arguments[0]

    @property
    def initial(self) -> list[Value]:
        return ir.operands(self.op)[_BOUNDS:]

    @property
    def arguments(self) -> list[Value]:
        return ir.arguments(self.body)[1:]

    @property
    def carried(self) -> list[Value]:
        return yielded(self.body)

    @property
    def has_lanes(self) -> bool:
        return "vectorize" in str(ir.attribute(self.op, _HINTS))

    def take_lanes(self) -> None:
        """Asks LLVM to vectorize it."""
        self.op.attributes[_HINTS] = mlir.Attribute.parse(
            "#llvm.loop_annotation<vectorize = <disable = false>>"
        )

    def copy_iteration(self, counter: Value, state: Values) -> list[Value]:
        """Copies the body to the insertion point, and gives what it carries on."""
        copies = dict(zip(self.body.arguments, (counter, *state), strict=True))
        ir.clone_all(ir.body_ops(self.body), copies)
        return [copies.get(each, each) for each in self.carried]

    def copy_iterations(self, first: Value, count: Value, state: Values) -> list[Value]:
        """A loop over some of the iterations."""
        return counted(
            count,
            state,
            lambda step, inner: self.copy_iteration(arith.without_overflow("addi", first, step), inner),
        )

    def replace_by_strips(self, length: int, strip: Callable[[Value, list[Value]], Values]) -> None:
        """`strip` builds that many iterations from a first one on. A plain loop does those that remain."""
        count, size = arith.binary("maxsi", self.count, 0), arith.constant(length, self.count.type)
        strips, rest = (arith.binary(name, count, size) for name in ("divui", "remui"))
        state = counted(
            strips, self.initial, lambda n, inner: strip(arith.without_overflow("muli", n, size), inner)
        )
        ir.replace(self.op, self.copy_iterations(arith.without_overflow("muli", strips, size), rest, state))

    def as_while(self) -> None:
        """Replaces it by an `scf.while`, which may run a different number of times in each thread."""

        def iteration(state: list[Value]) -> tuple[Value, list[Value]]:
            following = arith.without_overflow("addi", state[0], arith.constant(1, state[0].type))
            carried = self.copy_iteration(state[0], state[1:])
            return arith.compare("slt", following, self.count), [following, *carried]

        with build.before(self.op):
            start = [arith.zero(self.count.type), *self.initial]
            runs = arith.compare("sgt", self.count, 0)
            ir.replace(self.op, if_(runs, lambda: while_(start, iteration)[1:], lambda: self.initial))


def _pass_on(block: Block, extra: Values) -> None:
    last = ir.terminator(block)
    with build.before(last):
        build.op(last.name, [*last.operands, *extra])
    last.erase()


def _rebuild(old: Op, extra_operands: Values, extra_results: Values) -> Op:
    result_types = [each.type for each in (*old.results, *extra_results)]
    with build.before(old):
        new = build.op(old.name, [*old.operands, *extra_operands], result_types, regions=len(old.regions))
    for region, block in enumerate(ir.blocks(old)):
        _adopt(new, region, block)
    ir.replace(old, ir.results(new)[: len(old.results)])
    return new


def yield_more(branch: Op, if_true: Value, if_false: Value) -> Value:
    """Rebuilds a branch with one more result."""
    if len(ir.blocks(branch)) == 1:
        with build.at_end(build.new_block(branch, 1)), branch.location:
            yield_()
    for block, value in zip(ir.blocks(branch), (if_true, if_false), strict=True):
        _pass_on(block, [value])
    return ir.results(_rebuild(branch, [], [if_true]))[-1]


def carry_more(loop: Loop, initial: Values, forwarded: Values, carried: Values) -> Loop:
    """Rebuilds a loop whose two blocks have gained arguments. The loop gains results to match."""
    _pass_on(loop.before, forwarded)
    _pass_on(loop.after, carried)
    return Loop(_rebuild(loop.op, initial, forwarded))


def count_with_more(loop: Counted, initial: Values, carried: Values) -> Counted:
    """Rebuilds a counted loop whose body has gained arguments. The loop gains results to match."""
    _pass_on(loop.body, carried)
    return Counted(_rebuild(loop.op, initial, carried))


def sources(value: Value) -> list[Value]:
    """The values that control flow may pass on as this result or block argument. Empty for all others."""
    op = ir.definition(value)
    if op is not None and op.name == "scf.if":
        return [yielded(block)[ir.position(value)] for block in ir.blocks(op)]
    holder = op if op is not None else ir.owner(ir.defining_block(value))
    if holder.name == "scf.for":
        counting, index = Counted(holder), ir.position(value) - (op is None)
        return [counting.initial[index], counting.carried[index]] if index >= 0 else []
    if holder.name != "scf.while":
        return []
    loop, index = Loop(holder), ir.position(value)
    if op is None and ir.defining_block(value) == loop.before:
        return [holder.operands[index], loop.carried[index]]
    return [loop.forwarded[index]]


def targets(user: Op, operand: int) -> list[Value]:
    """The inverse of `sources`: where control flow passes an operand on to."""
    name = user.name
    if name == "scf.while":
        return [Loop(user).before.arguments[operand]]
    if name == "scf.for":
        index = operand - _BOUNDS
        return [Counted(user).arguments[index], user.results[index]] if index >= 0 else []
    if name not in ("scf.yield", "scf.condition") or (parent := user.parent) is None:
        return []
    if parent.name == "scf.for":
        return targets(parent, operand + _BOUNDS)
    if name == "scf.condition":
        return [parent.results[operand - 1], Loop(parent).after.arguments[operand - 1]] if operand else []
    return [Loop(parent).before.arguments[operand] if parent.name == "scf.while" else parent.results[operand]]


def has_one_arm(op: Op) -> bool:
    """Whether it is a branch with nothing to do in its other arm."""
    return op.name == "scf.if" and sum(bool(ir.body_ops(arm)) for arm in ir.blocks(op)) == 1


def condition_of(op: Op) -> Value:
    """What decides a branch, or how often a loop runs."""
    if op.name == "scf.for":
        return Counted(op).count
    return Loop(op).condition if op.name == "scf.while" else op.operands[0]
