// What CUB's device-wide calls share. They run on the same algorithms as Thrust's, in the caller's spare
// memory.
#pragma once

#include <cub/config.cuh>
#include <cub/thread/thread_operators.cuh>
#include <cub/util_type.cuh>

#include <cuda/std/__functional/invoke.h>
#include <thrust/type_traits/unwrap_contiguous_iterator.h>
#include <unwarp/algorithms/job.h>

// The first and the last parameters of a call, and its body. The very last once asked for a wait after each
// launch.
#define __UNWARP_CUB_MEMORY void *memory, size_t &bytes
#define __UNWARP_CUB_STREAM cudaStream_t stream = nullptr, bool = false
#define __UNWARP_CUB_RUN(...) \
  return on_cpu::call(memory, bytes, stream, [&](on_cpu::Job& job) { __VA_ARGS__; })

CUB_NAMESPACE_BEGIN
namespace on_cpu {

using namespace ::__unwarp::algorithms;
template <class Iterator> using Value = typename ::cuda::std::iterator_traits<Iterator>::value_type;
// An output that only takes values has no type of its own.
template <class Out, class Otherwise> using Output = detail::non_void_value_t<Out, Otherwise>;
template <class Op, class In, class Initial = In> using Total = ::cuda::std::__accumulator_t<Op, In, Initial>;

template <class Iterator> auto raw(Iterator iterator) {
  return THRUST_NS_QUALIFIER::try_unwrap_contiguous_iterator(iterator);
}
template <class Iterator> auto read(Iterator first) { return on_cpu::reader<Value<Iterator>>(first); }

// Without memory, a call only says how much it needs. What is enough on a GPU may be too little here, as when a
// program asks once for several algorithms, so a call that is given too little finds its own.
template <class Algorithm>
cudaError_t call(void* memory, size_t& bytes, cudaStream_t stream, Algorithm algorithm) {
  Job needs;
  algorithm(needs);
  if (!memory) return bytes = needs.bytes() + 1, cudaSuccess;
  const bool is_short = bytes < needs.bytes();
  if (is_short)
    if (const cudaError_t error = cudaMallocAsync(&memory, needs.bytes(), stream)) return error;
  Job job(stream, memory);
  algorithm(job);
  if (is_short) cudaFreeAsync(memory, stream);
  return job.error();
}

// Calls `body(segment, begin, end)`. Small segments share a task.
template <class Begins, class Ends, class Body>
void each_segment(Job& job, Index count, Begins begins, Ends ends, Body body) {
  const Index group = parts_of(count, 1024);
  job.tasks(
      parts_of(count, group), 0, __UNWARP_STEP(Index task, Index) {
        for (Index i = task * group; i < lesser((task + 1) * group, count); ++i)
          body(i, Index(*(begins + i)), Index(*(ends + i)));
      });
}

}  // namespace on_cpu
CUB_NAMESPACE_END
