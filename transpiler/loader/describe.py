"""Reads the interface of a source from its device code, and readies that code for separate compilation."""

from collections.abc import Iterator, Mapping

from unwarp.frontend import device, selection
from unwarp.frontend.clang import requests
from unwarp.frontend.llvm import debug_info
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.call_graph import CallGraph
from unwarp.frontend.llvm.debug_info import Node
from unwarp.frontend.llvm.ir import AddressSpace, Global, Linkage
from unwarp.frontend.llvm.module import Context, Module
from unwarp.frontend.llvm.source_lines import demangle
from unwarp.loader import debug_types
from unwarp.loader.interface import Interface, Parameter, Signature, Variable
from unwarp.loader.source import Source


def _signature(kernel: device.Kernel, node: Node, types: debug_types.Reader, has_pointers: bool) -> Signature:
    names = {each.number("arg"): each.text("name") for each in node.nodes("retainedNodes")}
    function_type = node.node("type")
    written = function_type.nodes("types") if function_type else []
    parameters = tuple(
        Parameter(names.get(position, ""), types.type_of(each), debug_types.spelling(each))
        for position, each in enumerate(written, 1)
    )
    name = debug_types.qualified_name(node)
    return Signature(kernel.name, name, parameters, kernel.max_threads, kernel.shared_bytes, has_pointers)


def _in_device_memory(module: Module) -> list[Global]:
    spaces = (AddressSpace.GLOBAL, AddressSpace.CONSTANT)
    return [
        each for each in module.variables if each.type.address_space in spaces and not each.is_declaration
    ]


def _open(variable: Global, is_const: bool) -> None:
    """Python may read the variable and, unless it is const, change it between any two launches."""
    api.SetComdat(variable, None)
    variable.linkage = Linkage.EXTERNAL
    api.SetExternallyInitialized(variable, not is_const)


def _named(module: Module, nodes: Mapping[str, Node]) -> Iterator[tuple[Global, Node, bool]]:
    """The variables that have a name outside functions, and whether each is const."""
    for variable in _in_device_memory(module):
        node = nodes.get(variable.name)
        if node and node.text("name") and not variable.name.startswith((requests.PREFIX, "_ZZ")):
            yield variable, node, debug_types.is_const(node.node("type"))


def _variables(
    module: Module, nodes: Mapping[str, Node], source: Source, types: debug_types.Reader
) -> Iterator[Variable]:
    """clang copies the host's constants too, so a constant counts only if device code needs its memory."""
    for variable, _, is_const in _named(module, nodes):
        if not is_const:
            _open(variable, is_const)
        else:
            api.SetComdat(variable, None)
            variable.linkage = Linkage.INTERNAL
    module.optimize("globaldce")
    for variable, node, is_const in _named(module, nodes):
        type, file = types.type_of(node.node("type")), node.node("file")
        is_ours = not is_const or (file is not None and file.text("filename") == source.label)
        if is_ours and type.size <= module.size_of(variable.value_type):
            _open(variable, is_const)
            name = debug_types.qualified_name(node.node("declaration") or node)
            if node.node("templateParams"):
                name = demangle(variable.name).replace("(anonymous namespace)::", "")
            yield Variable(variable.name, name, type, is_const)


def describe(bitcode: bytes, source: Source) -> tuple[Interface, bytes]:
    """Raises for all that the compiler refuses, so that no launch does later."""
    module = Context().parse(bitcode)
    nodes, types = debug_info.by_symbol(module), debug_types.Reader()
    if not source.options.debug:
        module.optimize("strip-nonlinetable-debuginfo")
    selection.forget_used(module)
    requested = selection.take_requests(module)
    variables = tuple(_variables(module, nodes, source, types))
    named, state = {each.symbol for each in variables}, {}
    for variable in _in_device_memory(module):
        if variable.name not in named and not api.IsGlobalConstant(variable):
            _open(variable, is_const=False)
        if variable.name in named or not api.IsGlobalConstant(variable):
            state[variable.name] = module.size_of(variable.value_type)
    ready = module.bitcode()
    kernels = device.prepare(module, source.name, source.options).kernels
    graph = CallGraph(module)
    handling = graph.handling_addresses(module)
    with_pointers = {each for each in kernels if graph.reachable({each.function_in(module)}) & handling}
    signatures = tuple(_signature(each, nodes[each.name], types, each in with_pointers) for each in kernels)
    return Interface(signatures, variables, state, requested), ready
