// Executable graphs. All of it needs ApiLock.
#pragma once

#include "graphs/graph.h"

namespace unwarp {

// Gives a new command, of the same type, to the executable graph's twin of `node`.
cudaError_t set_in_exec(cudaGraphExec_t exec, Node* node, Made made);

}  // namespace unwarp
