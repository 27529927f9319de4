// Objects that live for as long as a handle, a queue or a graph refers to them. Counts change under ApiLock.
#pragma once

#include "base/address_map.h"
#include "base/errors.h"
#include "base/list.h"

namespace unwarp {

class Counted {
 public:
  constexpr Counted() = default;
  Counted(const Counted&) = delete;
  virtual ~Counted() = default;

  void retain() { count_++; }
  void release() {
    if (--count_ == 0) delete this;
  }

 private:
  uint32_t count_ = 0;
};

// `T` need not be complete where a Ref is declared or destroyed.
template <class T> class Ref {
 public:
  constexpr Ref() = default;
  Ref(T* object) : object_(object) {
    if (object_) object_->retain();
  }
  Ref(const Ref& other) : object_(other.object_) {
    if (object_) object_->retain();
  }
  template <class Derived> Ref(const Ref<Derived>& other) : Ref(static_cast<Derived*>(other)) {}
  ~Ref() {
    if (object_) object_->release();
  }

  void operator=(Ref other) {
    Counted* old = object_;
    object_ = other.object_, other.object_ = old;
  }
  explicit operator bool() const { return object_; }
  operator T*() const { return static_cast<T*>(object_); }
  T* operator->() const { return *this; }

 private:
  Counted* object_ = nullptr;
};

// The objects that a program has created and not destroyed, so that a stale handle is an error code.
template <class T, cudaError_t kRefusal = cudaErrorInvalidResourceHandle> class Registry {
 public:
  T* add(T* object) { return *live_.insert(object, 1, object); }
  cudaError_t check(const T* handle) const { return live_.find(handle) ? cudaSuccess : fail(kRefusal); }

  List<Ref<T>> all() const {
    List<Ref<T>> found;
    live_.for_each([&](T* object) { found.add(object); });
    return found;
  }

  cudaError_t remove(const T* handle) {
    UNWARP_TRY(check(handle));
    live_.erase(handle);
    return cudaSuccess;
  }

 private:
  AddressMap<Ref<T>> live_;
};

// Objects whose handles are good for as long as they live, whoever owns them.
template <class T> class Known : public Counted {
 public:
  Known() { all_.insert(this, sizeof(T), this); }
  ~Known() override { all_.erase(this); }

  static T* containing(const void* address) {
    Known** found = all_.find(address);
    return found ? static_cast<T*>(*found) : nullptr;
  }
  static cudaError_t check(const T* handle) {
    return handle && containing(handle) == handle ? cudaSuccess : fail(cudaErrorInvalidValue);
  }

 private:
  static inline AddressMap<Known*> all_;
};

}  // namespace unwarp
