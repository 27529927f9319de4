// Allocation in stream order, from pools and in graphs. All of it needs ApiLock.
#pragma once

#include "memory/allocation.h"
#include "queue/queue.h"

namespace unwarp {

// Where an allocation begins or ends in a stream or a graph. It keeps the memory until it is done.
struct MemoryCommand : Command {
  MemoryCommand(cudaGraphNodeType type, Allocation* allocation)
      : Command(type, Runner::None), allocation(allocation) {}

  const Ref<Allocation> allocation;
};

// For a node of `graph` that comes `after` those. Its memory has one address for good, which is put in
// `parameters`.
Made make_graph_allocation(cudaMemAllocNodeParams& parameters, const CUgraph_st& graph,
                           const List<CUgraphNode_st*>& after);
Made make_graph_free(void* pointer, const CUgraph_st& graph);

}  // namespace unwarp
