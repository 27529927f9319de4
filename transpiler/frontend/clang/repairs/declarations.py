"""Repairs of variables' declarations."""

from collections.abc import Iterator

from unwarp.frontend.clang.repairs.complaint import Complaint, Edit, Rule, Spot
from unwarp.frontend.clang.tokens import Cursor

_OUR_SCOPE = "__unwarp_names::"
_COPY_ELEMENTS = (
    b"; for (__SIZE_TYPE__ __i = 0; __i < sizeof ARRAY / sizeof *ARRAY; __i++)"
    b" if (__i < sizeof __given / sizeof *__given) ARRAY[__i] = __given[__i]; else ARRAY[__i] = {};"
    b" nullptr; })"
)


def _names(statement: list[Cursor]) -> list[Cursor]:
    """What a declaration of plain variables and arrays declares."""
    found, angles = [], 0
    for token in statement:
        angles += (token.text == b"<") - (token.text == b">")
        if token.is_word and not angles and (token + 1).text in (b"[", b",", b";", b""):
            found.append(token)
    return found


def _derived(name: Cursor, prefix: bytes) -> bytes:
    """In a macro the name may be a parameter."""
    return prefix + b"##" * name.in_macro + name.text


def _declarators(complaint: Complaint) -> Iterator[Spot]:
    for spot in complaint.spots():
        yield from [Spot(*use) for use in complaint.sources.parameter_uses(spot.at)] or [spot]


def _leave_unconstructed(complaint: Complaint) -> Iterator[Edit]:
    """__shared__ T a[8];  becomes  struct S { T a[8]; }; __shared__ Raw<S> raw; auto& a = raw.value.a;"""
    for spot in _declarators(complaint):
        statement = spot.at.statement()
        names = _names(statement)
        if spot.at.position not in [name.position for name in names] or len(statement) < 3:
            continue
        if any(token.text in (b"=", b"{") for token in statement):
            return
        record, raw = _derived(names[0], b"__unwarp_fields_"), _derived(names[0], b"__unwarp_raw_")
        yield spot.before(statement[0], b"__UNWARP_BEGIN_FIELDS struct %s { " % record)
        yield from (
            spot.instead(token, b" ") for token in statement if token.text in (b"static", b"__device__")
        )
        aliases = (b"; __UNWARP_ALIAS %s = %s.value.%s" % (name.text, raw, name.text) for name in names)
        storage = b"; }; __UNWARP_END_FIELDS static __shared__ ::__unwarp::Raw<%s> %s" % (record, raw)
        yield spot.after(
            statement[-1].partner() if statement[-1].text in b"[(" else statement[-1],
            storage + b"".join(aliases),
        )
        return


def _unsize_extern_shared(complaint: Complaint) -> Iterator[Edit]:
    """Whatever its type, the variable lies at the start of dynamic shared memory."""
    for spot in complaint.spots():
        statement = spot.at.statement()
        if not any(token.text == b"extern" for token in statement):
            continue
        for name in _names(statement):
            bound = name + 1
            if bound.text == b"[":
                inside = range(1, bound.partner().position - bound.position)
                yield from (spot.instead(bound + step, b"") for step in inside)
            elif name.position == statement[-1].position:
                array = _derived(name, b"__unwarp_array_")
                yield spot.instead(name, b"%s[]; __UNWARP_ALIAS %s = *%s" % (array, name.text, array))
        return


def _drop_device_from_shared(complaint: Complaint) -> Iterator[Edit]:
    for spot in complaint.spots():
        if spot.at.text == b"__device__" and any(each.text == b"__shared__" for each in spot.at.statement()):
            yield spot.instead(spot.at, b"")


def _fill_variable_array(complaint: Complaint) -> Iterator[Edit]:
    """int a[n] = {1};  becomes  int a[n], *filled = ({ a loop over the elements; nullptr; });"""
    for spot in complaint.spots():
        bound = next(spot.at.enclosing(), spot.at)
        start = bound - 1 if bound.text == b"[" else spot.at
        name = next((each for each in start.backwards() if each.is_word), None)
        rest = list((name + 1).onwards()) if name else []
        first = next((each for each in rest if each.text not in (b"[", b"=")), None)
        if not (name and first and rest[0].text == b"[" and first.text.startswith((b"{", b'"'))):
            continue
        last = first.partner() if first.text == b"{" else first
        values = [(first + step).text for step in range(last.position - first.position + 1)]
        if rest[1].text == b"[" and (b"0" not in values or set(values) - {b"{", b"}", b",", b"0"}):
            return
        if (first - 1).text == b"=":
            yield spot.instead(first - 1, b"")
        carrier = b", *%s __attribute__((unused)) = ({ " % _derived(name, b"__unwarp_filled_")
        if rest[1].text != b"[":
            yield spot.before(
                first, carrier + b"__typeof__(*%s) __given[%s] = " % (name.text, b"1" * (len(values) == 2))
            )
            yield spot.after(last, _COPY_ELEMENTS.replace(b"ARRAY", name.text))
        else:
            yield spot.before(
                first, carrier + b"__builtin_memset(%s, 0, sizeof %s); " % (name.text, name.text)
            )
            yield from (spot.instead(first + step, b"") for step in range(len(values)))
            yield spot.after(last, b"nullptr; })")
        return


def _assign_after_declaring(complaint: Complaint) -> Iterator[Edit]:
    """case 0: int n = 1;  becomes  case 0: int n; n = 1;"""
    for note in complaint.notes("jump bypasses variable initialization"):
        for spot in complaint.spots(note)[:1]:
            name, statement = spot.at, spot.at.statement()
            head = [each for each in statement if each.position < name.position]
            words = {each.text for each in statement}
            if (name + 1).text != b"=" or words & {b",", b"auto", b"constexpr"} or (name - 1).text == b"&":
                continue
            for token in reversed(head):
                if token.text in (b"*", b">", b":"):
                    break
                if token.text == b"const":
                    yield spot.instead(token, b"")
            yield spot.after(name, b"; " + name.text)


def _prefer_own_name(complaint: Complaint) -> Iterator[Edit]:
    """A name of ours that a program may define for itself is in a namespace, and the program's is meant."""
    names = [note.text.split("'")[1] for note in complaint.notes("candidate found by name lookup")]
    others = [name for name in names if not name.startswith(_OUR_SCOPE)]
    if len(others) != 1 or len(names) == 1:
        return
    scope, _, name = others[0].rpartition("::")
    for spot in complaint.spots():
        if spot.at.text == name.encode() and (spot.at - 1).text != b"::":
            yield spot.before(spot.at, f" {scope}::".encode())


RULES: dict[str, Rule] = {
    r"initialization is not supported for __shared__": _leave_unconstructed,
    r"__shared__ variable .* cannot be 'extern'": _unsize_extern_shared,
    r"__constant__, __device__, and __managed__ are not allowed on non-static": _drop_device_from_shared,
    r"variable-sized object may not be initialized": _fill_variable_array,
    r"cannot jump from switch statement": _assign_after_declaring,
    r"reference to .* is ambiguous": _prefer_own_name,
}
