// What the runtime does for the device's side of the runtime API. `thread` tells a grid's threads apart.
#pragma once

#include "builtins.h"

__UNWARP_BUILTIN void* __unwarp_parameter_buffer(unsigned long alignment, unsigned long bytes);
// Frees the buffer.
__UNWARP_BUILTIN int __unwarp_launch_child(unsigned long thread, const void* kernel, void* buffer,
                                           unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x,
                                           unsigned y, unsigned z, unsigned shared_bytes, void* stream);
__UNWARP_BUILTIN int __unwarp_copy_later(unsigned long thread, void* to, const void* from,
                                         unsigned long bytes, void* stream);
__UNWARP_BUILTIN int __unwarp_fill_later(unsigned long thread, void* to, int value, unsigned long bytes,
                                         void* stream);
__UNWARP_BUILTIN int __unwarp_last_error(unsigned long thread, int clears);
__UNWARP_BUILTIN const char* __unwarp_error_text(int error, int wants_name);
__UNWARP_BUILTIN int __unwarp_device_ordinal();
__UNWARP_BUILTIN int __unwarp_device_attribute(int* value, int attribute, int device);
