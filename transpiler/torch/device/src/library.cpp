// Finds the operator library.
#include <dlfcn.h>

#include "operators.h"
#include "timings.h"

namespace unwarp::device {
namespace {

constexpr double kFewestMultiplications = 1 << 15;

// Gives the library's path, or null after saying why there is none.
std::atomic<const char* (*)()> locate;
std::atomic<const Library*> loaded;

// It takes no lock, since `locate` waits for Python's.
const Library* load() {
  const auto start = std::chrono::steady_clock::now();
  const auto find = locate.load();
  const char* path = find ? find() : nullptr;
  discount(std::chrono::steady_clock::now() - start);
  if (!path) return nullptr;
  void* handle = dlopen(path, RTLD_NOW);
  TORCH_CHECK(handle, "unwarp: ", dlerror());
#define UNWARP_FIND(name) reinterpret_cast<decltype(&unwarp_##name)>(dlsym(handle, "unwarp_" #name)),
  return loaded = new Library{UNWARP_LIBRARY_CALLS(UNWARP_FIND)};
}

}  // namespace

void Library::check(unwarp_status status) const {
  TORCH_CHECK_WITH(OutOfMemoryError, status != UNWARP_NO_MEMORY, "CUDA out of memory.");
  TORCH_CHECK(!status, "unwarp: ", last_error());
}

const Library* library_for(double multiplications) {
  if (multiplications < kFewestMultiplications) return nullptr;
  const Library* library = loaded;
  return library ? library : load();
}

UNWARP_EXPORT void unwarp_torch_use_library(const char* (*find)()) { locate = find; }

}  // namespace unwarp::device
