// The algorithms behind Thrust and CUB are kernels, since they call the user's device code. None waits for
// another block: what one chunk needs from the others, it gets in a later launch. Chunks depend on the size
// of the input alone, so results do not depend on the number of threads.
#pragma once

#include <cuda_runtime.h>

#include <type_traits>

// A function of the algorithm's, which owns copies of what it uses. The user's functors need not be const.
#define __UNWARP_STEP(...) [=] __device__(__VA_ARGS__) mutable

namespace __unwarp::algorithms {

typedef long long Index;
struct Nothing {};

// What one task takes on, where a task is cheap.
constexpr Index kChunk = 4096;

constexpr Index lesser(Index a, Index b) { return a < b ? a : b; }
constexpr Index parts_of(Index count, Index size) { return count > 0 ? (count - 1) / size + 1 : 0; }

#ifdef __CUDACC__
template <int Threads, class Body> static __global__ void kernel(Body body) {
  body(Index(blockIdx.x), int(threadIdx.x));
}
#endif

// An algorithm runs twice. The first time, without memory, it launches nothing and only adds up its needs.
class Job {
 public:
  Job() = default;
  Job(cudaStream_t stream, void* memory) : stream_(stream), memory_((char*)memory), is_running_(true) {}

  size_t bytes() const { return used_ ? used_ + kAlignment : 0; }
  cudaError_t error() const { return error_; }

  template <class T> T* take(Index count) {
    char* const start = is_running_ ? memory_ + (-size_t(memory_) % kAlignment) + used_ : nullptr;
    used_ += parts_of(count * sizeof(T), kAlignment) * kAlignment;
    return (T*)start;
  }

  // Calls `body(block, thread)`.
  template <int Threads, class Body> void launch(Index blocks, Body body) {
    if (!is_running_ || error_ || blocks <= 0) return;
#ifdef __CUDACC__
    kernel<Threads><<<unsigned(blocks), Threads, 0, stream_>>>(body);
    error_ = cudaPeekAtLastError();
#else
    // A host compiler makes no kernels, but device memory is within its reach.
    if ((error_ = cudaStreamSynchronize(stream_))) return;
    for (Index i = 0; i < blocks * Threads; ++i) Body(body).operator()(i / Threads, int(i % Threads));
#endif
  }

  // Calls `body(i)` for each item, in vector lanes.
  template <class Body> void items(Index count, Body body) {
    constexpr int kThreads = 256;
    launch<kThreads>(parts_of(count, kThreads), __UNWARP_STEP(Index block, int thread) {
      if (const Index i = block * kThreads + thread; i < count) body(i);
    });
  }

  // Calls `body(task, phase)` for each task, as serial code. All the phases of an algorithm share one kernel.
  template <class Body> void tasks(Index count, Index phase, Body body) {
    launch<1>(count, __UNWARP_STEP(Index task, int) { body(task, phase); });
  }

  void copy_bytes(void* to, const void* from, size_t bytes) {
    if (is_running_ && !error_ && bytes && to != from)
      error_ = cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_);
  }

 private:
  static constexpr size_t kAlignment = 256;
  cudaStream_t stream_ = nullptr;
  char* memory_ = nullptr;
  size_t used_ = 0;
  bool is_running_ = false;
  cudaError_t error_ = cudaSuccess;
};

template <class From, class To> constexpr bool kCopiesAsBytes = false;
template <class T, class U>
constexpr bool kCopiesAsBytes<T*, U*> =
    std::is_same_v<std::remove_const_t<T>, U> && std::is_trivially_copyable_v<U>;

template <class From, class To> void copy(Job& job, Index count, From from, To to) {
  if constexpr (kCopiesAsBytes<From, To>) job.copy_bytes(to, from, count * sizeof *to);
  else job.items(count, __UNWARP_STEP(Index i) { *(to + i) = *(from + i); });
}

// Reads item i as a T, which also turns a proxy into a value.
template <class T, class Iterator> struct Reader {
  Iterator first;
  __device__ T operator()(Index i) { return static_cast<T>(*(first + i)); }
};
template <class T, class Iterator> Reader<T, Iterator> reader(Iterator first) { return {first}; }

// A copy of the items, for an algorithm that overwrites them.
template <class T, class Iterator> T* saved(Job& job, Index count, Iterator first) {
  T* const kept = job.take<T>(count);
  if constexpr (std::is_pointer_v<Iterator>) algorithms::copy(job, count, first, kept);
  else job.items(count, __UNWARP_STEP(Index i) { kept[i] = static_cast<T>(*(first + i)); });
  return kept;
}

}  // namespace __unwarp::algorithms
