// The driver API's virtual memory.
#include <sys/stat.h>
#include <unwarp/shared_file.h>

#include "driver/driver_call.h"
#include "memory/allocation.h"
#include "memory/mappings.h"
#include "queue/streams.h"

using namespace unwarp;

namespace {

constexpr size_t kGranularity = 2 << 20;

Registry<Physical, cudaErrorInvalidValue> physicals;

Physical* physical_of(CUmemGenericAllocationHandle handle) { return reinterpret_cast<Physical*>(handle); }
bool is_whole(size_t bytes) { return bytes && bytes % kGranularity == 0 && bytes <= PTRDIFF_MAX; }

cudaError_t check_location(const CUmemLocation* location) {
  return location && location->type == CU_MEM_LOCATION_TYPE_DEVICE ? check_device(location->id)
                                                                   : cudaErrorInvalidValue;
}

void* reserve(void* start, size_t bytes, int flags = 0) {
  return mmap(start, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
}

// Reservations that touch each other count as one.
bool is_reserved(char* start, size_t bytes) {
  for (const char* at = start; at < start + bytes;) {
    const Allocation* found = allocation_at(at);
    if (!found || found->kind != Memory::Reserved) return false;
    at = found->start + found->bytes;
  }
  return true;
}

// The range must be made of whole mappings.
cudaError_t find_mappings(char* start, size_t bytes, List<Mapping*>& found) {
  char* at = start;
  for (Mapping* next; at < start + bytes && (next = mappings.find(at)) && next->start == at;
       at += next->bytes)
    found.add(next);
  return is_whole(bytes) && at == start + bytes ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t give_handle(Physical* physical, CUmemGenericAllocationHandle* handle) {
  if (!physical->handles++) physicals.add(physical);
  return answer(handle, uintptr_t(physical));
}

}  // namespace

CUresult cuMemGetAllocationGranularity(size_t* bytes, const CUmemAllocationProp* properties,
                                       CUmemAllocationGranularity_flags) {
  return serve([&] { return properties ? answer(bytes, kGranularity) : cudaErrorInvalidValue; });
}

// The wanted address is a hint.
CUresult cuMemAddressReserve(CUdeviceptr* pointer, size_t bytes, size_t alignment, CUdeviceptr wanted,
                             unsigned long long flags) {
  if (!pointer || !is_whole(bytes) || alignment & (alignment - 1) || flags) return CUDA_ERROR_INVALID_VALUE;
  if (alignment < kGranularity) alignment = kGranularity;
  return serve([&] {
    auto* wide = static_cast<char*>(reserve(address(wanted), bytes + alignment));
    if (wide == MAP_FAILED) return cudaErrorMemoryAllocation;
    char* start = wide + -uintptr_t(wide) % alignment;
    munmap(wide, start - wide);
    munmap(start + bytes, wide + alignment - start);
    auto give_back = [](Allocation& range) { munmap(range.start, range.bytes); };
    (new Allocation(start, bytes, Memory::Reserved, give_back))->begin_life();
    return answer(address(pointer), start);
  });
}

CUresult cuMemAddressFree(CUdeviceptr pointer, size_t bytes) {
  return serve([&] {
    Allocation* found = allocation_at(address(pointer));
    if (!found || found->kind != Memory::Reserved || found->start != address(pointer) ||
        found->bytes != bytes || mappings.find(found->start, bytes))
      return cudaErrorInvalidValue;
    return found->end_life(), cudaSuccess;
  });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t bytes,
                     const CUmemAllocationProp* properties, unsigned long long flags) {
  if (!handle || !is_whole(bytes) || !properties || properties->type != CU_MEM_ALLOCATION_TYPE_PINNED ||
      flags)
    return CUDA_ERROR_INVALID_VALUE;
  return serve([&] {
    UNWARP_TRY(check_location(&properties->location));
    Physical* made = Physical::create(bytes, *properties);
    return made ? give_handle(made, handle) : cudaErrorMemoryAllocation;
  });
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle* handle, void* pointer) {
  return serve([&] {
    const Mapping* mapping = mappings.find(pointer);
    return mapping && handle ? give_handle(mapping->physical, handle) : cudaErrorInvalidValue;
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return serve([&] {
    UNWARP_TRY(physicals.check(physical_of(handle)));
    return --physical_of(handle)->handles ? cudaSuccess : physicals.remove(physical_of(handle));
  });
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties,
                                                CUmemGenericAllocationHandle handle) {
  return serve([&] {
    UNWARP_TRY(physicals.check(physical_of(handle)));
    return answer(properties, physical_of(handle)->properties);
  });
}

CUresult cuMemMap(CUdeviceptr pointer, size_t bytes, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags) {
  return serve([&] {
    char* start = address(pointer);
    Physical* physical = physical_of(handle);
    UNWARP_TRY(physicals.check(physical));
    if (!is_whole(bytes) || pointer % kGranularity || offset || flags || bytes > physical->bytes ||
        !is_reserved(start, bytes) || mappings.find(start, bytes))
      return cudaErrorInvalidValue;
    if (mmap(start, bytes, PROT_NONE, MAP_SHARED | MAP_FIXED, physical->file, physical->offset) == MAP_FAILED)
      return cudaErrorMemoryAllocation;
    return mappings.insert(start, bytes, {start, bytes, physical}), cudaSuccess;
  });
}

CUresult cuMemUnmap(CUdeviceptr pointer, size_t bytes) {
  return serve([&] {
    List<Mapping*> found;
    UNWARP_TRY(wait_for_device(implied_device()));
    UNWARP_TRY(find_mappings(address(pointer), bytes, found));
    for (const Mapping* mapping : found) mappings.erase(mapping->start);
    return reserve(address(pointer), bytes, MAP_FIXED) == MAP_FAILED ? cudaErrorOperatingSystem : cudaSuccess;
  });
}

CUresult cuMemSetAccess(CUdeviceptr pointer, size_t bytes, const CUmemAccessDesc* access, size_t count) {
  if (!access || !count) return CUDA_ERROR_INVALID_VALUE;
  return serve([&] {
    List<Mapping*> found;
    UNWARP_TRY(find_mappings(address(pointer), bytes, found));
    for (size_t i = 0; i < count; i++) UNWARP_TRY(check_location(&access[i].location));
    for (Mapping* mapping : found) {
      for (size_t i = 0; i < count; i++) mapping->access[access[i].location.id] = access[i].flags;
      if (mprotect(mapping->start, mapping->bytes, mapping->protection())) return cudaErrorOperatingSystem;
    }
    return cudaSuccess;
  });
}

CUresult cuMemGetAccess(unsigned long long* flags, const CUmemLocation* location, CUdeviceptr pointer) {
  return serve([&] {
    UNWARP_TRY(check_location(location));
    const Mapping* mapping = mappings.find(address(pointer));
    return mapping ? answer(flags, mapping->access[location->id]) : cudaErrorInvalidValue;
  });
}

CUresult cuMemExportToShareableHandle(void* file, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType type, unsigned long long flags) {
  if (!file || flags || type != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR) return CUDA_ERROR_INVALID_VALUE;
  return serve([&] {
    UNWARP_TRY(physicals.check(physical_of(handle)));
    if (!is_exportable(physical_of(handle)->properties)) return cudaErrorInvalidValue;
    const int copy = dup(physical_of(handle)->file);
    return copy < 0 ? cudaErrorOperatingSystem : answer(static_cast<int*>(file), copy);
  });
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle* handle, void* file,
                                        CUmemAllocationHandleType type) {
  struct stat status;
  if (!handle || type != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR || fstat(intptr_t(file), &status) ||
      !is_whole(status.st_size))
    return CUDA_ERROR_INVALID_VALUE;
  return serve([&] {
    const int copy = fcntl(intptr_t(file), F_DUPFD_CLOEXEC, 0);
    if (copy < 0) return cudaErrorOperatingSystem;
    const CUmemAllocationProp properties = {
        CU_MEM_ALLOCATION_TYPE_PINNED, type, {CU_MEM_LOCATION_TYPE_DEVICE}};
    return give_handle(new Physical(copy, status.st_size, properties), handle);
  });
}
