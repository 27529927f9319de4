#pragma once
#include_next <torch/cuda.h>

#include <unwarp/torch/stand_in.h>

namespace torch::cuda {

inline c10::DeviceIndex device_count() { return __unwarp::device_count(); }
inline bool is_available() { return true; }
inline void synchronize(int64_t) {}

}  // namespace torch::cuda
