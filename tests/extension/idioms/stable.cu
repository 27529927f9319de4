// An operator written against PyTorch's stable interface.
#include <torch/csrc/stable/accelerator.h>
#include <torch/csrc/stable/library.h>
#include <torch/csrc/stable/ops.h>
#include <torch/csrc/stable/tensor.h>

namespace stable = torch::stable;

__global__ void negate_kernel(const float* x, float* y) { y[threadIdx.x] = -x[threadIdx.x]; }

static stable::Tensor negate(const stable::Tensor& x) {
  STD_TORCH_CHECK(x.is_cuda() && x.device().type() == torch::headeronly::DeviceType::CUDA);
  if (x.is_cpu() || x.device().is_cpu()) return x;
  const stable::accelerator::DeviceGuard guard(x.get_device_index());
  void* stream;
  TORCH_ERROR_CODE_CHECK(aoti_torch_get_current_cuda_stream(x.get_device_index(), &stream));
  stable::Tensor y =
      stable::empty(x.sizes(), x.scalar_type(), std::nullopt, stable::Device(torch::headeronly::kCUDA, 0));
  negate_kernel<<<1, x.numel(), 0, cudaStream_t(stream)>>>(x.const_data_ptr<float>(),
                                                           y.mutable_data_ptr<float>());
  STD_CUDA_KERNEL_LAUNCH_CHECK();
  return y;
}

STABLE_TORCH_LIBRARY(stable_idioms, m) { m.def("negate(Tensor x) -> Tensor"); }
STABLE_TORCH_LIBRARY_IMPL(stable_idioms, CUDA, m) { m.impl("negate", TORCH_BOX(&negate)); }
