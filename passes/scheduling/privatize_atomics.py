"""Gives each worker its own copy of a buffer, or a variable, that the kernel only adds to.

    llvm.atomicrmw add bins[%i], 1
becomes
    scf.if %private { a plain addition to copy[%i] } else { the atomic }

The runtime merges a worker's copy into the buffer when the worker runs out of blocks. That is one of the
orders in which the atomics could have run, but for how floats round. It is legal when nobody looks at the
buffer meanwhile: the results are unused, the kernel has no fences or flags, and the launch finds that no
other pointer leads to that allocation. The launch also judges whether the copy is small enough to pay.
"""

from dataclasses import dataclass

from unwarp.dialects import arith, build, effects, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis import uniformity
from unwarp.passes.analysis.memory_objects import GLOBAL_MEMORY, Kind, MemoryObjects, origins
from unwarp.passes.context import PassContext
from unwarp.passes.formulas import hoisted
from unwarp.passes.lowering import lower_atomics
from unwarp.passes.scheduling.interior import overlap

_OPERATIONS = ("add", "fadd", "and", "or", "xor", "max", "min", "umax", "umin")
"""As `runtime/kernels/private_copies.cpp` numbers them."""
_ALWAYS_COPIED_BYTES, _BYTES_PER_UPDATE, _MOST_BYTES = 16 << 10, 16, 8 << 20
_MOST_COPIED_OPS, _GUESSED_TRIPS = 250, 16


@dataclass(frozen=True)
class _Copy:
    is_private: Value
    distance: Value
    """From the buffer to the worker's copy."""


def _merging(op: Op) -> tuple[int, int] | None:
    """The operation that merges copies of what an access updates, and the size of an element."""
    if not llvm.is_atomic_update(op) or ir.is_used(op.result) or types.size(op.result.type) not in (4, 8):
        return None
    operation = llvm.atomic_operation(op).replace("sub", "add")
    return (_OPERATIONS.index(operation), types.size(op.result.type)) if operation in _OPERATIONS else None


def _accesses_by_buffer(kernel: Op, blocks: Op) -> dict[Value, list[Op]] | None:
    objects, found = MemoryObjects(), dict[Value, list[Op]]()
    variables: dict[object, Value] = {}
    for op in ir.walk(blocks):
        if op.name in ("llvm.fence", "llvm.call") and not effects.is_pure(op):
            return None
        access = effects.access(op)
        for root in origins(access.address) if access else ():
            if objects.is_only(root, *GLOBAL_MEMORY) and access and access.ordered and not _merging(op):
                return None
            if objects.is_only(root, Kind.VARIABLE):
                found.setdefault(variables.setdefault(objects[root], root), []).append(op)
            elif objects.is_only(root, *GLOBAL_MEMORY):
                separate = ir.defined_by(root, "simt.separate")
                found.setdefault(root if separate is None else separate.operands[0], []).append(op)
    pointers = found.keys() - variables.values()
    is_known = all(ir.defining_block(each) == ir.body(kernel) for each in pointers)
    return found if is_known and len(pointers) <= overlap.MOST_BUFFERS else None


def _variable(buffer: Value) -> Op | None:
    return ir.defined_by(buffer, "llvm.mlir.addressof")


def _extent(buffer: Value) -> tuple[Value, Value]:
    """Where its variable or its allocation starts, and how long that is."""
    word = types.integer(64)
    if (variable := _variable(buffer)) is None:
        return overlap.allocation_start(buffer), llvm.call("__unwarp_allocation_bytes", [buffer], word).result
    start = build.value("llvm.ptrtoint", [ir.clone(variable, {}).result], word)
    return start, arith.i64(llvm.variable_size(variable))


def _trips(loop: Op, blocks: Op, of_runs: set[Value]) -> Value:
    """A guess, where the launch cannot tell. A loop over blocks adds nothing to a thread's work."""
    if scf.is_counted(loop) and (count := hoisted(scf.Counted(loop).count, blocks, {})):
        return arith.binary("minsi", arith.resize(llvm.freeze(count), 64, signed=True), _MOST_BYTES)
    is_in_threads = any(map(simt.is_thread_loop, ir.ancestors(loop)))
    return arith.i64(_GUESSED_TRIPS if is_in_threads or scf.condition_of(loop) not in of_runs else 1)


def _most_updates(atomics: list[Op], blocks: Op) -> Value:
    """Estimates, ahead of the launch's blocks, how many a thread makes."""
    of_runs = uniformity.spread(op.result for op in ir.find(blocks, "simt.blocks_left"))
    most = arith.i64(1)
    for atomic in {op.block: op for op in atomics}.values():
        updates = arith.i64(sum(op.block == atomic.block for op in atomics))
        for loop in filter(scf.is_loop, ir.between(atomic, blocks)):
            updates = arith.binary(
                "minsi", arith.multiply(updates, _trips(loop, blocks, of_runs)), _MOST_BYTES
            )
        most = arith.binary("maxsi", most, updates)
    return most


def _privatize(
    kernel: Op, blocks: Op, buffer: Value, buffers: dict[Value, list[Op]], merging: tuple[int, int]
) -> _Copy:
    loops = (each for op in buffers[buffer] for each in ir.ancestors(op) if simt.is_thread_loop(each))
    is_dense = any(simt.ThreadLoop(each).max_threads > 1 for each in loops)
    with build.before(blocks):
        shape = ir.arguments(ir.body(kernel))[: 6 if is_dense else 3]
        threads = arith.multiply(_most_updates(buffers[buffer], blocks), _BYTES_PER_UPDATE)
        for extent in shape:
            threads = arith.binary(
                "minui", arith.multiply(threads, arith.resize(extent, 64, False)), _MOST_BYTES
            )
        (start, size), least = _extent(buffer), _ALWAYS_COPIED_BYTES * is_dense
        pays = arith.compare("ult", arith.add(size, -1), arith.binary("maxui", threads, least))
        # No variable lies in an allocation.
        are_apart = overlap.test({each: each == buffer for each in buffers if not _variable(each)})
        is_private = arith.binary("andi", pays, are_apart)

    def copy() -> list[Value]:
        return [
            llvm.call("__unwarp_private_copy", [start, size, *map(arith.i32, merging)], start.type).result
        ]

    with build.before(ir.ops(ir.body(blocks))[0]):
        (distance,) = scf.if_(is_private, copy)
    return _Copy(is_private, distance)


def _redirect(atomic: Op, copy: _Copy) -> None:
    """Nothing reads the copy, so the update may wait for the loads after it, and join its neighbours."""
    ops = ir.ops(atomic.block)
    following = next((op for op in ops[ops.index(atomic) + 1 :] if not effects.only_reads(op)), None)
    with build.before(atomic):
        llvm.set_address(atomic, llvm.offset(llvm.address(atomic), copy.distance))
    lower_atomics.mark_uncontended(atomic)
    if following is not None:
        atomic.move_before(following)


def _choose(holder: Op, copies: dict[Op, _Copy]) -> None:
    """Runs a thread loop, or one atomic, on the worker's copies if it has them all."""
    ops = ir.walk(holder)

    def in_private() -> None:
        pairs = list(zip(ops, ir.walk(ir.clone(holder, {})), strict=True))
        for old, new in (each for each in reversed(pairs) if each[0] in copies):
            _redirect(new, copies[old])

    with build.after(holder):
        tests = dict.fromkeys(copies[op].is_private for op in ops if op in copies)
        scf.if_(arith.conjunction(tests), in_private, lambda: ir.move_here(holder))


def _use_copies(blocks: Op, copies: dict[Op, _Copy]) -> None:
    single = dict(copies)
    for threads in simt.thread_loops(blocks):
        ops = ir.walk(threads.op)
        own = [op for op in ops if op in copies]
        if own and len(ops) <= _MOST_COPIED_OPS:
            _choose(threads.op, copies)
            # With one buffer, what is left has no copy to turn to.
            for op in own if len({copies[each] for each in own}) == 1 else ():
                del single[op]
    for op in single:
        _choose(op, copies)


def run(kernel: Op, context: PassContext) -> None:
    for blocks in simt.block_loops(kernel) if llvm.atomic_updates(kernel) else ():
        buffers, copies = _accesses_by_buffer(kernel, blocks) or {}, dict[Op, _Copy]()
        for buffer, accesses in buffers.items():
            merging, *others = set(map(_merging, accesses))
            is_alone = all(len(origins(llvm.address(op))) == 1 for op in accesses if merging)
            if merging and not others and is_alone:
                context.remark(accesses[0], "each worker may add to a copy of its own")
                copies |= dict.fromkeys(accesses, _privatize(kernel, blocks, buffer, buffers, merging))
        _use_copies(blocks, copies)
