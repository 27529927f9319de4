// Only device code can call a device function. So the file that gives cuFFT a callback also gives it a
// kernel.
#pragma once

extern "C++" {
namespace __unwarp {

template <class T> __device__ void call_back(const __unwarp_fft_pass& pass, size_t at) {
  T& own = static_cast<T*>(pass.copy)[at];
  if (pass.type < CUFFT_CB_ST_COMPLEX)
    own = ((T (*)(void*, size_t, void*, void*))pass.function)(pass.data, at, pass.info, 0);
  else ((void (*)(void*, size_t, T, void*, void*))pass.function)(pass.data, at, own, pass.info, 0);
}

template <int> static __global__ void fft_callbacks(__unwarp_fft_pass pass, size_t count) {
  size_t index = size_t(blockIdx.x) * blockDim.x + threadIdx.x, at = 0;
  if (index >= count) return;
  for (int axis = 3; axis >= 0; index /= pass.sizes[axis--])
    at += index % pass.sizes[axis] * pass.strides[axis];
  // Through a pointer, since lanes cannot themselves make a call that takes or returns a struct.
  static void (*const kByType[])(const __unwarp_fft_pass&, size_t) = {
      call_back<cufftComplex>, call_back<cufftDoubleComplex>, call_back<cufftReal>,
      call_back<cufftDoubleReal>};
  kByType[pass.type % CUFFT_CB_ST_COMPLEX](pass, at);
}

template <int Unused> static void launch_fft_callbacks(const __unwarp_fft_pass* pass) {
  const size_t count = pass->sizes[0] * pass->sizes[1] * pass->sizes[2] * pass->sizes[3];
  fft_callbacks<Unused><<<(count + 255) / 256, 256>>>(*pass, count);
}

}  // namespace __unwarp

// A template, so that other files do not compile the kernel.
template <int Unused = 0>
static cufftResult cufftXtSetCallback(cufftHandle plan, void** function, cufftXtCallbackType type,
                                      void** info) {
  return cufftXtSetLaunchedCallback(plan, function, type, info, __unwarp::launch_fft_callbacks<Unused>);
}
}
