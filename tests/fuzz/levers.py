"""`unwarp`, with each run-time test of the optimizer reporting how it came out.

Each outcome passes through `note_test` of `harness.h`. It counts as pure, so the passes do as they would.
"""

import functools
import sys

from unwarp import cli
from unwarp.dialects import arith, ir, llvm
from unwarp.passes.scheduling.interior import assuming, overlap
from unwarp.passes.vectorizing import values

_BUILDERS = (
    (overlap, "test"),
    (assuming.Assuming, "test"),
    (values.Values, "_stays_in_range"),
    (overlap.Extents, "test"),
)


def _reporting(number, build_test):
    @functools.wraps(build_test)
    def build(*arguments):
        outcome = build_test(*arguments)
        if outcome is None or ir.constant_of(outcome) is not None:
            return outcome
        word = arith.resize(llvm.freeze(outcome), 32, signed=False)
        return arith.compare(
            "ne", llvm.call("note_test", [arith.i32(number), word], word.type, pure=True).result, 0
        )

    return build


if __name__ == "__main__":
    for number, (holder, name) in enumerate(_BUILDERS):
        setattr(holder, name, _reporting(number, getattr(holder, name)))
    sys.exit(cli.main())
