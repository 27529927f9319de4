"""The builtins of `runtime/include/unwarp/builtins.h`, and the NVVM intrinsics that stand for them."""

from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import AddressSpace, Global, Value
from unwarp.frontend.llvm.module import Builder, Module

COORDINATES = ("__unwarp_thread_idx", "__unwarp_block_idx", "__unwarp_block_dim", "__unwarp_grid_dim")
LANE_ID = "__unwarp_lane_id"
IN_LANES = "__unwarp_in_lanes"
BARRIER = "__unwarp_barrier"
BARRIER_COUNT = "__unwarp_barrier_count"
WAIT_POINT = "__unwarp_wait_point"
GRID_BARRIER = "__unwarp_grid_barrier"
ACTIVE_MASK = "__unwarp_active_mask"
TRAP = "__unwarp_trap"
DYNAMIC_SHARED = "__unwarp_dynamic_shared"
DYNAMIC_SHARED_BYTES = "__unwarp_dynamic_shared_bytes"
SYNC_WARP, SHUFFLE, BALLOT, MMA = (f"__unwarp_{name}" for name in ("sync_warp", "shuffle", "ballot", "mma"))
TO_SHARED, FROM_SHARED = "__unwarp_to_shared", "__unwarp_from_shared"
IS_SHARED, IS_LOCAL, IS_CONSTANT = (f"__unwarp_is_{space}" for space in ("shared", "local", "constant"))
ADDRESSING = (TO_SHARED, FROM_SHARED, IS_SHARED, IS_LOCAL, IS_CONSTANT)

SIMT_OPS = {
    BARRIER: "simt.barrier",
    WAIT_POINT: "simt.wait_point",
    BARRIER_COUNT: "simt.barrier_count",
    SYNC_WARP: "simt.sync_warp",
    SHUFFLE: "simt.shuffle",
    BALLOT: "simt.ballot",
    MMA: "simt.mma",
    ACTIVE_MASK: "simt.active_mask",
}
SYNCHRONIZING = frozenset({*SIMT_OPS, GRID_BARRIER})
THREAD_BOUND = frozenset({*SYNCHRONIZING, *COORDINATES, *ADDRESSING, DYNAMIC_SHARED_BYTES, LANE_ID, TRAP})
"""Builtins that must know which thread calls them."""

_LAUNCH_FAILURE = 719
_REGISTERS = dict(zip(("tid", "ctaid", "ntid", "nctaid"), COORDINATES, strict=True))
_LANE_MASKS = {
    "lanemask_eq": (1, False),
    "lanemask_ge": (-1, False),
    "lanemask_gt": (-2, False),
    "lanemask_lt": (-1, True),
    "lanemask_le": (-2, True),
}
"""The bits that are shifted left by the lane, and whether the result is inverted."""
_CLOCK = "__unwarp_clock"
_MULTIPROCESSORS = "__unwarp_multiprocessor_count"
RUNTIME_FUNCTIONS = ("vprintf", "malloc", "free")


def _linear(builder: Builder, index: str, extent: str) -> Value:
    """A thread's number in its block, or a block's in the grid."""
    i32 = builder.module.context.integer(32)
    number = i32.zero()
    for axis in map(i32.integer, (2, 1, 0)):
        number = builder.binary("mul", number, builder.call_named(_REGISTERS[extent], i32, [axis]))
        number = builder.binary("add", number, builder.call_named(_REGISTERS[index], i32, [axis]))
    return number


def _lane_mask(builder: Builder, register: str) -> Value:
    i32 = builder.module.context.integer(32)
    pattern, inverted = _LANE_MASKS[register]
    mask = builder.binary("shl", i32.integer(pattern), builder.call_named(LANE_ID, i32, []))
    return builder.binary("xor", mask, i32.integer(-inverted))


def special_register(builder: Builder, register: str) -> Value | None:
    """Reads a PTX register such as `tid.x` or `laneid`."""
    i32 = builder.module.context.integer(32)
    name, _, axis = register.partition(".")
    if name in _REGISTERS and axis in ("x", "y", "z"):
        return builder.call_named(_REGISTERS[name], i32, [i32.integer("xyz".index(axis))])
    if register == "laneid":
        return builder.call_named(LANE_ID, i32, [])
    if register in _LANE_MASKS:
        return _lane_mask(builder, register)
    if register == "warpid":
        return builder.binary("lshr", _linear(builder, "tid", "ntid"), i32.integer(5))
    if register in ("smid", "nsmid"):
        count = builder.call_named(_MULTIPROCESSORS, i32, [])
        return builder.binary("urem", _linear(builder, "ctaid", "nctaid"), count) if name == "smid" else count
    if register in ("clock", "clock64", "globaltimer"):
        now = builder.call_named(_CLOCK, builder.module.context.integer(64), [])
        return builder.cast("trunc", now, i32) if register == "clock" else now
    return i32.integer(32) if register in ("warpsize", "nwarpid") else None


def dynamic_shared(module: Module) -> Global:
    """The one array that every `extern __shared__` declaration stands for."""
    if (array := module.variable(DYNAMIC_SHARED)) is None:
        array = module.declare_variable(DYNAMIC_SHARED, module.context.bytes_type(0), AddressSpace.SHARED)
        api.SetAlignment(array, 16)
    return array


def trap(builder: Builder) -> Value:
    context = builder.module.context
    return builder.call_named(TRAP, context.void, [context.integer(32).integer(_LAUNCH_FAILURE)])


def _equivalent(builder: Builder, intrinsic: str, call: Value) -> Value | None:
    context = builder.module.context
    if intrinsic == "llvm.nvvm.barrier.cta.sync.aligned.all":
        return builder.call_named(BARRIER, context.void, [])
    if intrinsic in ("llvm.trap", "llvm.debugtrap", "__cxa_pure_virtual"):
        return trap(builder)
    if intrinsic.startswith("llvm.nvvm.texsurf.handle.internal"):
        return builder.load(context.integer(64), call.arguments[0])
    if intrinsic.startswith("llvm.nvvm.read.ptx.sreg."):
        register = intrinsic.removeprefix("llvm.nvvm.read.ptx.sreg.")
        return special_register(builder, register.replace("lanemask.", "lanemask_"))
    return None


def replace_intrinsics(module: Module) -> None:
    """Spells what clang builds in as our builtins, and sends libc calls to the runtime."""
    builder = Builder(module)
    for function in module.functions:
        if not function.is_declaration:
            continue
        name = function.name
        if name in RUNTIME_FUNCTIONS:
            function.name = f"__unwarp_{name}"
            if function.name != f"__unwarp_{name}" and (existing := module.function(f"__unwarp_{name}")):
                function.replace_with(existing)
            continue
        for call in function.calls:
            if replacement := _equivalent(builder.before(call), name, call):
                call.replace_with(replacement)
                call.erase()
