"""Specializes a kernel to a block shape, and cleans it up with LLVM while address spaces still exist."""

from collections import Counter
from dataclasses import dataclass, field

from unwarp.dialects import simt
from unwarp.frontend import builtins, exact_math, register_arrays, subnormals, undefined
from unwarp.frontend.device import Kernel
from unwarp.frontend.launches import Launches, Shape
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import AddressSpace, Function, SourceLine, TypeKind, Value
from unwarp.frontend.llvm.module import Builder, Module
from unwarp.frontend.llvm.source_lines import nearest_line
from unwarp.frontend.module_table import version_symbol

COORDINATE_PARAMETERS = 13
"""A version takes x, y and z for each of builtins.COORDINATES, the lane, and the kernel's parameters."""

# No instcombine: it turns loads in branches into loads from selected addresses, which become gathers.
_CLEAN_UP = (
    "sroa,early-cse,simplifycfg,instsimplify,infer-address-spaces,sccp,early-cse,"
    "loop-mssa(loop-rotate,licm),early-cse<memssa>,simplifycfg,instsimplify,adce"
)
_UNROLL, _FOLD = "loop(loop-unroll-full)", "sroa,early-cse,simplifycfg,instsimplify"
_MOST_FOLDING_ROUNDS = 4
_FINISH = "scalarizer<load-store>,dce,lower-switch,unreachableblockelim,lcssa"


@dataclass(frozen=True)
class Version:
    kernel: Kernel
    shape: Shape
    function: Function
    read_only: frozenset[int]
    """The parameters that point into the launch's own copy of a struct."""
    allocations: dict[int, int]
    constants: dict[int, int]
    usual: dict[int, int]
    shared_bytes: int | None
    copied: list[SourceLine] = field(default_factory=list)
    """Barriers and collectives that the clean-up duplicated, so that threads may no longer meet at them."""


def _share_unwritten_structs(function: Function) -> None:
    """Each thread owns its copy of a struct parameter, but one copy serves if none is written."""
    for position in range(len(function.parameters)):
        is_unwritten = any(function.attribute(name, position + 1) for name in ("readonly", "readnone"))
        if is_unwritten and function.by_value_type(position):
            function.remove_attributes("byval", index=position + 1)


def _bound_coordinates(version: Function, shape: Shape, max_threads: int) -> None:
    most = [extent or min(limit, max_threads) for extent, limit in zip(shape, simt.MAX_BLOCK, strict=True)]
    ranges = [
        *((0, limit) for limit in (*most, *simt.MAX_GRID)),
        *((1, limit + 1) for limit in (*most, *simt.MAX_GRID)),
        (0, simt.WARP_SIZE),
    ]
    for position, (low, high) in enumerate(ranges):
        version.add_range(position + 1, low, high)


def _replace_coordinates(version: Function, shape: Shape) -> None:
    coordinates = version.parameters[:COORDINATE_PARAMETERS]
    for axis, extent in enumerate(shape):
        if extent:
            coordinates[6 + axis] = coordinates[0].type.integer(extent)
        if extent == 1:
            coordinates[axis] = coordinates[0].type.zero()
    for call in version.instructions:
        name = call.callee.name if call.callee else ""
        if name == builtins.LANE_ID:
            call.replace_with(coordinates[-1])
        elif name == builtins.IN_LANES:
            call.replace_with(call.type.integer(1))
        elif name in builtins.COORDINATES and (literal := call.arguments[0].integer) is not None:
            call.replace_with(coordinates[3 * builtins.COORDINATES.index(name) + literal])
        else:
            continue
        call.erase()


def _as_global_pointer(builder: Builder, value: Value) -> Value:
    """Tells LLVM that a pointer parameter cannot point into shared memory."""
    if value.type.kind != TypeKind.POINTER:
        return value
    in_global = builder.cast("addrspacecast", value, builder.module.context.pointer(AddressSpace.GLOBAL))
    return builder.cast("addrspacecast", in_global, value.type)


def _wrap(module: Module, kernel: Kernel, shape: Shape, structs: frozenset[int]) -> Function:
    context, function = module.context, kernel.function_in(module)
    parameter_types = [
        *[context.integer(32)] * COORDINATE_PARAMETERS,
        *(each.type for each in function.parameters),
    ]
    version = module.declare(version_symbol(kernel, shape), context.void, parameter_types)
    _bound_coordinates(version, shape, kernel.max_threads)
    subnormals.fold_alike(version, function)
    for position in structs:
        for name in ("noalias", "readonly"):
            version.add_attribute(name, COORDINATE_PARAMETERS + position + 1)
    builder = Builder(module).start(version)
    arguments = [_as_global_pointer(builder, each) for each in version.parameters[COORDINATE_PARAMETERS:]]
    builder.call(function, arguments)
    builder.return_void()
    return version


def _substitute_constants(version: Version) -> None:
    for position, number in version.constants.items():
        parameter = version.function.parameters[COORDINATE_PARAMETERS + position]
        if parameter.type.kind == TypeKind.INTEGER:
            parameter.replace_with(parameter.type.integer(number))


def _wants_constant_indices(instruction: Value) -> bool:
    """Unrolling may turn an array into registers or literals, and fix a shuffle or a power."""
    callee = instruction.callee
    is_shuffle = callee is not None and builtins.SIMT_OPS.get(callee.name) == "simt.shuffle"
    is_array = instruction.opcode == "alloca" or register_arrays.is_table(instruction)
    return is_array or is_shuffle or exact_math.is_power_of_two(instruction)


def _meeting_places(module: Module) -> Counter[tuple[Function, SourceLine]]:
    """How many calls of synchronizing builtins each function has, from each place in the source."""
    calls = (call for name in builtins.SYNCHRONIZING for call in module.calls_of(name))
    return Counter((call.block.function, nearest_line(call)) for call in calls)


def _clean_up(module: Module, versions: list[Version], passes: str) -> None:
    """Repeats while that brings constants to light, and notes where LLVM has copied a barrier after all."""
    before, by_function = _meeting_places(module), {each.function: each for each in versions}
    pending = list(by_function)
    undefined.settle_constants(module)
    for rounds_left in reversed(range(_MOST_FOLDING_ROUNDS)):
        for function in pending:
            module.optimize(passes, function)
        changed = undefined.settle_constants(module) | exact_math.fold(module) if rounds_left else set()
        if not (pending := [each for each in by_function if each in changed]):
            break
    for function, line in _meeting_places(module) - before:
        by_function[function].copied.append(line)


def specialize(module: Module, launches: dict[Kernel, Launches]) -> list[Version]:
    """Adds the versions to `module`, which is spent afterwards."""
    versions = []
    for variable in module.variables:
        is_fixed = not (variable.is_declaration or api.IsExternallyInitialized(variable))
        if is_fixed and variable.type.address_space == AddressSpace.CONSTANT:
            api.SetGlobalConstant(variable, True)
    for kernel, wanted in launches.items():
        function = kernel.function_in(module)
        structs = frozenset(i for i in range(len(function.parameters)) if function.by_value_type(i))
        _share_unwritten_structs(function)
        function.remove_attributes("noinline", "optnone")
        function.add_attribute("alwaysinline")
        # The host's calling convention may take a struct or a wide number apart, which shifts what follows.
        kept = next(
            (
                i
                for i, each in enumerate(function.parameters)
                if i in structs or module.size_of(each.type) > 8
            ),
            len(function.parameters),
        )
        groups, constants, usual = (
            {i: number for i, number in each.items() if i < kept}
            for each in (wanted.allocations, wanted.constants, wanted.usual)
        )
        for shape in wanted.shapes:
            wrapper = _wrap(module, kernel, shape, structs)
            versions.append(
                Version(kernel, shape, wrapper, structs, groups, constants, usual, wanted.shared_bytes)
            )
    module.optimize("always-inline")
    for version in versions:
        _replace_coordinates(version.function, version.shape)
    _clean_up(module, versions, _CLEAN_UP)
    wanting = [each for each in versions if any(map(_wants_constant_indices, each.function.instructions))]
    for passes in (_FOLD, f"{_FOLD},{_CLEAN_UP}") if wanting else ():
        for version in wanting:
            register_arrays.mark_loops(version.function, module)
            module.optimize(_UNROLL, version.function)
        _clean_up(module, wanting, passes)
    # Only now, or a `#pragma unroll` that nvcc cannot follow would write out thousands of iterations.
    for version in versions:
        _substitute_constants(version)
    _clean_up(module, [each for each in versions if each.constants], _CLEAN_UP)
    for version in versions:
        module.optimize(_FINISH, version.function)
    return versions
