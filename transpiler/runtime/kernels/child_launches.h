// Work that kernels launch. It runs when its parent has ended, one piece after another, which satisfies every
// order that streams and events in device code can ask for.
#pragma once

#include "queue/queue.h"

namespace unwarp {

// Runs what the kernel that has just ended gave to the running task, and all that this launches in turn.
void run_children();

}  // namespace unwarp
