#include "graphs/graph_memory.h"

#include "graphs/graph.h"
#include "memory/pools.h"

using namespace unwarp;

namespace {

// A new node looks no further back for memory, so that a large graph takes linear time.
constexpr size_t kRecent = 256, kMostTries = 8;

// It follows no edge from a later node than `first`'s to an earlier one, and so may miss a path.
bool leads_to(const Node& first, List<Node*> pending) {
  List<bool> seen;
  while (pending.size()) {
    const Node& node = *pending.last();
    pending.remove_last();
    if (&node == &first) return true;
    if (node.index < first.index) continue;
    while (seen.size() <= node.index - first.index) seen.add(false);
    if (seen[node.index - first.index]) continue;
    seen[node.index - first.index] = true;
    for (Node* earlier : node.after) pending.add(earlier);
  }
  return false;
}

}  // namespace

GraphMemory::Use* GraphMemory::find(const Allocation* allocation, size_t depth) const {
  for (size_t i = own_.size(); i-- && depth--;)
    if (own_[i].allocation == allocation) return &own_[i];
  return nullptr;
}

void GraphMemory::note(Node& node) {
  const bool allocates = node.command->type == cudaGraphNodeTypeMemAlloc;
  if (!allocates && node.command->type != cudaGraphNodeTypeMemFree) return;
  has_nodes_ = true;
  Allocation* allocation = node.command->as<MemoryCommand>().allocation;
  if (Use* use = find(allocation, allocates ? kRecent : SIZE_MAX))
    use->freed_by = allocates ? nullptr : &node;
  else if (allocates) own_.add({allocation, nullptr});
}

bool GraphMemory::has_freed(const Allocation& allocation) const {
  const Use* use = find(&allocation, SIZE_MAX);
  return use && use->freed_by;
}

Allocation* GraphMemory::spare(int device, size_t bytes, const List<Node*>& after) const {
  for (size_t i = own_.size(), tries = 0; i-- && own_.size() - i <= kRecent && tries < kMostTries;) {
    const auto [allocation, freed_by] = own_[i];
    if (!freed_by || allocation->bytes != bytes || allocation->context->device.ordinal != device) continue;
    if (leads_to(*freed_by, after)) return allocation;
    tries++;
  }
  return nullptr;
}
