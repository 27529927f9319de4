"""Shares a kernel's blocks among OpenMP threads.

    scf.parallel (%z, %y, %x) { %tile = simt.shared_alloc ... }
becomes
    omp.parallel { %tile = llvm.alloca ...; omp.wsloop { omp.loop_nest (%chunk) { scf.while (%block) ... } } }

Blocks may run in any order, and one thread runs one block at a time, so a block's memory is its thread's.
Each thread starts on its own share of the chunks, and takes from the others when it runs out.
Between grid barriers, each part is shared out as a launch of its own would be.
"""

import functools

from unwarp.dialects import arith, build, ir, llvm, omp, scf, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes.context import PassContext
from unwarp.passes.formulas import hoisted

_STACK_BYTES = 192 * 1024
"""LLVM knows most about memory on the stack, but a host thread's stack may be small."""
_ALIGNMENT = 256
_OVERFLOW_SLOT, _DYNAMIC_SLOT = 0, 1


def _scratch(slot: int, size: Value) -> Value:
    arguments = [arith.i32(slot), arith.resize(size, 64, signed=False)]
    return llvm.call("__unwarp_scratch", arguments, types.pointer()).result


def _allocate(loop: Op) -> None:
    sizes = {op: simt.Array(op).known_size for op in ir.find(loop, "simt.shared_alloc")}
    fixed = sorted(
        ((size % 2**32, op) for op, size in sizes.items() if size is not None), key=lambda each: each[0]
    )
    on_stack, overflow, offsets = 0, 0, {}
    for size, op in fixed:
        alignment = min(1 << max(size - 1, 15).bit_length(), _ALIGNMENT)
        margin = -(-simt.Array(op).margin // alignment) * alignment
        on_stack += size + 2 * margin
        if on_stack <= _STACK_BYTES:
            ir.replace(op, [llvm.offset(llvm.alloca(size + 2 * margin, alignment), margin)])
        else:
            offsets[op] = overflow
            overflow += -(-size // _ALIGNMENT) * _ALIGNMENT
    if offsets:
        memory = _scratch(_OVERFLOW_SLOT, arith.i64(overflow))
        for op, offset in offsets.items():
            ir.replace(op, [llvm.offset(memory, offset)])
    if dynamic := [op for op, size in sizes.items() if size is None]:
        # Each body of a kernel has one, and they never run at once.
        wanted = (hoisted(size, loop, {}) or size for size in (simt.Array(op).size for op in dynamic))
        memory = _scratch(_DYNAMIC_SLOT, functools.reduce(functools.partial(arith.binary, "maxui"), wanted))
        for op in dynamic:
            ir.replace(op, [memory])


def _run_blocks(loop: Op, first: Value, end: Value, x_extent: Value, y_extent: Value) -> None:
    """Runs blocks by linear id, at least one, counting their coordinates up without dividing again."""
    note = llvm.call("__unwarp_enter_chunk", [], types.pointer()).result

    def one(state: list[Value]) -> tuple[Value, list[Value]]:
        number, z, y, x = state
        turned = arith.add(arith.multiply(arith.add(arith.multiply(z, x_extent), x), y_extent), y)
        # So that a fault can name its block.
        llvm.store(turned if simt.TURNED in loop.attributes else number, note, volatile=True)
        for old, new in zip(ir.body(loop).arguments, (z, y, x), strict=True):
            old.replace_all_uses_with(arith.cast("index_cast", new, types.index()))
        for op in ir.find(loop, "simt.blocks_left"):
            left = arith.binary("minui", arith.binary("subi", end, number), arith.binary("subi", x_extent, x))
            ir.replace(op, [arith.resize(arith.binary("minui", left, simt.LONGEST_RUN), 32, signed=False)])
        done = arith.i32(1)
        for op in ir.body_ops(ir.body(loop)):
            if op.name == "simt.blocks_done":
                done = op.operands[0]
                op.erase()
            else:
                ir.move_here(op)
        following, carry = [], arith.resize(done, 64, signed=False)
        number = arith.add(number, carry)
        for digit, extent in ((x, x_extent), (y, y_extent)):
            wraps = arith.compare("eq", raised := arith.add(digit, carry), extent)
            following.append(arith.select(wraps, arith.i64(0), raised))
            carry = arith.resize(wraps, 64, signed=False)
        return arith.compare("ne", number, end), [number, arith.add(z, carry), *following[::-1]]

    row, x = (arith.binary(name, first, x_extent) for name in ("divui", "remui"))
    z, y = (arith.binary(name, row, y_extent) for name in ("divui", "remui"))
    scf.while_([first, z, y, x], one)


def _coarsened(chunks: Value, most: Value) -> Value:
    """Each thread still gets as many as the others, and at least one."""
    threads = llvm.call("omp_get_max_threads", [], chunks.type).result
    most = arith.resize(arith.binary("minui", most, arith.resize(chunks, 64, signed=False)), 32, signed=False)
    each = arith.binary("maxui", arith.binary("divui", most, threads), 1)
    return arith.binary("minui", chunks, arith.multiply(each, threads))


def _lower(loop: Op, chunks: Value, enter: str) -> None:
    z_extent, y_extent, x_extent = (
        arith.cast("index_cast", each, types.integer(64)) for each in scf.parallel_bounds(loop)
    )
    total = arith.multiply(arith.multiply(x_extent, y_extent), z_extent)
    if (grain := ir.attribute(loop, simt.GRAIN)) is not None:
        chunks = _coarsened(chunks, arith.binary("divui", total, grain.value))
    count = arith.resize(chunks, 64, signed=False)
    with omp.parallel(arith.compare("ugt", chunks, 1)):
        llvm.call(enter, [])
        _allocate(loop)
        with omp.shared_loop(chunks) as chunk:
            number = arith.resize(chunk, 64, signed=False)
            first, end = (
                arith.binary("divui", arith.multiply(each, total), count)
                for each in (number, arith.add(number, 1))
            )
            _run_blocks(loop, first, end, x_extent, y_extent)
        llvm.call("__unwarp_leave_grid", [])


def run(kernel: Op, context: PassContext) -> None:
    enter = "__unwarp_enter_grid"
    if simt.FLUSHES in kernel.attributes:
        enter = "__unwarp_enter_flushing_grid"
        with build.before(ir.ops(ir.body(kernel))[0]):  # for arithmetic that has left the block loop
            llvm.call(enter, [])
    for op in ir.find(kernel, "simt.separate"):
        ir.replace(op, ir.operands(op))
    for number, loop in enumerate(simt.block_loops(kernel)):
        with build.before(loop):
            if simt.IN_PARTS in kernel.attributes:
                _lower(
                    loop,
                    llvm.call("__unwarp_begin_part", [arith.i32(number)], types.integer(32)).result,
                    enter,
                )
                llvm.call("__unwarp_end_part", [])
            else:
                _lower(loop, ir.body(kernel).arguments[simt.LAUNCH_PARAMETERS - 1], enter)
        loop.erase()
