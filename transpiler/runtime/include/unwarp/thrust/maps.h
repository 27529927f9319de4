// The algorithms that treat each item alone, and copies.
#pragma once

#include <cuda/std/__iterator/distance.h>

#include <new>

#include "run.h"

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::on_cpu {

template <class D, class In, class Size, class F> In for_each_n(D& policy, In first, Size count, F f) {
  const auto in = on_cpu::raw(first);
  on_cpu::each(policy, count, __UNWARP_STEP(Index i) { f(thrust::raw_reference_cast(*(in + i))); });
  return first + (count > 0 ? count : 0);
}
template <class D, class In, class F> In for_each(D& policy, In first, In last, F f) {
  return on_cpu::for_each_n(policy, first, last - first, f);
}

template <class D, class In, class Out, class F>
Out transform(D& policy, In first, In last, Out result, F f) {
  const auto in = on_cpu::raw(first);
  const auto out = on_cpu::raw(result);
  on_cpu::each(
      policy, last - first,
      __UNWARP_STEP(Index i) { *(out + i) = f(thrust::raw_reference_cast(*(in + i))); });
  return result + (last - first);
}

template <class D, class A, class B, class Out, class F>
Out transform(D& policy, A first, A last, B second, Out result, F f) {
  const auto a = on_cpu::raw(first);
  const auto b = on_cpu::raw(second);
  const auto out = on_cpu::raw(result);
  on_cpu::each(policy, last - first, __UNWARP_STEP(Index i) {
    *(out + i) = f(thrust::raw_reference_cast(*(a + i)), thrust::raw_reference_cast(*(b + i)));
  });
  return result + (last - first);
}

template <class D, class Out, class F> void tabulate(D& policy, Out first, Out last, F f) {
  const auto out = on_cpu::raw(first);
  on_cpu::each(
      policy, last - first,
      __UNWARP_STEP(Index i) { *(out + i) = f(thrust::detail::it_difference_t<Out>(i)); });
}

template <class D, class Out, class T> void fill_raw(D& policy, Out out, Index count, T value) {
  on_cpu::each(policy, count, __UNWARP_STEP(Index i) { *(out + i) = value; });
}
template <class D, class Out, class Size, class T>
Out fill_n(D& policy, Out first, Size count, const T& value) {
  on_cpu::fill_raw(policy, on_cpu::raw(first), count, value);
  return first + (count > 0 ? count : 0);
}
template <class D, class Out, class T> void fill(D& policy, Out first, Out last, const T& value) {
  on_cpu::fill_n(policy, first, last - first, value);
}

template <class D, class In, class Size, class Out> Out copy_n(D& policy, In first, Size count, Out result) {
  if (count <= 0) return result;
  on_cpu::run(policy, [&](Job& job) { engine::copy(job, count, on_cpu::raw(first), on_cpu::raw(result)); });
  return result + count;
}

// Between the host and the device. Each side's iterators run on that side, and the values cross as bytes.
template <class A, class B, class In, class Size, class Out>
Out copy_n(cross_system<A, B>& systems, In first, Size count, Out result) {
  typedef Value<In> T;
  auto& device = on_cpu::device_of(systems);
  if (count <= 0) return result;
  if constexpr (engine::kCopiesAsBytes<decltype(on_cpu::raw(first)), decltype(on_cpu::raw(result))>) {
    on_cpu::transfer(device, on_cpu::raw(result), on_cpu::raw(first), count * sizeof(T));
    return result + count;
  } else {
    struct Buffer {
      Fetched<T>* items;
      ~Buffer() { delete[] items; }
    } const buffer{new Fetched<T>[count]};
    T* const on_host = reinterpret_cast<T*>(buffer.items);
    const auto wait = [&] { throw_on_error(cuda_cub::synchronize(device), "a copy failed"); };
    if constexpr (kIsDevice<A>) {
      const auto fetch = [&](Job& job) {
        if constexpr (thrust::is_contiguous_iterator_v<In>)
          job.copy_bytes(on_host, on_cpu::raw(first), count * sizeof(T));
        else job.copy_bytes(on_host, engine::saved<T>(job, count, first), count * sizeof(T));
      };
      on_cpu::run(device, fetch, wait);
      for (Size i = 0; i < count; ++i, ++result) *result = on_host[i];
      return result;
    } else {
      for (Size i = 0; i < count; ++i, ++first) ::new ((void*)(on_host + i)) T(*first);
      const auto send = [&](Job& job) {
        T* const on_device = job.take<T>(count);
        job.copy_bytes(on_device, on_host, count * sizeof(T));
        engine::copy(job, count, on_device, on_cpu::raw(result));
      };
      on_cpu::run(device, send, wait);
      for (Size i = 0; i < count; ++i) on_host[i].~T();
      return result + count;
    }
  }
}

template <class D, class In, class Out> Out copy(D& policy, In first, In last, Out result) {
  return on_cpu::copy_n(policy, first, ::cuda::std::distance(first, last), result);
}

}  // namespace cuda_cub::on_cpu
THRUST_NAMESPACE_END
