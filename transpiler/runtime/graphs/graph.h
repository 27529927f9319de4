// Graphs as the program builds them. All of it needs ApiLock.
#pragma once

#include "graphs/capture.h"
#include "graphs/graph_memory.h"

struct CUgraphNode_st : unwarp::Known<CUgraphNode_st> {
  CUgraphNode_st(unwarp::Graph& graph, unwarp::Device& device, unwarp::Command* command);

  unwarp::Graph& graph;
  unwarp::Device* device;
  unwarp::Ref<unwarp::Command> command;
  unwarp::Ref<unwarp::Command> shown;  // a copy of its kernel's arguments, which the program may write to
  unwarp::List<unwarp::Node*> after, followers;
  size_t index;  // among its graph's nodes
  const uint64_t id;
  uint64_t origin = 0;  // the id of the node that it is a clone of
  unwarp::Hints hints;
  bool is_enabled = true;
};

namespace unwarp {

// What a conditional node tests. Its handle is the address of `value`.
struct Predicate : Known<Predicate> {
  unsigned value, initial;
  bool is_reset;  // at each launch
};

// A child graph, or the bodies of a conditional node. Unlike other commands, it is cloned with its node.
struct Nest : Command {
  explicit Nest(cudaGraphNodeType type) : Command(type, Runner::None) {}

  List<Ref<Graph>> bodies;
  Ref<Predicate> predicate;
  cudaGraphConditionalNodeType kind = cudaGraphCondTypeIf;
};

// Null for other nodes.
Nest* nest_of(const Node& node);
Made make_child(Graph* graph);

// Fails unless there is such a graph, and these are distinct nodes of it.
cudaError_t check_nodes(const Graph* graph, Node* const* nodes, size_t count);

}  // namespace unwarp

struct CUgraph_st : unwarp::Known<CUgraph_st> {
  unwarp::Node* add(unwarp::Device& device, unwarp::Command* command,
                    const unwarp::List<unwarp::Node*>& after);
  unwarp::Ref<CUgraph_st> clone() const;
  CUgraph_st* give_to_program();

  unwarp::List<unwarp::Ref<unwarp::Node>> nodes;  // oldest first
  unwarp::List<unwarp::Ref<unwarp::Predicate>> predicates;
  unwarp::List<unwarp::Ref<CUuserObject_st>> user_objects;
  unwarp::GraphMemory memory;
  bool is_being_captured = false, belongs_to_program = false;
};
