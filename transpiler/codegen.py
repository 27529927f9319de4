"""From lowered kernels and LLVM modules to object files."""

from pathlib import Path

from mlir._mlir_libs import _mlirDialectsLLVM

from unwarp import cpus, math_library, toolchain
from unwarp.dialects import ir, llvm, simt
from unwarp.dialects.ir import Op
from unwarp.errors import CompileError
from unwarp.frontend import device, float_math, memory_order, subnormals
from unwarp.frontend.checks import quick
from unwarp.frontend.llvm.ir import Linkage
from unwarp.frontend.llvm.module import Module
from unwarp.options import Options
from unwarp.passes import upstream
from unwarp.passes.target import Target

_TO_LLVM_DIALECT = (
    "convert-scf-to-cf,convert-vector-to-llvm,convert-math-to-llvm,convert-arith-to-llvm,convert-ub-to-llvm,"
    "convert-cf-to-llvm,convert-func-to-llvm,convert-openmp-to-llvm,reconcile-unrealized-casts"
)
# Kernels are vectorized already, and a call of memcpy in place of a short loop would keep values in memory.
# A loop that asks for the vectorizer does not let it reorder floats.
_DEVICE_FLAGS = (
    *("-fno-vectorize", "-fno-slp-vectorize", "-mllvm", "-disable-loop-idiom-all"),
    *("-mllvm", "-hints-allow-reordering=false", "-fno-crash-diagnostics"),
)
_VECTOR_LENGTH = toolchain.RUNTIME_DIRECTORY / "kernels" / "vector_length.c"


def target_of(options: Options) -> Target:
    return Target.with_features(toolchain.cpu_features(options.cpu), cpus.named(options.cpu).sve_bits)


def link_kernels(kernels: Op, support: Module, options: Options) -> None:
    """Moves lowered kernels into the support module, which is then all of the file's device code."""
    if versions := {ir.symbol_name(kernel) for kernel in simt.kernels(kernels)}:
        pure = {
            llvm.callee_of(call) for call in ir.find(kernels, "llvm.call") if llvm.PURE in call.attributes
        }
        upstream.run(kernels, _TO_LLVM_DIALECT)
        translated = support.context.parse(_mlirDialectsLLVM.translate_module_to_llvmir(kernels).encode())
        for function in translated.functions:
            function.add_attribute("nounwind")
            if function.name in pure:
                function.add_attribute("willreturn")
                function.add_attribute("memory")
            elif function.name in ("__unwarp_scratch", "__unwarp_enter_chunk"):
                function.add_attribute("noalias", index=0)
            elif function.name == "_setjmp":
                function.add_attribute("returns_twice")
        translated.strip_debug_info()
        support.link(translated)
    for symbol in (*support.functions, *support.variables):
        is_ours = symbol.name in versions or (symbol.name.startswith(device.PREFIX) and symbol.is_hidden)
        if is_ours and not symbol.is_declaration:
            symbol.linkage = Linkage.INTERNAL


def _compile(bitcode: bytes, path: Path, flags: list[str]) -> Path:
    path.with_suffix(".bc").write_bytes(bitcode)
    toolchain.run("clang++", ["-c", "-fPIC", "-w", *flags, path.with_suffix(".bc"), "-o", path])
    return path


def host_object(bitcode: bytes, options: Options, workdir: Path) -> Path:
    flags = [*options.machine.clang_flags, f"-O{options.host_optimization}"]
    return _compile(bitcode, workdir / "host-code.o", flags)


def _fix_vector_length(module: Module, cpu: cpus.Cpu, workdir: Path) -> list[str]:
    """Adds a check of SVE's length, and gives the flags that promise it. clang's own ignore bitcode."""
    check, length = workdir / "vector-length.bc", f"-DUNWARP_SVE_BITS={cpu.sve_bits}"
    baseline = cpus.named(cpu.machine.baseline).clang_flags
    flags = (*baseline, "-xc", "-O1", "-fPIC", "-w", "-emit-llvm", "-c")
    toolchain.run("clang++", [*flags, length, _VECTOR_LENGTH, "-o", check])
    module.link(module.context.parse(check.read_bytes()))
    bounds = (f"-aarch64-sve-vector-bits-{bound}={cpu.sve_bits}" for bound in ("min", "max"))
    return [word for bound in bounds for word in ("-mllvm", bound)]


def device_object(module: Module, options: Options, workdir: Path) -> Path:
    float_math.settle(module, options)
    level = "-O3" if not options.reference else "-O0" if options.debug and not options.check else "-O1"
    cpu = cpus.named(options.cpu)
    flags = [level, *cpu.clang_flags, *cpu.machine.device_flags, *_DEVICE_FLAGS]
    if cpu.machine.is_weakly_ordered:
        memory_order.strengthen(module)
    if cpu.machine.minimum_keeps_signalling_nans:
        float_math.pass_over_signalling_nans(module)
    try:
        math_library.link(module, cpu, workdir)
        quick.link(module, cpu, workdir)
        flags += _fix_vector_length(module, cpu, workdir) if cpu.sve_bits else ()
        for function in module.definitions if options.flush_to_zero else ():
            subnormals.stop_folding(function)
        return _compile(module.bitcode(), workdir / "device-code.o", flags)
    except CompileError as error:
        # The user's code was accepted long before this, so the fault is ours or LLVM's.
        cause = next((line for line in str(error).splitlines() if "error" in line), str(error))
        raise RuntimeError(f"LLVM could not compile the device code: {cause}") from error
