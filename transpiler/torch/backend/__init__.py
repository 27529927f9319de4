"""The backend of `torch.compile(model, backend="unwarp")`."""

from unwarp.torch.backend.compiler import compile_graph
from unwarp.torch.reports import Report, report

__all__ = ["Report", "compile_graph", "report"]
