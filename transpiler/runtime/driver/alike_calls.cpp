// The calls in alike_driver_calls.def.
#include "base/instances.h"
#include "driver/driver_call.h"

namespace {

template <class Signature, auto call> struct Alike;
template <class... Given, class... Taken, cudaError_t (*call)(Taken...)>
struct Alike<CUresult(Given...), call> {
  static CUresult run(Given... arguments) {
    return unwarp::serve([&] { return call((Taken)arguments...); });
  }
};

}  // namespace

#define __UNWARP_ALIKE(Name, parameters) \
  UNWARP_NAME_INSTANCE(cu##Name, cu##Name, Alike<CUresult parameters, cuda##Name>::run)
#include <unwarp/alike_driver_calls.def>
