// Points a library at another's variables.
#include "driver/rebind.h"

#include <dlfcn.h>
#include <string.h>

extern "C" {
#include "python.h"
}

void __unwarp_rebind(const void* inside, const char* symbol, const void* target) {
  Dl_info info;
  link_map* library;
  dladdr1(inside, &info, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP);
  unwarp::rebind(*library,
                 [=](const char* name, bool) { return strcmp(name, symbol) == 0 ? target : nullptr; });
}
