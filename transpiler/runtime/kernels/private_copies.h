// Each worker's own copies of the buffers that a kernel only adds to.
#pragma once

namespace unwarp {

// Merges the calling thread's copies into their buffers, and forgets them.
void merge_private_copies();

}  // namespace unwarp
