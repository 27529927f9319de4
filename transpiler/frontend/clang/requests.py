"""Asks for kernels and variables by their C++ names, in lines that follow a source.

Each line takes an address, which instantiates a template and shows the mangled name.
"""

import os
import re
from collections.abc import Sequence

PREFIX = "__unwarp_requested_"


def line_marker(label: str) -> bytes:
    return b'#line 1 "%s"' % re.sub(rb'["\\\n\r?]', lambda found: b"\\%03o" % found[0][0], os.fsencode(label))


def split(request: str) -> tuple[str, str]:
    """Parts `scale<float>(float*, int)` into the name and the parameter list, which may be empty."""
    request, depth = request.strip(), 0
    for index in reversed(range(len(request)) if request.endswith(")") else ()):
        depth += (request[index] == ")") - (request[index] == "(")
        if depth == 0:
            return request[:index].strip(), request[index:]
    return request, ""


def _address_of(request: str) -> str:
    name, parameters = split(" ".join(request.split()))
    return f"static_cast<void (*){parameters}>(&{name})" if parameters else f"&{name}"


def appended(text: bytes, label: str, requests: Sequence[str]) -> bytes:
    """`label` is the source's name in diagnostics."""
    lines = [line_marker(label), text, b""]
    for index, request in enumerate(requests):
        lines.append(f"__device__ void* {PREFIX}{index} = (void*)".encode())
        lines += [line_marker(f'{label}["{request}"]'), os.fsencode(f"{_address_of(request)};")]
    return b"\n".join((*lines, b""))
