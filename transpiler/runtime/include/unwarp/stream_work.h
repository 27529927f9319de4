// How a library gives work to a stream. The work runs in its turn, with the device's arithmetic and every
// core. Runtime calls that it makes, such as launches and copies, take effect at once. It must not throw.
#pragma once

#include "../cuda_runtime_api.h"

// Calls `run(work)` any number of times, since a graph may capture it, and at last `destroy(work)`.
extern "C" cudaError_t __unwarp_enqueue(cudaStream_t stream, void (*run)(void*), void (*destroy)(void*),
                                        void* work);
// The same for work that waits for other streams or processes. It has a thread to itself, and takes no turn.
extern "C" cudaError_t __unwarp_enqueue_wait(cudaStream_t stream, void (*run)(void*), void (*destroy)(void*),
                                             void* work);
// Calls `run(work)` once, on this thread. Like any wait, it is refused while the stream is being captured.
extern "C" cudaError_t __unwarp_run_in_turn(cudaStream_t stream, void (*run)(void*), void* work);

namespace __unwarp {

// `work` is copied, and may run after the call has returned: it must own all that it reads from the host.
template <class Work> cudaError_t enqueue(cudaStream_t stream, const Work& work) {
  return __unwarp_enqueue(
      stream, [](void* own) { (*static_cast<Work*>(own))(); },
      [](void* own) { delete static_cast<Work*>(own); }, new Work(work));
}

// For a call that gives its result to the host. `work` has run when this returns, unless it fails.
template <class Work> cudaError_t run_in_turn(cudaStream_t stream, Work work) {
  return __unwarp_run_in_turn(stream, [](void* own) { (*static_cast<Work*>(own))(); }, &work);
}

}  // namespace __unwarp
