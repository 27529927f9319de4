"""Repairs of launches, `asm` statements and other expressions."""

import re
from collections.abc import Iterator

from unwarp.frontend.clang.repairs.complaint import Complaint, Edit, Rule
from unwarp.frontend.clang.tokens import Cursor

_ASM = (b"asm", b"__asm", b"__asm__")
_PERCENT = re.compile(rb'%%|%(?!n\d)(?=[A-Za-z_$]|"$)')
_SHIFT = b"__UNWARP_SHIFT"
_BAD_SHIFT = r"shift count (\d+ )?>= width of type|shift count is negative|negative shift count"
_LAUNCH_TYPES = (b"::dim3", b"::dim3", b"::size_t", b"::cudaStream_t")


def _type_launch_braces(complaint: Complaint) -> Iterator[Edit]:
    """k<<<{2, 3}, 32>>>  becomes  k<<< dim3{2, 3}, 32>>>"""
    for spot in complaint.spots():
        if spot.at.text != b"{" or (spot.at - 1).text not in (b"<", b","):
            continue
        opening = next((each for each in (spot.at - 1).backwards() if _is_triple(each, b"<", -1)), None)
        position = 0
        for token in (opening + 1).onwards() if opening else ():
            if token.text == b";" or (_is_triple(token, b">", 1) and (token + 3).text == b"("):
                break
            position += token.text == b","
            if token.text == b"{" and (token - 1).text in (b"<", b","):
                is_list = any(each.text == b"," for each in (token + 1).onwards())
                yield spot.before(token, b" " + _LAUNCH_TYPES[0 if is_list else min(position, 3)])


def _is_triple(token: Cursor, text: bytes, step: int) -> bool:
    return token.text == (token + step).text == (token + 2 * step).text == text


def _asm_parts(token: Cursor) -> list[Cursor]:
    """All that lies directly in the parentheses of the `asm` statement around a token."""
    for bracket in token.enclosing():
        if bracket.text == b"{":
            break
        if (bracket - 1).text in _ASM or ((bracket - 2).text in _ASM and (bracket - 1).is_word):
            return list((bracket + 1).onwards())
    return []


def _separate_operands(complaint: Complaint) -> Iterator[Edit]:
    """ "r"(a) "r"(b)  becomes  "r"(a), "r"(b)"""
    for spot in complaint.spots():
        in_operands = False
        for token in _asm_parts(spot.at):
            in_operands |= token.text in (b":", b"::")
            starts_operand = token.text.startswith(b'"') or token.position == spot.at.position
            if in_operands and starts_operand and (token - 1).text == b")" and token.text not in b"::,":
                yield spot.before(token, b", ")


def _escape_registers(complaint: Complaint) -> Iterator[Edit]:
    """%laneid  becomes  %%laneid, which clang reads as nvcc reads either."""
    for spot in complaint.spots():
        for token in _asm_parts(spot.at) or [spot.at]:
            if token.text in (b":", b"::"):
                break
            if token.text.endswith(b'"') and (escaped := _PERCENT.sub(b"%%", token.text)) != token.text:
                yield spot.instead(token, escaped)


def _add_template_keyword(complaint: Complaint) -> Iterator[Edit]:
    for spot in complaint.spots():
        if (spot.at - 1).text in (b"::", b".", b"->") and spot.at.text != b"template":
            yield spot.before(spot.at, b"template ")
            return


def _drop_own_class(complaint: Complaint) -> Iterator[Edit]:
    """struct A { int A::f(); };  becomes  struct A { int f(); };"""
    for spot in complaint.spots()[:1]:
        if (spot.at - 1).text == b"::" and (spot.at - 2).is_word:
            yield from (spot.instead(spot.at - step, b"") for step in (1, 2))


def _compare_with_null_pointer(complaint: Complaint) -> Iterator[Edit]:
    for spot in complaint.spots()[:1]:
        for token in (spot.at - 1, spot.at + 1 + ((spot.at + 1).text == b"=")):
            if token.text in (b"0", b"NULL", b"nullptr"):
                yield spot.instead(token, b"(void*)0")


def _truncate_pointer(complaint: Complaint) -> Iterator[Edit]:
    """(int)p  becomes  (int)(size_t)p, unless a template or a macro might cast other things there too."""
    for spot in complaint.spots()[:1]:
        if spot.at.in_macro or complaint.notes("in instantiation of"):
            return
        if spot.at.text == b"(":
            yield spot.after(spot.at.partner(), b"(__SIZE_TYPE__)")
        elif operand := next((each for each in spot.at.onwards() if each.text == b"("), None):
            if spot.at.text == b"reinterpret_cast":
                yield spot.instead(spot.at, b"static_cast")
            yield from (spot.after(operand, b"(__SIZE_TYPE__)("), spot.before(operand.partner(), b")"))


def _shift_as_a_gpu(complaint: Complaint) -> Iterator[Edit]:
    """1u << 32  becomes  1u << __UNWARP_SHIFT << 32, since clang folds the former to no value at all."""
    causes = [each for each in complaint.remarks if re.search(_BAD_SHIFT, each.text)]
    for spot in complaint.spots(causes[0]) if causes and complaint.sources.is_cuda else ():
        sign, following = spot.at.text, spot.at + 2
        if sign in (b"<", b">") and (spot.at + 1).text == sign and following.text not in (b"=", _SHIFT):
            yield spot.after(spot.at + 1, b" %s %s" % (_SHIFT, 2 * sign))
            return


RULES: dict[str, Rule] = {
    rf"{_BAD_SHIFT}|.*constant expression": _shift_as_a_gpu,
    r"expected expression": _type_launch_braces,
    r"expected '\)'": _separate_operands,
    r"invalid (% escape|operand number) in inline as": _escape_registers,
    r"(missing|use) 'template' keyword": _add_template_keyword,
    r"extra qualification on member": _drop_own_class,
    r"ordered comparison between pointer and zero": _compare_with_null_pointer,
    r"cast from pointer to smaller type": _truncate_pointer,
}
