#include "memory.h"

#include <sys/sysinfo.h>

#include "forks.h"
#include "guard.h"
#include "pool.h"

namespace unwarp::device {
namespace {

using c10::DataPtr;
using c10::CachingAllocator::Stat;

thread_local bool is_pooling = false;
c10::Allocator* plain_allocator;

struct BytesAllocator : c10::Allocator {
  void copy_data(void* to, const void* from, size_t bytes) const override { default_copy_data(to, from, bytes); }
};

// Takes the place of PyTorch's, since the CPU's kernels allocate the device's results.
struct HostAllocator : BytesAllocator {
  DataPtr allocate(size_t bytes) override {
    if (!is_pooling || bytes < pool::kSmallest) return plain_allocator->allocate(bytes);
    void* block = pool::take(bytes);
    TORCH_CHECK_WITH(OutOfMemoryError, block, "CUDA out of memory. Tried to allocate ",
                     c10::CachingAllocator::format_size(bytes), ".");
    return {block, block, release, kCPU};
  }
  c10::DeleterFnPtr raw_deleter() const override { return release; }

  static void release(void* block) {
    if (!pool::give(block)) plain_allocator->raw_deallocate(block);
  }
};

Storage new_host_storage(size_t bytes) {
  const Pooling pooling;
  return Storage(Storage::use_byte_size_t(), bytes, c10::GetCPUAllocator(), true);
}

// What is reserved is the most that was allocated since the cache was last emptied.
struct Usage {
  Stat blocks, allocated, requested, reserved;
} usages[kMostDevices];
ForkSafeMutex<Usage> usage_mutex;

// The context of a device's data.
struct Adopted {
  Storage host;
  Usage& usage;
  size_t bytes = host.data() ? host.nbytes() : 0;

  size_t rounded() const { return (bytes + pool::kAlignment - 1) / pool::kAlignment * pool::kAlignment; }

  static DataPtr make(Storage host, Device device) {
    auto* made = new Adopted{std::move(host), usages[device.index()]};
    Usage& usage = made->usage;
    const std::lock_guard held(usage_mutex);
    usage.blocks.increase(1), usage.allocated.increase(made->rounded()), usage.requested.increase(made->bytes);
    usage.reserved.increase(std::max<int64_t>(usage.allocated.current - usage.reserved.current, 0));
    return {made->host.mutable_data(), made, release, device};
  }

  static void release(void* context) {
    const std::unique_ptr<Adopted> gone(static_cast<Adopted*>(context));
    Usage& usage = gone->usage;
    const std::lock_guard held(usage_mutex);
    usage.blocks.decrease(1), usage.allocated.decrease(gone->rounded()), usage.requested.decrease(gone->bytes);
  }
};

struct DeviceAllocator : c10::DeviceAllocator {
  DataPtr allocate(size_t bytes) override { return Adopted::make(new_host_storage(bytes), checked(kCUDA)); }
  void copy_data(void* to, const void* from, size_t bytes) const override { default_copy_data(to, from, bytes); }
  bool initialized() override { return true; }
  void recordStream(const DataPtr&, c10::Stream) override {}

  void emptyCache(c10::MempoolId_t) override {
    pool::trim();
    const std::lock_guard held(usage_mutex);
    for (Usage& usage : usages) usage.reserved.decrease(usage.reserved.current - usage.allocated.current);
  }

  c10::CachingDeviceAllocator::DeviceStats getDeviceStats(DeviceIndex index) override {
    const Usage& usage = usages[checked({kCUDA, index}).index()];
    c10::CachingDeviceAllocator::DeviceStats stats;
    const std::lock_guard held(usage_mutex);
    stats.allocation[0] = stats.active[0] = usage.blocks;
    stats.allocated_bytes[0] = stats.active_bytes[0] = usage.allocated;
    stats.requested_bytes[0] = usage.requested;
    stats.reserved_bytes[0] = usage.reserved;
    return stats;
  }

  void resetAccumulatedStats(DeviceIndex index) override { reset(index, &Stat::reset_accumulated); }
  void resetPeakStats(DeviceIndex index) override { reset(index, &Stat::reset_peak); }

  static void reset(DeviceIndex index, void (Stat::*how)()) {
    Usage& usage = usages[checked({kCUDA, index}).index()];
    const std::lock_guard held(usage_mutex);
    for (Stat* stat : {&usage.blocks, &usage.allocated, &usage.requested, &usage.reserved}) (stat->*how)();
  }

  std::pair<size_t, size_t> getMemoryInfo(DeviceIndex index) override {
    struct sysinfo machine;
    sysinfo(&machine);
    const size_t total = machine.totalram * machine.mem_unit;
    return {total - std::min<size_t>(total, getDeviceStats(index).reserved_bytes[0].current), total};
  }
};

// Ordinary memory, whose blocks are remembered.
struct PinnedAllocator : BytesAllocator {
  static inline auto& sizes = *new std::map<const void*, size_t, std::greater<>>;
  static inline ForkSafeMutex<PinnedAllocator> mutex;

  DataPtr allocate(size_t bytes) override {
    void* block = c10::GetCPUAllocator()->raw_allocate(bytes);
    const std::lock_guard held(mutex);
    if (block) sizes[block] = bytes;
    return {block, block, release, kCPU};
  }

  static void release(void* block) {
    std::lock_guard{mutex}, sizes.erase(block);
    HostAllocator::release(block);
  }
};

}  // namespace

Pooling::Pooling() : was_on_(std::exchange(is_pooling, true)) {}
Pooling::~Pooling() { is_pooling = was_on_; }

c10::Allocator* device_allocator() {
  static auto* const allocator = new DeviceAllocator;
  return allocator;
}

c10::Allocator* pinned_allocator() {
  static auto* const allocator = new PinnedAllocator;
  return allocator;
}

bool is_pinned(const void* data) {
  const std::lock_guard held(PinnedAllocator::mutex);
  const auto block = PinnedAllocator::sizes.lower_bound(data);
  return block != PinnedAllocator::sizes.end() && size_t(data) - size_t(block->first) < block->second;
}

Storage adopt(Storage host, Device device) {
  const size_t bytes = host.nbytes();
  const bool is_resizable = host.resizable();
  return Storage(Storage::use_byte_size_t(), bytes, Adopted::make(std::move(host), device), device_allocator(),
                 is_resizable);
}

Storage host_storage(const Storage& storage) {
  void* data = storage.mutable_data();
  const auto* adopted = storage.data_ptr().cast_context<Adopted>(Adopted::release);
  if (adopted && adopted->host.data() == data && adopted->host.nbytes() == storage.nbytes()) return adopted->host;
  DataPtr holding(data, new Storage(storage), [](void* held) { delete static_cast<Storage*>(held); }, kCPU);
  return Storage(Storage::use_byte_size_t(), storage.nbytes(), std::move(holding), nullptr, false);
}

void follow(const Storage& storage, const Storage& host) {
  if (storage.data() == host.data() && storage.nbytes() == host.nbytes()) return;
  storage.set_data_ptr_noswap(Adopted::make(host, storage.device()));
  storage.set_nbytes(host.nbytes());
}

void install_allocators() {
  constexpr uint8_t kAboveAllOthers = 100;
  plain_allocator = c10::GetCPUAllocator();
  c10::SetCPUAllocator(new HostAllocator, kAboveAllOthers);
  c10::SetAllocator(kCUDA, device_allocator(), kAboveAllOthers);
}

}  // namespace unwarp::device
