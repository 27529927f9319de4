// Memory that ends where a page begins that may not be touched.
#pragma once
#include <sys/mman.h>
#include <unistd.h>

template <class T> T* before_a_guard(size_t count) {
  size_t page = sysconf(_SC_PAGESIZE), size = (count * sizeof(T) + page - 1) / page * page;
  char* start = (char*)mmap(nullptr, size + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(start + size, page, PROT_NONE);
  cudaHostRegister(start, size, cudaHostRegisterMapped);
  return (T*)(start + size) - count;
}
