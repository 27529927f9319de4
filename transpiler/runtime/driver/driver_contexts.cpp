// The driver API's errors, devices and contexts.
#include "memory/allocation.h"
#include "graphs/capture.h"
#include "queue/device.h"
#include "driver/driver_call.h"
#include "driver/exports.h"

using namespace unwarp;

namespace {

Registry<DeviceContext, cudaErrorDeviceUninitialized> created;

DeviceContext* current_or_null() {
  const List<Ref<DeviceContext>>& stack = this_thread().contexts;
  return stack.size() ? static_cast<DeviceContext*>(stack.last()) : nullptr;
}

// Its device's fault goes with it.
cudaError_t destroy(CUcontext handle) {
  UNWARP_TRY(created.check(handle));
  const Ref<DeviceContext> context = handle;
  UNWARP_TRY(wait_for_device(context->device));
  UNWARP_TRY(created.remove(context));
  context->is_destroyed = true;
  unload_modules_of(*context);
  free_memory_of(*context);
  context->device.clear_fault();
  if (current_or_null() == context) make_current(nullptr);
  return cudaSuccess;
}

template <class Read> cudaError_t read_properties(CUdevice device, Read read) {
  cudaDeviceProp properties;
  UNWARP_TRY(cudaGetDeviceProperties(&properties, device));
  return read(properties);
}

template <class Body> CUresult with_device(CUdevice device, Body body) {
  return serve([&] {
    UNWARP_TRY(check_device(device));
    return body(device_at(device));
  });
}

template <class Body> CUresult with_context(CUcontext context, Body body) {
  return serve([&] {
    UNWARP_TRY(check_context(context));
    return body();
  });
}

}  // namespace

cudaError_t unwarp::check_current_context() {
  if (running) return cudaSuccess;
  const DeviceContext* context = current_or_null();
  return !context                ? cudaErrorDeviceUninitialized
         : context->is_destroyed ? cudaErrorContextIsDestroyed
                                 : cudaSuccess;
}

cudaError_t unwarp::check_context(CUcontext context) {
  for (int ordinal = 0; ordinal < device_count(); ordinal++)
    if (device_at(ordinal).primary == context) return cudaSuccess;
  return created.check(context);
}

UNWARP_CALL(cuInit, (unsigned flags), flags ? cudaErrorInvalidValue : cudaSuccess)

CUresult cuGetErrorName(CUresult error, const char** name) {
  if (!name) return CUDA_ERROR_INVALID_VALUE;
  switch (error) {
#define __UNWARP_DRIVER_ERROR(code, value) \
  case code: return *name = #code, CUDA_SUCCESS;
#include <unwarp/driver_errors.def>
  }
  return *name = nullptr, CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char** description) {
  if (CUresult refusal = cuGetErrorName(error, description)) return refusal;
  return *description = cudaGetErrorString(cudaError_t(error)), CUDA_SUCCESS;
}

// Every version of a call is the one that cuda.h declares.
CUresult cuGetProcAddress(const char* name, void** function, int, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* result) {
  if (!name || !function) return CUDA_ERROR_INVALID_VALUE;
  char twin[128];
  snprintf(twin, sizeof twin, "%s%s", name,
           flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM ? "_ptsz" : "");
  *function = const_cast<void*>(find_export(find_export(twin) ? twin : name));
  if (result) *result = *function ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  return CUDA_SUCCESS;
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* result) {
  auto* outcome = reinterpret_cast<CUdriverProcAddressQueryResult*>(result);
  return cuGetProcAddress(name, function, CUDA_VERSION, flags, outcome) ? fail(cudaErrorInvalidValue)
                                                                        : cudaSuccess;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned,
                                             unsigned long long flags,
                                             cudaDriverEntryPointQueryResult* result) {
  return cudaGetDriverEntryPoint(name, function, flags, result);
}

#define __UNWARP_RETIRED(name, parameters) \
  CUresult name parameters { return CUDA_ERROR_NOT_SUPPORTED; }
#include <unwarp/retired_driver_calls.def>

// Devices

UNWARP_CALL(cuDeviceGetCount, (int* count), cudaGetDeviceCount(count))
UNWARP_CALL(cuDeviceTotalMem, (size_t* bytes, CUdevice device),
            read_properties(device, [&](auto& p) { return answer(bytes, p.totalGlobalMem); }))
UNWARP_CALL(cuDeviceGetUuid, (CUuuid * uuid, CUdevice device),
            read_properties(device, [&](auto& p) { return answer(uuid, p.uuid); }))

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return with_device(ordinal, [&](Device&) { return answer(device, ordinal); });
}

CUresult cuDeviceGetName(char* name, int capacity, CUdevice device) {
  if (!name || capacity <= 0) return CUDA_ERROR_INVALID_VALUE;
  auto read = [&](cudaDeviceProp& p) { return snprintf(name, capacity, "%s", p.name), cudaSuccess; };
  return serve([&] { return read_properties(device, read); });
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  if (CUresult error = cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device))
    return error;
  return cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}

// Primary contexts. The runtime API is always one of their users, so only a reset empties them.

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice ordinal) {
  return with_device(ordinal, [&](Device& device) {
    UNWARP_TRY(answer(context, device.primary));
    return device.primary->users++, cudaSuccess;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice ordinal) {
  return with_device(ordinal, [](Device& device) {
    return device.primary->users ? (device.primary->users--, cudaSuccess) : cudaErrorDeviceUninitialized;
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice ordinal) {
  return with_device(ordinal, [](Device& device) {
    UNWARP_TRY(reset_device(device));
    return unload_modules_of(*device.primary), cudaSuccess;
  });
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice ordinal, unsigned flags) {
  if (flags & ~CU_CTX_FLAGS_MASK) return CUDA_ERROR_INVALID_VALUE;
  return with_device(ordinal,
                     [=](Device& device) { return answer(&device.settings.flags, flags | CU_CTX_MAP_HOST); });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice ordinal, unsigned* flags, int* is_active) {
  return with_device(ordinal, [&](Device& device) {
    UNWARP_TRY(answer(flags, device.settings.flags));
    return answer(is_active, device.primary->users || this_thread().contexts.contains(device.primary));
  });
}

// Contexts

CUresult cuCtxCreate(CUcontext* context, unsigned flags, CUdevice ordinal) {
  if (!context || flags & ~CU_CTX_FLAGS_MASK) return CUDA_ERROR_INVALID_VALUE;
  return with_device(ordinal, [&](Device& device) {
    *context = created.add(new DeviceContext(device));
    (*context)->users = 1;
    return this_thread().contexts.add(*context), cudaSuccess;
  });
}

UNWARP_CALL(cuCtxDestroy, (CUcontext context), destroy(context))
UNWARP_CALL(cuCtxGetCurrent, (CUcontext * context), answer(context, current_or_null()))
UNWARP_CONTEXT_CALL(cuCtxAttach, (CUcontext * context, unsigned), current_context().users++,
                    answer(context, &current_context()))

CUresult cuCtxDetach(CUcontext context) {
  return with_context(
      context, [=] { return context->users > 1 ? (context->users--, cudaSuccess) : destroy(context); });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  auto set = [=] { return make_current(context), cudaSuccess; };
  return context ? with_context(context, set) : serve(set);
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return with_context(context, [=] { return this_thread().contexts.add(context), cudaSuccess; });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return serve([&] {
    if (!current_or_null()) return cudaErrorDeviceUninitialized;
    if (context) *context = current_or_null();
    return make_current(nullptr), cudaSuccess;
  });
}

UNWARP_CONTEXT_CALL(cuCtxGetDevice, (CUdevice * device), cudaGetDevice(device))
UNWARP_CONTEXT_CALL(cuCtxGetFlags, (unsigned* flags), cudaGetDeviceFlags(flags))
UNWARP_CONTEXT_CALL(cuCtxSynchronize, (), cudaDeviceSynchronize())
UNWARP_CONTEXT_CALL(cuCtxGetApiVersion, (CUcontext, unsigned* version), answer(version, 3020))
UNWARP_CONTEXT_CALL(cuCtxSetLimit, (CUlimit limit, size_t value), cudaDeviceSetLimit(cudaLimit(limit), value))
UNWARP_CONTEXT_CALL(cuCtxGetLimit, (size_t* value, CUlimit limit),
                    cudaDeviceGetLimit(value, cudaLimit(limit)))
UNWARP_CONTEXT_CALL(cuCtxSetCacheConfig, (CUfunc_cache config),
                    cudaDeviceSetCacheConfig(cudaFuncCache(config)))
UNWARP_CONTEXT_CALL(cuCtxGetCacheConfig, (CUfunc_cache * config),
                    answer(config, CUfunc_cache(current_device().settings.cache)))
UNWARP_CONTEXT_CALL(cuCtxSetSharedMemConfig, (CUsharedconfig config),
                    cudaDeviceSetSharedMemConfig(cudaSharedMemConfig(config)))
UNWARP_CONTEXT_CALL(cuCtxGetSharedMemConfig, (CUsharedconfig * config),
                    answer(config, CUsharedconfig(current_device().settings.banks)))
UNWARP_CONTEXT_CALL(cuCtxGetStreamPriorityRange, (int* least, int* greatest),
                    cudaDeviceGetStreamPriorityRange(least, greatest))

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  return with_context(peer, [=] { return cudaDeviceEnablePeerAccess(peer->device.ordinal, flags); });
}

CUresult cuCtxDisablePeerAccess(CUcontext peer) {
  return with_context(peer, [=] { return cudaDeviceDisablePeerAccess(peer->device.ordinal); });
}
