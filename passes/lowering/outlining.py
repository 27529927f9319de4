"""Copies ops into a function of their own."""

from collections.abc import Sequence

from mlir import ir as mlir

from unwarp.dialects import build, ir
from unwarp.dialects.ir import Op, Value


class Outlined:
    """A new function after `kernel` that runs `ops`, and returns the results of the last one."""

    def __init__(self, ops: Sequence[Op], kernel: Op, name: str) -> None:
        used = ir.free_values(ops)
        constants = [ir.defining_op(value) for value in used if ir.defined_by(value, "arith.constant")]
        self.inputs = [value for value in used if not ir.defined_by(value, "arith.constant")]
        self._name, self._result_types = name, [result.type for result in ops[-1].results]
        input_types = [value.type for value in self.inputs]
        attributes = {
            "sym_name": mlir.StringAttr.get(name),
            "function_type": mlir.TypeAttr.get(mlir.FunctionType.get(input_types, self._result_types)),
            "llvm.linkage": mlir.Attribute.parse("#llvm.linkage<internal>"),
            "no_inline": mlir.UnitAttr.get(),
        }
        with build.after(kernel):
            entry = build.new_block(build.op("func.func", [], [], attributes, regions=1), 0, input_types)
        with build.at_end(entry), ops[-1].location:
            copies = dict(zip(self.inputs, entry.arguments, strict=True))
            ir.clone_all([*constants, *ops], copies)
            build.op("func.return", [copies[result] for result in ops[-1].results])

    def call(self, inputs: Sequence[Value]) -> list[Value]:
        callee = {"callee": mlir.FlatSymbolRefAttr.get(self._name)}
        return ir.results(build.op("func.call", inputs, self._result_types, callee))
