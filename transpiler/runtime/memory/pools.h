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

// A graph's memory has one address for good, which is put in `parameters`.
Made make_graph_allocation(cudaMemAllocNodeParams& parameters);
Made make_graph_free(void* pointer);

}  // namespace unwarp
