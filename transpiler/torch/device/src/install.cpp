// Makes the CPU PyTorch's `cuda` device.
#include <ATen/SDPBackend.h>
#include <ATen/native/transformers/attention.h>
#include <torch/csrc/distributed/c10d/reducer_timer.hpp>

#include "generator.h"
#include "guard.h"
#include "memory.h"
#include "registration.h"

namespace unwarp::device {
namespace {

// With no cuDNN among them, PyTorch's operators take their general paths.
struct Hooks final : at::CUDAHooksInterface {
  void init() const override {}
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return true; }
  bool hasCUDA() const override { return true; }
  bool hasPrimaryContext(DeviceIndex) const override { return true; }
  bool hasCuSOLVER() const override { return true; }
  std::string showConfig() const override { return "  - unwarp's CPU device\n"; }

  int getNumGPUs() const override { return deviceCount(); }
  DeviceIndex deviceCount() const override { return unwarp_torch_device_count(); }
  DeviceIndex current_device() const override { return getCurrentDevice(); }
  DeviceIndex getCurrentDevice() const override { return checked(kCUDA).index(); }
  void setCurrentDevice(DeviceIndex index) const override { exchangeDevice(index); }
  DeviceIndex exchangeDevice(DeviceIndex index) const override {
    return c10::impl::getDeviceGuardImpl(kCUDA)->exchangeDevice({kCUDA, index}).index();
  }
  DeviceIndex maybeExchangeDevice(DeviceIndex index) const override { return exchangeDevice(index); }
  void deviceSynchronize(DeviceIndex) const override {}

  // No plans are kept.
  int64_t cuFFTGetPlanCacheMaxSize(DeviceIndex) const override { return 0; }
  int64_t cuFFTGetPlanCacheSize(DeviceIndex) const override { return 0; }
  void cuFFTSetPlanCacheMaxSize(DeviceIndex, int64_t) const override {}
  void cuFFTClearPlanCache(DeviceIndex) const override {}

  Device getDeviceFromPtr(void*) const override { return checked(kCUDA); }
  bool isPinnedPtr(const void* data) const override { return is_pinned(data); }
  c10::Allocator* getPinnedMemoryAllocator() const override { return pinned_allocator(); }
  c10::Allocator* getCUDADeviceAllocator() const override { return device_allocator(); }

  const at::Generator& getDefaultGenerator(DeviceIndex index) const override { return default_generator(index); }
  at::Generator getNewGenerator(DeviceIndex index) const override { return new_generator(index); }
};

// PyTorch makes its hooks while it is imported, keeps their address for good, and has no call to replace them.
// They hold no data, so ours are made in their place.
void install_hooks() {
  static_assert(sizeof(Hooks) == sizeof(at::CUDAHooksInterface));
  new (const_cast<at::CUDAHooksInterface*>(&at::detail::getCUDAHooks())) Hooks;
}

// DistributedDataParallel times its steps.
void install_timer() {
  const auto hosts = [](Device) { return c10d::TimerRegistry()->Create(kCPU, Device(kCPU)); };
  c10d::TimerRegistry()->Register(kCUDA, hosts, c10::REGISTRY_PREFERRED);
}

// kernels.py chooses attention's kernel. Transforms go round it, and must not ask a GPU.
void install_attention_choice() {
  at::native::_fused_sdp_choice_stub.set_cuda_dispatch_ptr(
      [](const Tensor&, const Tensor&, const Tensor&, const std::optional<Tensor>&, double, bool,
         std::optional<double>, bool) { return int64_t(at::SDPBackend::math); });
}

}  // namespace

UNWARP_EXPORT void unwarp_torch_install(int count) {
  install_guard(count);
  install_allocators();
  install_hooks();
  install_timer();
  install_attention_choice();
  register_operators();
}

}  // namespace unwarp::device
