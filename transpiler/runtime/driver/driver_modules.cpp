// The driver API's modules, and its linker.
#include "driver/driver_call.h"
#include "driver/images.h"
#include "kernels/modules.h"
#include "queue/streams.h"

using namespace unwarp;

namespace {

// The options that ask for what a compiler has to say. The others tune code for a GPU.
class Logs {
 public:
  Logs(unsigned count, CUjit_option* options, void** values) {
    for (unsigned i = 0; options && values && i < count; i++) {
      if (options[i] == CU_JIT_ERROR_LOG_BUFFER) errors_ = static_cast<char*>(values[i]);
      if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) room_ = unsigned(uintptr_t(values[i]));
      if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) used_ = values + i;
      if (options[i] == CU_JIT_INFO_LOG_BUFFER && values[i]) *static_cast<char*>(values[i]) = 0;
      if (options[i] == CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES || options[i] == CU_JIT_WALL_TIME)
        values[i] = nullptr;
    }
    write("");
  }

  // A code alone would leave the user guessing.
  cudaError_t report(cudaError_t error, const Complaint& complaint) {
    if (!error) return cudaSuccess;
    fprintf(stderr, "unwarp: error: %s\n", complaint.text);
    write(complaint.text);
    return error;
  }

 private:
  void write(const char* text) {
    if (!errors_ || !room_) return;
    snprintf(errors_, room_, "%s", text);
    *used_ = reinterpret_cast<void*>(strlen(errors_));
  }

  char* errors_ = nullptr;
  size_t room_ = 0;
  void** used_ = nullptr;
};

cudaError_t read_file(const char* path, List<char>& contents) {
  FILE* file = path ? fopen(path, "re") : nullptr;
  if (!file) return path ? cudaErrorFileNotFound : cudaErrorInvalidValue;
  for (int byte; (byte = getc_unlocked(file)) != EOF;) contents.add(byte);
  fclose(file);
  return cudaSuccess;
}

}  // namespace

struct CUmod_st : Counted {
  ~CUmod_st() override {
    for (LoadedModule* part : parts) delete part;
    Unlocked unlocked;
    unload(units);
  }

  Ref<DeviceContext> context;  // null for a library, which is every device's
  List<LoadedUnit> units;
  List<LoadedModule*> parts;
};

struct CUlinkState_st : Counted {
  explicit CUlinkState_st(Logs logs) : logs(logs) {}

  Logs logs;
  List<char> units, image;
};

namespace {

Registry<CUmod_st> loaded;
Registry<CUlinkState_st> links;

cudaError_t load(CUmodule* handle, const void* image, size_t bytes, Logs logs, DeviceContext* context) {
  if (!handle || (!image && bytes)) return cudaErrorInvalidValue;
  const Ref<CUmod_st> module = new CUmod_st;
  module->context = context;
  {
    Unlocked unlocked;
    Complaint complaint;
    UNWARP_TRY(
        logs.report(load_image(static_cast<const char*>(image), bytes, module->units, complaint), complaint));
  }
  for (const LoadedUnit& unit : module->units) {
    module->parts.add(new LoadedModule(*unit.table, unit.architecture, !context));
    module->parts.last()->image = module;
  }
  return answer(handle, loaded.add(module));
}

template <class T>
cudaError_t find_in(CUmodule module, T* (LoadedModule::*find)(const char*) const, const char* name,
                    T*& found) {
  UNWARP_TRY(loaded.check(module));
  if (!name) return cudaErrorInvalidValue;
  for (const LoadedModule* part : module->parts)
    if ((found = (part->*find)(name))) return cudaSuccess;
  return cudaErrorSymbolNotFound;
}

cudaError_t load_file(CUmodule* module, const char* path, DeviceContext* context) {
  List<char> image;
  UNWARP_TRY(read_file(path, image));
  return load(module, image.begin(), image.size(), {0, nullptr, nullptr}, context);
}

cudaError_t add(CUlinkState link, const void* image, size_t bytes) {
  UNWARP_TRY(links.check(link));
  if (!image && bytes) return cudaErrorInvalidValue;
  Complaint complaint;
  return link->logs.report(append_units(static_cast<const char*>(image), bytes, link->units, complaint),
                           complaint);
}

}  // namespace

void unwarp::unload_modules_of(DeviceContext& context) {
  for (CUmod_st* module : loaded.all())
    if (module->context == &context) loaded.remove(module);
}

UNWARP_CONTEXT_CALL(cuModuleLoadDataEx,
                    (CUmodule * module, const void* image, unsigned count, CUjit_option* options,
                     void** values),
                    load(module, image, SIZE_MAX, {count, options, values}, &current_context()))

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return cuModuleLoadDataEx(module, image, 0, nullptr, nullptr);
}
CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) {
  return cuModuleLoadData(module, image);
}

UNWARP_CONTEXT_CALL(cuModuleLoad, (CUmodule * module, const char* path),
                    load_file(module, path, &current_context()))

CUresult cuModuleUnload(CUmodule module) {
  return serve([&] {
    UNWARP_TRY(loaded.check(module));
    for (int device = 0; device < device_count(); device++)
      if (!module->context || module->context->device.ordinal == device)
        UNWARP_TRY(wait_for_device(device_at(device)));
    return loaded.remove(module);
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return serve([&] {
    return function ? find_in(module, &LoadedModule::function_named, name, *function) : cudaErrorInvalidValue;
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr* pointer, size_t* bytes, CUmodule module, const char* name) {
  return serve([&] {
    const Variable* variable;
    UNWARP_TRY(find_in(module, &LoadedModule::variable_named, name, variable));
    if (pointer) *pointer = CUdeviceptr(variable->address);
    if (bytes) *bytes = variable->bytes;
    return cudaSuccess;
  });
}

UNWARP_CALL(cuModuleGetLoadingMode, (CUmoduleLoadingMode * mode), answer(mode, CU_MODULE_EAGER_LOADING))

// A library is a module, and its kernels are functions.

UNWARP_CALL(cuLibraryLoadData,
            (CUlibrary * library, const void* image, CUjit_option* options, void** values, unsigned count,
             CUlibraryOption*, void**, unsigned),
            load(library, image, SIZE_MAX, {count, options, values}, nullptr))
UNWARP_CALL(cuLibraryLoadFromFile,
            (CUlibrary * library, const char* path, CUjit_option*, void**, unsigned, CUlibraryOption*, void**,
             unsigned),
            load_file(library, path, nullptr))
UNWARP_CALL(cuLibraryGetModule, (CUmodule * module, CUlibrary library),
            loaded.check(library) ? cudaErrorInvalidResourceHandle : answer(module, library))
UNWARP_CALL(cuKernelGetFunction, (CUfunction * function, CUkernel kernel),
            cudaGetFuncBySymbol(function, kernel) ? cudaErrorInvalidResourceHandle : cudaSuccess)

CUresult cuLibraryUnload(CUlibrary library) { return cuModuleUnload(library); }
CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return cuModuleGetFunction(kernel, library, name);
}
CUresult cuLibraryGetGlobal(CUdeviceptr* pointer, size_t* bytes, CUlibrary library, const char* name) {
  return cuModuleGetGlobal(pointer, bytes, library, name);
}

// The same in the runtime API.

static cudaError_t recorded(CUresult result) { return result ? fail(cudaError_t(result)) : cudaSuccess; }

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* image, cudaJitOption* options,
                                void** values, unsigned count, cudaLibraryOption*, void**, unsigned) {
  auto* same = reinterpret_cast<CUjit_option*>(options);
  return recorded(cuLibraryLoadData(library, image, same, values, count, nullptr, nullptr, 0));
}
cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path, cudaJitOption*, void**,
                                    unsigned, cudaLibraryOption*, void**, unsigned) {
  return recorded(cuLibraryLoadFromFile(library, path, nullptr, nullptr, 0, nullptr, nullptr, 0));
}
cudaError_t cudaLibraryUnload(cudaLibrary_t library) { return recorded(cuModuleUnload(library)); }
cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return recorded(cuModuleGetFunction(kernel, library, name));
}
cudaError_t cudaLibraryGetGlobal(void** pointer, size_t* bytes, cudaLibrary_t library, const char* name) {
  return recorded(cuModuleGetGlobal(reinterpret_cast<CUdeviceptr*>(pointer), bytes, library, name));
}

// The linker

CUresult cuLinkCreate(unsigned count, CUjit_option* options, void** values, CUlinkState* link) {
  return serve([&] {
    return link ? answer(link, links.add(new CUlinkState_st({count, options, values})))
                : cudaErrorInvalidValue;
  });
}

UNWARP_CALL(cuLinkAddData,
            (CUlinkState link, CUjitInputType, void* image, size_t bytes, const char*, unsigned,
             CUjit_option*, void**),
            add(link, image, bytes))
UNWARP_CALL(cuLinkDestroy, (CUlinkState link), links.remove(link))

// The library of the device runtime is empty here, since the runtime serves its calls.
CUresult cuLinkAddFile(CUlinkState link, CUjitInputType, const char* path, unsigned, CUjit_option*, void**) {
  return serve([&] {
    List<char> image;
    UNWARP_TRY(read_file(path, image));
    const bool is_empty_archive = image.size() == 8 && memcmp(image.begin(), "!<arch>\n", 8) == 0;
    return is_empty_archive ? links.check(link) : add(link, image.begin(), image.size());
  });
}

CUresult cuLinkComplete(CUlinkState link, void** image, size_t* bytes) {
  return serve([&] {
    UNWARP_TRY(links.check(link));
    link->image = link->units;
    end_image(link->image);
    if (bytes) *bytes = link->image.size();
    return answer(image, link->image.begin());
  });
}
