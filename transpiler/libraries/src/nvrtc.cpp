// NVRTC starts `unwarp nvrtc`, whose module says what goes in and out.
#include <cuda_runtime_api.h>
#include <nvrtc.h>
#include <string.h>
#include <unwarp/compiler_process.h>

#include <algorithm>
#include <string>
#include <vector>

struct _nvrtcProgram {
  std::string request, image, log;
  std::vector<std::string> expressions, lowered_names;
  bool was_compiled = false;
};

namespace {

constexpr int kArchitectures[] = {UNWARP_ARCHITECTURES};
constexpr int kInvalidOption = 2;

void add_field(std::string& request, const char* text) { request.append(text, strlen(text) + 1); }

void add_item(std::string& request, const char* kind, const char* text) {
  add_field(request, kind);
  add_field(request, text);
}

// One of the compiler's standard streams.
struct Stream {
  ~Stream() { close(file); }

  std::string contents() const {
    std::string text(std::max<off_t>(lseek(file, 0, SEEK_END), 0), 0);
    text.resize(std::max<ssize_t>(pread(file, text.data(), text.size(), 0), 0));
    return text;
  }

  const int file = unwarp::file_in_memory(0);
};

nvrtcResult compile(_nvrtcProgram& program, const std::string& request) {
  const Stream streams[3];
  const int files[] = {streams[0].file, streams[1].file, streams[2].file};
  int status = 0;
  const bool is_written =
      pwrite(streams[0].file, request.data(), request.size(), 0) == ssize_t(request.size());
  if (const int error = is_written ? unwarp::run_compiler(UNWARP_PYTHON, "nvrtc", files, status) : errno) {
    program.log = std::string("unwarp: error: NVRTC needs unwarp on this machine, and cannot start it: ") +
                  strerror(error) + "\n";
    return NVRTC_ERROR_BUILTIN_OPERATION_FAILURE;
  }
  // There may be no status, so the image says whether it went well.
  program.image = streams[1].contents();
  program.log = streams[2].contents();
  if (program.image.ends_with("// end\n")) return NVRTC_SUCCESS;
  program.image.clear();
  return WEXITSTATUS(status) == kInvalidOption ? NVRTC_ERROR_INVALID_OPTION : NVRTC_ERROR_COMPILATION;
}

std::vector<std::string> lowered_names_in(const std::string& image) {
  const std::string mark = "\n// name ";
  std::vector<std::string> names;
  for (size_t at = 0; (at = image.find(mark, at)) != std::string::npos;) {
    at += mark.size();
    names.push_back(image.substr(at, image.find('\n', at) - at));
  }
  return names;
}

template <class T, class Give> nvrtcResult answer(nvrtcProgram program, T* destination, Give give) {
  if (!program) return NVRTC_ERROR_INVALID_PROGRAM;
  if (!destination) return NVRTC_ERROR_INVALID_INPUT;
  return give(), NVRTC_SUCCESS;
}

}  // namespace

const char* nvrtcGetErrorString(nvrtcResult result) {
#define NAME(name) #name,
  static const char* const kNames[] = {__UNWARP_NVRTC_RESULTS(NAME)};
  return unsigned(result) < std::size(kNames) ? kNames[result] : "NVRTC_ERROR unknown";
}

nvrtcResult nvrtcVersion(int* major, int* minor) {
  if (!major || !minor) return NVRTC_ERROR_INVALID_INPUT;
  return *major = CUDART_VERSION / 1000, *minor = CUDART_VERSION % 1000 / 10, NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  return count ? (*count = std::size(kArchitectures), NVRTC_SUCCESS) : NVRTC_ERROR_INVALID_INPUT;
}

nvrtcResult nvrtcGetSupportedArchs(int* architectures) {
  return architectures ? (memcpy(architectures, kArchitectures, sizeof kArchitectures), NVRTC_SUCCESS)
                       : NVRTC_ERROR_INVALID_INPUT;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name, int count,
                               const char* const* headers, const char* const* names) {
  if (!program) return NVRTC_ERROR_INVALID_PROGRAM;
  if (!source || count < 0 || (count && (!headers || !names))) return NVRTC_ERROR_INVALID_INPUT;
  std::string request;
  add_item(request, name && *name ? name : "default_program", source);
  for (int i = 0; i < count; i++) {
    if (!headers[i] || !names[i] || !*names[i]) return NVRTC_ERROR_INVALID_INPUT;
    add_item(request, "h", names[i]);
    add_field(request, headers[i]);
  }
  return *program = new _nvrtcProgram{request}, NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  if (!program || !*program) return NVRTC_ERROR_INVALID_PROGRAM;
  delete *program;
  return *program = nullptr, NVRTC_SUCCESS;
}

nvrtcResult nvrtcAddNameExpression(nvrtcProgram program, const char* expression) {
  if (program && program->was_compiled) return NVRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION;
  return answer(program, expression, [&] { program->expressions.push_back(expression); });
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  if (!program) return NVRTC_ERROR_INVALID_PROGRAM;
  if (count < 0 || (count && (!options || std::count(options, options + count, nullptr))))
    return NVRTC_ERROR_INVALID_INPUT;
  std::string request = program->request;
  for (const std::string& expression : program->expressions) add_item(request, "e", expression.c_str());
#ifdef UNWARP_CROSS_CPU
  add_item(request, "o", "--cpu=" UNWARP_CROSS_CPU);  // under emulation, the compiler's own CPU is another
#endif
  for (int i = 0; i < count; i++) add_item(request, "o", options[i]);
  const nvrtcResult result = compile(*program, request);
  program->was_compiled = result == NVRTC_SUCCESS;
  program->lowered_names = lowered_names_in(program->image);
  return result;
}

nvrtcResult nvrtcGetLoweredName(nvrtcProgram program, const char* expression, const char** name) {
  if (!program) return NVRTC_ERROR_INVALID_PROGRAM;
  if (!expression || !name) return NVRTC_ERROR_INVALID_INPUT;
  if (!program->was_compiled) return NVRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION;
  const size_t index = std::ranges::find(program->expressions, expression) - program->expressions.begin();
  if (index >= program->lowered_names.size()) return NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID;
  return *name = program->lowered_names[index].c_str(), NVRTC_SUCCESS;
}

#define OUTPUT(Name, field)                                                                                 \
  nvrtcResult nvrtcGet##Name##Size(nvrtcProgram program, size_t* bytes) {                                   \
    return answer(program, bytes, [&] { *bytes = program->field.size() + 1; });                             \
  }                                                                                                         \
  nvrtcResult nvrtcGet##Name(nvrtcProgram program, char* text) {                                            \
    return answer(program, text, [&] { memcpy(text, program->field.c_str(), program->field.size() + 1); }); \
  }
OUTPUT(ProgramLog, log)
OUTPUT(PTX, image)
OUTPUT(CUBIN, image)
