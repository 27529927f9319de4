// What `frontend/clang/repairs` writes into its copies of a program's files.
#pragma once

#define __UNWARP_BOTH __attribute__((host, device))
#define __UNWARP_ON_DEVICE __attribute__((device))
// Makes a function another overload, and the better one.
#define __UNWARP_PREFERRED __attribute__((enable_if(true, "")))

#ifdef __CUDA_ARCH__
#define __UNWARP_BOTH_FOR_HOST
#define __UNWARP_INLINE_FOR_DEVICE __inline__
#define __UNWARP_INLINE_FOR_HOST
#define __UNWARP_FOR_HOST(...) static_assert(true, "")
#else
#define __UNWARP_BOTH_FOR_HOST __UNWARP_BOTH
#define __UNWARP_INLINE_FOR_DEVICE
#define __UNWARP_INLINE_FOR_HOST __inline__
#define __UNWARP_FOR_HOST(...) __VA_ARGS__
#endif

// Between these, shared variables are declared as fields, where their qualifier means nothing.
#define __UNWARP_BEGIN_FIELDS \
  _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wignored-attributes\"")
#define __UNWARP_END_FIELDS _Pragma("clang diagnostic pop")

// Starts a reference that, like a shared variable, is never captured. It leaves no symbol behind.
#define __UNWARP_ALIAS static constexpr __attribute__((internal_linkage, nodebug, unused)) auto&

namespace __unwarp {

// Room for a T that is never constructed or destroyed.
template <class T> union Raw {
  T value;
  __host__ __device__ Raw() {}
  __host__ __device__ ~Raw() {}
};

// `a << __UNWARP_SHIFT << b` is `a << b`, where a distance of the width or more counts as the width.
// The name is no macro, so that `#if` takes it for 0, and a macro that was respelled still serves there.
enum Shift { __UNWARP_SHIFT };

template <class T> struct Shifted {
  T value;
  using Bits = __make_unsigned(T);
  static constexpr unsigned kWidth = 8 * sizeof(T);
  template <class Distance> constexpr T operator<<(Distance distance) const {
    return unsigned(distance) < kWidth ? T(Bits(value) << unsigned(distance)) : 0;
  }
  template <class Distance> constexpr T operator>>(Distance distance) const {
    return unsigned(distance) < kWidth ? value >> unsigned(distance) : value >> (kWidth - 1) >> 1;
  }
};

template <class T> constexpr auto operator<<(T value, Shift) -> Shifted<decltype(+value)> { return {+value}; }
template <class T> constexpr auto operator>>(T value, Shift) -> Shifted<decltype(+value)> { return {+value}; }

}  // namespace __unwarp

using __unwarp::__UNWARP_SHIFT;
