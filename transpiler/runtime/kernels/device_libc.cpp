// The runtime's side of device printf, assert, malloc and clock.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/errors.h"
#include "kernels/faults.h"
#include "kernels/kernel_abi.h"
#include "base/system.h"

namespace {

class Arguments {
 public:
  explicit Arguments(const char* buffer) : buffer_(buffer) {}

  template <class T> T next() {
    T value;
    used_ = unwarp::round_up(used_, sizeof value);
    memcpy(&value, buffer_ + used_, sizeof value);
    used_ += sizeof value;
    count_++;
    return value;
  }

  int count() const { return count_; }

 private:
  const char* buffer_;
  size_t used_ = 0;
  int count_ = 0;
};

// A wild pointer must fault before the C library has taken its own lock.
const char* touched(const char* text) {
  if (text) *static_cast<const volatile char*>(text);
  return text;
}

// Prints the conversion that starts at `percent` and returns what follows it. One that is malformed is
// printed as it stands.
const char* print_conversion(FILE* stream, const char* percent, Arguments& arguments) {
  const char* size = percent + 1 + strspn(percent + 1, "-+ #0123456789.*");
  const char* type = size + strspn(size, "hlLzjt");
  const char* end = *type ? type + 1 : type;
  if (!*type || !strchr("%cdiouxXaAeEfFgGps", *type) || end - percent > 24) {
    fwrite(percent, 1, end - percent, stream);
    return end;
  }

  char format[24 * 12];
  char* out = format;
  for (const char* in = percent; in != size; in++) {
    if (*in != '*') {
      *out++ = *in;
      continue;
    }
    int value = arguments.next<int>();
    if (in[-1] == '.' && value < 0) out--;  // a negative precision counts as none
    else out += snprintf(out, 12, "%d", value);
  }
  bool is_integer = strchr("diouxX", *type), is_wide = is_integer && size != type && *size != 'h';
  const char* host_size = is_wide ? "ll" : !is_integer || size == type ? "" : size[1] == 'h' ? "hh" : "h";
  snprintf(out, 4, "%s%c", host_size, *type);

  if (*type == '%') putc('%', stream);
  else if (is_wide) fprintf(stream, format, arguments.next<long long>());
  else if (is_integer || *type == 'c') fprintf(stream, format, arguments.next<int>());
  else if (*type == 'p') fprintf(stream, format, arguments.next<const char*>());
  else if (*type == 's') fprintf(stream, format, touched(arguments.next<const char*>()));
  else fprintf(stream, format, arguments.next<double>());
  return end;
}

}  // namespace

// Returns the number of arguments, as CUDA's does.
int __unwarp_vprintf(const char* format, const char* buffer) {
  if (!format) return -1;
  Arguments arguments(buffer);
  FILE* stream = unwarp::output_stream();
  const unwarp::Printing printing(stream);
  while (*format) {
    size_t plain = strcspn(format, "%");
    fwrite(format, 1, plain, stream);
    format += plain;
    if (*format) format = print_conversion(stream, format, arguments);
  }
  return arguments.count();
}

void* __unwarp_malloc(uint64_t bytes) { return bytes > unwarp::memory_bytes() ? nullptr : malloc(bytes); }
void __unwarp_free(void* pointer) { free(pointer); }

extern "C" long long __unwarp_clock() { return unwarp::nanoseconds(); }
extern "C" int __unwarp_multiprocessor_count() { return unwarp::processor_count(); }

extern "C" void __unwarp_report_assertion(const char* condition, const char* file, unsigned line,
                                          const char* function, unsigned block_x, unsigned block_y,
                                          unsigned block_z, unsigned thread_x, unsigned thread_y,
                                          unsigned thread_z) {
  fprintf(unwarp::fault_stream(), "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n",
          file, line, function, block_x, block_y, block_z, thread_x, thread_y, thread_z, condition);
}
