// The management library's queries, answered by the runtime.
#include <nvml.h>

#include "calls.h"

using namespace unwarp::libraries;

namespace {

std::atomic<int> users;

template <class Body> nvmlReturn_t call(const Body& body) {
  return users > 0 ? serve(NVML_ERROR_UNKNOWN, body) : NVML_ERROR_UNINITIALIZED;
}

template <class T> T& given(T* pointer) { return require(pointer, NVML_ERROR_INVALID_ARGUMENT), *pointer; }

uintptr_t device_count() {
  int count = 0;
  return cudaGetDeviceCount(&count), count;
}

// A handle is its device's number, plus one.
nvmlDevice_t handle_of(uintptr_t index) { return reinterpret_cast<nvmlDevice_t>(index + 1); }

cudaDeviceProp properties_of(nvmlDevice_t device) {
  const uintptr_t index = reinterpret_cast<uintptr_t>(device) - 1;
  require(index < device_count(), NVML_ERROR_INVALID_ARGUMENT);
  cudaDeviceProp found;
  require(!cudaGetDeviceProperties(&found, index), NVML_ERROR_UNKNOWN);
  return found;
}

void check_fits(int length, unsigned size) { require(unsigned(length) < size, NVML_ERROR_INSUFFICIENT_SIZE); }

}  // namespace

nvmlReturn_t nvmlInit() { return ++users, NVML_SUCCESS; }
nvmlReturn_t nvmlShutdown() {
  return call([] { --users; });
}

const char* nvmlErrorString(nvmlReturn_t result) {
  switch (result) {
    case NVML_SUCCESS: return "Success";
    case NVML_ERROR_UNINITIALIZED: return "Uninitialized";
    case NVML_ERROR_INVALID_ARGUMENT: return "Invalid Argument";
    case NVML_ERROR_NOT_SUPPORTED: return "Not Supported";
    case NVML_ERROR_NOT_FOUND: return "Not Found";
    case NVML_ERROR_INSUFFICIENT_SIZE: return "Insufficient Size";
    default: return "Unknown Error";
  }
}

nvmlReturn_t nvmlSystemGetDriverVersion(char* text, unsigned size) {
  return call([&] {
    const int major = CUDART_VERSION / 1000, minor = CUDART_VERSION % 1000 / 10;
    check_fits(snprintf(&given(text), size, "%d.%d", major, minor), size);
  });
}

nvmlReturn_t nvmlDeviceGetCount(unsigned* count) {
  return call([&] { given(count) = device_count(); });
}

nvmlReturn_t nvmlDeviceGetHandleByIndex(unsigned index, nvmlDevice_t* device) {
  return call([&] { properties_of(handle_of(index)), given(device) = handle_of(index); });
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId(const char* text, nvmlDevice_t* device) {
  return call([&] {
    int domain, bus, slot;
    require(sscanf(&given(text), "%x:%x:%x", &domain, &bus, &slot) == 3, NVML_ERROR_INVALID_ARGUMENT);
    for (uintptr_t index = 0; index < device_count(); ++index) {
      const cudaDeviceProp each = properties_of(handle_of(index));
      if (each.pciDomainID != domain || each.pciBusID != bus || each.pciDeviceID != slot) continue;
      given(device) = handle_of(index);
      return;
    }
    throw Failure{NVML_ERROR_NOT_FOUND};
  });
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char* text, unsigned size) {
  return call([&] { check_fits(snprintf(&given(text), size, "%s", properties_of(device).name), size); });
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int* major, int* minor) {
  return call([&] {
    const cudaDeviceProp found = properties_of(device);
    given(major) = found.major, given(minor) = found.minor;
  });
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned* megahertz) {
  return call([&] {
    const cudaDeviceProp found = properties_of(device);
    given(megahertz) = (type == NVML_CLOCK_MEM ? found.memoryClockRate : found.clockRate) / 1000;
  });
}
nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned* megahertz) {
  return nvmlDeviceGetClockInfo(device, type, megahertz);
}

// All devices share the machine's memory.
nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t* memory) {
  return call([&] {
    size_t free, total;
    properties_of(device), require(!cudaMemGetInfo(&free, &total), NVML_ERROR_UNKNOWN);
    given(memory) = {total, free, total - free};
  });
}

#define SENSOR(Name, ...)                                                        \
  nvmlReturn_t nvmlDeviceGet##Name(nvmlDevice_t device, __VA_ARGS__) {           \
    return call([&] { properties_of(device), throw Failure{NVML_ERROR_NOT_SUPPORTED}; }); \
  }
__UNWARP_NVML_SENSORS(SENSOR)
