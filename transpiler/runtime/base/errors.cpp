#include "base/errors.h"

#include "queue/queue.h"
#include "queue/turns.h"

namespace unwarp {
namespace {

thread_local cudaError_t last_error = cudaSuccess;

struct ErrorText {
  cudaError_t code;
  const char *name, *description;
};

constexpr ErrorText kTexts[] = {
#define __UNWARP_ERROR(name, value, description) {name, #name, description},
#include <unwarp/error_codes.def>
};

ErrorText text_of(cudaError_t error) {
  for (const ErrorText& text : kTexts)
    if (text.code == error) return text;
  return {error, "unrecognized error code", "unrecognized error code"};
}

}  // namespace

FILE* device_output;
FILE* device_faults;

cudaError_t fail(cudaError_t error) { return last_error = error; }

KeptLastError::KeptLastError() : kept_(last_error) {}
KeptLastError::~KeptLastError() { last_error = kept_; }

cudaError_t sticky_error() {
  if (running) return running->device.fault();
  ApiLock lock;
  return implied_device().fault();
}

void set_sticky_error(cudaError_t error) {
  ApiLock lock;
  working_task().device.set_fault(error);
}

void clear_errors() {
  ApiLock lock;
  current_device().clear_fault();
  last_error = cudaSuccess;
}

}  // namespace unwarp

using namespace unwarp;

cudaError_t cudaPeekAtLastError() { return last_error ? last_error : sticky_error(); }

cudaError_t cudaGetLastError() {
  cudaError_t error = cudaPeekAtLastError();
  last_error = cudaSuccess;
  return error;
}

const char* cudaGetErrorName(cudaError_t error) { return text_of(error).name; }
const char* cudaGetErrorString(cudaError_t error) { return text_of(error).description; }
