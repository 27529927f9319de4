// The driver API's allocations, copies and fills.
#include "memory/allocation.h"
#include "memory/copies.h"
#include "driver/driver_call.h"

using namespace unwarp;

namespace {

constexpr cudaMemcpyKind kToDevice = cudaMemcpyHostToDevice, kToHost = cudaMemcpyDeviceToHost,
                         kOnDevice = cudaMemcpyDeviceToDevice;

cudaError_t range_of(const void* pointer, CUdeviceptr* start, size_t* bytes) {
  const Allocation* found = allocation_at(pointer);
  if (!found) return cudaErrorSymbolNotFound;
  if (start) *start = CUdeviceptr(found->start);
  if (bytes) *bytes = found->bytes;
  return cudaSuccess;
}

cudaError_t attribute_of(char* pointer, CUpointer_attribute attribute, void* value) {
  cudaPointerAttributes known;
  UNWARP_TRY(cudaPointerGetAttributes(&known, pointer));
  if (known.type == cudaMemoryTypeUnregistered || !value) return cudaErrorInvalidValue;
  const Allocation* found = allocation_at(pointer);
  auto give = [=](auto result) { return answer(static_cast<decltype(result)*>(value), result); };
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: return give(found ? CUcontext(found->context) : &current_context());
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return give(known.type == cudaMemoryTypeHost ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return give(known.devicePointer);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER: return known.hostPointer ? give(pointer) : cudaErrorInvalidValue;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return give(unsigned(known.type == cudaMemoryTypeManaged));
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS: return give(1u);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return give(known.device);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return range_of(pointer, static_cast<CUdeviceptr*>(value), nullptr);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return range_of(pointer, nullptr, static_cast<size_t*>(value));
  }
  return cudaErrorInvalidValue;
}

// What a pointer does not have reads as zero.
cudaError_t attributes_of(char* pointer, unsigned count, const CUpointer_attribute* attributes,
                          void** values) {
  if (!attributes || !values) return cudaErrorInvalidValue;
  for (unsigned i = 0; i < count; i++) {
    if (!values[i]) return cudaErrorInvalidValue;
    if (!attribute_of(pointer, attributes[i], values[i])) continue;
    const bool is_word = attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE ||
                         (attributes[i] >= CU_POINTER_ATTRIBUTE_SYNC_MEMOPS &&
                          attributes[i] <= CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
    memset(values[i], 0, is_word ? sizeof(unsigned) : sizeof(void*));
  }
  return cudaSuccess;
}

// One side of a copy of a box.
struct End {
  CUmemorytype type;
  const void* host;
  CUdeviceptr device;
  CUarray array;
  cudaPos position;
  size_t pitch, height;

  cudaError_t find(cudaExtent extent, Strided& located) const {
    if (type < CU_MEMORYTYPE_HOST || type > CU_MEMORYTYPE_UNIFIED) return cudaErrorInvalidValue;
    if (type == CU_MEMORYTYPE_ARRAY) return locate(array_of(array), position, extent, located);
    void* start = type == CU_MEMORYTYPE_HOST ? const_cast<void*>(host) : address(device);
    const size_t row = pitch ? pitch : position.x + extent.width,
                 rows = height ? height : position.y + extent.height;
    return locate({start, row, 0, rows}, position, extent, located) ? cudaErrorInvalidValue : cudaSuccess;
  }
};

Made copy_between(End to, End from, cudaExtent extent) {
  Strided target, source;
  UNWARP_TRY(to.find(extent, target));
  UNWARP_TRY(from.find(extent, source));
  return make_copy(target, source, extent, cudaMemcpyDefault);
}

Made copy_rows(const CUDA_MEMCPY2D* p) {
  if (!p) return cudaErrorInvalidValue;
  return copy_between(
      {p->dstMemoryType, p->dstHost, p->dstDevice, p->dstArray, {p->dstXInBytes, p->dstY}, p->dstPitch},
      {p->srcMemoryType, p->srcHost, p->srcDevice, p->srcArray, {p->srcXInBytes, p->srcY}, p->srcPitch},
      {p->WidthInBytes, p->Height, 1});
}

template <class Parameters> Made copy_box(const Parameters* p) {
  if (!p) return cudaErrorInvalidValue;
  const cudaPos to = {p->dstXInBytes, p->dstY, p->dstZ}, from = {p->srcXInBytes, p->srcY, p->srcZ};
  return copy_between(
      {p->dstMemoryType, p->dstHost, p->dstDevice, p->dstArray, to, p->dstPitch, p->dstHeight},
      {p->srcMemoryType, p->srcHost, p->srcDevice, p->srcArray, from, p->srcPitch, p->srcHeight},
      {p->WidthInBytes, p->Height, p->Depth});
}

End in_array(CUarray array, size_t offset) { return {CU_MEMORYTYPE_ARRAY, nullptr, 0, array, {offset}}; }
End in_memory(const void* start) { return {CU_MEMORYTYPE_HOST, start}; }
Made copy_line(End to, End from, size_t bytes) { return copy_between(to, from, {bytes, 1, 1}); }

template <class T> Made fill(CUdeviceptr to, size_t pitch, T value, size_t width, size_t height) {
  const cudaMemsetParams parameters = {address(to), pitch, value, sizeof value, width, height};
  return make_fill(&parameters);
}

cudaError_t between(Made made, CUcontext to, CUcontext from, Order order) {
  UNWARP_TRY(check_context(to));
  UNWARP_TRY(check_context(from));
  return transfer_between(made, to->device.ordinal, from->device.ordinal, order);
}

}  // namespace

Made unwarp::make_box_copy(const CUDA_MEMCPY3D* copy) { return copy_box(copy); }

// Allocation

UNWARP_CONTEXT_CALL(cuMemGetInfo, (size_t* available, size_t* total), cudaMemGetInfo(available, total))
UNWARP_CONTEXT_CALL(cuMemAlloc, (CUdeviceptr * pointer, size_t bytes),
                    bytes ? cudaMalloc(address(pointer), bytes) : cudaErrorInvalidValue)
UNWARP_CONTEXT_CALL(cuMemAllocManaged, (CUdeviceptr * pointer, size_t bytes, unsigned flags),
                    bytes ? cudaMallocManaged(address(pointer), bytes, flags) : cudaErrorInvalidValue)
UNWARP_CONTEXT_CALL(cuMemAllocPitch,
                    (CUdeviceptr * pointer, size_t* pitch, size_t width, size_t height, unsigned),
                    cudaMallocPitch(address(pointer), pitch, width, height))
UNWARP_CONTEXT_CALL(cuMemFree, (CUdeviceptr pointer), cudaFree(address(pointer)))
UNWARP_CONTEXT_CALL(cuMemAllocAsync, (CUdeviceptr * pointer, size_t bytes, CUstream stream),
                    cudaMallocAsync(address(pointer), bytes, stream))
UNWARP_CONTEXT_CALL(cuMemAllocFromPoolAsync,
                    (CUdeviceptr * pointer, size_t bytes, CUmemoryPool pool, CUstream stream),
                    cudaMallocFromPoolAsync(address(pointer), bytes, pool, stream))
UNWARP_CONTEXT_CALL(cuMemFreeAsync, (CUdeviceptr pointer, CUstream stream),
                    cudaFreeAsync(address(pointer), stream))
UNWARP_CONTEXT_CALL(cuMemAllocHost, (void** pointer, size_t bytes), cudaMallocHost(pointer, bytes))
UNWARP_CONTEXT_CALL(cuMemHostAlloc, (void** pointer, size_t bytes, unsigned flags),
                    cudaHostAlloc(pointer, bytes, flags))
UNWARP_CONTEXT_CALL(cuMemFreeHost, (void* pointer), cudaFreeHost(pointer))
UNWARP_CONTEXT_CALL(cuMemHostRegister, (void* pointer, size_t bytes, unsigned flags),
                    cudaHostRegister(pointer, bytes, flags))
UNWARP_CONTEXT_CALL(cuMemHostUnregister, (void* pointer), cudaHostUnregister(pointer))
UNWARP_CALL(cuMemHostGetDevicePointer, (CUdeviceptr * device, void* host, unsigned flags),
            cudaHostGetDevicePointer(address(device), host, flags))
UNWARP_CALL(cuMemHostGetFlags, (unsigned* flags, void* host), cudaHostGetFlags(flags, host))
UNWARP_CALL(cuMemGetAddressRange, (CUdeviceptr * start, size_t* bytes, CUdeviceptr pointer),
            range_of(address(pointer), start, bytes))
UNWARP_CALL(cuPointerGetAttribute, (void* value, CUpointer_attribute attribute, CUdeviceptr pointer),
            attribute_of(address(pointer), attribute, value))
UNWARP_CALL(cuPointerGetAttributes,
            (unsigned count, CUpointer_attribute* attributes, void** values, CUdeviceptr pointer),
            attributes_of(address(pointer), count, attributes, values))
UNWARP_CALL(cuPointerSetAttribute, (const void* value, CUpointer_attribute attribute, CUdeviceptr pointer),
            value&& attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS && allocation_at(address(pointer))
                ? cudaSuccess
                : cudaErrorInvalidValue)
UNWARP_CONTEXT_CALL(cuMemPrefetchAsync, (CUdeviceptr pointer, size_t bytes, CUdevice device, CUstream stream),
                    cudaMemPrefetchAsync(address(pointer), bytes, device, stream))
UNWARP_CONTEXT_CALL(cuStreamAttachMemAsync,
                    (CUstream stream, CUdeviceptr pointer, size_t bytes, unsigned flags),
                    cudaStreamAttachMemAsync(stream, address(pointer), bytes, flags))
UNWARP_CONTEXT_CALL(cuIpcGetMemHandle, (CUipcMemHandle * handle, CUdeviceptr pointer),
                    cudaIpcGetMemHandle(reinterpret_cast<cudaIpcMemHandle_t*>(handle), address(pointer)))
UNWARP_CONTEXT_CALL(cuIpcOpenMemHandle, (CUdeviceptr * pointer, CUipcMemHandle handle, unsigned flags),
                    cudaIpcOpenMemHandle(address(pointer), __builtin_bit_cast(cudaIpcMemHandle_t, handle),
                                         flags))
UNWARP_CONTEXT_CALL(cuIpcCloseMemHandle, (CUdeviceptr pointer), cudaIpcCloseMemHandle(address(pointer)))

// Copies and fills

// Defines a call and its Async twin. The body may use `order`.
#define UNWARP_BOTH(name, body, ...)                                                     \
  UNWARP_CONTEXT_CALL(name, (__VA_ARGS__), [&](Order order) { return body; }(kBlocking)) \
  UNWARP_CONTEXT_CALL(name##Async, (__VA_ARGS__, CUstream stream), [&](Order order) { return body; }(stream))
#define UNWARP_TRANSFER(name, made, ...) UNWARP_BOTH(name, transfer(made, order), __VA_ARGS__)
#define UNWARP_FILLS(bits, T)                                                                             \
  UNWARP_TRANSFER(cuMemsetD##bits, fill(to, 0, value, count, 1), CUdeviceptr to, T value, size_t count)   \
  UNWARP_TRANSFER(cuMemsetD2D##bits, fill(to, pitch, value, width, height), CUdeviceptr to, size_t pitch, \
                  T value, size_t width, size_t height)

UNWARP_TRANSFER(cuMemcpy, make_copy(address(to), address(from), bytes, cudaMemcpyDefault), CUdeviceptr to,
                CUdeviceptr from, size_t bytes)
UNWARP_TRANSFER(cuMemcpyHtoD, make_copy(address(to), from, bytes, kToDevice), CUdeviceptr to,
                const void* from, size_t bytes)
UNWARP_TRANSFER(cuMemcpyDtoH, make_copy(to, address(from), bytes, kToHost), void* to, CUdeviceptr from,
                size_t bytes)
UNWARP_TRANSFER(cuMemcpyDtoD, make_copy(address(to), address(from), bytes, kOnDevice), CUdeviceptr to,
                CUdeviceptr from, size_t bytes)
UNWARP_TRANSFER(cuMemcpy2D, copy_rows(copy), const CUDA_MEMCPY2D* copy)
UNWARP_TRANSFER(cuMemcpy3D, copy_box(copy), const CUDA_MEMCPY3D* copy)
UNWARP_TRANSFER(cuMemcpyHtoA, copy_line(in_array(to, offset), in_memory(from), bytes), CUarray to,
                size_t offset, const void* from, size_t bytes)
UNWARP_TRANSFER(cuMemcpyAtoH, copy_line(in_memory(to), in_array(from, offset), bytes), void* to, CUarray from,
                size_t offset, size_t bytes)
UNWARP_BOTH(cuMemcpyPeer,
            between(make_copy(address(to), address(from), bytes, kOnDevice), to_context, from_context, order),
            CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t bytes)
UNWARP_BOTH(cuMemcpy3DPeer,
            copy ? between(copy_box(copy), copy->dstContext, copy->srcContext, order) : cudaErrorInvalidValue,
            const CUDA_MEMCPY3D_PEER* copy)
UNWARP_FILLS(8, unsigned char)
UNWARP_FILLS(16, unsigned short)
UNWARP_FILLS(32, unsigned)

UNWARP_CONTEXT_CALL(cuMemcpyAtoA,
                    (CUarray to, size_t to_offset, CUarray from, size_t from_offset, size_t bytes),
                    transfer(copy_line(in_array(to, to_offset), in_array(from, from_offset), bytes),
                             kBlocking))

CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* copy) { return cuMemcpy2D(copy); }

CUresult cuMemcpyDtoA(CUarray to, size_t offset, CUdeviceptr from, size_t bytes) {
  return cuMemcpyHtoA(to, offset, address(from), bytes);
}

CUresult cuMemcpyAtoD(CUdeviceptr to, CUarray from, size_t offset, size_t bytes) {
  return cuMemcpyAtoH(address(to), from, offset, bytes);
}
