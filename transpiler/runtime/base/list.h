// A growing array. The runtime is compiled on first use, and <vector> would double the time that takes.
#pragma once

#include <stdlib.h>
#include <string.h>

#include <new>

namespace unwarp {

// Elements are moved as bytes.
template <class T> class List {
 public:
  constexpr List() = default;
  List(const T* first, size_t count) {
    for (size_t i = 0; i < count; i++) add(first[i]);
  }
  List(const List& other) : List(other.items_, other.size_) {}
  List(List&& other) { swap(other); }
  ~List() {
    clear();
    free(items_);
  }
  void operator=(List other) { swap(other); }

  T* begin() const { return items_; }
  T* end() const { return items_ + size_; }
  size_t size() const { return size_; }
  T& operator[](size_t index) const { return items_[index]; }
  T& last() const { return items_[size_ - 1]; }

  void add(T item) {
    if (size_ == capacity_) {
      capacity_ = 2 * capacity_ + 2;
      items_ = static_cast<T*>(realloc(static_cast<void*>(items_), capacity_ * sizeof(T)));
      if (!items_) abort();
    }
    new (items_ + size_++) T(static_cast<T&&>(item));
  }

  template <class Key> bool contains(const Key& key) const {
    for (const T& item : *this)
      if (item == key) return true;
    return false;
  }

  template <class Predicate> void remove_if(Predicate matches) {
    size_t kept = 0;
    for (T& item : *this)
      if (matches(item)) item.~T();
      else memmove(static_cast<void*>(items_ + kept++), static_cast<void*>(&item), sizeof item);
    size_ = kept;
  }

  template <class Key> void remove(const Key& key) {
    remove_if([&](const T& item) { return item == key; });
  }
  void remove_last() { items_[--size_].~T(); }
  void clear() {
    while (size_) remove_last();
  }

 private:
  void swap(List& other) {
    auto exchange = [](auto& a, auto& b) {
      auto old = a;
      a = b, b = old;
    };
    exchange(items_, other.items_), exchange(size_, other.size_), exchange(capacity_, other.capacity_);
  }

  T* items_ = nullptr;
  size_t size_ = 0, capacity_ = 0;
};

}  // namespace unwarp
