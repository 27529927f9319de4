#include "memory/mappings.h"

#include <unwarp/shared_file.h>

#include "memory/heap.h"

using namespace unwarp;

AddressMap<Mapping> unwarp::mappings;

// What will not be exported shares one sparse file, since programs hold more handles than they may open
// files.
Physical* Physical::create(size_t bytes, const CUmemAllocationProp& properties) {
  static SharedFile common;
  static size_t common_end;
  if (bytes > heap_available_bytes()) return nullptr;
  const bool is_apart = is_exportable(properties);
  if (!is_apart && (common.process != getpid() || common.number < 0))
    common = {getpid(), file_in_memory(PTRDIFF_MAX / 2)};
  const int file = is_apart ? file_in_memory(bytes) : common.number;
  if (file < 0) return nullptr;
  auto* made = new Physical(file, bytes, properties);
  made->creator = getpid();
  if (!is_apart) made->offset = (common_end += bytes) - bytes;
  heap_charge(bytes);
  return made;
}

Physical::~Physical() {
  if (creator) heap_charge(-bytes);
  if (is_exportable(properties)) close(file);
  else if (creator == getpid()) fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, bytes);
}

int Mapping::protection() const {
  int flags = 0;
  for (CUmemAccess_flags each : access) flags |= each;
  return flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE ? PROT_READ | PROT_WRITE : flags ? PROT_READ : PROT_NONE;
}

bool unwarp::is_mapped(const char* start, size_t bytes, int protection) {
  for (const char* at = start; at < start + bytes;) {
    const Mapping* found = mappings.find(at);
    if (!found || protection & ~found->protection()) return false;
    at = found->start + found->bytes;
  }
  return true;
}
