// Compilation at run time. Every kind of output is one of unwarp's images, which the driver API loads.
#pragma once

#include <stdlib.h>

// The values count from 0.
#define __UNWARP_NVRTC_RESULTS(X)                                                                         \
  X(NVRTC_SUCCESS)                                                                                        \
  X(NVRTC_ERROR_OUT_OF_MEMORY) X(NVRTC_ERROR_PROGRAM_CREATION_FAILURE) X(NVRTC_ERROR_INVALID_INPUT)       \
      X(NVRTC_ERROR_INVALID_PROGRAM) X(NVRTC_ERROR_INVALID_OPTION) X(NVRTC_ERROR_COMPILATION)             \
          X(NVRTC_ERROR_BUILTIN_OPERATION_FAILURE) X(NVRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION)   \
              X(NVRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION) X(NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID) \
                  X(NVRTC_ERROR_INTERNAL_ERROR)
#define __UNWARP_ENUMERATOR(name) name,
typedef enum { __UNWARP_NVRTC_RESULTS(__UNWARP_ENUMERATOR) } nvrtcResult;
#undef __UNWARP_ENUMERATOR

typedef struct _nvrtcProgram* nvrtcProgram;

#ifdef __cplusplus
extern "C" {
#endif

const char* nvrtcGetErrorString(nvrtcResult result);
nvrtcResult nvrtcVersion(int* major, int* minor);
nvrtcResult nvrtcGetNumSupportedArchs(int* count);
nvrtcResult nvrtcGetSupportedArchs(int* architectures);

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name, int header_count,
                               const char* const* headers, const char* const* header_names);
nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program);
nvrtcResult nvrtcAddNameExpression(nvrtcProgram program, const char* expression);
nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int option_count, const char* const* options);
nvrtcResult nvrtcGetLoweredName(nvrtcProgram program, const char* expression, const char** name);

// Each size counts a closing NUL.
nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t* bytes);
nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log);
nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t* bytes);
nvrtcResult nvrtcGetPTX(nvrtcProgram program, char* image);
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* bytes);
nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* image);

#ifdef __cplusplus
}
#endif
