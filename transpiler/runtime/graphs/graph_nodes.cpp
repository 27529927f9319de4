// Adds nodes to graphs, and reads and changes their parameters.
#include "memory/copies.h"
#include "graphs/graph_exec.h"
#include "kernels/launch.h"
#include "memory/pools.h"

using namespace unwarp;

namespace {

constexpr unsigned kMostBodies = 1 << 16;

Made make_kernel(const cudaKernelNodeParams* launch) {
  return launch ? make_launch(*launch) : fail(cudaErrorInvalidValue);
}

Made make_host(const cudaHostNodeParams* call) {
  return call && call->fn ? Made(new HostCommand(*call)) : fail(cudaErrorInvalidValue);
}

Made make_event(cudaGraphNodeType type, cudaEvent_t event) {
  return check_event(event) ? fail(cudaErrorInvalidValue) : Made(new EventCommand(type, event));
}

Made make_empty() { return new Command(cudaGraphNodeTypeEmpty, Runner::None); }

// The program is told of the bodies, which start empty.
Made make_conditional(cudaConditionalNodeParams& parameters) {
  Predicate* predicate = Predicate::containing(reinterpret_cast<void*>(parameters.handle));
  const unsigned most[] = {2, 1, kMostBodies};
  if (!predicate || unsigned(parameters.type) > cudaGraphCondTypeSwitch ||
      parameters.size - 1 >= most[parameters.type])
    return fail(cudaErrorInvalidValue);
  auto* nest = new Nest(cudaGraphNodeTypeConditional);
  nest->predicate = predicate;
  nest->kind = parameters.type;
  while (nest->bodies.size() < parameters.size) nest->bodies.add(new Graph);
  static_assert(sizeof(Ref<Graph>) == sizeof(cudaGraph_t));
  parameters.phGraph_out = reinterpret_cast<cudaGraph_t*>(nest->bodies.begin());
  return nest;
}

// Memory nodes can be added to a graph, and not changed.
Made make_any(cudaGraphNodeParams* p, const Graph* graph = nullptr, const List<Node*>& after = {}) {
  switch (p ? p->type : cudaGraphNodeTypeCount) {
    case cudaGraphNodeTypeKernel: return make_launch(p->kernel);
    case cudaGraphNodeTypeMemcpy: return make_copy(&p->memcpy.copyParams);
    case cudaGraphNodeTypeMemset: return make_fill(&p->memset);
    case cudaGraphNodeTypeHost: return make_host(&p->host);
    case cudaGraphNodeTypeGraph: return make_child(p->graph.graph);
    case cudaGraphNodeTypeEmpty: return make_empty();
    case cudaGraphNodeTypeWaitEvent: return make_event(p->type, p->eventWait.event);
    case cudaGraphNodeTypeEventRecord: return make_event(p->type, p->eventRecord.event);
    case cudaGraphNodeTypeMemAlloc:
      return graph ? make_graph_allocation(p->alloc, *graph, after) : fail(cudaErrorInvalidValue);
    case cudaGraphNodeTypeMemFree:
      return graph ? make_graph_free(p->free.dptr, *graph) : fail(cudaErrorInvalidValue);
    case cudaGraphNodeTypeConditional: return make_conditional(p->conditional);
    default: return fail(cudaErrorInvalidValue);
  }
}

cudaError_t add(cudaGraphNode_t* node, Graph* graph, Node* const* after, size_t count, Made made) {
  UNWARP_TRY(made.error);
  return answer(node, graph->add(current_device(), made.command, {after, count}));
}

cudaError_t check_type(const Node* node, cudaGraphNodeType type) {
  UNWARP_TRY(Node::check(node));
  return node->command->type == type ? cudaSuccess : fail(cudaErrorInvalidValue);
}

cudaError_t set(Node* node, Made made) {
  UNWARP_TRY(made.error);
  UNWARP_TRY(check_type(node, made.command->type));
  return answer(&node->command, made.command);
}

// Programs write to what they are shown, and go on using it after they have set the node's parameters. The
// command itself may be a queued launch's too.
void** show_arguments(Node& node, const KernelCommand& command) {
  if (node.shown && &node.shown->as<KernelCommand>().kernel == &command.kernel)
    node.shown->as<KernelCommand>().copy_arguments(command.launch.arguments);
  else node.shown = new KernelCommand(command.address, command.kernel, command.version, command.launch);
  return node.shown->as<KernelCommand>().launch.arguments;
}

// `read` takes a command of the node's type.
template <class Derived, class T, class Read>
cudaError_t get(const Node* node, cudaGraphNodeType type, T* destination, Read read) {
  ApiLock lock;
  UNWARP_TRY(check_type(node, type));
  auto* command = dynamic_cast<Derived*>(static_cast<Command*>(node->command));
  return command ? answer(destination, read(*command)) : fail(cudaErrorInvalidDeviceFunction);
}

}  // namespace

#define UNWARP_ADD(Name, made, ...)                                                                      \
  cudaError_t cudaGraphAdd##Name(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, \
                                 size_t count, ##__VA_ARGS__) {                                          \
    ApiLock lock;                                                                                        \
    UNWARP_TRY(node ? check_nodes(graph, after, count) : fail(cudaErrorInvalidValue));                   \
    return add(node, graph, after, count, made);                                                         \
  }
#define UNWARP_SET_IN_EXEC(Setter, made, ...)                                                  \
  cudaError_t cudaGraphExec##Setter(cudaGraphExec_t exec, cudaGraphNode_t node, __VA_ARGS__) { \
    ApiLock lock;                                                                              \
    return set_in_exec(exec, node, made);                                                      \
  }
#define UNWARP_SET(Setter, made, ...)                                \
  UNWARP_SET_IN_EXEC(Setter, made, __VA_ARGS__)                      \
  cudaError_t cudaGraph##Setter(cudaGraphNode_t node, __VA_ARGS__) { \
    ApiLock lock;                                                    \
    return set(node, made);                                          \
  }
// The three calls that take one kind of parameters.
#define UNWARP_NODE(Name, Setter, made, ...) \
  UNWARP_ADD(Name, made, __VA_ARGS__) UNWARP_SET(Setter, made, __VA_ARGS__)

UNWARP_ADD(Node, make_any(parameters, graph, {after, count}), cudaGraphNodeParams* parameters)
UNWARP_SET(NodeSetParams, make_any(parameters), cudaGraphNodeParams* parameters)
UNWARP_NODE(KernelNode, KernelNodeSetParams, make_kernel(launch), const cudaKernelNodeParams* launch)
UNWARP_NODE(MemcpyNode, MemcpyNodeSetParams, make_copy(copy), const cudaMemcpy3DParms* copy)
UNWARP_NODE(MemcpyNode1D, MemcpyNodeSetParams1D, make_copy(to, from, bytes, kind),  //
            void* to, const void* from, size_t bytes, cudaMemcpyKind kind)
UNWARP_NODE(MemcpyNodeToSymbol, MemcpyNodeSetParamsToSymbol,
            make_copy_to_symbol(to, from, bytes, offset, kind), const void* to, const void* from,
            size_t bytes, size_t offset, cudaMemcpyKind kind)
UNWARP_NODE(MemcpyNodeFromSymbol, MemcpyNodeSetParamsFromSymbol,
            make_copy_from_symbol(to, from, bytes, offset, kind),  //
            void* to, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind)
UNWARP_NODE(MemsetNode, MemsetNodeSetParams, make_fill(fill), const cudaMemsetParams* fill)
UNWARP_NODE(HostNode, HostNodeSetParams, make_host(call), const cudaHostNodeParams* call)
UNWARP_NODE(EventRecordNode, EventRecordNodeSetEvent, make_event(cudaGraphNodeTypeEventRecord, event),
            cudaEvent_t event)
UNWARP_NODE(EventWaitNode, EventWaitNodeSetEvent, make_event(cudaGraphNodeTypeWaitEvent, event),
            cudaEvent_t event)
UNWARP_ADD(ChildGraphNode, make_child(child), cudaGraph_t child)
UNWARP_SET_IN_EXEC(ChildGraphNodeSetParams, make_child(child), cudaGraph_t child)
UNWARP_ADD(EmptyNode, make_empty())
UNWARP_ADD(MemAllocNode,
           parameters ? make_graph_allocation(*parameters, *graph, {after, count})
                      : fail(cudaErrorInvalidValue),
           cudaMemAllocNodeParams* parameters)
UNWARP_ADD(MemFreeNode, make_graph_free(pointer, *graph), void* pointer)

// As with CUDA's own libraries, the kernels of a library call cannot be read.
cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* parameters) {
  return get<KernelCommand>(node, cudaGraphNodeTypeKernel, parameters, [=](KernelCommand& command) {
    const Launch& launch = command.launch;
    const dim3 grid(launch.grid[0], launch.grid[1], launch.grid[2]);
    const dim3 block(launch.block[0], launch.block[1], launch.block[2]);
    return cudaKernelNodeParams{const_cast<void*>(command.address), grid, block, launch.dynamic_shared_bytes,
                                show_arguments(*node, command)};
  });
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* parameters) {
  return get<CopyCommand>(node, cudaGraphNodeTypeMemcpy, parameters,
                          [](auto& copy) { return copy.description; });
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* parameters) {
  return get<FillCommand>(node, cudaGraphNodeTypeMemset, parameters, [](FillCommand& fill) {
    return cudaMemsetParams{fill.to.start,
                            fill.to.row_pitch,
                            fill.value,
                            fill.element_bytes,
                            fill.extent.width / fill.element_bytes,
                            fill.extent.height};
  });
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* parameters) {
  return get<HostCommand>(node, cudaGraphNodeTypeHost, parameters, [](auto& host) { return host.call; });
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* child) {
  return get<Nest>(node, cudaGraphNodeTypeGraph, child, [](Nest& nest) { return nest.bodies[0]; });
}

cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return get<EventCommand>(node, cudaGraphNodeTypeEventRecord, event,
                           [](auto& command) { return command.event; });
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return get<EventCommand>(node, cudaGraphNodeTypeWaitEvent, event,
                           [](auto& command) { return command.event; });
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, cudaMemAllocNodeParams* parameters) {
  return get<MemoryCommand>(node, cudaGraphNodeTypeMemAlloc, parameters, [](MemoryCommand& command) {
    const Allocation& memory = *command.allocation;
    const cudaMemLocation location = {cudaMemLocationTypeDevice, memory.context->device.ordinal};
    return cudaMemAllocNodeParams{{cudaMemAllocationTypePinned, cudaMemHandleTypeNone, location},
                                  nullptr,
                                  0,
                                  memory.bytes,
                                  memory.start};
  });
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* pointer) {
  return get<MemoryCommand>(node, cudaGraphNodeTypeMemFree, static_cast<void**>(pointer),
                            [](MemoryCommand& command) { return command.allocation->start; });
}

cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                            cudaKernelNodeAttrValue* value) {
  ApiLock lock;
  UNWARP_TRY(check_type(node, cudaGraphNodeTypeKernel));
  return node->hints.get(id, value);
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                            const cudaKernelNodeAttrValue* value) {
  ApiLock lock;
  UNWARP_TRY(check_type(node, cudaGraphNodeTypeKernel));
  return node->hints.set(id, value);
}

cudaError_t cudaGraphKernelNodeCopyAttributes(cudaGraphNode_t to, cudaGraphNode_t from) {
  ApiLock lock;
  UNWARP_TRY(check_type(to, cudaGraphNodeTypeKernel));
  UNWARP_TRY(check_type(from, cudaGraphNodeTypeKernel));
  return answer(&to->hints, from->hints);
}
