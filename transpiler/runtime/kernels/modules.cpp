// Serves the calls that clang puts in each module's constructor and destructor.
#include "kernels/modules.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "queue/device.h"
#include "queue/queue.h"
#include "memory/textures.h"
#include "memory/variables.h"

using namespace unwarp;

namespace {

struct FatBinaryWrapper {
  int32_t magic, version;
  const Module* data;
  intptr_t architecture;  // 0 stands for the default
};

constexpr int kDefaultArchitecture = 75;

// A template that several modules instantiate has one host address and a binding in each, of which the first
// is in force.
struct Binding {
  Function* function;
  const Variable* variable;
};

[[clang::no_destroy]] List<LoadedModule*> modules;
AddressMap<Binding> bindings;

LoadedModule& module_of(void** handle) { return *reinterpret_cast<LoadedModule*>(handle); }

void bind(LoadedModule& loaded, const void* host_address, Function* function, const Variable* variable) {
  if (bindings.insert(host_address, 1, {function, variable})) loaded.bound.add(host_address);
}

// A static variable `name` is mangled as _ZL4name, perhaps with a suffix that identifies its file.
bool is_static_named(const Variable& variable, const char* name) {
  if (strncmp(variable.name, "_ZL", 3) != 0) return false;
  char* plain;
  size_t length = strtoul(variable.name + 3, &plain, 10);
  return strncmp(plain, name, length) == 0 && name[length] == '\0';
}

}  // namespace

LoadedModule::LoadedModule(const Module& table, int architecture, bool is_on_every_device)
    : table(table), architecture(architecture) {
  for (const Kernel* kernel = table.kernels; kernel != table.kernels + table.kernel_count; kernel++) {
    const int room = kSharedBytesPerBlock - int(kernel->static_shared_bytes);
    functions.add(new Function{kernel, this, room > 0 ? room : 0});
    bind(*this, functions.last(), functions.last(), nullptr);
  }
  add_variables(table, is_on_every_device);
  modules.add(this);
}

LoadedModule::~LoadedModule() {
  for (const LoadedModule* loaded : modules)
    for (Function* function : loaded->functions)
      if (function->lender && function->lender->module == this) function->lender = nullptr;
  for (const void* address : bound) bindings.erase(address);
  for (Function* function : functions) delete function;
  remove_variables(table);
  modules.remove(this);
}

Function* LoadedModule::function_named(const char* name) const {
  for (Function* function : functions)
    if (strcmp(function->kernel->name, name) == 0) return function;
  return nullptr;
}

const Variable* LoadedModule::variable_named(const char* name) const {
  for (const Variable* each = table.variables; each != table.variables + table.variable_count; each++)
    if (strcmp(each->name, name) == 0 || is_static_named(*each, name)) return each;
  return nullptr;
}

int unwarp::compute_capability() {
  int highest = kDefaultArchitecture;
  for (const LoadedModule* loaded : modules)
    if (loaded->architecture > highest) highest = loaded->architecture;
  return highest;
}

cudaError_t unwarp::find_function(const void* address, Function*& function) {
  const Binding* found = bindings.find(address);
  function = found ? found->function : nullptr;
  return function ? cudaSuccess : fail(cudaErrorInvalidDeviceFunction);
}

Function* unwarp::function_named(const char* name, const LoadedModule& near) {
  Function* found = near.function_named(name);
  for (size_t i = modules.size(); i-- && !found;)
    if (modules[i]->image == near.image) found = modules[i]->function_named(name);
  return found;
}

const KernelVersion* unwarp::version_in_any_copy(Function& function, const uint32_t (&block)[3]) {
  const auto borrow = [&](const Function* copy) -> const KernelVersion* {
    const KernelVersion* found = copy && copy->stub == function.stub ? copy->kernel->version_for(block) : nullptr;
    if (!found || found->kind == EntryKind::Thread) return nullptr;
    function.lender = copy;
    return found;
  };
  if (const KernelVersion* found = borrow(function.lender)) return found;
  for (const LoadedModule* loaded : modules)
    for (const Function* copy : loaded->functions)
      if (const KernelVersion* found = borrow(copy)) return found;
  return nullptr;
}

const Variable* unwarp::find_variable(const void* symbol) {
  if (!symbol) return nullptr;
  if (const Binding* found = bindings.find(symbol)) return found->variable;
  if (const Variable* found = variable_containing(symbol); found && found->address == symbol) return found;
  for (const LoadedModule* loaded : modules)
    if (const Variable* found = loaded->variable_named(static_cast<const char*>(symbol))) return found;
  return nullptr;
}

const Variable* unwarp::variable_named(void** handle, const char* name) {
  return module_of(handle).variable_named(name);
}

extern "C" {

void** __cudaRegisterFatBinary(const FatBinaryWrapper* wrapper) {
  if (!wrapper->data || !is_readable(*wrapper->data)) {
    fputs(
        "unwarp: error: this program has an object from another CUDA compiler or another version of unwarp;"
        " rebuild it\n",
        stderr);
    abort();
  }
  ApiLock lock;
  const int architecture = wrapper->architecture ? wrapper->architecture : kDefaultArchitecture;
  return reinterpret_cast<void**>(new LoadedModule(*wrapper->data, architecture, true));
}

void __cudaRegisterFatBinaryEnd(void**) {}

void __cudaUnregisterFatBinary(void** handle) {
  ApiLock lock;
  let_queues_settle();
  forget_references(handle);
  delete &module_of(handle);
}

// What a device link has compiled again.
void __unwarp_replace_kernels(const Module* old_table, const Module* table) {
  ApiLock lock;
  for (const LoadedModule* loaded : modules)
    for (uint32_t i = 0; &loaded->table == old_table && i < table->kernel_count; i++)
      if (Function* function = loaded->function_named(table->kernels[i].name))
        function->kernel = table->kernels + i;
}

int __cudaRegisterFunction(void** handle, const void* stub, const char*, const char* name, int, void*, void*,
                           void*, void*, int*) {
  ApiLock lock;
  if (Function* function = module_of(handle).function_named(name)) {
    function->stub = stub;
    bind(module_of(handle), stub, function, nullptr);
  }
  return 0;
}

void __cudaRegisterVar(void** handle, const void* shadow, const char*, const char* name, int, size_t, int,
                       int) {
  ApiLock lock;
  if (const Variable* variable = variable_named(handle, name))
    bind(module_of(handle), shadow, nullptr, variable);
}

}  // extern "C"
