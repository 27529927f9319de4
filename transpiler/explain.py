"""The text of `--explain`, and the announcements of kernels that fall back to fibers."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from unwarp.dialects import ir, simt
from unwarp.dialects.ir import Op
from unwarp.errors import CompileError
from unwarp.frontend.device import Kernel
from unwarp.frontend.translate import Obstacle
from unwarp.passes.context import Remark


def fallback_notices(obstacles: Mapping[Kernel, Obstacle], allowed: bool) -> str:
    notices = "".join(each.notice(kernel, allowed) for kernel, each in obstacles.items())
    if notices and not allowed:
        raise CompileError(notices.rstrip())
    return notices


def fault_notice(source: Path, fault: Exception) -> str:
    cause = f"{type(fault).__name__}: {str(fault).partition(chr(10))[0]}"
    return f"{source}: warning: unwarp failed to optimize this file ({cause}), so its kernels run as fibers\n"


def headings(module: Op) -> dict[str, str]:
    """A line to introduce each kernel version, by symbol."""
    found = {}
    for kernel in simt.kernels(module):
        file, line = ir.source_line(kernel) or ("", 0)
        shapes = ir.find(kernel, "simt.block_shape")
        extents = [ir.constant_of(each) for shape in shapes[:1] for each in shape.operands]
        blocks = (
            f"blocks of {' x '.join(str(each or 'any') for each in extents)}"
            if any(extents)
            else "any block shape"
        )
        found[ir.symbol_name(kernel)] = (
            f"{file}:{line}: kernel {ir.attribute(kernel, simt.KERNEL).value}, for {blocks}"
        )
    return found


def report(titles: Mapping[str, str], remarks: list[Remark]) -> str:
    lines = []
    for symbol, title in titles.items():
        counted = Counter(remark for remark in remarks if remark.kernel == symbol)
        lines.append(title)
        for remark in sorted(counted, key=lambda each: (each.file, each.line)):
            times = f" ({counted[remark]} times)" if counted[remark] > 1 else ""
            lines.append(f"{remark.file}:{remark.line}:   {remark.text}{times}")
    return "".join(f"{line}\n" for line in lines)
