// In a process without the `cuda` device, the CPU stands in for GPU 0. One build serves both kinds of process.
//
// A device is then stored as the CPU, which is what PyTorch's libraries read, and shown to the extension as the GPU.
// The edits in unwarp/torch/extension/headers.py make PyTorch's inline code call these functions.
#pragma once

#include <unwarp/torch/selection.h>

#include <cstring>

namespace __unwarp {

inline bool stands_in() { return !unwarp_torch_selection; }
inline int device_count() { return stands_in() ? 1 : unwarp_torch_device_count(); }

template <class Enum> bool is_stand_in(Enum side) {
  return stands_in() && (int(side) == int(Enum::CPU) || int(side) == int(Enum::CUDA));
}
template <class Enum> Enum stored(Enum side) { return is_stand_in(side) ? Enum::CPU : side; }
template <class Enum> Enum shown(Enum side) { return is_stand_in(side) ? Enum::CUDA : side; }

// A branch takes the GPU's side. But a check may want a tensor on the host, so one that fails and speaks of the
// sides is tried again with the two equal.
struct BothSides {
  static inline thread_local bool are_equal = false;
  static bool concern(const char* check) {
    return stands_in() && (strstr(check, "cpu") || strstr(check, "CPU") || strstr(check, "is_cuda"));
  }
  const bool were_equal = are_equal;
  BothSides() { are_equal = true; }
  ~BothSides() { are_equal = were_equal; }
};

}  // namespace __unwarp

// They always differ in constant expressions, so that code may be specialized for each.
#define __UNWARP_CPU_EQUALS_CUDA(Enum, when)                                                   \
  constexpr bool operator==(Enum a, Enum b) noexcept {                                         \
    if (int(a) == int(b) || __builtin_is_constant_evaluated()) return int(a) == int(b);        \
    return __unwarp::is_stand_in(a) && __unwarp::is_stand_in(b) && (when);                     \
  }                                                                                            \
  constexpr bool operator!=(Enum a, Enum b) noexcept { return !(a == b); }
