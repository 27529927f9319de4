// Puts kernels on PyTorch's CUDA dispatch keys, in place of any that need a GPU.
#pragma once

namespace unwarp::device {

void register_operators();

}  // namespace unwarp::device
