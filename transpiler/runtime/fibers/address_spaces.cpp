// Address spaces, for fibers whose kernel the frontend does not see whole.
//
// A fiber's shared variables are thread-local, so they lie in one block for each loaded object. A shared
// address is the low half of the generic one, as on a GPU.
#include <link.h>
#include <stdint.h>
#include <unwarp/builtins.h>

#include "fibers/fiber_block.h"

using namespace unwarp;

namespace {

// The block in which this thread last found a shared variable.
thread_local uintptr_t start, size;

// Looks for the block that holds an address, of which only the bits of `Address` are known.
template <class Address> bool find_block(Address address) {
  auto visit = [](dl_phdr_info* object, size_t, void* sought) -> int {
    uintptr_t data = uintptr_t(object->dlpi_tls_data);
    for (const auto* segment = object->dlpi_phdr; segment != object->dlpi_phdr + object->dlpi_phnum; segment++) {
      if (data && segment->p_type == PT_TLS && Address(*static_cast<Address*>(sought) - data) <= segment->p_memsz) {
        start = data, size = segment->p_memsz;
        return 1;
      }
    }
    return 0;
  };
  return Address(address - start) < size || dl_iterate_phdr(visit, &address);
}

}  // namespace

unsigned __unwarp_is_shared(const void* pointer) noexcept { return find_block(uintptr_t(pointer)); }

unsigned __unwarp_to_shared(const void* pointer) noexcept {
  find_block(uintptr_t(pointer));
  return uintptr_t(pointer);
}

void* __unwarp_from_shared(unsigned address, int offset) noexcept {
  address += offset;
  find_block(address);
  return reinterpret_cast<void*>(start + int(address - start));
}

unsigned __unwarp_is_local(const void* pointer) noexcept {
  return uintptr_t(current_block->running->stack) - uintptr_t(pointer) < kFiberStackBytes - sizeof(Stack);
}

unsigned __unwarp_dynamic_shared_bytes() noexcept { return current_block->grid.launch.dynamic_shared_bytes; }
