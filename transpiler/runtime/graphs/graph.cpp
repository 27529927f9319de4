// The structure of graphs.
#include "graphs/graph.h"

using namespace unwarp;

namespace {

uint64_t node_count;

void connect(Node& from, Node& to) {
  from.followers.add(&to);
  to.after.add(&from);
}

void disconnect(Node& from, Node& to) {
  from.followers.remove(&to);
  to.after.remove(&from);
}

bool is_connected(Node& from, Node& to) {
  return from.followers.size() < to.after.size() ? from.followers.contains(&to) : to.after.contains(&from);
}

Command* clone_command(const Node& node) {
  const Nest* nest = nest_of(node);
  if (!nest) return node.command;
  auto* copy = new Nest(nest->type);
  copy->predicate = nest->predicate;
  copy->kind = nest->kind;
  for (const Graph* body : nest->bodies) copy->bodies.add(body->clone());
  return copy;
}

// With no array, it counts. Otherwise it fills all `count` places, with nulls after the last node.
template <class Nodes> cudaError_t list_nodes(const Nodes& found, cudaGraphNode_t* nodes, size_t* count) {
  if (!count) return fail(cudaErrorInvalidValue);
  for (size_t i = 0; nodes && i < *count; i++) nodes[i] = i < found.size() ? (Node*)found[i] : nullptr;
  if (!nodes || found.size() < *count) *count = found.size();
  return cudaSuccess;
}

// Changes all of the edges, or none.
cudaError_t set_edges(Graph* graph, Node* const* from, Node* const* to, size_t count, bool are_wanted) {
  ApiLock lock;
  UNWARP_TRY(Graph::check(graph));
  if (count && (!from || !to)) return fail(cudaErrorInvalidValue);
  if (!are_wanted && graph->memory.has_nodes()) return fail(cudaErrorNotSupported);
  for (size_t i = 0; i < count; i++) {
    Node* const ends[] = {from[i], to[i]};
    if (check_nodes(graph, ends, 2) || is_connected(*from[i], *to[i]) == are_wanted) {
      while (i--) (are_wanted ? disconnect : connect)(*from[i], *to[i]);
      return fail(cudaErrorInvalidValue);
    }
    (are_wanted ? connect : disconnect)(*from[i], *to[i]);
  }
  return cudaSuccess;
}

void print_dot(FILE* file, const Graph& graph) {
  static const char* const kNames[] = {"kernel",     "memcpy",       "memset", "host", "graph", "empty",
                                       "event wait", "event record", "",       "",     "alloc", "free",
                                       "",           "conditional"};
  for (const Node* node : graph.nodes) {
    fprintf(file, "  n%lu [label=\"%zu: %s\"];\n", node->id, node->index, kNames[node->command->type]);
    for (const Node* next : node->followers) fprintf(file, "  n%lu -> n%lu;\n", node->id, next->id);
    if (!nest_of(*node)) continue;
    fprintf(file, "  subgraph cluster_%lu {\n  label=\"in %zu\";\n", node->id, node->index);
    for (const Graph* body : nest_of(*node)->bodies) print_dot(file, *body);
    fputs("  }\n", file);
  }
}

}  // namespace

CUgraphNode_st::CUgraphNode_st(Graph& graph, Device& device, Command* command)
    : graph(graph), device(&device), command(command), index(graph.nodes.size()), id(++node_count) {}

Node* CUgraph_st::add(Device& device, Command* command, const List<Node*>& after) {
  auto* node = new Node(*this, device, command);
  nodes.add(node);
  memory.note(*node);
  for (Node* earlier : after) connect(*earlier, *node);
  return node;
}

Ref<Graph> CUgraph_st::clone() const {
  Ref<Graph> copy = new Graph;
  copy->predicates = predicates;
  copy->user_objects = user_objects;
  for (const Node* node : nodes) {
    Node* twin = copy->add(*node->device, clone_command(*node), {});
    twin->origin = node->id;
    twin->hints = node->hints;
    twin->is_enabled = node->is_enabled;
  }
  for (const Node* node : nodes)
    for (const Node* earlier : node->after) connect(*copy->nodes[earlier->index], *copy->nodes[node->index]);
  return copy;
}

Graph* CUgraph_st::give_to_program() {
  belongs_to_program = true;
  retain();
  return this;
}

Nest* unwarp::nest_of(const Node& node) {
  const cudaGraphNodeType type = node.command->type;
  return type == cudaGraphNodeTypeGraph || type == cudaGraphNodeTypeConditional ? &node.command->as<Nest>()
                                                                                : nullptr;
}

Made unwarp::make_child(Graph* graph) {
  UNWARP_TRY(Graph::check(graph));
  if (graph->memory.has_nodes()) return fail(cudaErrorNotSupported);
  auto* nest = new Nest(cudaGraphNodeTypeGraph);
  nest->bodies.add(graph->clone());
  return nest;
}

cudaError_t unwarp::check_nodes(const Graph* graph, Node* const* nodes, size_t count) {
  UNWARP_TRY(Graph::check(graph));
  if (count && !nodes) return fail(cudaErrorInvalidValue);
  AddressMap<bool> seen;
  size_t good = 0;
  while (good < count && !Node::check(nodes[good]) && &nodes[good]->graph == graph &&
         seen.insert(nodes[good], 1, true))
    good++;
  for (size_t i = 0; i < good; i++) seen.erase(nodes[i]);
  return good == count ? cudaSuccess : fail(cudaErrorInvalidValue);
}

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  ApiLock lock;
  return !graph || flags ? fail(cudaErrorInvalidValue) : answer(graph, (new Graph)->give_to_program());
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  ApiLock lock;
  UNWARP_TRY(Graph::check(graph));
  if (graph->is_being_captured) return fail(cudaErrorIllegalState);
  if (!graph->belongs_to_program) return fail(cudaErrorInvalidValue);
  graph->belongs_to_program = false;
  graph->release();
  return cudaSuccess;
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t original) {
  ApiLock lock;
  UNWARP_TRY(Graph::check(original));
  if (original->memory.has_nodes()) return fail(cudaErrorNotSupported);
  return clone ? answer(clone, original->clone()->give_to_program()) : fail(cudaErrorInvalidValue);
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* found, cudaGraphNode_t original, cudaGraph_t clone) {
  ApiLock lock;
  UNWARP_TRY(Node::check(original));
  UNWARP_TRY(Graph::check(clone));
  for (Node* node : clone->nodes)
    if (node->origin == original->id) return answer(found, node);
  return fail(cudaErrorInvalidValue);
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  ApiLock lock;
  UNWARP_TRY(Graph::check(graph));
  return list_nodes(graph->nodes, nodes, count);
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  ApiLock lock;
  UNWARP_TRY(Graph::check(graph));
  List<Node*> roots;
  for (Node* node : graph->nodes)
    if (!node->after.size()) roots.add(node);
  return list_nodes(roots, nodes, count);
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, size_t* count) {
  ApiLock lock;
  UNWARP_TRY(Graph::check(graph));
  if (!count || !from != !to) return fail(cudaErrorInvalidValue);
  List<Node*> starts, ends;
  for (Node* node : graph->nodes)
    for (Node* earlier : node->after) starts.add(earlier), ends.add(node);
  size_t room = *count;
  list_nodes(starts, from, &room);
  return list_nodes(ends, to, count);
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  ApiLock lock;
  UNWARP_TRY(Node::check(node));
  return answer(type, node->command->type);
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count) {
  ApiLock lock;
  UNWARP_TRY(Node::check(node));
  return list_nodes(node->after, nodes, count);
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count) {
  ApiLock lock;
  UNWARP_TRY(Node::check(node));
  return list_nodes(node->followers, nodes, count);
}

// A cycle is found when the graph is instantiated.
cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to, size_t count) {
  return set_edges(graph, from, to, count, true);
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                        const cudaGraphNode_t* to, size_t count) {
  return set_edges(graph, from, to, count, false);
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
  ApiLock lock;
  UNWARP_TRY(Node::check(node));
  Graph& graph = node->graph;
  if (graph.is_being_captured) return fail(cudaErrorIllegalState);
  if (graph.memory.has_nodes()) return fail(cudaErrorNotSupported);
  for (Node* earlier : node->after) earlier->followers.remove(node);
  for (Node* next : node->followers) next->after.remove(node);
  const Ref<Node> leaving = node;
  graph.nodes.remove(node);
  for (size_t i = node->index; i < graph.nodes.size(); i++) graph.nodes[i]->index = i;
  return cudaSuccess;
}

cudaError_t cudaGraphDebugDotPrint(cudaGraph_t graph, const char* path, unsigned) {
  ApiLock lock;
  UNWARP_TRY(Graph::check(graph));
  FILE* file = path ? fopen(path, "we") : nullptr;
  if (!file) return fail(path ? cudaErrorOperatingSystem : cudaErrorInvalidValue);
  fputs("digraph {\n", file);
  print_dot(file, *graph);
  fputs("}\n", file);
  return fclose(file) ? fail(cudaErrorOperatingSystem) : cudaSuccess;
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph,
                                             unsigned initial, unsigned flags) {
  ApiLock lock;
  UNWARP_TRY(Graph::check(graph));
  if (!handle || flags & ~cudaGraphCondAssignDefault) return fail(cudaErrorInvalidValue);
  auto* predicate = new Predicate;
  predicate->value = predicate->initial = initial;
  predicate->is_reset = flags;
  graph->predicates.add(predicate);
  return answer(handle, uintptr_t(&predicate->value));
}
