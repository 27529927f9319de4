// Launches for callers that have no CUDA runtime: Python, and C through a generated header.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/launch.h"
#include "queue/streams.h"
#include "queue/turns.h"

extern "C" {
#include "launch.h"
#include "call.h"
#include "python.h"
}

using namespace unwarp;

namespace {

struct Text {
  char* start;
  size_t bytes;
};

// Collects what is written to a stream during one launch.
class KeptText {
 public:
  FILE* open() { return stream_ = open_memstream(&text_.start, &text_.bytes); }
  bool is_empty() { return !stream_ || ftell(stream_) == 0; }

  Text take() {
    if (is_empty()) return {};
    fclose(stream_);
    Text taken = text_;
    open();
    return taken;
  }

  FILE* stream() const { return stream_; }

 private:
  FILE* stream_ = nullptr;
  Text text_ = {};
};

KeptText output, faults;
thread_local Text left_output, left_faults;

void leave_text() {
  free(left_output.start);
  free(left_faults.start);
  left_output = output.take();
  left_faults = faults.take();
  device_output = output.stream();
  device_faults = faults.stream();
}

// Runs on the caller's thread, and ends before the call does. A fault is its result, and does not stick.
struct Call : Command {
  Call(const Kernel& kernel, const KernelVersion& version, const Launch& launch, int& status)
      : Command(cudaGraphNodeTypeKernel, Runner::Any),
        kernel(kernel),
        version(version),
        launch(launch),
        status(status) {}

  void run() override {
    run_kernel(kernel, version, launch);
    status = sticky_error();
    if (status) clear_errors();
    if (output.is_empty() && faults.is_empty()) return;
    leave_text();
    status |= UNWARP_LEFT_TEXT;
  }

  const Kernel& kernel;
  const KernelVersion& version;
  const Launch& launch;
  int& status;
};

}  // namespace

const void* __unwarp_find_kernel(const void* table, const char* name) {
  const Module& module = *static_cast<const Module*>(table);
  for (const Kernel* kernel = module.kernels; kernel != module.kernels + module.kernel_count; kernel++)
    if (strcmp(kernel->name, name) == 0) return kernel;
  return nullptr;
}

int __unwarp_call(const unwarp_launch* given, const void* table, const char* name, void** arguments) {
  auto* kernel = static_cast<const Kernel*>(given->code ? given->code : __unwarp_find_kernel(table, name));
  if (!kernel) return cudaErrorInvalidDeviceFunction;
  const auto& [grid, block, shared_bytes, code] = *given;
  Launch launch{
      {grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}, uint32_t(shared_bytes), arguments};
  size_t taken = kernel->static_shared_bytes;
  size_t room = taken < kMaxDynamicSharedBytes ? kMaxDynamicSharedBytes - taken : 0;
  UNWARP_TRY(check_configuration(*kernel, launch, shared_bytes, room));
  const KernelVersion* version = kernel->version_for(launch.block);
  if (!version) return cudaErrorNoKernelImageForDevice;

  ApiLock lock;
  // It may be another thread's call that has faulted. That clears the fault before its turn ends.
  if (sticky_error()) wait_until_no_turn();
  int status = 0;
  UNWARP_TRY(submit(nullptr, new Call(*kernel, *version, launch, status), Returns::WhenDone));
  return status;
}

void __unwarp_capture_text() {
  ApiLock lock;
  start_serving_python();
  if (device_output) return;
  device_output = output.open();
  device_faults = faults.open();
}

char* __unwarp_take_text(int of_faults, size_t* bytes) {
  Text& left = of_faults ? left_faults : left_output;
  Text taken = left;
  left = {};
  *bytes = taken.bytes;
  return taken.start;
}

const char* __unwarp_error_name(int error) { return cudaGetErrorName(cudaError_t(error)); }
