#include "guard.h"

namespace unwarp::device {
namespace {

using c10::Stream;
using Clock = std::chrono::steady_clock;

int device_count;
thread_local __unwarp::Selection selection;

struct Guard final : c10::impl::DeviceGuardImplInterface {
  c10::DeviceType type() const override { return kCUDA; }
  DeviceIndex deviceCount() const noexcept override { return device_count; }
  c10::DeviceCapability getDeviceCapability(Device) const override { return {}; }
  Device getDevice() const override { return {kCUDA, selection.device}; }
  void setDevice(Device device) const override { selection.device = checked(device).index(); }
  void uncheckedSetDevice(Device device) const noexcept override {
    if (device.has_index() && device.index() < device_count) selection.device = device.index();
  }
  Device exchangeDevice(Device device) const override {
    return {kCUDA, std::exchange(selection.device, checked(device).index())};
  }
  void synchronizeDevice(DeviceIndex index) const override { checked({kCUDA, index}); }

  static Stream stream(Device device, int64_t id) { return Stream(Stream::UNSAFE, checked(device), id); }
  Stream getStream(Device device) const override {
    return stream(device, selection.streams[checked(device).index()]);
  }
  Stream getDefaultStream(Device device) const override { return stream(device, 0); }
  Stream getStreamFromGlobalPool(Device device, bool) const override { return getNewStream(device, 0); }
  Stream getNewStream(Device device, int) const override { return stream(device, selection.new_stream()); }
  Stream exchangeStream(Stream next) const override {
    return stream(next.device(), std::exchange(selection.streams[checked(next.device()).index()], next.id()));
  }
  // Each is the runtime's legacy stream.
  void* getStreamNativeHandle(Stream) const override { return nullptr; }
  bool queryStream(const Stream&) const override { return true; }
  void synchronizeStream(const Stream&) const override {}

  static Clock::time_point* time_of(void* event) { return static_cast<Clock::time_point*>(event); }
  void record(void** event, const Stream&, DeviceIndex, c10::EventFlag) const override {
    if (!*event) *event = new Clock::time_point;
    *time_of(*event) = Clock::now();
  }
  double elapsedTime(void* start, void* end, DeviceIndex) const override {
    return std::chrono::duration<double, std::milli>(*time_of(end) - *time_of(start)).count();
  }
  void destroyEvent(void* event, DeviceIndex) const noexcept override { delete time_of(event); }
  void block(void*, const Stream&) const override {}
  bool queryEvent(void*) const override { return true; }
  void synchronizeEvent(void*) const override {}
};

}  // namespace

Device checked(Device device) {
  TORCH_CHECK(device.is_cuda(), "Expected a cuda device, but got: ", device);
  TORCH_CHECK(device.index() < device_count, "CUDA error: invalid device ordinal\nunwarp: there is no ", device,
              "; UNWARP_DEVICES sets the number of devices, which is ", device_count);
  return device.has_index() ? device : Device(kCUDA, selection.device);
}

void install_guard(int count) {
  device_count = count;
  c10::impl::registerDeviceGuard(kCUDA, new Guard);
}

}  // namespace unwarp::device

__unwarp::Selection* unwarp_torch_selection() { return &unwarp::device::selection; }
int unwarp_torch_device_count() { return unwarp::device::device_count; }
