// The twins of the calls in stream_calls.def, for which the null stream is the calling thread's own.
#include <cuda.h>

#include "base/instances.h"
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

#define __UNWARP_STREAM_CALL(name) UNWARP_NAME_INSTANCE(name##_ptsz, name, Twin<name>::run)
#include <unwarp/stream_calls.def>
