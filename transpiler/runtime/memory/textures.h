#pragma once

namespace unwarp {

// A program sets a texture reference's sampling fields directly, so each launch must read them again.
void refresh_references();
void forget_references(void** module_handle);

}  // namespace unwarp
