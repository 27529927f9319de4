// Containers for the runtime's tables.
//
// They need no constructor or destructor, because modules register, and programs allocate and free, while
// other static objects are being built or torn down. They sit on libc's search tree because the runtime is
// compiled on first use, and the standard containers would take longer to compile than all the rest.
#pragma once

#include <pthread.h>
#include <search.h>
#include <stdint.h>

#include "base/api_lock.h"

namespace unwarp {

struct Mutex {
  pthread_mutex_t native = PTHREAD_MUTEX_INITIALIZER;
};

class Lock {
 public:
  explicit Lock(Mutex& mutex) : mutex_(mutex) { pthread_mutex_lock(&mutex_.native); }
  ~Lock() { pthread_mutex_unlock(&mutex_.native); }
  Lock(const Lock&) = delete;

 private:
  Mutex& mutex_;
};

// Maps disjoint ranges of addresses to values. The caller locks.
template <class T> class AddressMap {
 public:
  // Null if the range overlaps one that is already there.
  T* insert(const void* start, size_t bytes, const T& value) {
    auto* entry = new Entry{{uintptr_t(start), uintptr_t(start) + bytes - 1}, value};
    if (*static_cast<Entry**>(tsearch(entry, &root_, compare)) == entry) return &entry->value;
    delete entry;
    return nullptr;
  }

  // One entry that overlaps the range, if there is any.
  T* find(const void* start, size_t bytes = 1) const {
    Entry* entry = entry_at(start, bytes);
    return entry ? &entry->value : nullptr;
  }

  // `visit` must not add or remove entries.
  template <class Visit> void for_each(Visit visit) const {
    auto step = [](const void* node, VISIT order, void* closure) {
      if (order == postorder || order == leaf)
        (*static_cast<Visit*>(closure))((*static_cast<Entry* const*>(node))->value);
    };
    twalk_r(root_, step, &visit);
  }

  // Removes one entry that overlaps the range, if there is any.
  void erase(const void* start, size_t bytes = 1) {
    Entry* entry = entry_at(start, bytes);
    if (entry) tdelete(entry, &root_, compare);
    delete entry;
  }

 private:
  struct Range {
    uintptr_t first, last;
  };
  struct Entry : Range {
    T value;
  };

  static int compare(const void* left, const void* right) {
    auto *a = static_cast<const Range*>(left), *b = static_cast<const Range*>(right);
    return a->last < b->first ? -1 : a->first > b->last;
  }

  Entry* entry_at(const void* start, size_t bytes = 1) const {
    Range key{uintptr_t(start), uintptr_t(start) + bytes - 1};
    void* node = tfind(&key, &root_, compare);
    return node ? *static_cast<Entry**>(node) : nullptr;
  }

  void* root_ = nullptr;
};

// Owns the objects behind one type of handle, so that a stale or made-up handle is an error code.
template <class T> class Handles {
 public:
  T* create(const T& value) {
    ApiLock lock;
    T* handle = new T(value);
    live_.insert(handle, 1, true);
    return handle;
  }

  bool contains(const T* handle) {
    ApiLock lock;
    return live_.find(handle);
  }

  bool destroy(T* handle) {
    ApiLock lock;
    if (!live_.find(handle)) return false;
    live_.erase(handle);
    delete handle;
    return true;
  }

 private:
  AddressMap<bool> live_;
};

}  // namespace unwarp
