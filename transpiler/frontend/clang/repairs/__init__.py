"""Respells what nvcc accepts and clang has just refused.

A rule answers one of clang's diagnostics with edits at the places that it names. So code that clang accepts
is never touched, and a wrong guess only leaves an error standing. No edit adds or removes a line.
"""

import re
from collections.abc import Iterator, Sequence

from unwarp.frontend.clang.diagnostics import Diagnostic
from unwarp.frontend.clang.repairs import declarations, expressions, qualifiers
from unwarp.frontend.clang.repairs.complaint import Complaint, Edit
from unwarp.frontend.clang.repairs.sources import Sources

_RULES = {**qualifiers.RULES, **declarations.RULES, **expressions.RULES}


def outlasts_repair(diagnostic: Diagnostic) -> bool:
    """Whether it is a warning that nvcc gives too."""
    return diagnostic.severity == "warning" and "[-Wshift-count-" in diagnostic.title


def edits(sides: Sequence[Sequence[Diagnostic]], sources: Sources) -> Iterator[Edit]:
    """`sides` has the diagnostics of each parse of a file: the host's, then for CUDA the device's."""
    on_device = {each.title for side in sides[1:] for each in side}
    for side in sides:
        for diagnostic in side:
            host_only = len(sides) > 1 and diagnostic.title not in on_device
            for problem, rule in _RULES.items():
                if diagnostic.remarks and re.match(problem, diagnostic.remarks[0].text):
                    yield from rule(Complaint(diagnostic.remarks, host_only, sources))
