"""Expressions over a thread's own variables and the read-only input. A GPU defines each of them."""

from collections.abc import Callable
from random import Random

INTEGERS = ("i8", "u8", "i16", "u16", "int", "u32", "i64", "u64")
REALS = ("float", "double")
_LITERALS = ("0u", "1u", "2u", "7u", "31u", "128u", "255u", "0x8000u", "0x7fffffffu", "0xfffffff0u", "~0u")
_COORDINATES = ("t", "t", "t", "g", "threadIdx.x", "threadIdx.y", "threadIdx.z", "blockIdx.x", "blockDim.x")
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


class Expressions:
    def __init__(self, random: Random, threads: int) -> None:
        self.random, self.threads = random, threads
        self.integers = {f"v{number}": random.choice(INTEGERS) for number in range(2)}
        self.real_type = random.choice(REALS)
        self.counters: list[str] = []
        """Those of the loops around the current statement. Each lies between 0 and 4."""

    def counter(self) -> str:
        return self.random.choice(self.counters or ["p.three"])

    def input_index(self) -> str:
        """Between -65,536 and 65,535."""
        pick, near = self.random.choice, self.random.randint(1, 20)
        own, counter = pick(("t", "t", "g", "threadIdx.x")), self.counter()
        return pick(
            (
                own,
                f"{own} + {counter}",
                f"(int){own} - {near}",
                f"{counter} * n + {own}",
                f"{own} * {pick((2, 3, 4, 17))} + {near}",
                f"{own} * p.three",
                f"n - 1 - t + {near}",
                f"-(int){own}",
                f"(u8)({own} + {256 - near})",
                f"(u8)({own} * 3 + p.three)",
                f"(u8)({near} - {own})",
                f"(i8)({own} + {128 - near})",
                f"(i8)({own} + p.narrow)",
                f"(u16)({own} + {65536 - near})",
                f"(u16)({own} + p.minus_five)",
                f"(i16)({own} + {32768 - near})",
                f"(int)({own} + p.minus_five)",
                f"(u64)({own} + p.minus_five) % 1000",
                f"(i64)(int)({own} + p.near_top) % 1000",
                f"{own} + p.minus_five < 4000 ? {own} + p.minus_five : {near}",
                f"min(max((int){own} - {near % 4}, 0), (int)n - 2)",
                f"min({own} + 1, n - 1)",
                f"{own} == 0 ? 0 : {own} - 1",
                f"{own} {pick('/%')} {pick((2, 3, 16, 20, 32, 64, 'p.three', 'n'))}",
                f"((int){own} - {near}) {pick('/%')} {pick((4, 16, 32, 50))}",
                f"({own} + {near}) & {pick((7, 15, 31, 63, '~15', '~3'))}",
                f"({own} + {counter}) >> {pick((1, 4, 5))}",
                f"{own} {pick('|^')} {pick((1, 8, 16, 64))}",
                f"threadIdx.y * {near} + threadIdx.x",
                "threadIdx.x * blockDim.y + threadIdx.y",
                f"min(max((int)g - {near}, 0), (int)p.count / {near % 4 + 1})",
                f"((int)g + (int)p.minus_five) * {pick(('(int)p.three', '-3', 'p.narrow / 8'))} + {near}",
                f"(int)(g * 2 + p.near_top - {near * 20} + p.near_top)",
                f"(threadIdx.y + {near % 3}) * 20 + threadIdx.x",
                "h & 1023",
                counter,
            )
        )

    def _leaf(self) -> str:
        pick = self.random.choice
        choices = (
            *self.integers,
            "h",
            pick(_COORDINATES),
            pick(_COORDINATES),
            pick((*_LITERALS, "p.narrow", "p.wide", "p.table[t & 3]", "u")),
            f"in[{self.input_index()}]",
            self.counter(),
        )
        return pick(choices)

    def _unchecked(self) -> str:
        """An operation that only a GPU defines, or survives, for all operands. Both come from memory."""
        pick, wide = self.random.choice, self.random.choice(("int", "u32", "i64", "u64"))
        left, right = f"({wide})(int)in[g]", f"in[g + {self.random.randint(1, 9)}]"
        return pick(
            (
                f"{pick(('quotient', 'rest'))}({left}, ({wide})(int){right})",
                f"RIGHT({left}, {right})",
                f"LEFT(({pick(('u32', 'u64'))})in[g], {right})",
                f"TRUNCATE({wide}, ((const {pick(REALS)}*)in)[g])",
            )
        )

    def integer(self, type: str = "u32", depth: int = 2) -> str:
        if depth == 0 or self.random.random() < 0.2:
            return f"({type}){self._leaf()}"
        pick, ring = self.random.choice, "u64" if type.endswith("64") else "u32"

        def operand(of: str = type) -> str:
            return self.integer(of, depth - 1)

        forms: tuple[Callable[[], str], ...] = (
            lambda: f"{operand(ring)} {pick('+-*')} {operand(ring)}",
            lambda: f"{operand(ring)} {pick('+-*')} {operand(ring)}",
            lambda: f"{operand()} {pick('&|^')} {operand(pick(INTEGERS))}",
            lambda: f"{operand('i16')} {pick('+-*')} {operand(pick(('i8', 'u8', 'i16')))}",
            lambda: f"{operand()} >> {pick((1, 3, 7, f'({operand()} & 7)'))}",
            lambda: f"{operand(ring)} << {pick((1, 4, 31, f'({operand()} & 31)'))}",
            lambda: f"{operand()} {pick('/%')} {pick((3, 16, 100, f'(({operand()} & 15) + 1)'))}",
            lambda: f"{self.condition(depth - 1)} ? {operand()} : {operand()}",
            lambda: f"{pick(('min', 'max'))}({operand(ring)}, {operand(ring)})",
            lambda: f"{pick(('__popc', '__clz', '__brev', '__ffs'))}({operand('u32')})",
            lambda: f"{pick(('__umulhi', '__mulhi'))}({operand('u32')}, {operand('u32')})",
            lambda: (
                f"{pick(('__byte_perm', '__funnelshift_l'))}(h, {operand('u32')}, {operand('u32')} & 0x7777)"
            ),
            lambda: f"(int)({self.real(depth - 1)})",
            lambda: operand(pick(INTEGERS)),
            self._unchecked,
        )
        return f"({type})({pick(forms)()})"

    def real(self, depth: int = 2) -> str:
        """Finite, and far inside the range of an int. Products are exact, so fusing them changes nothing."""
        pick = self.random.choice
        if depth == 0:
            return pick(("f", "f", "p.half", f"({pick(REALS)}){self.integer('i8', 0)}"))
        left, right = self.real(depth - 1), self.real(depth - 1)
        return pick(
            (
                f"({left} {pick('+-')} {right})",
                f"({left} * {pick(('0.5f', '-2.0f', '4.0'))} + {right})",
                f"({left} / (fabsf({right}) + 1))",
                f"({left} {pick(COMPARISONS)} {right} ? {left} : 1.5f)",
                f"{pick(('floorf', 'rintf', 'trunc', 'fabs'))}({left})",
                f"sqrtf(fabsf({left}))",
            )
        )

    def condition(self, depth: int = 1) -> str:
        """One on which the threads are likely to disagree."""
        pick, bound = self.random.choice, self.random.randint(0, self.threads)
        type, comparison = pick(INTEGERS), pick(COMPARISONS)
        if depth and self.random.random() < 0.2:
            return f"({self.condition(0)} {pick(('&&', '||'))} {self.condition(0)})"
        if self.random.random() < 0.2:
            return self._edge_condition()
        return pick(
            (
                f"t {comparison} {bound}",
                f"threadIdx.x {comparison} {pick((0, 1, 15, 16, 31, 32))}",
                f"(t + {self.counter()}) % {pick((2, 3, 5))} == 0",
                pick((f"t < {bound} >> {self.counter()}", f"t % (8 << {self.counter()}) == {bound % 10}")),
                f"t + p.minus_five {comparison} {bound}",
                f"(h >> {pick((0, 3, 9))} & 1) != 0",
                f"(in[{self.input_index()}] & 2) != 0",
                f"{self.integer(type, depth)} {comparison} {self.integer(type, 0)}",
                pick(("threadIdx.y == 0", "f > 0", "(block & 1) == 0", "t >= n / 2")),
            )
        )

    def _edge_condition(self) -> str:
        """One on the thread's place in the grid, on which only the threads of some blocks disagree."""
        pick, shift = self.random.choice, self.random.randint(0, 2 * self.threads)
        position = pick(
            (
                "g",
                f"g - {shift}",
                f"(int)g - {shift}",
                f"(int)(g + p.near_top - {shift})",
                f"(u16)(g + {65536 - shift})",
                f"(i64)g * (int)p.minus_five + {shift}",
                "(u64)g * p.three",
            )
        )
        edge = pick((0, 1, shift + 40, "p.count", "(int)p.count / 4", "p.narrow", "stride - 1", "p.wide"))
        return f"{position} {pick(COMPARISONS)} {edge}"

    def rare_condition(self) -> str:
        """One that leaves most threads running."""
        pick, counter = self.random.choice, self.counter()
        return pick(
            (
                f"t == {pick((0, counter))}",
                f"t >= {self.threads - self.threads // 4}",
                f"t < {self.threads // 3}",
                f"t % 7 == {counter}",
                "h % 5 == 0",
                f"block == 1 && {counter} > 0",
            )
        )
