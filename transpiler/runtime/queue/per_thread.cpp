// The twins of the calls in stream_calls.def, for which the null stream is the calling thread's own.
#include <cuda.h>

#include "queue/streams.h"

namespace {

struct OwnDefaultStream {
  OwnDefaultStream() { unwarp::has_own_default_stream = true; }
  ~OwnDefaultStream() { unwarp::has_own_default_stream = false; }
};

template <auto call> struct Twin;
template <class Result, class... Parameters, Result (*call)(Parameters...)> struct Twin<call> {
  static Result run(Parameters... arguments) {
    OwnDefaultStream scope;
    return call(arguments...);
  }
};

}  // namespace

// A resolver is the one way to give a C name to an instance of a template.
extern "C" {
#define __UNWARP_STREAM_CALL(name)                                 \
  static decltype(&name) find_##name() asm("find_" #name);         \
  static decltype(&name) find_##name() { return Twin<name>::run; } \
  __attribute__((ifunc("find_" #name))) decltype(name) name##_ptsz;
#include <unwarp/stream_calls.def>
}
