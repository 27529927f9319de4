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

cudaError_t unwarp::share_range(void* pointer, SharedRange& range) {
  const Ref<Allocation> memory = allocation_at(pointer);
  if (!memory || memory->kind != Memory::Device || memory->give_back == unmap)
    return fail(cudaErrorInvalidValue);
  UNWARP_TRY(wait_for_device(memory->context->device));
  UNWARP_TRY(share(*memory));
  return answer(&range, SharedRange{own_file(), uintptr_t(memory->start), memory->bytes});
}

cudaError_t unwarp::open_range(SharedRange range, void** pointer) {
  UNWARP_TRY(answer(pointer, nullptr));
  if (range.file.process == getpid()) return fail(cudaErrorDeviceUninitialized);
  const Pages pages(reinterpret_cast<void*>(range.start), range.bytes, kSlack);
  auto* mapped = static_cast<char*>(range.bytes ? range.file.map(pages.offset, pages.bytes) : nullptr);
  if (!mapped) return fail(cudaErrorInvalidValue);
  *pointer = mapped + (range.start - pages.offset);
  (new Allocation(*pointer, range.bytes, Memory::Device, unmap))->begin_life();
  return cudaSuccess;
}

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* pointer) {
  ApiLock lock;
  SharedRange range;
  UNWARP_TRY(share_range(pointer, range));
  return write_handle(handle, range);
}

cudaError_t cudaIpcOpenMemHandle(void** pointer, cudaIpcMemHandle_t handle, unsigned) {
  ApiLock lock;
  return open_range(read_handle<SharedRange>(handle), pointer);
}

cudaError_t cudaIpcCloseMemHandle(void* pointer) {
  ApiLock lock;
  const Allocation* memory = allocation_at(pointer);
  return memory && memory->give_back == unmap ? cudaFree(pointer) : fail(cudaErrorInvalidValue);
}
