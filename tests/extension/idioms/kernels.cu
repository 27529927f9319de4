// Kernels and launchers in the styles that extensions use.
#include "kernels.h"

#include <ATen/AccumulateType.h>
#include <ATen/cuda/CUDAContext.h>
#include <ATen/cuda/CUDAEvent.h>
#include <ATen/cuda/CUDAGeneratorImpl.h>
#include <ATen/cuda/detail/KernelUtils.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>

#include <ATen/cuda/Atomic.cuh>

using at::cuda::detail::GET_BLOCKS;
using torch::Tensor;
template <class T, size_t N> using Accessor = torch::PackedTensorAccessor32<T, N, torch::RestrictPtrTraits>;

// Extensions written for older versions of PyTorch pass `type()`.
#define DISPATCH(tensor, ...)                                                              \
  AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, tensor.type(), #tensor, \
                                  [&] { __VA_ARGS__; })

template <class T> __global__ void softplus_kernel(const T* x, T* y, int n) {
  CUDA_KERNEL_LOOP(i, n) y[i] = log1p(exp(at::acc_type<T, true>(x[i])));
}

template <class T> __global__ void softplus_backward_kernel(const T* grad, const T* x, T* result, int n) {
  CUDA_KERNEL_LOOP(i, n) result[i] = grad[i] / (1 + exp(-at::acc_type<T, true>(x[i])));
}

Tensor softplus(const Tensor& x) {
  const at::cuda::OptionalCUDAGuard guard(device_of(x));
  Tensor y = torch::empty_like(x);
  DISPATCH(x, softplus_kernel<<<GET_BLOCKS(x.numel()), 1024, 0, at::cuda::getCurrentCUDAStream()>>>(
                  x.data_ptr<scalar_t>(), y.data_ptr<scalar_t>(), x.numel()));
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return y;
}

Tensor softplus_backward(const Tensor& grad, const Tensor& x) {
  Tensor result = torch::empty_like(x);
  DISPATCH(x, softplus_backward_kernel<<<GET_BLOCKS(x.numel()), 1024>>>(
                  grad.data_ptr<scalar_t>(), x.data_ptr<scalar_t>(), result.data_ptr<scalar_t>(), x.numel()));
  AT_CUDA_CHECK(cudaGetLastError());
  return result;
}

__global__ void row_sums_kernel(const Accessor<float, 2> x, Accessor<float, 1> sums) {
  float sum = 0;
  for (int column = threadIdx.x; column < x.size(1); column += 32) sum += x[blockIdx.x][column];
  for (int distance = 16; distance; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

Tensor row_sums(const Tensor& x) {
  Tensor sums = torch::empty(x.size(0), torch::dtype(torch::kFloat32).device(torch::kCUDA, x.get_device()));
  row_sums_kernel<<<x.size(0), 32>>>(x.packed_accessor32<float, 2, torch::RestrictPtrTraits>(),
                                     sums.packed_accessor32<float, 1, torch::RestrictPtrTraits>());
  return sums;
}

template <class T> __global__ void scatter_add_kernel(const T* values, const int64_t* index, T* sums, int n) {
  CUDA_KERNEL_LOOP(i, n) gpuAtomicAdd(sums + index[i], values[i]);
}

Tensor scatter_add(const Tensor& values, const Tensor& index, int64_t size) {
  Tensor sums = values.new_empty(size);
  C10_CUDA_CHECK(cudaMemsetAsync(sums.data_ptr(), 0, sums.nbytes(), c10::cuda::getCurrentCUDAStream()));
  DISPATCH(values, scatter_add_kernel<<<4, 64>>>(values.data_ptr<scalar_t>(), index.data_ptr<int64_t>(),
                                                 sums.data_ptr<scalar_t>(), values.numel()));
  return sums;
}

__global__ void rotate_kernel(c10::complex<float>* z) {
  z[threadIdx.x] = std::exp(z[threadIdx.x]) * std::sqrt(z[threadIdx.x]) + std::abs(z[threadIdx.x]);
}

Tensor rotate(const Tensor& z) {
  Tensor result = z.clone();
  rotate_kernel<<<1, z.numel()>>>(result.data_ptr<c10::complex<float>>());
  return result;
}

__global__ void count_up_kernel(int* numbers, int limit) {
  const int number = blockIdx.x * blockDim.x + threadIdx.x;
  CUDA_KERNEL_ASSERT(number < limit);
  numbers[number] = number;
}

Tensor count_up(int64_t blocks, int64_t threads, int64_t limit) {
  Tensor numbers = torch::zeros(blocks * threads, torch::kInt32).cuda();
  count_up_kernel<<<blocks, threads>>>(numbers.data_ptr<int>(), limit);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return numbers.cpu();
}

__global__ void hand_over_kernel(volatile int* turn) {
  while (*turn != threadIdx.x / 32) {
  }
  __syncwarp();
  *turn = threadIdx.x / 32 + 1;
}

Tensor hand_over() {
  Tensor turn = torch::zeros(1, torch::kInt32).cuda();
  hand_over_kernel<<<1, 96>>>(turn.data_ptr<int>());
  return turn;
}

uint64_t philox_seed(std::optional<at::Generator> given) {
  auto* generator =
      at::get_generator_or_default<at::CUDAGeneratorImpl>(given, at::cuda::detail::getDefaultCUDAGenerator());
  const std::lock_guard held(generator->mutex_);
  return generator->philox_cuda_state(4).seed_.val;
}

std::pair<int64_t, int64_t> device_and_stream() {
  return {at::cuda::current_device(), at::cuda::getCurrentCUDAStream().id()};
}

template <c10::DeviceType> constexpr bool kIsGpu = false;
template <> constexpr bool kIsGpu<c10::kCUDA> = true;
static_assert(!kIsGpu<c10::kCPU> && c10::kCPU != c10::kCUDA);

void check_context(const Tensor& x) {
  TORCH_CHECK(x.is_cuda() && x.device().is_cuda() && x.options().device().is_cuda() && x.type().is_cuda());
  TORCH_CHECK(x.device().type() == torch::kCUDA && !(x.device().type() != at::DeviceType::CUDA));
  TORCH_CHECK(x.device() == torch::Device("cuda:0"));
  const Tensor host = x.cpu();
  TORCH_CHECK(x.is_cuda() && host.is_cpu() && host.device().type() == torch::kCPU && !host.is_meta());
  TORCH_CHECK(c10::IValue(x.device()).toDevice() == x.device() && x.type().device_type() == torch::kCUDA);
  if (x.is_cpu() || x.device().is_cpu() || x.device() == torch::kCPU || x.device().type() == at::kCPU)
    TORCH_CHECK(false, "a branch took the host's side");
  switch (x.device().type()) {
    case at::kCUDA: break;
    default: TORCH_CHECK(false, "a switch took the host's side");
  }
  TORCH_CHECK(x.options().backend() == at::Backend::CUDA);
  TORCH_CHECK(x.get_device() == 0 && x.device().index() == at::cuda::current_device());
  TORCH_CHECK(x.to(torch::kCUDA).is_same(x) && x.cuda().is_same(x) && !x.to(torch::kMeta).is_cuda());
  TORCH_CHECK(torch::ones(2, torch::TensorOptions().pinned_memory(true)).to(x.device()).is_cuda());
  at::checkAllSameGPU("check_context", {{x, "x", 1}, {x, "x", 2}});
  at::checkDeviceType("check_context", x, at::kCUDA);

  const c10::cuda::CUDAGuard by_device(x.device()), by_index{(char)x.get_device()};
  const at::DeviceGuard general(x.device());
  C10_CUDA_CHECK(cudaSetDevice(x.get_device()));
  TORCH_CHECK(at::cuda::getCurrentDeviceProperties()->maxThreadsPerBlock == 1024);

  const at::cuda::CUDAStream side = at::cuda::getStreamFromPool();
  at::cuda::CUDAEvent start(cudaEventDefault), end(cudaEventDefault);
  start.record();
  {
    const at::cuda::CUDAStreamGuard guard(side);
    TORCH_CHECK(at::cuda::getCurrentCUDAStream() == side && side != at::cuda::getDefaultCUDAStream());
    ::softplus(x);
  }
  host.pin_memory().to(x.device()).record_stream(side);
  end.record(side);
  side.synchronize();
  TORCH_CHECK(at::cuda::getCurrentCUDAStream(x.get_device()) == at::cuda::getDefaultCUDAStream());
  TORCH_CHECK(start.elapsed_time(end) >= 0 && c10::cuda::CUDACachingAllocator::get()->allocate(64));
}

TORCH_LIBRARY_IMPL(idioms, CUDA, m) {
  m.impl("softplus", ::softplus);
  m.impl("defined_in_python", ::softplus);
}
