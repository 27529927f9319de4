// Lends the checker the storage of each tensor whose data an extension has lately asked for.
#include <c10/core/TensorImpl.h>

#include <algorithm>
#include <deque>
#include <mutex>

#include "check/abi.h"

namespace {

// Each costs every launch a little. A tensor that has dropped out goes unchecked.
constexpr size_t kMostStorages = 128;

std::mutex mutex;
auto& storages = *new std::deque<c10::weak_intrusive_ptr<c10::StorageImpl>>;

}  // namespace

// A tensor is one pointer.
void __unwarp_check_tensor(const void* tensor) {
  const c10::TensorImpl* impl = *static_cast<const c10::TensorImpl* const*>(tensor);
  if (!impl || !impl->unsafe_storage()) return;
  const auto storage = impl->unsafe_storage().getWeakStorageImpl();
  const std::lock_guard lock(mutex);
  std::erase_if(storages, [&](const auto& each) { return each == storage || each.expired(); });
  storages.push_back(storage);
  if (storages.size() > kMostStorages) storages.pop_front();
}

void __unwarp_lend_tensors() {
  const std::lock_guard lock(mutex);
  for (const auto& each : storages)
    if (const auto storage = each.lock()) __unwarp_check_lend(storage->data(), storage->nbytes());
}
