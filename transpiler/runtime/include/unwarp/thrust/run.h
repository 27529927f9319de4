// Runs one of our algorithms under a policy of Thrust's, which gives the stream and the spare memory.
#pragma once

#include <thrust/detail/raw_reference_cast.h>
#include <thrust/detail/temporary_buffer.h>
#include <thrust/iterator/iterator_traits.h>
#include <thrust/type_traits/unwrap_contiguous_iterator.h>
#include <unwarp/algorithms/job.h>
#include <unwarp/thrust/values.h>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::on_cpu {

namespace engine = ::__unwarp::algorithms;
using ::cuda::std::pair;
using engine::Index, engine::Job, engine::Nothing;
template <class Iterator> using Value = thrust::detail::it_value_t<Iterator>;

// A plain pointer, if the iterator stands for one.
template <class Iterator> auto raw(Iterator iterator) {
  return thrust::try_unwrap_contiguous_iterator(iterator);
}
template <class Iterator, class T = Value<Iterator>> auto read(Iterator first) {
  return engine::reader<T>(on_cpu::raw(first));
}

template <class D> class SpareMemory {
 public:
  SpareMemory(D& policy, size_t bytes) : policy_(policy), bytes_(bytes) {
    if (!bytes) return;
    const auto taken = thrust::get_temporary_buffer<char>(policy, bytes);
    if (size_t(taken.second) < bytes) throw thrust::system::detail::bad_alloc("no memory for an algorithm");
    start_ = taken.first;
  }
  SpareMemory(const SpareMemory&) = delete;
  // Freeing fails only after the device has, which the algorithm reports.
  ~SpareMemory() {
    try {
      if (bytes_) thrust::return_temporary_buffer(policy_, start_, bytes_);
    } catch (const thrust::system_error&) {
    }
  }
  void* get() const { return start_.get(); }

 private:
  D& policy_;
  size_t bytes_;
  thrust::pointer<char, D> start_;
};

// `finish` runs while the spare memory is still there.
template <class D, class Algorithm, class Finish> auto run(D& policy, Algorithm algorithm, Finish finish) {
  Job needs;
  algorithm(needs);
  const SpareMemory<D> memory(policy, needs.bytes());
  Job job(cuda_cub::stream(policy), memory.get());
  algorithm(job);
  throw_on_error(job.error(), "an algorithm could not start");
  return finish();
}

template <class D, class Algorithm> void run(D& policy, Algorithm algorithm) {
  on_cpu::run(policy, algorithm,
              [&] { throw_on_error(synchronize_optional(policy), "an algorithm failed"); });
}

// For `algorithm(job, result)`, which leaves a result for the host.
template <class Result, class D, class Algorithm> Result compute(D& policy, Algorithm algorithm) {
  Result* result;
  return on_cpu::run(
      policy, [&](Job& job) { algorithm(job, result = job.take<Result>(1)); },
      [&]() -> Result { return *Fetched<Result>(policy, result); });
}

template <class D, class Body> void each(D& policy, Index count, Body body) {
  Job job(cuda_cub::stream(policy), nullptr);
  job.items(count, body);
  throw_on_error(job.error(), "an algorithm could not start");
  throw_on_error(synchronize_optional(policy), "an algorithm failed");
}

}  // namespace cuda_cub::on_cpu
THRUST_NAMESPACE_END
