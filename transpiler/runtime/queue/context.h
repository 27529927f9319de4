// The devices, and which of them each host thread is using. All of it needs ApiLock, unless it says
// otherwise.
#pragma once

#include "base/api_lock.h"
#include "base/counted.h"
#include "base/list.h"

struct CUctx_st;

namespace unwarp {
struct Device;
using DeviceContext = CUctx_st;
using Stream = CUstream_st;
}  // namespace unwarp

// A context owns memory and modules. Streams, limits and faults are its device's.
struct CUctx_st : unwarp::Counted {
  explicit CUctx_st(unwarp::Device& device) : device(device) {}

  unwarp::Device& device;
  unsigned users = 0;  // as the driver API counts them
  bool is_destroyed = false;
};

namespace unwarp {

constexpr int kMostDevices = 64;

struct DeviceSettings {
  unsigned flags = cudaDeviceMapHost;
  cudaFuncCache cache = cudaFuncCachePreferNone;
  cudaSharedMemConfig banks = cudaSharedMemBankSizeFourByte;
  size_t limits[cudaLimitPersistingL2CacheSize + 1] = {1024, 1 << 20, 8 << 20, 2, 2048, 64, 0};
  uint64_t peers = 0;  // a bit for each device whose memory this one has asked for
};

struct Device {
  // The first fault of a kernel, which fails all later work until a reset. These need no lock.
  cudaError_t fault() const { return cudaError_t(__atomic_load_n(&fault_, __ATOMIC_ACQUIRE)); }
  void set_fault(cudaError_t error);
  void clear_fault() { __atomic_store_n(&fault_, cudaSuccess, __ATOMIC_RELEASE); }
  // What a call that waits for the device returns.
  cudaError_t status() const { return fault() ? fail(fault()) : cudaSuccess; }

  int ordinal = 0;
  DeviceSettings settings;
  Ref<DeviceContext> primary;
  Ref<Stream> legacy_stream;
  // All with unfinished work that the legacy stream does not yet wait for, and perhaps more.
  List<Ref<Stream>> busy_streams;
  uint64_t queued = 0;  // tasks whose calls have returned, and which have not finished

 private:
  int fault_ = cudaSuccess;
};

struct HostThread {
  List<Ref<DeviceContext>> contexts;  // the last is current
  List<Ref<Stream>> streams;          // its per-thread stream on each device
  cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
  uint64_t id;
};

// From UNWARP_DEVICES.
int device_count();
Device& device_at(int ordinal);
cudaError_t check_device(int ordinal);

HostThread& this_thread();
// A thread that has no context is given the first device's, as the runtime API does.
DeviceContext& current_context();
inline Device& current_device() { return current_context().device; }
// The same device, but this makes no context current.
Device& implied_device();
// Takes the place of the thread's current context. Null only removes that.
void make_current(DeviceContext* context);

// NumPy and PyTorch read results at once, and their memory is in no table of ours. The first needs no lock.
void start_serving_python();
bool serves_python();
// Whether each call finishes its work before it returns: for Python, and under CUDA_LAUNCH_BLOCKING=1.
bool is_eager();

}  // namespace unwarp
