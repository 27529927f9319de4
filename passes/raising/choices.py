"""Makes minima and maxima of the ways in which programs spell them.

    %old = load s[%t]; scf.if %new < %old { store %new, s[%t] }
becomes
    %old = load s[%t]; store (minsi %new, %old), s[%t]

Storing a value over itself is legal in shared memory, if the place is the thread's own: it has just read the
place, so no other thread may be writing there. Later passes then know what each step of a tree writes.
"""

from unwarp.dialects import arith, build, effects, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Op
from unwarp.passes.analysis.conditions import Test
from unwarp.passes.analysis.memory_objects import Kind
from unwarp.passes.analysis.places import Places
from unwarp.passes.context import PassContext
from unwarp.passes.formulas import Formulas


def _replaced_load(branch: Op, places: Places) -> Op | None:
    """The load whose place is all that a branch stores to, if its value decides the branch."""
    then, *others = map(ir.body_ops, ir.blocks(branch))
    if len(then) != 1 or any(others) or len(branch.results) or not effects.is_plain_store(then[0]):
        return None
    address, type = llvm.address(then[0]), effects.accessed_type(then[0])
    if not places.objects.is_only(address, Kind.SHARED):
        return None
    place, ops = places.of(then[0]), ir.ops(branch.block)
    for op in reversed(ops[: ops.index(branch)]):
        if effects.is_plain_load(op) and places.of(op) == place and op.result.type == type:
            decides = scf.condition_of(branch) in Formulas([op.result])
            return op if decides and places.are_private(place, place, ()) else None
        if not effects.only_reads(op):
            return None
    return None


def _always_store(branch: Op, load: Op) -> None:
    (store,) = ir.body_ops(ir.body(branch))
    store.move_before(branch)
    with build.before(store):
        ir.set_operand(store, 0, arith.select(scf.condition_of(branch), llvm.stored(store), load.result))
    branch.erase()


def _raise_select(select: Op) -> None:
    test, chosen = Test(select.operands[0]).comparison(), ir.operands(select)[1:]
    if test is None or test.relation in ("eq", "ne") or not types.is_integer(select.result.type):
        return
    for side in (test, test.mirrored()):
        if [side.left, side.right] == chosen:
            name = f"{'min' if 'l' in side.relation else 'max'}{'s' if side.signed else 'u'}i"
            with build.before(select):
                ir.replace(select, [arith.binary(name, *chosen)])
            return


def run(kernel: Op, context: PassContext) -> None:
    for loop in (each for each in simt.thread_loops(kernel) if each.arrays):
        places = Places(loop)
        found = {op: load for op in scf.branches(loop.op) if (load := _replaced_load(op, places))}
        for branch, load in found.items():
            _always_store(branch, load)
    for op in ir.find(kernel, "arith.select"):
        _raise_select(op)
