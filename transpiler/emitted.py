"""The files that `unwarp emit` writes and `unwarp build` reads back. docs/stages.md gives the format."""

import zlib
from dataclasses import dataclass
from pathlib import Path

from mlir import ir as mlir

from unwarp.dialects import build, ir
from unwarp.errors import CompileError
from unwarp.frontend.llvm.module import Context, Module

FORMAT = 1
_LLVM_HEADER = "; unwarp format "
_HOST_COMMENT = "; host "


@dataclass(frozen=True)
class Program:
    """One CUDA file, part of the way to an object."""

    stage: str
    kernels: mlir.Module
    support: Module
    host: bytes
    vector_bits: int = 0
    """The vector registers that it needs, once it has been vectorized."""


def _pack(bitcode: bytes) -> str:
    return zlib.compress(bitcode, 9).hex()


def _unpack(text: str) -> bytes:
    return zlib.decompress(bytes.fromhex(text))


def write(program: Program) -> str:
    if program.stage == "llvm":
        header = f"{_LLVM_HEADER}{FORMAT} vector_bits {program.vector_bits}"
        return f"{header}\n{program.support}\n{_HOST_COMMENT}{_pack(program.host)}\n"
    module = program.kernels.operation
    module.attributes["simt.format"] = build.number(FORMAT)
    record_stage(module, program.stage, program.vector_bits)
    with build.at_end(ir.body(module)):
        for part, bitcode in (("support", program.support.bitcode()), ("host", program.host)):
            build.op("simt.bitcode", attributes={f"simt.{part}": mlir.StringAttr.get(_pack(bitcode))})
    return f"{module.get_asm(enable_debug_info=True).rstrip()}\n"


def record_stage(module: ir.Op, stage: str, vector_bits: int) -> None:
    module.attributes["simt.stage"] = mlir.StringAttr.get(stage)
    module.attributes["simt.vector_bits"] = build.number(vector_bits)


def _check_format(path: Path, found: int) -> None:
    if found > FORMAT:
        raise CompileError(f"{path}:1: error: this file has format {found}; it needs a newer unwarp")


def parse_mlir(path: Path, content: bytes) -> mlir.Module:
    try:
        module = mlir.Module.parse(content)
    except mlir.MLIRError as error:
        first = error.error_diagnostics[0] if error.error_diagnostics else None
        line = first.location.start_line if first and first.location.is_a_file() else 1
        raise CompileError(
            f"{path}:{line}: error: {first.message if first else 'this is not MLIR'}"
        ) from error
    if (version := ir.attribute(module.operation, "simt.format")) is not None:
        _check_format(path, version.value)
    return module


def _read_llvm(path: Path, content: bytes, context: Context) -> Program:
    lines = content.decode(errors="replace").splitlines()
    version, _, vector_bits = lines[0].removeprefix(_LLVM_HEADER).split()
    _check_format(path, int(version))
    host = _unpack(lines[-1].removeprefix(_HOST_COMMENT))
    return Program("llvm", mlir.Module.create(), context.parse(content), host, int(vector_bits))


def _read_mlir(path: Path, content: bytes, context: Context) -> Program:
    kernels, parts = parse_mlir(path, content), {}
    module = kernels.operation
    for op in ir.find(module, "simt.bitcode"):
        parts.update({name: _unpack(ir.attribute(op, name).value) for name in op.attributes})
        op.erase()
    stage, vector_bits = (module.attributes[f"simt.{name}"].value for name in ("stage", "vector_bits"))
    return Program(stage, kernels, context.parse(parts["simt.support"]), parts["simt.host"], vector_bits)


def read(path: Path, context: Context) -> Program:
    content = path.read_bytes()
    try:
        return (_read_llvm if content.startswith(_LLVM_HEADER.encode()) else _read_mlir)(
            path, content, context
        )
    except (KeyError, ValueError, zlib.error) as error:
        raise CompileError(f"{path}:1: error: this is not a whole file from 'unwarp emit'") from error
