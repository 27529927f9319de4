// Files in memory, which other processes of this user and this machine can map. No name outlives them.
#pragma once

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

namespace unwarp {

// Its descriptor, or -1. Its pages take no memory until they are used.
inline int file_in_memory(size_t bytes) {
  if (rlimit limit; getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur) return -1;
  const int file = memfd_create("unwarp", MFD_CLOEXEC);
  return file < 0 || ftruncate(file, bytes) == 0 ? file : (close(file), -1);
}

// It is good for as long as its process keeps the file open.
struct SharedFile {
  int process, number;

  // Null if there is no such file.
  void* map(size_t offset, size_t bytes) const {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", process, number);
    const int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0) return nullptr;
    const bool fits = fcntl(file, F_GET_SEALS) >= 0 && size_t(lseek(file, 0, SEEK_END)) >= offset + bytes;
    void* start = fits ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset) : MAP_FAILED;
    close(file);
    return start == MAP_FAILED ? nullptr : start;
  }
};

}  // namespace unwarp
