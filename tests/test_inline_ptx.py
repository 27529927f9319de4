"""What inline PTX is refused, and how. `cases/ptx_*.cu` check what the rest computes."""

import random
from pathlib import Path

import pytest

from unwarp.frontend import ptx
from unwarp.frontend.llvm.module import Context
from unwarp.frontend.ptx.formats import FORMATS
from unwarp.frontend.ptx.rules import RULES

CASES = Path(__file__).parent / "cases"


def translated(text):
    """The reasons to refuse a statement whose operands are a word, a pointer and a float."""
    module = Context().parse(
        f"""define i32 @f(ptr %p, float %x) {{
              %r = call i32 asm "{text}", "=r,l,f"(ptr %p, float %x)
              ret i32 %r
            }}""".encode()
    )
    reasons = list(ptx.translate(module, [], "").values())
    module.optimize("verify")
    return reasons


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("tex.2d.v4.f32.f32 {$0, _, _, _}, [$1, {$2, $2}];", "the instruction 'tex' is not supported"),
        ("ld.shared::cluster.u32 $0, [$1];", "is not supported with '.shared::cluster'"),
        ("add.rz.f16x2 $0, $0, $0;", "'add.rz.f16x2' is not supported with '.rz'"),
        ("add.u32 $0, $0;", "'add.u32' is not supported with these operands"),
        ("mma.sp.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32 $0, $0, $0, $0, $0, 0;", "'mma.sp."),
        ("{.reg .pred p; bar.red.popc.u32 $0, 1, 64, p;}", "with a count of threads"),
        ("bar.arrive 0, 64;", "on barrier 0"),
        ("ld.local.u32 $0, [$0];", "with a 32-bit address"),
        ("mov.u32 $0, %pm0;", "the register '%pm0' is not declared"),
        ("{.reg .pred p;} @p mov.u32 $0, 1;", "the register 'p' is not declared"),
        ("{.reg .b32 r<4>; mov.b32 r4, 1;}", "the register 'r4' is not declared"),
        ("{inner:} bra inner;", "the label 'inner' must be in the same asm statement"),
        (".shared .b32 word;", "the directive '.shared' is not supported"),
        ("mov.u32 $0, 1 / 0;", "a constant expression has no value"),
        ("mov.u32 $0 1;", "'1' is unexpected"),
        ("mov.u32 $0,", "it ends too early"),
    ],
)
def test_a_refusal_names_its_cause(text, reason):
    (found,) = translated(text)
    assert reason in found


def test_any_mix_of_words_gives_valid_code_or_a_refusal():
    chance = random.Random(1)
    modifiers = (
        "lo hi wide cc sat rn rz rzi ftz relu satfinite lt and add sync idx any pack v2 shared clamp cas"
    )
    operands = ("$0", "$0", "$2", "$1", "[$1]", "7", "1.5", "{$0, $2}", "$0|p", "!p", "$0.b1", "_")
    accepted = 0
    for name in sorted(RULES) * 30:
        words = [*chance.sample(modifiers.split(), chance.choice((0, 0, 1, 1, 2)))]
        words += chance.choices(sorted(FORMATS), k=chance.choice((1, 1, 1, 2, 2, 3)))
        given = chance.choices(operands[: chance.choice((2, 6, 12))], k=chance.randrange(5))
        accepted += not translated(f".reg .pred p; {'.'.join((name, *words))} {', '.join(given)};")
    assert accepted > 50


def test_a_refusal_is_at_its_line(project):
    project.write(
        "a.cu",
        '__device__ void f() {\n  asm("wgmma.fence.sync.aligned;");\n}\n__global__ void k() { f(); }\n',
    )
    message = project.refusal("build", "-c", "a.cu")
    assert message == "a.cu:2: error: inline PTX: the instruction 'wgmma' is not supported\n"


def test_carries_and_addresses_cross_functions_that_are_kept_for_the_debugger(project):
    assert project.unwarp("run", CASES / "ptx_warps_and_memory.cu", "--reference", "-g").stdout == "PASS\n"
