// Adds what programs for CUDA 12 use, and Thrust 3 has dropped.
#pragma once

#include <cccl/headers/include/thrust/functional.h>

THRUST_NAMESPACE_BEGIN

template <class Argument, class Result> struct unary_function {
  typedef Argument argument_type;
  typedef Result result_type;
};

template <class First, class Second, class Result> struct binary_function {
  typedef First first_argument_type;
  typedef Second second_argument_type;
  typedef Result result_type;
};

template <class T = void> struct identity : unary_function<T, T> {
  __host__ __device__ constexpr const T& operator()(const T& x) const { return x; }
  __host__ __device__ constexpr T& operator()(T& x) const { return x; }
  __host__ __device__ constexpr T operator()(T&& x) const { return static_cast<T&&>(x); }
};
template <> struct identity<void> {
  template <class T> __host__ __device__ constexpr T&& operator()(T&& x) const { return static_cast<T&&>(x); }
};

template <class Test> __host__ __device__ auto not1(const Test& test) { return ::cuda::std::not_fn(test); }
template <class Test> __host__ __device__ auto not2(const Test& test) { return ::cuda::std::not_fn(test); }

THRUST_NAMESPACE_END
