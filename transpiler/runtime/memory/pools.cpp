// The heap recycles blocks for every caller. So a pool only keeps its settings and its account, and reserves
// nothing beyond what is in use.
#include "memory/pools.h"

#include "base/observer.h"
#include "graphs/graph.h"
#include "memory/ipc.h"

using namespace unwarp;

namespace {

// What other processes know a pool by. One that they import has the same.
struct PoolName {
  int process, number;
};

int pool_count;

}  // namespace

struct CUmemPoolHandle_st : Account {
  explicit CUmemPoolHandle_st(int device) : device(device) {
    access[device] = cudaMemAccessFlagsProtReadWrite;
  }

  const int device;
  PoolName name = {getpid(), ++pool_count};
  uint64_t limit = UINT64_MAX, release_threshold = 0;
  int reuse_policies[3] = {1, 1, 1};
  cudaMemAccessFlags access[kMostDevices] = {};
};

namespace {

using Pool = CUmemPoolHandle_st;

struct ExportedPointer {
  SharedRange range;
  PoolName pool;
};

struct DevicePools {
  Pool *usual, *current;
  Account* graphs;
};

Registry<Pool, cudaErrorInvalidValue> pools;

DevicePools& pools_of(int device) {
  static DevicePools all[kMostDevices];
  DevicePools& own = all[device];
  if (own.usual) return own;
  own.usual = own.current = pools.add(new Pool(device));
  (own.graphs = new Account)->retain();
  return own;
}

cudaError_t check_location(const cudaMemLocation& location) {
  return location.type == cudaMemLocationTypeDevice ? check_device(location.id) : fail(cudaErrorInvalidValue);
}

cudaError_t allocate_on(int device, size_t bytes, Ref<Account> account, Ref<Allocation>& made) {
  UNWARP_TRY(allocate(bytes, Memory::Device, 0, made));
  made->context = device_at(device).primary;
  made->account = account;
  return cudaSuccess;
}

// With no pool, it is the current one of the stream's device.
cudaError_t allocate_in_order(void** pointer, size_t bytes, Pool* pool, cudaStream_t handle) {
  Stream* stream;
  UNWARP_TRY(answer(pointer, nullptr));
  UNWARP_TRY(use_stream(handle, stream));
  if (!pool) pool = pools_of(stream->device.ordinal).current;
  if (!bytes) return cudaSuccess;
  if (stream->capture && !running) {
    cudaMemAllocNodeParams parameters = {{cudaMemAllocationTypePinned}, nullptr, 0, bytes};
    parameters.poolProps.location = {cudaMemLocationTypeDevice, pool->device};
    UNWARP_TRY(submit(handle, make_graph_allocation(parameters, *stream->capture->graph, stream->frontier)));
    return answer(pointer, parameters.dptr);
  }
  if (bytes > pool->limit - pool->used) return fail(cudaErrorMemoryAllocation);
  Ref<Allocation> made;
  UNWARP_TRY(allocate_on(pool->device, bytes, pool, made));
  made->begin_life();
  return answer(pointer, made->start);
}

bool is_reuse_policy(cudaMemPoolAttr attribute) {
  return attribute >= cudaMemPoolReuseFollowEventDependencies && attribute < cudaMemPoolAttrReleaseThreshold;
}

cudaError_t reset_most(Account& account, const void* value) {
  if (!value || *static_cast<const uint64_t*>(value)) return fail(cudaErrorInvalidValue);
  return answer(&account.most, account.used);
}

}  // namespace

// The checker tells allocations apart by their addresses.
Made unwarp::make_graph_allocation(cudaMemAllocNodeParams& parameters, const Graph& graph,
                                   const List<Node*>& after) {
  const cudaMemLocation location = parameters.poolProps.location;
  if (!parameters.bytesize || parameters.poolProps.handleTypes) return fail(cudaErrorInvalidValue);
  UNWARP_TRY(check_location(location));
  Ref<Allocation> made = observer ? nullptr : graph.memory.spare(location.id, parameters.bytesize, after);
  if (!made) UNWARP_TRY(allocate_on(location.id, parameters.bytesize, pools_of(location.id).graphs, made));
  parameters.dptr = made->start;
  return new MemoryCommand(cudaGraphNodeTypeMemAlloc, made);
}

Made unwarp::make_graph_free(void* pointer, const Graph& graph) {
  Allocation* found = allocation_at(pointer);
  if (!found || found->start != pointer ||
      found->account != pools_of(found->context->device.ordinal).graphs || graph.memory.has_freed(*found))
    return fail(cudaErrorInvalidValue);
  return new MemoryCommand(cudaGraphNodeTypeMemFree, found);
}

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  ApiLock lock;
  return allocate_in_order(pointer, bytes, nullptr, stream);
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  ApiLock lock;
  UNWARP_TRY(pools.check(pool));
  return allocate_in_order(pointer, bytes, pool, stream);
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t handle) {
  ApiLock lock;
  Stream* stream;
  UNWARP_TRY(use_stream(handle, stream));
  if (!pointer) return cudaSuccess;
  if (stream->capture && !running) return submit(handle, make_graph_free(pointer, *stream->capture->graph));
  Allocation* found = allocation_at(pointer);
  if (!found || found->start != pointer || !found->is_live) return fail(cudaErrorInvalidValue);
  if (found->kind != Memory::Device && found->kind != Memory::Managed) return fail(cudaErrorInvalidValue);
  const Made command = new MemoryCommand(cudaGraphNodeTypeMemFree, found);
  command.command->kept_bytes = found->bytes;
  found->end_life();
  return submit(handle, command);
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  ApiLock lock;
  UNWARP_TRY(check_device(device));
  return answer(pool, pools_of(device).usual);
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  ApiLock lock;
  UNWARP_TRY(check_device(device));
  return answer(pool, pools_of(device).current);
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  ApiLock lock;
  UNWARP_TRY(check_device(device));
  UNWARP_TRY(pools.check(pool));
  return pool->device == device ? answer(&pools_of(device).current, pool) : fail(cudaErrorInvalidValue);
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  ApiLock lock;
  if (!pool || !properties || properties->allocType != cudaMemAllocationTypePinned)
    return fail(cudaErrorInvalidValue);
  UNWARP_TRY(check_location(properties->location));
  *pool = pools.add(new Pool(properties->location.id));
  if (properties->maxSize) (*pool)->limit = properties->maxSize;
  return cudaSuccess;
}

// Its allocations live on.
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  ApiLock lock;
  UNWARP_TRY(pools.check(pool));
  DevicePools& own = pools_of(pool->device);
  if (pool == own.usual) return fail(cudaErrorInvalidValue);
  if (pool == own.current) own.current = own.usual;
  return pools.remove(pool);
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* access, size_t count) {
  ApiLock lock;
  UNWARP_TRY(pools.check(pool));
  if (count && !access) return fail(cudaErrorInvalidValue);
  for (const cudaMemAccessDesc* each = access; each != access + count; each++) {
    UNWARP_TRY(check_location(each->location));
    if (each->location.id == pool->device && each->flags != cudaMemAccessFlagsProtReadWrite)
      return fail(cudaErrorInvalidDevice);
    pool->access[each->location.id] = each->flags;
  }
  return cudaSuccess;
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t pool, cudaMemLocation* location) {
  ApiLock lock;
  UNWARP_TRY(pools.check(pool));
  UNWARP_TRY(check_location(location ? *location : cudaMemLocation{}));
  return answer(flags, pool->access[location->id]);
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  ApiLock lock;
  UNWARP_TRY(pools.check(pool));
  if (!value) return fail(cudaErrorInvalidValue);
  if (is_reuse_policy(attribute))
    return answer(pool->reuse_policies + attribute - 1, *static_cast<int*>(value));
  if (attribute == cudaMemPoolAttrReleaseThreshold)
    return answer(&pool->release_threshold, *static_cast<uint64_t*>(value));
  const bool is_most = attribute == cudaMemPoolAttrReservedMemHigh || attribute == cudaMemPoolAttrUsedMemHigh;
  return is_most ? reset_most(*pool, value) : fail(cudaErrorInvalidValue);
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  ApiLock lock;
  UNWARP_TRY(pools.check(pool));
  if (is_reuse_policy(attribute))
    return answer(static_cast<int*>(value), pool->reuse_policies[attribute - 1]);
  auto* bytes = static_cast<uint64_t*>(value);
  switch (attribute) {
    case cudaMemPoolAttrReleaseThreshold: return answer(bytes, pool->release_threshold);
    case cudaMemPoolAttrReservedMemCurrent:
    case cudaMemPoolAttrUsedMemCurrent: return answer(bytes, pool->used);
    case cudaMemPoolAttrReservedMemHigh:
    case cudaMemPoolAttrUsedMemHigh: return answer(bytes, pool->most);
    default: return fail(cudaErrorInvalidValue);
  }
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t) {
  ApiLock lock;
  return pools.check(pool);
}

// Each pointer is shared by itself, so a pool's file holds only its name.
cudaError_t cudaMemPoolExportToShareableHandle(void* file, cudaMemPool_t pool,
                                               cudaMemAllocationHandleType type, unsigned flags) {
  ApiLock lock;
  UNWARP_TRY(pools.check(pool));
  if (!file || flags || type != cudaMemHandleTypePosixFileDescriptor) return fail(cudaErrorInvalidValue);
  const int made = file_in_memory(0);
  if (write(made, &pool->name, sizeof pool->name) < 0) return fail(cudaErrorOperatingSystem);
  return answer(static_cast<int*>(file), made);
}

cudaError_t cudaMemPoolImportFromShareableHandle(cudaMemPool_t* pool, void* file,
                                                 cudaMemAllocationHandleType type, unsigned flags) {
  ApiLock lock;
  PoolName name;
  if (!pool || flags || type != cudaMemHandleTypePosixFileDescriptor ||
      pread(intptr_t(file), &name, sizeof name, 0) != sizeof name)
    return fail(cudaErrorInvalidValue);
  *pool = pools.add(new Pool(current_device().ordinal));
  return answer(&(*pool)->name, name);
}

cudaError_t cudaMemPoolExportPointer(cudaMemPoolPtrExportData* data, void* pointer) {
  ApiLock lock;
  const Allocation* memory = allocation_at(pointer);
  const Pool* pool = memory ? dynamic_cast<Pool*>(static_cast<Account*>(memory->account)) : nullptr;
  if (!pool) return fail(cudaErrorInvalidValue);
  ExportedPointer exported = {{}, pool->name};
  UNWARP_TRY(share_range(pointer, exported.range));
  return write_handle(data, exported);
}

cudaError_t cudaMemPoolImportPointer(void** pointer, cudaMemPool_t pool, cudaMemPoolPtrExportData* data) {
  ApiLock lock;
  UNWARP_TRY(pools.check(pool));
  if (!data) return fail(cudaErrorInvalidValue);
  const auto [range, name] = read_handle<ExportedPointer>(*data);
  const bool is_its = name.process == pool->name.process && name.number == pool->name.number;
  return is_its ? open_range(range, pointer) : fail(cudaErrorInvalidValue);
}

cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value) {
  ApiLock lock;
  UNWARP_TRY(check_device(device));
  if (unsigned(attribute) > cudaGraphMemAttrReservedMemHigh) return fail(cudaErrorInvalidValue);
  const bool is_most =
      attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh;
  const Account& account = *pools_of(device).graphs;
  return answer(static_cast<uint64_t*>(value), is_most ? account.most : account.used);
}

cudaError_t cudaDeviceSetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value) {
  ApiLock lock;
  UNWARP_TRY(check_device(device));
  const bool is_most =
      attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh;
  return is_most ? reset_most(*pools_of(device).graphs, value) : fail(cudaErrorInvalidValue);
}

cudaError_t cudaDeviceGraphMemTrim(int device) {
  ApiLock lock;
  return check_device(device);
}
