// The functions of the driver API, and those that device code may call, by name. The build lists them from
// the rest of the runtime.
#pragma once

namespace unwarp {

// Null if there is none.
const void* find_export(const char* name);

}  // namespace unwarp
