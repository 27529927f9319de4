"""Repairs of `__host__` and `__device__`.

To nvcc, all declarations of a function are one, which runs wherever any of them says. To clang they are
overloads. nvcc also checks calls only in the device's parse, and only warns of a call to the wrong side from
a function that is for both. The macros that these rules insert are those of `unwarp/repairs.h`.
"""

from collections.abc import Iterator

from unwarp.frontend.clang.diagnostics import Remark
from unwarp.frontend.clang.repairs.complaint import Complaint, Edit, Rule, Spot, is_ours
from unwarp.frontend.clang.tokens import Cursor

_BOTH, _DEVICE, _BOTH_ON_HOST = b"__UNWARP_BOTH", b"__UNWARP_ON_DEVICE", b"__UNWARP_BOTH_FOR_HOST"
_PREFERRED = b"__UNWARP_PREFERRED"
_WRONG_SIDE = r"call to __host__ function from __(device|global)__ function"


def _name_start(name: Cursor) -> Cursor:
    """Of `A<T>::f`, given `f`."""
    while (name - 1).text in (b"::", b"~", b"##"):
        scope = name - 2
        if (name - 1).text == b"~":
            name -= 1
        elif scope.text == b">":
            name = scope.partner() - 1
        elif scope.is_word and (scope.end == (name - 1).start or (name - 1).end != name.start):
            name = scope
        else:
            return name - 1
    return name


def _mark(spot: Spot, token: Cursor, macro: bytes) -> list[Edit]:
    """Nothing if the macro is there already."""
    earlier = token - 1
    while earlier.text.startswith(b"__UNWARP_") and earlier.text != macro:
        earlier -= 1
    later = token
    while later.text.startswith(b"__UNWARP_") and later.text != macro:
        later += 1
    return [] if macro in (earlier.text, later.text) else [spot.before(token, b" %s " % macro)]


def _qualify(complaint: Complaint, declaration: Remark, macro: bytes) -> list[Edit]:
    spots = complaint.spots(declaration)
    return _mark(spots[0], _name_start(spots[0].at), macro) if spots else []


def _prefer(complaint: Complaint) -> Iterator[Edit]:
    """A program defines what its architecture lacks, and our headers have it for all. The program's wins."""
    if not (complaint.sources.is_cuda and any(map(is_ours, complaint.notes("previous")))):
        return
    for spot in complaint.spots()[:1]:
        following = list(spot.at.onwards())[1:] if spot.at.text == b"operator" else [spot.at + 1]
        parameters = next((each for each in following if each.text == b"("), None)
        if parameters:
            last = parameters.partner()
            yield from _mark(spot, last + 1 + ((last + 1).text == b"noexcept"), _PREFERRED)


def _unite(complaint: Complaint) -> Iterator[Edit]:
    """A device function with the name of one of the C library's stays an overload."""
    for earlier in complaint.notes("previous declaration"):
        if is_ours(earlier):
            yield from _prefer(complaint) if "cannot overload" in complaint.text else ()
        elif "cannot overload" in complaint.text or not complaint.is_system(earlier):
            yield from _qualify(complaint, earlier, _BOTH)
            yield from _qualify(complaint, complaint.remarks[0], _BOTH)


def _unite_destructor(complaint: Complaint) -> Iterator[Edit]:
    """clang says nothing of a destructor whose declarations differ, until it is called."""
    for destructor in complaint.notes("declared here"):
        if not complaint.is_system(destructor):
            yield from _qualify(complaint, destructor, _BOTH)


def _match_template(complaint: Complaint) -> Iterator[Edit]:
    """Tries the template's possible qualifiers in turn, on an instantiation or a specialization."""
    for template in complaint.notes("target attributes do not match"):
        own = complaint.remarks[0]
        yield from (
            _qualify(complaint, own, _DEVICE)
            or _qualify(complaint, own, _BOTH)
            or _qualify(complaint, template, _BOTH)
        )


def _mark_function(complaint: Complaint, remark: Remark, macro: bytes) -> list[Edit]:
    """Marks the function in whose body a remark lies."""
    for spot in reversed(complaint.spots(remark)):
        if first := spot.at.function():
            own = (each for each in first.statement() if each.text in (b"__host__", b"__device__", _BOTH))
            anchor = next((each for each in own if each.start < spot.at.start), first)
            return _mark(spot, anchor, macro)
    return []


def _allow_on_host(complaint: Complaint) -> Iterator[Edit]:
    """The host's parse sees other qualifiers, or other code, than the device's, which has no objection."""
    if not complaint.host_only:
        return
    is_reference = complaint.text.startswith("reference to __host__")
    for callee in complaint.notes("declared here" if is_reference else _WRONG_SIDE):
        yield from _qualify(complaint, callee, _BOTH_ON_HOST)
    if complaint.text.startswith("reference to __device__") or complaint.notes(
        "__device__ function from __host__"
    ):
        yield from _mark_function(complaint, complaint.remarks[0], _BOTH_ON_HOST)


def _leave_unused(complaint: Complaint) -> list[Edit]:
    """clang checks a function only on a side that needs its code, as none does of an unused inline one."""
    side = b"DEVICE" if complaint.text.startswith("reference to __host__") else b"HOST"
    for note in complaint.notes("in instantiation of")[-1:] if side == b"DEVICE" else ():
        # An explicit instantiation makes every member needed. What a kernel uses is instantiated anyway.
        for spot in complaint.spots(note)[:1]:
            statement = spot.at.statement()
            if (
                statement
                and statement[0].text == b"template"
                and (statement[0] + 1).text in (b"class", b"struct")
            ):
                return [spot.before(statement[0], b"__UNWARP_FOR_HOST("), spot.after(statement[-1], b")")]
    outermost = [complaint.remarks[0], *complaint.notes("^called by")][-1]
    return _mark_function(complaint, outermost, b"__UNWARP_INLINE_FOR_" + side)


RULES: dict[str, Rule] = {
    r"target-attribute based function overloads|(?!.*__global__).* function .* cannot overload __": _unite,
    r"redefinition of|functions that differ only|(static|inline) declaration of .* follows": _prefer,
    r"reference to __\w+__ function '~": _unite_destructor,
    r"no function template matches|explicit instantiation of .* does not refer": _match_template,
    r"no matching|no viable|invalid operands": _allow_on_host,
    r"reference to __\w+__ function .* in __\w+__ function": _allow_on_host,
    r"reference to __(host|device)__ .* in __host__ __device__ function": _leave_unused,
}
