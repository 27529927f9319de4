"""Gives each generation of a shared array's contents an array of its own.

    %v = f(s[%t - 1], s[%t + 1]); simt.barrier; llvm.store %v, s[%t]; simt.barrier; g(s[%t - 1], s[%t + 1])
becomes
    %v = f(s[%t - 1], s[%t + 1]); simt.barrier; llvm.store %v, u[%t]; simt.barrier; g(u[%t - 1], u[%t + 1])

The first barrier then orders nothing, so no value has to cross it, and a generation that is only a copy
can be read from its source. Tables say which stores each load reads, and those share its array.
"""

from unwarp.dialects import build, ir, llvm, scf, simt
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis import elements
from unwarp.passes.analysis.elements import Access
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.analysis.influence import copied_from, copies
from unwarp.passes.analysis.tables import Tables
from unwarp.passes.context import PassContext

_MOST_BYTES = 64 * 1024
"""For all generations together."""
_EXACT_COMBINERS = [f"arith.{each}" for each in simt.COMBINERS if each != "addf"]


def _is_full(web: list[Access], first: list[Access]) -> bool:
    """The steps of a tree write ever less, and are left to `raise-scans` and `compact-arrays`."""
    written, before = (sum(each.touched.size for each in one if not each.is_load) for one in (web, first))
    return 4 * written > before


def _may_be_scan(first: list[Access], others: list[list[Access]]) -> bool:
    """Whether each step only combines two elements, in a way that `raise-scans` may reorder."""
    accesses = [each for web in (first, *others) for each in web]
    held = {each.op.result if each.is_load else llvm.stored(each.op) for each in accesses}

    def is_element(value: Value) -> bool:
        return all(each in held or ir.constant_of(each) is not None for each in copied_from(value, held))

    def is_step(value: Value) -> bool:
        op = ir.defined_by(value, *_EXACT_COMBINERS)
        return op is not None and all(map(is_element, op.operands))

    stored = ([llvm.stored(each.op) for each in web if not each.is_load] for web in others)
    return all(any(is_step(each) for value in values for each in copies(value)) for values in stored)


def _rename(array: Op, loop: simt.ThreadLoop, context: PassContext) -> None:
    indices, size = Indices(), simt.Array(array).known_size
    first, *others = elements.webs(elements.describe(array, indices, {loop.op: Tables(loop)}) or []) or [[]]
    if size is None or size * len(others) > _MOST_BYTES or not all(_is_full(web, first) for web in others):
        return
    for web in () if _may_be_scan(first, others) else others:
        context.remark(web[0].op, "shared array renamed: this store starts a new generation")
        with build.after(array):
            shift = Form.of(ir.clone(array, {}).result) - Form.of(array.result)
        for op in (each.op for each in web):
            with build.before(op):
                llvm.set_address(op, indices.build(indices.modular(llvm.address(op)) + shift))


def run(kernel: Op, context: PassContext) -> None:
    for loop in (each for each in simt.thread_loops(kernel) if all(each.extents)):
        holders = simt.barrier_holders(loop.op)
        # Barriers in two arms of a branch are taken in pairs, and not in the order of the program.
        for array in loop.arrays if len(holders) > 1 and all(not scf.is_branch(op) for op in holders) else ():
            _rename(array, loop, context)
