// The values of __device__ and __constant__ variables on each device. All of it needs ApiLock.
//
// Code has one address for a variable. That place holds the value for the device whose turn came last, and
// the other devices' values wait elsewhere.
#pragma once

#include "kernels/kernel_abi.h"

namespace unwarp {

// The variables of a module that serves only one device are left alone.
void add_variables(const Module& module, bool is_on_every_device);
void remove_variables(const Module& module);

// Null if the address is in none.
const Variable* variable_containing(const void* address);

bool variables_belong_to(int device);
void bring_in_variables(int device);
// They have their initial values at the device's next turn.
void reset_variables(int device);
// During a turn: where that device has the byte of a variable that code finds at `address`. Other memory
// stays where it is.
char* address_on(int device, char* address);

}  // namespace unwarp
