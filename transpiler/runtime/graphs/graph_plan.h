// What a launch of a graph does. All of it needs ApiLock.
#pragma once

#include "graphs/graph.h"

namespace unwarp {

// A graph's commands, with those of its child graphs, each after all that it depends on. It never changes, so
// an update leaves earlier launches alone.
struct Plan : Command {
  struct Step {
    Device* device;
    Ref<Command> command;  // null where it only orders others
    List<size_t> after;
  };

  Plan() : Command(cudaGraphNodeTypeGraph, Runner::Any) {}
  // One step after another.
  void run() override;

  List<Step> steps;
  List<Ref<Command>> memory_commands;
  List<Ref<CUuserObject_st>> user_objects;
  // The device of all steps, if none needs a task of its own. Then the plan can run as one command.
  Device* sole_device = nullptr;
};

// Fails for a cycle, and for a conditional node whose body holds what none may.
cudaError_t make_plan(const Graph& graph, Device& device, Ref<Plan>& plan);

// Puts the plan's tasks in a stream, after `last`, which becomes the last of them.
void launch_plan(Plan& plan, Stream& stream, Ref<Task>& last);

}  // namespace unwarp
