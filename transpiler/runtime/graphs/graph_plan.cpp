#include "graphs/graph_plan.h"

#include "base/observer.h"
#include "base/system.h"

using namespace unwarp;

namespace {

struct Reset : Command {
  explicit Reset(Predicate* predicate)
      : Command(cudaGraphNodeTypeMemset, Runner::Any), predicate(predicate) {}
  void run() override { predicate->value = predicate->initial; }

  const Ref<Predicate> predicate;
};

struct Conditional : Command {
  // A loop may go on until the host says otherwise.
  explicit Conditional(const Nest& nest)
      : Command(nest.type, nest.kind == cudaGraphCondTypeWhile ? Runner::Patient : Runner::Any),
        predicate(nest.predicate),
        kind(nest.kind) {}

  void run() override {
    if (kind == cudaGraphCondTypeWhile) return loop();
    const unsigned chosen = kind == cudaGraphCondTypeIf ? !predicate->value : predicate->value;
    if (chosen < bodies.size()) bodies[chosen]->run();
  }

  void loop() {
    for (int64_t since = nanoseconds(); predicate->value && !running->device.fault(); bodies[0]->run()) {
      ApiLock lock;
      share_turn(since);
    }
  }

  const Ref<Predicate> predicate;
  const cudaGraphConditionalNodeType kind;
  List<Ref<Plan>> bodies;
};

struct Keeper : Command {
  explicit Keeper(Plan* plan) : Command(cudaGraphNodeTypeEmpty, Runner::None), plan(plan) {}

  const Ref<Plan> plan;
};

bool is_event(const Command& command) {
  return command.type == cudaGraphNodeTypeEventRecord || command.type == cudaGraphNodeTypeWaitEvent;
}

// Keeps the order in which nodes were added, as far as their edges allow.
cudaError_t sort_nodes(const Graph& graph, List<const Node*>& sorted) {
  List<size_t> waiting;
  for (const Node* node : graph.nodes) waiting.add(node->after.size() + 1);
  for (const Node* node : graph.nodes) {
    if (--waiting[node->index]) continue;
    sorted.add(node);
    for (size_t i = sorted.size() - 1; i < sorted.size(); i++)
      for (const Node* next : sorted[i]->followers)
        if (!--waiting[next->index]) sorted.add(next);
  }
  return sorted.size() == graph.nodes.size() ? cudaSuccess : fail(cudaErrorInvalidValue);
}

class Planner {
 public:
  explicit Planner(Device& device) : device_(device) { plan->sole_device = &device; }

  // The graph comes after the steps in `ends`, which then holds the steps that it ends with.
  cudaError_t add_graph(const Graph& graph, List<size_t>& ends) {
    List<const Node*> sorted;
    UNWARP_TRY(sort_nodes(graph, sorted));
    for (const auto& object : graph.user_objects) plan->user_objects.add(object);
    size_t start = add_step(device_, nullptr, ends);
    for (Predicate* predicate : graph.predicates)
      if (predicate->is_reset) start = add_step(device_, new Reset(predicate), {&start, 1});
    ends = {&start, 1};
    List<size_t> step_of;
    while (step_of.size() < sorted.size()) step_of.add(0);
    for (const Node* node : sorted) {
      List<size_t> after;
      for (const Node* earlier : node->after) after.add(step_of[earlier->index]);
      if (!after.size()) after.add(start);
      UNWARP_TRY(add_node(*node, after));
      step_of[node->index] = plan->steps.size() - 1;
      if (!node->followers.size()) ends.add(step_of[node->index]);
    }
    return cudaSuccess;
  }

  size_t add_step(Device& device, Command* command, const List<size_t>& after) {
    if (command) note(device, *command);
    plan->steps.add({&device, command, after});
    return plan->steps.size() - 1;
  }

  const Ref<Plan> plan = new Plan;

 private:
  void note(Device& device, Command& command) {
    if (command.type == cudaGraphNodeTypeMemAlloc || command.type == cudaGraphNodeTypeMemFree)
      plan->memory_commands.add(&command);
    if (command.runner > plan->runner) plan->runner = command.runner;
    has_events_ |= is_event(command);
    if (&device != &device_ || command.runner > Runner::Any || has_events_) plan->sole_device = nullptr;
  }

  cudaError_t add_node(const Node& node, List<size_t> after) {
    const Nest* nest = nest_of(node);
    Ref<Command> command = nest || !node.is_enabled ? Ref<Command>() : node.command;
    if (nest && nest->predicate) UNWARP_TRY(make_conditional(*nest, *node.device, command));
    else if (nest) UNWARP_TRY(add_graph(*nest->bodies[0], after));
    add_step(*node.device, command, after);
    return cudaSuccess;
  }

  static cudaError_t make_conditional(const Nest& nest, Device& device, Ref<Command>& command) {
    auto* conditional = new Conditional(nest);
    command = conditional;
    for (const Graph* graph : nest.bodies) {
      Planner body(device);
      List<size_t> ends;
      UNWARP_TRY(body.add_graph(*graph, ends));
      if (body.has_events_ || body.plan->memory_commands.size() || body.plan->runner > Runner::Patient)
        return fail(cudaErrorNotSupported);
      if (body.plan->runner > command->runner) command->runner = body.plan->runner;
      conditional->bodies.add(body.plan);
    }
    return cudaSuccess;
  }

  Device& device_;
  bool has_events_ = false;
};

}  // namespace

void Plan::run() {
  for (const Step& step : steps) {
    if (running->device.fault()) return;
    if (!step.command) continue;
    step.command->run();
    if (step.command->runner <= Runner::Any) continue;
    ApiLock lock;
    resume(*running);
  }
}

cudaError_t unwarp::make_plan(const Graph& graph, Device& device, Ref<Plan>& plan) {
  Planner planner(device);
  List<size_t> ends;
  UNWARP_TRY(planner.add_graph(graph, ends));
  planner.add_step(device, nullptr, ends);
  plan = planner.plan;
  return cudaSuccess;
}

void unwarp::launch_plan(Plan& plan, Stream& stream, Ref<Task>& last) {
  // One task would hide from the checker which steps may run side by side.
  const bool is_one_task = plan.sole_device == &stream.device && !observer;
  const Ref<Task> first = append(stream, is_one_task ? &plan : nullptr);
  first->follow(last);
  last = first;
  if (is_one_task) return start(*first);

  List<Ref<Task>> tasks;
  for (const Plan::Step& step : plan.steps) {
    auto* task = new Task(*step.device, step.command);
    tasks.add(task);
    if (!step.after.size()) task->follow(first);
    for (size_t earlier : step.after) task->follow(tasks[earlier]);
    if (!step.command || !is_event(*step.command)) continue;
    Event& event = *step.command->as<EventCommand>().event;
    if (step.command->type == cudaGraphNodeTypeEventRecord) event.record(*task);
    else event.refresh(), task->follow(event.task);
  }
  // It keeps the user objects until all steps are done.
  last = new Task(stream.device, new Keeper(&plan));
  last->follow(tasks.last());
  tasks.add(last);
  stream.last = last;
  start(*first);
  for (Task* task : tasks) start(*task);
}
