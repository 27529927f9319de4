// nvcc's macros and traits, and all of NVTX, which compiles and does nothing.
// options: '-DGREETING=\"hello\"' -lto -Xcompiler -export-dynamic
#include <nvToolsExtCuda.h>
#include <nvtx3/nvToolsExtCudaRt.h>
#include <nvtx3/nvToolsExtSync.h>
#include <nvtx3/nvtx3.hpp>
#include <type_traits>
#include "check.h"

static_assert(linux && unix && std::is_integral<__int128>::value, "the dialect is GNU's");

template <class F> struct Holder {};
template <class F> bool is_extended(F) {
  return __nv_is_extended_device_lambda_closure_type(F) ||
         __nv_is_extended_host_device_lambda_closure_type(F);
}

int main() {
  expect("greeting", 0, std::strcmp(GREETING, "hello"), 0);
  auto lambda = [] __device__(int x) { return x; };
  expect("a lambda", 0, is_extended(lambda), true);
  expect("no lambda", 0, is_extended(Holder<decltype(lambda)>()), false);

  NVTX3_FUNC_RANGE();
  nvtx3::scoped_range range{"all", nvtx3::rgb{1, 2, 3}, nvtx3::payload{4}};
  nvtxNameCudaStreamA(0, "work");
  nvtxNameCuDeviceW(0, L"device");
  nvtxDomainHandle_t domain = nvtxDomainCreateA("mine");
  nvtxEventAttributes_t event = {};
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterStringA(domain, "step");
  expect("depth", 0, nvtxDomainRangePushEx(domain, &event), NVTX_NO_PUSH_POP_TRACKING);
  nvtxDomainRangePop(domain);
  nvtxDomainDestroy(domain);
  return pass();
}
