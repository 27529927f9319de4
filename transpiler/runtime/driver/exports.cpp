#include "driver/exports.h"

#include <string.h>

#define X(name) extern "C" void name();
UNWARP_EXPORTS
#undef X

const void* unwarp::find_export(const char* sought) {
  static constexpr struct {
    const char* name;
    void (*function)();
  } kExports[] = {
#define X(name) {#name, name},
      UNWARP_EXPORTS};
  for (const auto [name, function] : kExports)
    if (strcmp(name, sought) == 0) return reinterpret_cast<const void*>(function);
  return nullptr;
}
