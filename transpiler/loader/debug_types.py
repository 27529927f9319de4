"""Turns the types in debug information into the loader's own."""

from unwarp.frontend.llvm.debug_info import Node
from unwarp.loader.interface import Array, Field, Pointer, Record, Scalar, Type

_QUALIFIERS = {"const_type": "const", "volatile_type": "volatile"}
_TRANSPARENT = ("typedef", "restrict_type", "atomic_type", *_QUALIFIERS)
_POINTERS = {"pointer_type": "*", "reference_type": "&", "rvalue_reference_type": "&&"}
_RECORDS = ("structure_type", "class_type", "union_type")
_ENCODINGS = {
    **dict.fromkeys(("signed", "signed_char"), "int"),
    **dict.fromkeys(("unsigned", "unsigned_char", "UTF"), "uint"),
    "float": "float",
}
_SMALL_FLOATS = {
    **dict.fromkeys(("__half", "c10::Half"), Scalar("float16", 2)),
    **dict.fromkeys(("__nv_bfloat16", "__bf16", "c10::BFloat16"), Scalar("bfloat16", 2)),
    **dict.fromkeys(("__nv_fp8_e4m3", "c10::Float8_e4m3fn"), Scalar("float8_e4m3fn", 1)),
    **dict.fromkeys(("__nv_fp8_e5m2", "c10::Float8_e5m2"), Scalar("float8_e5m2", 1)),
}
_BYTE = Scalar("uint8", 1)


def qualified_name(node: Node) -> str:
    """Anonymous namespaces are left out, as in C++."""
    scope = node.node("scope")
    outer = qualified_name(scope) if scope and scope.kind in ("DINamespace", "DICompositeType") else ""
    return "::".join(filter(None, (outer, node.text("name"))))


def is_const(node: Node | None) -> bool:
    while node and node.tag != "const_type" and node.tag in (*_TRANSPARENT, "array_type"):
        node = node.node("baseType")
    return node is not None and node.tag == "const_type"


def _plain(node: Node | None) -> Node | None:
    while node and node.tag in _TRANSPARENT:
        node = node.node("baseType")
    return node


def spelling(node: Node | None) -> str:
    """Close to what the source says, for messages."""
    if node is None:
        return "void"
    base = node.node("baseType")
    if node.tag in _POINTERS:
        return spelling(base) + _POINTERS[node.tag]
    if node.tag in _QUALIFIERS:
        inner, qualifier = spelling(base), _QUALIFIERS[node.tag]
        return f"{inner} {qualifier}" if inner.endswith("*") else f"{qualifier} {inner}"
    if node.tag == "array_type":
        return spelling(base) + "".join(f"[{each.number('count')}]" for each in node.nodes("elements"))
    if node.kind == "DISubroutineType":
        return "function"
    return qualified_name(node) or (spelling(base) if base else "struct")


def _opaque(name: str, size: int) -> Record:
    return Record(name, size, declared_alignment=min(size & -size, 16), fields=[_bytes_field(size)])


def _bytes_field(size: int) -> Field:
    return Field("bytes", Array(_BYTE, size), 0)


class Reader:
    """Gives one `Record` for each struct, however often it is named."""

    def __init__(self) -> None:
        self._records: dict[Node, Record] = {}

    def type_of(self, node: Node | None) -> Type:
        return self._known_type(node) or _BYTE

    def _known_type(self, written: Node | None) -> Type | None:
        node = _plain(written)
        if node is None or node.kind == "DISubroutineType":
            return None
        base, size = node.node("baseType"), node.number("size") // 8
        if small := _SMALL_FLOATS.get(qualified_name(node)):
            return small
        if node.tag in _POINTERS:
            target = _plain(base)
            is_function = target is not None and target.kind == "DISubroutineType"
            return Pointer(self._known_type(base), is_const(base), is_function)
        if node.tag == "unspecified_type":  # nullptr_t
            return Pointer(None, is_const=True)
        if node.tag == "enumeration_type":
            return self._known_type(base) or Scalar(f"int{8 * size}", size)
        if node.tag == "array_type":
            return self._array(node)
        if node.tag in _RECORDS:
            return None if "FwdDecl" in node.text("flags") else self._record(node, written)
        return self._scalar(node, size or Pointer.size)

    def _scalar(self, node: Node, size: int) -> Type:
        encoding = node.text("encoding").removeprefix("DW_ATE_")
        if encoding == "boolean":
            return Scalar("bool", 1)
        if encoding in _ENCODINGS and (size <= 8 or encoding != "float"):
            return Scalar(f"{_ENCODINGS[encoding]}{8 * size}", size, is_char=node.text("name") == "char")
        if encoding == "complex_float":
            part = Scalar(f"float{4 * size}", size // 2)
            fields = [Field("real", part, 0), Field("imag", part, part.size)]
            return self._records.setdefault(node, Record(f"complex{8 * size}", size, fields=fields))
        return self._records.setdefault(node, _opaque(node.text("name") or "opaque", size))

    def _array(self, node: Node) -> Type:
        type = self.type_of(node.node("baseType"))
        for extent in reversed(node.nodes("elements")):
            type = Array(type, extent.number("count"))
        if "DIFlagVector" not in node.text("flags"):
            return type
        size = node.number("size") // 8
        vector = Record("vector", size, declared_alignment=size, fields=[Field("lanes", type, 0)])
        return self._records.setdefault(node, vector)

    def _record(self, node: Node, written: Node | None) -> Record:
        if node in self._records:
            return self._records[node]
        named = node if node.text("name") else written
        while named and named is not node and named.tag != "typedef":
            named = named.node("baseType")
        record = self._records[node] = Record(
            qualified_name(named) if named and named.text("name") else "",
            node.number("size") // 8,
            is_union=node.tag == "union_type",
            declared_alignment=node.number("align") // 8 or 1,
        )
        self._add_fields(record, node, 0)
        return record

    def _add_fields(self, record: Record, node: Node, start: int) -> None:
        for member in node.nodes("elements"):
            base, flags = member.node("baseType"), member.text("flags")
            offset, first_bit = divmod(member.number("offset"), 8)
            record.declared_alignment = max(record.declared_alignment, member.number("align") // 8)
            if member.tag == "inheritance" and "Virtual" not in flags and (inherited := _plain(base)):
                record.declared_alignment = max(record.declared_alignment, inherited.number("align") // 8)
                self._add_fields(record, inherited, start + offset)
            elif member.tag == "member" and "StaticMember" not in flags and "Artificial" not in flags:
                bits = (first_bit, member.number("size")) if "BitField" in flags else None
                record.fields.append(Field(member.text("name"), self.type_of(base), start + offset, bits))
