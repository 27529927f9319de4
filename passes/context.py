"""What every pass is given besides the IR: the target, and a place for its remarks."""

from dataclasses import dataclass, field

from unwarp.dialects import ir
from unwarp.dialects.ir import Op
from unwarp.passes.target import Target


@dataclass(frozen=True)
class Remark:
    kernel: str
    file: str
    line: int
    text: str


@dataclass(frozen=True)
class PassContext:
    target: Target = field(default_factory=Target)
    disabled: frozenset[str] = frozenset()
    kernel: str = ""
    remarks: list[Remark] = field(default_factory=list)

    def remark(self, op: Op, text: str) -> None:
        """Tells `--explain` something about the source line of `op`."""
        self.remarks.append(Remark(self.kernel, *(ir.source_line(op) or ("", 0)), text))
