"""Fills tables of shared addresses when the code runs, since each block has other addresses.

For `float* tiles[] = {a, b};`, clang copies from a constant:

    memcpy(%tiles, @constant, 16)        becomes        store [@a, @b], %tiles
"""

from collections.abc import Iterable, Iterator

from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.call_graph import using_instructions
from unwarp.frontend.llvm.ir import Global, Value, ValueKind
from unwarp.frontend.llvm.module import Builder, Module
from unwarp.frontend.llvm.source_lines import refusal


def _holders(value: Value) -> Iterator[Global]:
    """The variables whose initializers name it."""
    for user in value.users:
        if user.kind == ValueKind.VARIABLE:
            yield user.as_global()
        elif user.kind != ValueKind.INSTRUCTION:
            yield from _holders(user)


def expand(module: Module, shared: Iterable[Global]) -> None:
    for table in dict.fromkeys(holder for variable in shared for holder in _holders(variable)):
        for use in list(using_instructions(table)):
            if not (use.callee and use.callee.name.startswith("llvm.memcpy") and use.arguments[1] == table):
                raise refusal(use, "a static variable cannot start out with the address of a shared one")
            store = Value(api.BuildStore(Builder(module).before(use), table.initializer, use.arguments[0]))
            api.SetAlignment(store, use.argument_alignment(0))
            use.erase()
