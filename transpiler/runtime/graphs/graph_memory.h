// What a graph's memory nodes allocate and free. All of it needs ApiLock.
#pragma once

#include "queue/streams.h"

namespace unwarp {

struct Allocation;

class GraphMemory {
 public:
  // For each node that the graph gets.
  void note(Node& node);
  bool has_nodes() const { return has_nodes_; }
  bool has_freed(const Allocation& allocation) const;
  // An allocation of the graph's, of just this size, that is freed by the time those nodes are done. As on a
  // GPU, a new node takes it, so that a captured loop needs no more memory than one round. Null if there is
  // none.
  Allocation* spare(int device, size_t bytes, const List<Node*>& after) const;

 private:
  struct Use {
    Allocation* allocation;
    Node* freed_by;
  };

  // Among the last `depth`.
  Use* find(const Allocation* allocation, size_t depth) const;

  List<Use> own_;  // their nodes keep them, and cannot be destroyed
  bool has_nodes_ = false;
};

}  // namespace unwarp
