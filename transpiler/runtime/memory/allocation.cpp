// Device, managed and pinned memory.
#include "memory/allocation.h"

#include "base/observer.h"
#include "base/system.h"
#include "graphs/capture.h"
#include "kernels/kernel_abi.h"
#include "memory/heap.h"
#include "memory/pools.h"
#include "memory/variables.h"

using namespace unwarp;

namespace {

constexpr size_t kPitchAlignment = 512;

AddressMap<Allocation*> allocations;

void give_to_heap(Allocation& memory) { heap_release(memory.start, memory.bytes); }
bool is_host(Memory kind) { return kind == Memory::Pinned || kind == Memory::Registered; }

cudaError_t allocate_now(void** pointer, size_t bytes, Memory kind, unsigned flags = 0) {
  ApiLock lock;
  Ref<Allocation> made;
  UNWARP_TRY(answer(pointer, nullptr));
  UNWARP_TRY(check_unrecorded_call());
  UNWARP_TRY(current_device().status());
  if (bytes == 0) return cudaSuccess;
  UNWARP_TRY(allocate(bytes, kind, flags, made));
  made->begin_life();
  return answer(pointer, made->start);
}

// As on a GPU, this waits for the device, unless the memory is a pool's or a graph's. Other devices may still
// use the memory too. To wait for them could hold up a thread that they wait for.
cudaError_t release(void* pointer, Memory kind, Memory other_kind, cudaError_t refusal) {
  ApiLock lock;
  Device& device = current_device();
  if (!pointer && kind != Memory::Registered) return device.status();
  UNWARP_TRY(check_unrecorded_call());
  const Ref<Allocation> found = allocation_at(pointer);
  if (!found || found->start != pointer || (found->kind != kind && found->kind != other_kind))
    return fail(refusal);
  if (!found->account) {
    UNWARP_TRY(wait_for_device(device));
    UNWARP_TRY(wait_for_device(found->context->device));
  }
  if (!found->is_live) return fail(refusal);
  for (int other = 0; other < device_count(); other++)
    if (other != device.ordinal && !found->account)
      keep_during_work(device_at(other), new MemoryCommand(cudaGraphNodeTypeMemFree, found));
  found->end_life();
  return device.status();
}

cudaError_t check_hint(const void* pointer, size_t bytes, int device) {
  ApiLock lock;
  if (device != cudaCpuDeviceId) UNWARP_TRY(check_device(device));
  return pointer && bytes <= bytes_after(pointer) ? cudaSuccess : fail(cudaErrorInvalidValue);
}

}  // namespace

Allocation::Allocation(void* start, size_t bytes, Memory kind, void (*give_back)(Allocation&), unsigned flags)
    : start(static_cast<char*>(start)),
      bytes(bytes),
      kind(kind),
      flags(flags),
      give_back(give_back),
      context(&current_context()) {
  // An overlap can only be host memory that was freed while it was still registered.
  while (Allocation** stale = allocations.find(start, bytes)) {
    const Ref<Allocation> leaving = *stale;
    allocations.erase(leaving->start);
    leaving->end_life();
  }
  allocations.insert(start, bytes, this);
  if (observer) observer->created(*this);
}

Allocation::~Allocation() {
  if (allocation_at(start) == this) allocations.erase(start);
  if (observer) observer->destroyed(*this);
  if (give_back) give_back(*this);
}

void Allocation::begin_life() {
  if (is_live) return;
  is_live = true;
  retain();
  if (account && (account->used += bytes) > account->most) account->most = account->used;
}

void Allocation::end_life() {
  if (!is_live) return;
  is_live = false;
  if (account) account->used -= bytes;
  release();
}

cudaError_t unwarp::allocate(size_t bytes, Memory kind, unsigned flags, Ref<Allocation>& made) {
  start_threads();
  void* start = heap_allocate(bytes);
  if (!start) return fail(cudaErrorMemoryAllocation);
  made = new Allocation(start, bytes, kind, give_to_heap, flags);
  return cudaSuccess;
}

Allocation* unwarp::allocation_at(const void* pointer) {
  Allocation** found = allocations.find(pointer);
  return found ? *found : nullptr;
}

Memory unwarp::memory_at(const void* pointer) {
  if (const Allocation* found = allocation_at(pointer))
    return found->kind == Memory::Reserved ? Memory::Device : found->kind;
  const Variable* variable = variable_containing(pointer);
  return !variable ? Memory::Pageable : variable->managed ? Memory::Managed : Memory::Device;
}

// Registered and reserved addresses may lead to the same memory as others.
static const Allocation* own_allocation_at(const void* pointer) {
  const Allocation* found = allocation_at(pointer);
  return found && found->kind != Memory::Registered && found->kind != Memory::Reserved ? found : nullptr;
}

size_t unwarp::bytes_after(const void* pointer) {
  ApiLock lock;
  const Allocation* found = own_allocation_at(pointer);
  if (!found) return SIZE_MAX;
  return found->start + found->bytes - static_cast<const char*>(pointer);
}

void unwarp::free_memory_of(DeviceContext& context) {
  List<Ref<Allocation>> owned;
  allocations.for_each([&](Allocation* each) {
    if (each->context == &context && !each->account && each->kind != Memory::Reserved) owned.add(each);
  });
  for (Allocation* each : owned) each->end_life();
}

cudaError_t cudaMalloc(void** pointer, size_t bytes) { return allocate_now(pointer, bytes, Memory::Device); }

cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags) {
  if (flags != cudaMemAttachGlobal && flags != cudaMemAttachHost) return fail(cudaErrorInvalidValue);
  return allocate_now(pointer, bytes, Memory::Managed);
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  UNWARP_TRY(answer(pitch, round_up(width, kPitchAlignment)));
  size_t bytes;
  if (*pitch < width || __builtin_mul_overflow(*pitch, height, &bytes)) bytes = SIZE_MAX;
  return cudaMalloc(pointer, bytes);
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* pointer, cudaExtent extent) {
  UNWARP_TRY(answer(pointer, cudaPitchedPtr{nullptr, 0, extent.width, extent.height}));
  size_t rows;
  if (__builtin_mul_overflow(extent.height, extent.depth, &rows)) rows = SIZE_MAX;
  return cudaMallocPitch(&pointer->ptr, &pointer->pitch, extent.width, rows);
}

cudaError_t cudaFree(void* pointer) {
  return release(pointer, Memory::Device, Memory::Managed, cudaErrorInvalidValue);
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) { return cudaHostAlloc(pointer, bytes, 0); }

cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  if (flags & ~(cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined))
    return fail(cudaErrorInvalidValue);
  return allocate_now(pointer, bytes, Memory::Pinned, flags);
}

cudaError_t cudaFreeHost(void* pointer) {
  return release(pointer, Memory::Pinned, Memory::Pinned, cudaErrorInvalidValue);
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags) {
  if (!pointer || !bytes || bytes > UINTPTR_MAX - uintptr_t(pointer)) return fail(cudaErrorInvalidValue);
  ApiLock lock;
  if (allocations.find(pointer, bytes)) return fail(cudaErrorHostMemoryAlreadyRegistered);
  (new Allocation(pointer, bytes, Memory::Registered, nullptr, flags))->begin_life();
  return cudaSuccess;
}

cudaError_t cudaHostUnregister(void* pointer) {
  return release(pointer, Memory::Registered, Memory::Registered, cudaErrorHostMemoryNotRegistered);
}

cudaError_t cudaHostGetDevicePointer(void** device, void* host, unsigned flags) {
  ApiLock lock;
  return flags || !allocation_at(host) ? fail(cudaErrorInvalidValue) : answer(device, host);
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* host) {
  ApiLock lock;
  return is_host(memory_at(host)) ? answer(flags, allocation_at(host)->flags) : fail(cudaErrorInvalidValue);
}

// The devices share the machine's memory.
cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
  if (available) *available = heap_available_bytes();
  if (total) *total = memory_bytes();
  return device_status();
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  ApiLock lock;
  void* address = const_cast<void*>(pointer);
  const Memory kind = memory_at(pointer);
  if (kind == Memory::Pageable)
    return answer(attributes,
                  cudaPointerAttributes{cudaMemoryTypeUnregistered, cudaInvalidDeviceId, 0, address});
  const Allocation* found = allocation_at(pointer);
  const int device = (found ? found->context->device : current_device()).ordinal;
  if (kind == Memory::Device)
    return answer(attributes, cudaPointerAttributes{cudaMemoryTypeDevice, device, address, nullptr});
  const cudaMemoryType type = is_host(kind) ? cudaMemoryTypeHost : cudaMemoryTypeManaged;
  return answer(attributes, cudaPointerAttributes{type, device, address, address});
}

// Memory has one place to be, so hints about placement have nothing to do.

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, int device, cudaStream_t handle) {
  ApiLock lock;
  Stream* stream;
  UNWARP_TRY(use_stream(handle, stream));
  return check_hint(pointer, bytes, device);
}

cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice, int device) {
  return check_hint(pointer, bytes, advice <= cudaMemAdviseUnsetReadMostly ? 0 : device);
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t bytes, unsigned) {
  return cudaMemPrefetchAsync(pointer, bytes, 0, stream);
}

uintptr_t __unwarp_allocation_start(const void* pointer) {
  ApiLock lock;
  const Allocation* found = own_allocation_at(pointer);
  return found ? uintptr_t(found->start) : !pointer;
}

uint64_t __unwarp_allocation_bytes(const void* pointer) {
  ApiLock lock;
  const Allocation* found = own_allocation_at(pointer);
  return found ? found->bytes : 0;
}
