// Memory that other processes can map.
//
// A process has one sparse file in memory. A page that it shares moves there, to the offset that is its own
// address. Others open the file through /proc, so they must run on this machine and as this user.
#include "memory/ipc.h"

#include "memory/allocation.h"
#include "memory/heap.h"
#include "queue/streams.h"
#include "base/system.h"

using namespace unwarp;

namespace {

constexpr size_t kAddressSpace = size_t(1) << 56;

struct SharedRange {
  SharedFile file;
  uintptr_t start;
  size_t bytes;
};

SharedFile own_file() {
  static SharedFile file;
  if (file.process != getpid()) file = {getpid(), file_in_memory(kAddressSpace)};
  return file;
}

struct Pages {
  Pages(const void* first, size_t count, size_t slack = 0) {
    const size_t page = sysconf(_SC_PAGESIZE);
    offset = (uintptr_t(first) - slack) / page * page;
    bytes = round_up(uintptr_t(first) + count + slack, page) - offset;
  }
  void* start() const { return reinterpret_cast<void*>(offset); }

  uintptr_t offset;
  size_t bytes;
};

// Small blocks have neighbours in their pages, which so stay shared.
void unshare(Allocation& memory) {
  if (const Pages pages(memory.start, memory.bytes); has_own_pages(memory.bytes)) {
    mmap(pages.start(), pages.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    fallocate(own_file().number, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, pages.offset, pages.bytes);
  }
  heap_release(memory.start, memory.bytes);
}

cudaError_t share(Allocation& memory) {
  const Pages pages(memory.start, memory.bytes);
  const int file = own_file().number;
  const off_t end = pages.offset + pages.bytes;
  for (off_t hole = pages.offset; (hole = lseek(file, hole, SEEK_HOLE)) < end;) {
    const off_t data = lseek(file, hole, SEEK_DATA), stop = data < 0 || data > end ? end : data;
    if (hole < 0 || pwrite(file, reinterpret_cast<void*>(hole), stop - hole, hole) <= 0)
      return fail(cudaErrorMemoryAllocation);
  }
  if (mmap(pages.start(), pages.bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, pages.offset) ==
      MAP_FAILED)
    return fail(cudaErrorMapBufferObjectFailed);
  memory.give_back = unshare;
  return cudaSuccess;
}

void unmap(Allocation& memory) {
  const Pages pages(memory.start, memory.bytes, kSlack);
  munmap(pages.start(), pages.bytes);
}

}  // namespace

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* pointer) {
  ApiLock lock;
  const Ref<Allocation> memory = allocation_at(pointer);
  if (!handle || !memory || memory->kind != Memory::Device || memory->give_back == unmap)
    return fail(cudaErrorInvalidValue);
  UNWARP_TRY(wait_for_device(memory->context->device));
  UNWARP_TRY(share(*memory));
  return write_handle(handle, SharedRange{own_file(), uintptr_t(memory->start), memory->bytes});
}

cudaError_t cudaIpcOpenMemHandle(void** pointer, cudaIpcMemHandle_t handle, unsigned) {
  ApiLock lock;
  const auto range = read_handle<SharedRange>(handle);
  UNWARP_TRY(answer(pointer, nullptr));
  if (range.file.process == getpid()) return fail(cudaErrorDeviceUninitialized);
  const Pages pages(reinterpret_cast<void*>(range.start), range.bytes, kSlack);
  auto* mapped = static_cast<char*>(range.bytes ? range.file.map(pages.offset, pages.bytes) : nullptr);
  if (!mapped) return fail(cudaErrorInvalidValue);
  *pointer = mapped + (range.start - pages.offset);
  (new Allocation(*pointer, range.bytes, Memory::Device, unmap))->begin_life();
  return cudaSuccess;
}

cudaError_t cudaIpcCloseMemHandle(void* pointer) {
  ApiLock lock;
  const Allocation* memory = allocation_at(pointer);
  return memory && memory->give_back == unmap ? cudaFree(pointer) : fail(cudaErrorInvalidValue);
}

// Each pointer of a pool is shared by itself, so a pool's handle carries nothing.

cudaError_t cudaMemPoolExportToShareableHandle(void* file, cudaMemPool_t pool,
                                               cudaMemAllocationHandleType type, unsigned flags) {
  UNWARP_TRY(cudaMemPoolTrimTo(pool, 0));
  if (!file || flags || type != cudaMemHandleTypePosixFileDescriptor) return fail(cudaErrorInvalidValue);
  const int made = file_in_memory(0);
  return made < 0 ? fail(cudaErrorOperatingSystem) : answer(static_cast<int*>(file), made);
}

cudaError_t cudaMemPoolImportFromShareableHandle(cudaMemPool_t* pool, void*, cudaMemAllocationHandleType type,
                                                 unsigned flags) {
  cudaMemPoolProps properties = {cudaMemAllocationTypePinned, type, {cudaMemLocationTypeDevice}};
  if (flags || type != cudaMemHandleTypePosixFileDescriptor) return fail(cudaErrorInvalidValue);
  UNWARP_TRY(cudaGetDevice(&properties.location.id));
  return cudaMemPoolCreate(pool, &properties);
}

cudaError_t cudaMemPoolExportPointer(cudaMemPoolPtrExportData* data, void* pointer) {
  return cudaIpcGetMemHandle(reinterpret_cast<cudaIpcMemHandle_t*>(data), pointer);
}

cudaError_t cudaMemPoolImportPointer(void** pointer, cudaMemPool_t pool, cudaMemPoolPtrExportData* data) {
  UNWARP_TRY(cudaMemPoolTrimTo(pool, 0));
  return data ? cudaIpcOpenMemHandle(pointer, read_handle<cudaIpcMemHandle_t>(*data), 0)
              : fail(cudaErrorInvalidValue);
}
