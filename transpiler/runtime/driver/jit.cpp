// Has `unwarp jit` compile a kernel of a file that was built with --jit, and loads its answer.
#include <string.h>
#include <unwarp/compiler_process.h>

#include "driver/images.h"

using namespace unwarp;

namespace {

// Returns an error number.
int ask(const char* code, uint64_t bytes, const char* name, const uint32_t* block, int answer) {
  const int request = file_in_memory(0);
  const bool is_written = dprintf(request, "%s %u %u %u\n", name, block[0], block[1], block[2]) > 0 &&
                          write(request, code, bytes) == ssize_t(bytes) && lseek(request, 0, SEEK_SET) == 0;
  int status;
  const int error = is_written ? run_compiler(code, "jit", {request, answer, STDERR_FILENO}, status) : errno;
  close(request);
  return error;
}

// Commands refer to what it loads, which therefore stays.
const Module* load(int answer) {
  const size_t bytes = lseek(answer, 0, SEEK_END);
  void* image = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, answer, 0);
  if (image == MAP_FAILED) return nullptr;  // The compiler has said why it gave nothing.
  List<LoadedUnit> units;
  Complaint complaint;
  const cudaError_t error = load_image(static_cast<const char*>(image), bytes, units, complaint);
  munmap(image, bytes);
  if (error) fprintf(stderr, "unwarp: error: %s\n", complaint.text);
  return error ? nullptr : units[0].table;
}

}  // namespace

extern "C" const char* __unwarp_jit(const char* code, uint64_t bytes, const char* name, const uint32_t* block,
                                    const Module** table) {
  const int answer = file_in_memory(0);
  if (const int error = ask(code, bytes, name, block, answer))
    fprintf(stderr, "unwarp: error: --jit needs unwarp on this machine, and cannot start it: %s\n", strerror(error));
  else
    *table = load(answer);
  close(answer);
  return *table ? nullptr : "a kernel could not be compiled";
}
