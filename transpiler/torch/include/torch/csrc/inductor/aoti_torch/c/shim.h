// The device, its guards and its streams in PyTorch's stable C interface.
#pragma once
#include_next <torch/csrc/inductor/aoti_torch/c/shim.h>

#ifdef __cplusplus
#include <unwarp/torch/streams.h>

struct CUDAGuardOpaque;

#define __UNWARP_SHIM inline AOTITorchError

namespace __unwarp {

// It fails for a device that does not exist.
template <class T, class Value> AOTITorchError give(T* destination, Value value, int32_t device = 0) {
  *destination = T(value);
  return device >= device_count();
}

__UNWARP_SHIM get_device_index(AtenTensorHandle tensor, int32_t* index) {
  return stands_in() ? give(index, 0) : aoti_torch_get_device_index(tensor, index);
}

// A device guard's handle is one more than the device to go back to.
template <class Handle> AOTITorchError guard_device(int32_t index, Handle* guard) {
  return give(guard, intptr_t(selection().device) + 1) || select_device(index);
}
__UNWARP_SHIM end_guard(void* guard) { return select_device(intptr_t(guard) - 1); }

}  // namespace __unwarp

#define aoti_torch_get_device_index ::__unwarp::get_device_index

struct CUDAStreamGuardOpaque {
  int32_t original_device, device;
  int64_t original_stream;
};

// A stream's handle is its number.
extern "C" {
inline int32_t aoti_torch_device_type_cuda() { return aoti_torch_device_type_cpu() + !__unwarp::stands_in(); }
__UNWARP_SHIM aoti_torch_get_current_device_index(int32_t* index) {
  return __unwarp::give(index, __unwarp::selection().device);
}

__UNWARP_SHIM aoti_torch_create_device_guard(int32_t index, DeviceGuardHandle* guard) {
  return __unwarp::guard_device(index, guard);
}
__UNWARP_SHIM aoti_torch_device_guard_set_index(DeviceGuardHandle, int32_t index) {
  return __unwarp::select_device(index);
}
__UNWARP_SHIM aoti_torch_delete_device_guard(DeviceGuardHandle guard) { return __unwarp::end_guard(guard); }
__UNWARP_SHIM aoti_torch_create_cuda_guard(int32_t index, CUDAGuardOpaque** guard) {
  return __unwarp::guard_device(index, guard);
}
__UNWARP_SHIM aoti_torch_cuda_guard_set_index(CUDAGuardOpaque*, int32_t index) {
  return __unwarp::select_device(index);
}
__UNWARP_SHIM aoti_torch_delete_cuda_guard(CUDAGuardOpaque* guard) { return __unwarp::end_guard(guard); }

__UNWARP_SHIM aoti_torch_get_current_stream(int32_t index, StreamHandle* stream) {
  return __unwarp::give(stream, __unwarp::current_stream(index), index);
}
__UNWARP_SHIM aoti_torch_get_current_cuda_stream(int32_t index, void** stream) {
  return __unwarp::give(stream, __unwarp::handle_of(__unwarp::current_stream(index)), index);
}
__UNWARP_SHIM aoti_torch_stream_id(StreamHandle stream, int64_t* id) { return __unwarp::give(id, stream); }
__UNWARP_SHIM aoti_torch_delete_stream(StreamHandle) { return 0; }
__UNWARP_SHIM torch_stream_native_handle(StreamHandle stream, void** handle) {
  return __unwarp::give(handle, __unwarp::handle_of(int64_t(stream)));
}
__UNWARP_SHIM torch_get_cuda_stream_from_pool(bool, int32_t index, void** stream) {
  return __unwarp::give(stream, nullptr, index);
}
__UNWARP_SHIM torch_set_current_cuda_stream(void* stream, int32_t index) {
  return __unwarp::give(&__unwarp::current_stream(index), stream, index);
}
__UNWARP_SHIM torch_cuda_stream_synchronize(void* stream, int32_t) { return cudaStreamSynchronize(cudaStream_t(stream)); }
__UNWARP_SHIM aoti_torch_create_cuda_stream_guard(void* stream, int32_t index,
                                                  CUDAStreamGuardOpaque** guard) {
  const CUDAStreamGuardOpaque before = {__unwarp::selection().device, index, __unwarp::current_stream(index)};
  if (__unwarp::select_device(index)) return 1;
  *guard = new CUDAStreamGuardOpaque(before);
  return torch_set_current_cuda_stream(stream, index);
}
__UNWARP_SHIM aoti_torch_delete_cuda_stream_guard(CUDAStreamGuardOpaque* guard) {
  const CUDAStreamGuardOpaque before = *guard;
  delete guard;
  __unwarp::current_stream(before.device) = before.original_stream;
  return __unwarp::select_device(before.original_device);
}

__UNWARP_SHIM aoti_torch_cuda_caching_allocator_raw_alloc(uint64_t bytes, void** memory) {
  return cudaMalloc(memory, bytes) != cudaSuccess;
}
__UNWARP_SHIM aoti_torch_cuda_caching_allocator_raw_delete(void* memory) {
  return cudaFree(memory) != cudaSuccess;
}

__UNWARP_SHIM torch_c10_cuda_check_msg(int32_t status, const char*, const char*, uint32_t, bool,
                                       char** message) {
  return __unwarp::give(message, status ? cudaGetErrorString(cudaError_t(status)) : nullptr);
}
inline void torch_c10_cuda_free_error_msg(char*) {}
#undef __UNWARP_SHIM
}
#endif
