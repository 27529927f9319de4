#include "graphs/graph_exec.h"

#include "graphs/graph_plan.h"
#include "memory/pools.h"

using namespace unwarp;

struct CUgraphExec_st : Counted {
  CUgraphExec_st(const Graph& original, unsigned long long flags) : flags(flags), graph(original.clone()) {
    for_each_node(*graph, [&](Node& node) { twins.insert(key(node.origin), 1, &node); });
  }
  ~CUgraphExec_st() override {
    for_each_node(*graph, [&](Node& node) { twins.erase(key(node.origin)); });
  }

  cudaError_t find_twin(const Node* node, Node*& twin) const {
    UNWARP_TRY(Node::check(node));
    Node** found = twins.find(key(node->id));
    return found ? answer(&twin, *found) : fail(cudaErrorInvalidValue);
  }

  Device& device = current_device();
  const unsigned long long flags;
  const Ref<Graph> graph;
  Ref<Plan> plan;  // null after a change
  Ref<Task> last;  // its launches never overlap

 private:
  static const void* key(uint64_t id) { return reinterpret_cast<const void*>(id); }

  template <class Visit> static void for_each_node(const Graph& graph, const Visit& visit) {
    for (Node* node : graph.nodes) {
      visit(*node);
      if (const Nest* nest = nest_of(*node))
        for (const Graph* body : nest->bodies) for_each_node(*body, visit);
    }
  }

  AddressMap<Node*> twins;  // by the id of the program's node
};

namespace {

using Exec = CUgraphExec_st;
using Outcome = cudaGraphExecUpdateResultInfo;

constexpr unsigned long long kKnownFlags = cudaGraphInstantiateFlagAutoFreeOnLaunch |
                                           cudaGraphInstantiateFlagUpload |
                                           cudaGraphInstantiateFlagUseNodePriority;

Registry<Exec, cudaErrorInvalidValue> execs;

Outcome compare(const Graph& old, const Graph& fresh);

Outcome compare(const Node& old, Node& fresh) {
  if (old.command->type != fresh.command->type) return {cudaGraphExecUpdateErrorNodeTypeChanged, &fresh};
  if (old.after.size() != fresh.after.size()) return {cudaGraphExecUpdateErrorTopologyChanged, &fresh};
  for (size_t i = 0; i < old.after.size(); i++)
    if (old.after[i]->index != fresh.after[i]->index)
      return {cudaGraphExecUpdateErrorTopologyChanged, &fresh, fresh.after[i]};
  const Nest *old_nest = nest_of(old), *nest = nest_of(fresh);
  if (!nest) return {};
  if (nest->kind != old_nest->kind || nest->bodies.size() != old_nest->bodies.size())
    return {cudaGraphExecUpdateErrorParametersChanged, &fresh};
  for (size_t i = 0; i < nest->bodies.size(); i++)
    if (const Outcome outcome = compare(*old_nest->bodies[i], *nest->bodies[i]); outcome.result)
      return outcome;
  return {};
}

// Nodes are paired by the order in which they were added.
Outcome compare(const Graph& old, const Graph& fresh) {
  if (old.nodes.size() != fresh.nodes.size()) return {cudaGraphExecUpdateErrorTopologyChanged};
  for (Node* node : fresh.nodes)
    if (const Outcome outcome = compare(*old.nodes[node->index], *node); outcome.result) return outcome;
  return {};
}

void update(Graph& old, const Graph& fresh);

// The program goes on naming nodes by those of the graph that it instantiated.
void update(Node& old, const Node& fresh) {
  old.device = fresh.device;
  Nest *old_nest = nest_of(old), *nest = nest_of(fresh);
  if (nest) old_nest->predicate = nest->predicate;
  else old.command = fresh.command;
  for (size_t i = 0; nest && i < nest->bodies.size(); i++) update(*old_nest->bodies[i], *nest->bodies[i]);
}

void update(Graph& old, const Graph& fresh) {
  old.predicates = fresh.predicates;
  old.user_objects = fresh.user_objects;
  for (const Node* node : fresh.nodes) update(*old.nodes[node->index], *node);
}

cudaError_t find_switchable(Exec* exec, Node* node, Node*& twin) {
  UNWARP_TRY(execs.check(exec));
  UNWARP_TRY(exec->find_twin(node, twin));
  return twin->command->type <= cudaGraphNodeTypeMemset ? cudaSuccess : fail(cudaErrorInvalidValue);
}

// A launch may allocate only what is not live, and free only what is.
cudaError_t pass_through_memory(const Plan& plan, bool frees_first) {
  List<Allocation*> allocated;
  for (Command* command : plan.memory_commands) {
    Allocation* memory = command->as<MemoryCommand>().allocation;
    const bool allocates = command->type == cudaGraphNodeTypeMemAlloc;
    if (allocates ? memory->is_live && !frees_first : !memory->is_live && !allocated.contains(memory))
      return fail(cudaErrorInvalidValue);
    if (allocates) allocated.add(memory);
    else allocated.remove(memory);
  }
  for (Command* command : plan.memory_commands)
    if (command->type == cudaGraphNodeTypeMemAlloc) command->as<MemoryCommand>().allocation->begin_life();
    else command->as<MemoryCommand>().allocation->end_life();
  return cudaSuccess;
}

}  // namespace

cudaError_t unwarp::set_in_exec(cudaGraphExec_t exec, Node* node, Made made) {
  Node* twin;
  UNWARP_TRY(made.error);
  UNWARP_TRY(execs.check(exec));
  UNWARP_TRY(exec->find_twin(node, twin));
  Node fresh(twin->graph, *twin->device, made.command);
  fresh.after = twin->after;
  if (compare(*twin, fresh).result) return fail(cudaErrorInvalidValue);
  update(*twin, fresh);
  exec->plan = nullptr;
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* exec, cudaGraph_t graph, unsigned long long flags) {
  return cudaGraphInstantiateWithFlags(exec, graph, flags);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* exec, cudaGraph_t graph,
                                          unsigned long long flags) {
  cudaGraphInstantiateParams parameters = {flags};
  return cudaGraphInstantiateWithParams(exec, graph, &parameters);
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* made, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* parameters) {
  ApiLock lock;
  if (!parameters) return fail(cudaErrorInvalidValue);
  auto& [flags, upload_stream, at_fault, result] = *parameters;
  at_fault = nullptr, result = cudaGraphInstantiateError;
  UNWARP_TRY(Graph::check(graph));
  if (flags & cudaGraphInstantiateFlagDeviceLaunch) return fail(cudaErrorNotSupported);
  if (!made || flags & ~kKnownFlags) return fail(cudaErrorInvalidValue);
  const Ref<Exec> exec = new Exec(*graph, flags);
  const cudaError_t error = make_plan(*exec->graph, exec->device, exec->plan);
  result = error ? cudaGraphInstantiateInvalidStructure : cudaGraphInstantiateSuccess;
  return error ? error : answer(made, execs.add(exec));
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t exec, unsigned long long* flags) {
  ApiLock lock;
  UNWARP_TRY(execs.check(exec));
  return answer(flags, exec->flags & ~cudaGraphInstantiateFlagUpload);
}

// Its launches go on.
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t exec) {
  ApiLock lock;
  return execs.remove(exec);
}

cudaError_t cudaGraphUpload(cudaGraphExec_t exec, cudaStream_t handle) {
  ApiLock lock;
  Stream* stream;
  UNWARP_TRY(execs.check(exec));
  return use_stream(handle, stream);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t handle) {
  ApiLock lock;
  Stream* stream;
  UNWARP_TRY(execs.check(exec));
  UNWARP_TRY(use_stream(handle, stream));
  if (running) return fail(cudaErrorNotPermitted);
  if (stream->capture) return submit(handle, make_child(exec->graph));
  if (!exec->plan) UNWARP_TRY(make_plan(*exec->graph, exec->device, exec->plan));
  UNWARP_TRY(pass_through_memory(*exec->plan, exec->flags & cudaGraphInstantiateFlagAutoFreeOnLaunch));
  launch_plan(*exec->plan, *stream, exec->last);
  return cudaSuccess;
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t exec, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* info) {
  ApiLock lock;
  UNWARP_TRY(execs.check(exec));
  UNWARP_TRY(Graph::check(graph));
  const Outcome outcome = compare(*exec->graph, *graph);
  if (info) *info = outcome;
  if (outcome.result) return fail(cudaErrorGraphExecUpdateFailure);
  update(*exec->graph, *graph);
  exec->plan = nullptr;
  return cudaSuccess;
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t exec, cudaGraphNode_t node, unsigned is_enabled) {
  ApiLock lock;
  Node* twin;
  UNWARP_TRY(find_switchable(exec, node, twin));
  exec->plan = nullptr;
  return answer(&twin->is_enabled, is_enabled);
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t exec, cudaGraphNode_t node, unsigned* is_enabled) {
  ApiLock lock;
  Node* twin;
  UNWARP_TRY(find_switchable(exec, node, twin));
  return answer(is_enabled, twin->is_enabled);
}
