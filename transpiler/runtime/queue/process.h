// What becomes of work in flight when the process forks or exits. Both need ApiLock.
#pragma once

namespace unwarp {

void watch_forks();
void watch_exit();

}  // namespace unwarp
