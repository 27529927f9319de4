// How a device_reference reads and writes one value. The host moves it as bytes, in its turn in the stream.
#pragma once

#include <thrust/detail/raw_pointer_cast.h>
#include <thrust/system/cuda/detail/cross_system.h>

#include <type_traits>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub {
namespace on_cpu {

template <class D> constexpr bool kIsDevice = std::is_base_of_v<execution_policy<D>, D>;

// The side of a copy that has a stream.
template <class D> D& device_of(execution_policy<D>& policy) { return derived_cast(policy); }
template <class A, class B> auto& device_of(cross_system<A, B>& systems) {
  if constexpr (kIsDevice<A>) return derived_cast(systems.sys1);
  else return derived_cast(systems.sys2);
}

// An assignment names the system of its destination first.
template <class D> struct Destination {
  typedef D type;
};
template <class A, class B> struct Destination<cross_system<A, B>> : Destination<A> {};

template <class Policy> void transfer(Policy& policy, void* to, const void* from, size_t bytes) {
  const cudaStream_t own = cuda_cub::stream(on_cpu::device_of(derived_cast(policy)));
  throw_on_error(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, own), "a copy failed");
  throw_on_error(cudaStreamSynchronize(own), "a copy failed");
}

// The host's copy of a value. No constructor or destructor runs for it.
template <class T> struct Fetched {
  alignas(T) unsigned char bytes[sizeof(T)];

  Fetched() = default;
  template <class Policy> Fetched(Policy& policy, const T* from) {
    on_cpu::transfer(policy, bytes, from, sizeof(T));
  }
  T& operator*() { return *reinterpret_cast<T*>(bytes); }
};

}  // namespace on_cpu

template <class D, class Pointer>
__host__ __device__ auto get_value(execution_policy<D>& policy, Pointer from) {
#ifdef __CUDA_ARCH__
  return *thrust::raw_pointer_cast(from);
#else
  return *on_cpu::Fetched(policy, thrust::raw_pointer_cast(from));
#endif
}

template <class D, class To, class From>
__host__ __device__ void assign_value(execution_policy<D>& policy, To to, From from) {
#ifdef __CUDA_ARCH__
  *thrust::raw_pointer_cast(to) = *thrust::raw_pointer_cast(from);
#else
  auto* const target = thrust::raw_pointer_cast(to);
  typedef std::remove_pointer_t<decltype(thrust::raw_pointer_cast(to))> T;
  on_cpu::Fetched source(policy, thrust::raw_pointer_cast(from));
  if constexpr (!on_cpu::kIsDevice<typename on_cpu::Destination<D>::type>) {
    *target = *source;
  } else {
    auto value = std::is_scalar_v<T> ? on_cpu::Fetched<T>() : on_cpu::Fetched<T>(policy, target);
    *value = *source;
    on_cpu::transfer(policy, target, &value, sizeof value);
  }
#endif
}

template <class D, class A, class B>
__host__ __device__ void iter_swap(execution_policy<D>& policy, A a, B b) {
  auto first = cuda_cub::get_value(policy, a);
  cuda_cub::assign_value(policy, a, b);
  cuda_cub::assign_value(policy, b, &first);
}

}  // namespace cuda_cub
THRUST_NAMESPACE_END
