// Serves the calls that clang puts in each module's constructor and destructor.
#include "modules.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "address_map.h"
#include "device.h"
#include "textures.h"

using namespace unwarp;

namespace {

struct FatBinaryWrapper {
  int32_t magic, version;
  const Module* data;
  intptr_t architecture;  // 0 stands for the default
};

constexpr int kDefaultArchitecture = 75;

// Ties an address in host code to a kernel or a variable. A template that several modules instantiate has
// one host address and a binding in each, of which the first is in force.
struct Binding {
  const void* host_address;
  RegisteredKernel kernel;
  const Variable* variable;
  Binding* next;
};

struct LoadedModule {
  const Module* module;
  int architecture;
  Binding* bindings;
  LoadedModule* next;
};

Mutex mutex;
LoadedModule* modules;
AddressMap<Binding*> bindings;

LoadedModule& module_of(void** handle) { return *reinterpret_cast<LoadedModule*>(handle); }

void bind(LoadedModule& loaded, const void* host_address, RegisteredKernel kernel, const Variable* variable) {
  Lock lock(mutex);
  loaded.bindings = new Binding{host_address, kernel, variable, loaded.bindings};
  bindings.insert(host_address, 1, loaded.bindings);
}

template <class Predicate> const Variable* first_variable(Predicate matches) {
  for (LoadedModule* loaded = modules; loaded; loaded = loaded->next)
    for (uint64_t i = 0; i < loaded->module->variable_count; i++)
      if (matches(loaded->module->variables[i])) return &loaded->module->variables[i];
  return nullptr;
}

// A static variable `name` is mangled as _ZL4name, perhaps with a suffix that identifies its file.
bool is_named(const Variable& variable, const char* name) {
  if (strncmp(variable.name, "_ZL", 3) != 0) return strcmp(variable.name, name) == 0;
  char* plain;
  size_t length = strtoul(variable.name + 3, &plain, 10);
  return strncmp(plain, name, length) == 0 && name[length] == '\0';
}

}  // namespace

int unwarp::compute_capability() {
  Lock lock(mutex);
  int highest = kDefaultArchitecture;
  for (LoadedModule* loaded = modules; loaded; loaded = loaded->next)
    if (loaded->architecture > highest) highest = loaded->architecture;
  return highest;
}

RegisteredKernel* unwarp::find_kernel(const void* stub) {
  Lock lock(mutex);
  Binding** found = bindings.find(stub);
  return found && (*found)->kernel.kernel ? &(*found)->kernel : nullptr;
}

const Variable* unwarp::find_variable(const void* symbol) {
  if (!symbol) return nullptr;
  Lock lock(mutex);
  if (Binding** found = bindings.find(symbol)) return (*found)->variable;
  if (auto* found = first_variable([=](const Variable& v) { return v.address == symbol; })) return found;
  return first_variable([=](const Variable& v) { return is_named(v, static_cast<const char*>(symbol)); });
}

const Variable* unwarp::variable_containing(const void* address) {
  Lock lock(mutex);
  return first_variable(
      [=](const Variable& v) { return uintptr_t(address) - uintptr_t(v.address) < v.bytes; });
}

const Variable* unwarp::variable_named(void** handle, const char* name) {
  const Module& module = *module_of(handle).module;
  for (uint64_t i = 0; i < module.variable_count; i++)
    if (strcmp(module.variables[i].name, name) == 0) return &module.variables[i];
  return nullptr;
}

extern "C" {

void** __cudaRegisterFatBinary(const FatBinaryWrapper* wrapper) {
  if (!wrapper->data || wrapper->data->abi_version != kAbiVersion) {
    fputs(
        "unwarp: error: this program has an object from another CUDA compiler or another version of unwarp;"
        " rebuild it\n",
        stderr);
    abort();
  }
  Lock lock(mutex);
  int architecture = wrapper->architecture ? wrapper->architecture : kDefaultArchitecture;
  modules = new LoadedModule{wrapper->data, architecture, nullptr, modules};
  return reinterpret_cast<void**>(modules);
}

void __cudaRegisterFatBinaryEnd(void**) {}

void __cudaUnregisterFatBinary(void** handle) {
  forget_references(handle);
  Lock lock(mutex);
  LoadedModule* leaving = &module_of(handle);
  LoadedModule** link = &modules;
  while (*link != leaving) link = &(*link)->next;
  *link = leaving->next;
  while (Binding* binding = leaving->bindings) {
    Binding** in_force = bindings.find(binding->host_address);
    if (in_force && *in_force == binding) bindings.erase(binding->host_address);
    leaving->bindings = binding->next;
    delete binding;
  }
  delete leaving;
}

int __cudaRegisterFunction(void** handle, const void* stub, const char*, const char* name, int, void*, void*,
                           void*, void*, int*) {
  const Module& module = *module_of(handle).module;
  for (const Kernel* kernel = module.kernels; kernel != module.kernels + module.kernel_count; kernel++) {
    if (strcmp(kernel->name, name) != 0) continue;
    int room = kSharedBytesPerBlock - int(kernel->static_shared_bytes);
    LoadedModule& loaded = module_of(handle);
    RegisteredKernel registered{kernel, room > 0 ? room : 0, cudaSharedmemCarveoutDefault, loaded.architecture};
    bind(loaded, stub, registered, nullptr);
    break;
  }
  return 0;
}

void __cudaRegisterVar(void** handle, const void* shadow, const char*, const char* name, int, size_t, int,
                       int) {
  if (const Variable* variable = variable_named(handle, name)) bind(module_of(handle), shadow, {}, variable);
}

}  // extern "C"
