// The device's memory. Each of its storages holds one of the host's, over the same bytes.
#pragma once

namespace unwarp::device {

// While one lives, this thread's large allocations on the host come from the pool.
class Pooling {
 public:
  Pooling();
  ~Pooling();

 private:
  bool was_on_;
};

c10::Allocator* device_allocator();
c10::Allocator* pinned_allocator();
bool is_pinned(const void* data);

// The device's storage over a host's.
Storage adopt(Storage host, Device device);

// The host's storage over a device's. Memory that came from elsewhere gets a new one, which cannot be resized.
Storage host_storage(const Storage& storage);

// Makes a device's storage follow the host's, if that has been resized or moved.
void follow(const Storage& storage, const Storage& host);

void install_allocators();

}  // namespace unwarp::device
