#include "queue/context.h"

#include <stdio.h>

#include "base/system.h"
#include "queue/process.h"
#include "queue/streams.h"

namespace unwarp {
namespace {

Device* devices;
int count;
bool is_blocking, is_for_python;
uint64_t thread_count;
thread_local HostThread* own_thread;

// 0 if the setting is no good.
int requested_devices() {
  const char* text = getenv("UNWARP_DEVICES");
  if (!text || !*text) return 1;
  char* end;
  const long requested = strtol(text, &end, 10);
  if (!*end && requested >= 1 && requested <= kMostDevices) return requested;
  fprintf(stderr, "unwarp: error: UNWARP_DEVICES must be a number from 1 to %d, not '%s'\n", kMostDevices,
          text);
  return 0;
}

void forget_thread() {
  ApiLock lock;
  delete own_thread;
  own_thread = nullptr;
}

void start() {
  const int requested = requested_devices();
  count = requested ? requested : 1;
  devices = new Device[count];
  for (int ordinal = 0; ordinal < count; ordinal++) {
    Device& device = devices[ordinal];
    device.ordinal = ordinal;
    device.primary = new DeviceContext(device);
    device.legacy_stream = new Stream(device, cudaStreamDefault);
  }
  if (!requested) devices->set_fault(cudaErrorInitializationError);
  const char* blocking = getenv("CUDA_LAUNCH_BLOCKING");
  is_blocking = blocking && strcmp(blocking, "1") == 0;
  watch_forks();
}

}  // namespace

void Device::set_fault(cudaError_t error) {
  int none = cudaSuccess;
  __atomic_compare_exchange_n(&fault_, &none, error, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}

int device_count() {
  if (!devices) start();
  return count;
}

Device& device_at(int ordinal) {
  if (!devices) start();
  return devices[ordinal];
}

cudaError_t check_device(int ordinal) {
  return ordinal >= 0 && ordinal < device_count() ? cudaSuccess : fail(cudaErrorInvalidDevice);
}

HostThread& this_thread() {
  if (own_thread) return *own_thread;
  if (!devices) start();
  own_thread = new HostThread;
  own_thread->id = ++thread_count;
  at_thread_exit(forget_thread);
  return *own_thread;
}

DeviceContext& current_context() {
  if (running) return *running->device.primary;
  List<Ref<DeviceContext>>& contexts = this_thread().contexts;
  if (!contexts.size()) contexts.add(devices->primary);
  return *contexts.last();
}

Device& implied_device() {
  return own_thread && own_thread->contexts.size() ? own_thread->contexts.last()->device : device_at(0);
}

void make_current(DeviceContext* context) {
  List<Ref<DeviceContext>>& contexts = this_thread().contexts;
  if (contexts.size()) contexts.remove_last();
  if (context) contexts.add(context);
}

void start_serving_python() {
  ApiLock lock;
  is_for_python = true;
}

bool serves_python() { return is_for_python; }
bool is_eager() { return is_blocking || is_for_python; }

}  // namespace unwarp
