#include "driver/images.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <unwarp/shared_file.h>

#include "base/errors.h"
#include "driver/exports.h"
#include "kernels/modules.h"
#include "driver/rebind.h"

using namespace unwarp;

namespace {

constexpr char kUnit[] = "// unwarp image ", kCode[] = "// code\n", kEnd[] = "// end\n";
constexpr int kFormat = 1;

// Reads no further than it must, since a caller need not say where an image ends.
class Reader {
 public:
  Reader(const char* text, size_t bytes) : at_(text), left_(bytes) {}

  const char* position() const { return at_; }
  char peek() const { return left_ ? *at_ : 0; }

  // A line may end in CRLF.
  bool take(const char* word) {
    Reader ahead = *this;
    for (; *word; word++) {
      if (*word == '\n' && ahead.peek() == '\r') ahead.next();
      if (ahead.next() != *word) return false;
    }
    return *this = ahead, true;
  }

  bool skip_line() {
    while (peek() && peek() != '\n') next();
    return next();
  }

  // -1 if there is none.
  long number() {
    if (peek() < '0' || peek() > '9') return -1;
    long value = 0;
    while (peek() >= '0' && peek() <= '9' && value < INT_MAX) value = 10 * value + next() - '0';
    return value;
  }

  int hex_digit() {
    while (peek() == '\n' || peek() == '\r') next();
    const char digit = next();
    return digit >= '0' && digit <= '9' ? digit - '0' : digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
  }

 private:
  char next() { return peek() ? (left_--, *at_++) : 0; }

  const char* at_;
  size_t left_;
};

struct Unit {
  int architecture;
  List<char> library;
};

cudaError_t refuse_foreign(Reader reader, Complaint& complaint) {
  const bool is_binary =
      reader.take("\177ELF") || reader.take("\x50\xed\x55\xba") || reader.take("\xb1\x43\x62\x46");
  return complaint.make(is_binary ? cudaErrorNoKernelImageForDevice : cudaErrorInvalidPtx,
                        "this image is %s; build it from its source with unwarp's nvcc or NVRTC",
                        is_binary ? "code for a GPU" : "not one of unwarp's, and PTX cannot be loaded");
}

// The reader is just after kUnit.
cudaError_t read_unit(Reader& reader, Unit& unit, Complaint& complaint) {
  if (reader.number() != kFormat)
    return complaint.make(cudaErrorUnsupportedPtxVersion,
                          "this image is from another version of unwarp; rebuild it");
  unit.architecture = reader.take(", sm_") ? reader.number() : -1;
  const long bytes = reader.take(", ") ? reader.number() : -1,
             sum = reader.take(" bytes, sum ") ? reader.number() : -1;
  while (reader.skip_line() && !reader.take(kCode)) {}
  long total = 0;
  for (int high, low; long(unit.library.size()) < bytes && (high = reader.hex_digit()) >= 0 &&
                      (low = reader.hex_digit()) >= 0;) {
    unit.library.add(high << 4 | low);
    total += high << 4 | low;
  }
  const bool is_whole = long(unit.library.size()) == bytes && total % 65536 == sum && reader.take("\n");
  return is_whole ? cudaSuccess
                  : complaint.make(cudaErrorInvalidKernelImage, "this image is cut short or damaged");
}

// Calls `use(unit, its text's start, its text's end)` for each.
template <class Use> cudaError_t for_each_unit(Reader reader, Complaint& complaint, Use use) {
  reader.take("\xef\xbb\xbf");
  const char* start = reader.position();
  if (!reader.take(kUnit)) return refuse_foreign(reader, complaint);
  do {
    Unit unit;
    UNWARP_TRY(read_unit(reader, unit, complaint));
    UNWARP_TRY(use(unit, start, reader.position()));
    start = reader.position();
  } while (reader.take(kUnit));
  return reader.take("// end") ? cudaSuccess
                               : complaint.make(cudaErrorInvalidKernelImage, "this image is cut short");
}

// The dynamic linker takes two libraries of one path for the same. So each gets its own spelling of the path.
void* open_library(const List<char>& contents) {
  static uint32_t count;
  char path[128] = "/proc/self/fd/";
  for (uint32_t bits = __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED); bits; bits /= 2)
    strcat(path, bits % 2 ? "./" : "/");
  const int file = file_in_memory(0);
  snprintf(path + strlen(path), 16, "%d", file);
  const bool is_written = write(file, contents.begin(), contents.size()) == ssize_t(contents.size());
  void* library = is_written ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : nullptr;
  close(file);
  return library;
}

// What a unit leaves undefined is the runtime's, or another unit's.
cudaError_t connect(const List<LoadedUnit>& units, Complaint& complaint) {
  const char* missing = nullptr;
  auto find = [&](const char* name, bool is_defined) -> const void* {
    if (is_defined || (strncmp(name, "__unwarp_", 9) != 0 && strncmp(name, "device.", 7) != 0))
      return nullptr;
    const void* found = find_export(name);
    for (const LoadedUnit& unit : units) found = found ? found : dlsym(unit.library, name);
    if (!found) missing = name;
    return found;
  };
  int sharing = 0;
  for (const LoadedUnit& unit : units) {
    link_map* library;
    dlinfo(unit.library, RTLD_DI_LINKMAP, &library);
    rebind(*library, find);
    sharing += dlsym(unit.library, "__unwarp_dynamic_shared") != nullptr;
  }
  if (sharing > 1)
    return complaint.make(
        cudaErrorNotSupported,
        "of images that are linked together, only one may use dynamic shared memory on fibers");
  return missing ? complaint.make(cudaErrorSharedObjectSymbolNotFound, "no image defines %s", missing)
                 : cudaSuccess;
}

}  // namespace

cudaError_t Complaint::make(cudaError_t error, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  return error;
}

cudaError_t unwarp::append_units(const char* image, size_t bytes, List<char>& linked, Complaint& complaint) {
  return for_each_unit({image, bytes}, complaint, [&](const Unit&, const char* start, const char* end) {
    while (start != end) linked.add(*start++);
    return cudaSuccess;
  });
}

void unwarp::end_image(List<char>& linked) {
  for (char each : kEnd) linked.add(each);
}

cudaError_t unwarp::load_image(const char* image, size_t bytes, List<LoadedUnit>& units,
                               Complaint& complaint) {
  UNWARP_TRY(for_each_unit({image, bytes}, complaint, [&](const Unit& unit, const char*, const char*) {
    void* library = open_library(unit.library);
    if (!library)
      return complaint.make(cudaErrorSharedObjectInitFailed, "cannot load this image: %s", dlerror());
    units.add({library, static_cast<const Module*>(dlsym(library, "__unwarp_image")), unit.architecture});
    if (units.last().table && is_readable(*units.last().table)) return cudaSuccess;
    return complaint.make(cudaErrorUnsupportedPtxVersion,
                          "this image is from another version of unwarp; rebuild it");
  }));
  return connect(units, complaint);
}

void unwarp::unload(const List<LoadedUnit>& units) {
  for (const LoadedUnit& unit : units) dlclose(unit.library);
}
