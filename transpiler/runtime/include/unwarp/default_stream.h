// Under `--default-stream per-thread`, links each call that takes a stream to its twin.
#pragma once

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define __UNWARP_PRAGMA(text) _Pragma(#text)
#define __UNWARP_STREAM_CALL(name) __UNWARP_PRAGMA(redefine_extname name name##_ptsz)
#include "stream_calls.def"
#endif
