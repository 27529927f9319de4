// Points a loaded library at other definitions of its symbols. The dynamic linker could do so only for the
// whole process, where two modules may use one name. The library must be linked with `-z norelro`.
#pragma once

#include <link.h>

namespace unwarp {

// `find` gives a symbol's new address, or null to leave it as it is.
void rebind(const link_map& library, const void* (*find)(void* context, const char* symbol, bool is_defined),
            void* context);

template <class Find> void rebind(const link_map& library, Find find) {
  auto call = [](void* closure, const char* symbol, bool is_defined) -> const void* {
    return (*static_cast<Find*>(closure))(symbol, is_defined);
  };
  rebind(library, call, &find);
}

}  // namespace unwarp
