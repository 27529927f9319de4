// cuFFT's plans and calls.
#include <map>
#include <mutex>

#include "fft.h"

using namespace unwarp::libraries;
using namespace unwarp::libraries::fft;

namespace {

// Transforms find their own memory. Programs allocate this much and expect a pointer, so it is not zero.
constexpr size_t kWorkBytes = 256;

struct Plans {
  std::mutex mutex;
  std::map<cufftHandle, Plan> made;
  cufftHandle last = 0;
};

// Never destroyed, since static objects of the program's may own plans.
Plans& plans() {
  static Plans& all = *new Plans;
  return all;
}

template <class Int> Axes strides_of(int rank, const Int* enclosing, Index stride, Index distance) {
  require(stride > 0 && distance >= 0, CUFFT_INVALID_VALUE);
  Axes strides{distance, 0, 0, stride};
  for (int back = 1; back < rank; ++back) {
    require(enclosing[rank - back] > 0, CUFFT_INVALID_SIZE);
    strides[kLast - back] = strides[kLast - back + 1] * enclosing[rank - back];
  }
  return strides;
}

template <class Int> Transform described(__UNWARP_FFT_LAYOUT(Int), cufftType type, Index batch) {
  require(rank >= 1 && rank <= 3 && sizes, CUFFT_INVALID_VALUE);
  const int in_floats = type & ~(CUFFT_Z2Z - CUFFT_C2C);
  require(in_floats == CUFFT_C2C || in_floats == CUFFT_R2C || in_floats == CUFFT_C2R, CUFFT_INVALID_TYPE);
  Transform made{type, {batch, 1, 1, 1}};
  std::copy_n(sizes, rank, made.sizes.end() - rank);
  double elements = 1;
  for (Index size : made.sizes) require(size > 0, CUFFT_INVALID_SIZE), elements *= size;
  require(elements < 0x1p40, CUFFT_INVALID_SIZE);
  if (in_sizes && out_sizes) {
    made.in_strides = strides_of(rank, in_sizes, in_stride, in_distance);
    made.out_strides = strides_of(rank, out_sizes, out_stride, out_distance);
  }
  return made;
}

Transform simple(std::initializer_list<int> sizes, cufftType type, int batch = 1) {
  return described<const int>(sizes.size(), sizes.begin(), nullptr, 0, 0, nullptr, 0, 0, type, batch);
}

cufftType type_of(cudaDataType in, cudaDataType out) {
  for (cudaDataType each : {in, out})
    if (each == CUDA_R_16F || each == CUDA_C_16F || each == CUDA_R_16BF || each == CUDA_C_16BF)
      refuse("cuFFT", "16-bit numbers", CUFFT_NOT_SUPPORTED);
  if (in == CUDA_C_32F && out == CUDA_C_32F) return CUFFT_C2C;
  if (in == CUDA_R_32F && out == CUDA_C_32F) return CUFFT_R2C;
  if (in == CUDA_C_32F && out == CUDA_R_32F) return CUFFT_C2R;
  if (in == CUDA_C_64F && out == CUDA_C_64F) return CUFFT_Z2Z;
  if (in == CUDA_R_64F && out == CUDA_C_64F) return CUFFT_D2Z;
  require(in == CUDA_C_64F && out == CUDA_R_64F, CUFFT_INVALID_TYPE);
  return CUFFT_Z2D;
}

// One for each device.
void report_size(size_t* bytes, const Plan& plan = {}) {
  if (bytes) std::fill_n(bytes, std::max<size_t>(plan.devices.size(), 1), kWorkBytes);
}

void prepare(Plan& plan, Transform transform, size_t* bytes) {
  for (int axis = 1; axis <= kLast; ++axis) transform.lines[axis] = make_line(transform.sizes[axis]);
  if (!plan.devices.empty() && (!transform.is_complex() || transform.in_strides))
    refuse("cuFFT", "real numbers or strides on several devices", CUFFT_NOT_SUPPORTED);
  plan.transform = std::make_shared<Transform>(std::move(transform));
  report_size(bytes, plan);
}

// `type` is that of the call, if it has one.
cufftResult execute(cufftHandle handle, std::optional<cufftType> type, void* in, void* out, int direction) {
  return with(handle, [&](Plan& plan) {
    const auto transform = plan.transform;
    require(bool(transform), CUFFT_INVALID_PLAN);
    require(in && out && type.value_or(transform->type) == transform->type, CUFFT_INVALID_VALUE);
    transform->check(direction);
    in_stream(plan.stream, "cuFFT", CUFFT_EXEC_FAILED, [=] { transform->run(in, out, direction); });
  });
}

// Work in a stream keeps the transform as it was.
void set_callback(Plan& plan, cufftXtCallbackType type, Callback callback) {
  require(bool(plan.transform), CUFFT_INVALID_PLAN);
  if (!plan.devices.empty()) refuse("cuFFT", "callbacks on several devices", CUFFT_NOT_SUPPORTED);
  Transform changed = *plan.transform;
  const bool stores = type >= CUFFT_CB_ST_COMPLEX, is_real = stores ? changed.to_real() : changed.from_real();
  require(type == CUFFT_CB_ST_COMPLEX * stores + CUFFT_CB_LD_REAL * is_real + changed.has_doubles(),
          CUFFT_INVALID_TYPE);
  (stores ? changed.store : changed.load) = callback;
  plan.transform = std::make_shared<Transform>(std::move(changed));
}

}  // namespace

Plan& fft::plan_of(cufftHandle handle) {
  const std::lock_guard lock(plans().mutex);
  const auto found = plans().made.find(handle);
  require(found != plans().made.end(), CUFFT_INVALID_PLAN);
  return found->second;
}

cufftResult cufftGetVersion(int* version) {
  return version ? *version = CUFFT_VERSION, CUFFT_SUCCESS : CUFFT_INVALID_VALUE;
}

cufftResult cufftGetProperty(libraryPropertyType property, int* value) {
  return call([&] {
    get_version_part(property, value, {CUFFT_VER_MAJOR, CUFFT_VER_MINOR, CUFFT_VER_PATCH},
                     CUFFT_INVALID_VALUE);
  });
}

cufftResult cufftCreate(cufftHandle* handle) {
  return call([&] {
    require(handle, CUFFT_INVALID_VALUE);
    const std::lock_guard lock(plans().mutex);
    plans().made[*handle = ++plans().last];
  });
}

cufftResult cufftDestroy(cufftHandle handle) {
  const std::lock_guard lock(plans().mutex);
  return plans().made.erase(handle) ? CUFFT_SUCCESS : CUFFT_INVALID_PLAN;
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream) {
  return with(handle, [&](Plan& plan) { plan.stream = stream; });
}
cufftResult cufftSetAutoAllocation(cufftHandle handle, int) {
  return with(handle, [](Plan&) {});
}
cufftResult cufftSetWorkArea(cufftHandle handle, void*) {
  return with(handle, [](Plan&) {});
}
cufftResult cufftGetSize(cufftHandle handle, size_t* bytes) {
  return with(handle, [&](Plan& plan) { report_size(bytes, plan); });
}

#define MAKE_AND_MEASURE(make, measure, transform, ...)                            \
  cufftResult make(cufftHandle handle, __VA_ARGS__) {                              \
    return with(handle, [&](Plan& plan) { prepare(plan, transform, bytes); });     \
  }                                                                                \
  cufftResult measure(cufftHandle handle, __VA_ARGS__) {                           \
    return with(handle, [&](Plan& plan) { transform, report_size(bytes, plan); }); \
  }

#define PLANS(shape, transform, ...)                                                                  \
  MAKE_AND_MEASURE(cufftMakePlan##shape, cufftGetSize##shape, transform, __VA_ARGS__, size_t* bytes)  \
  cufftResult cufftEstimate##shape(__VA_ARGS__, size_t* bytes) {                                      \
    return call([&] { transform, report_size(bytes); });                                              \
  }                                                                                                   \
  cufftResult cufftPlan##shape(cufftHandle* handle, __VA_ARGS__) {                                    \
    if (const cufftResult failed = cufftCreate(handle)) return failed;                                \
    const cufftResult failed = with(*handle, [&](Plan& plan) { prepare(plan, transform, nullptr); }); \
    if (failed) cufftDestroy(*handle);                                                                \
    return failed;                                                                                    \
  }

#define MANY(type) \
  described(rank, sizes, in_sizes, in_stride, in_distance, out_sizes, out_stride, out_distance, type, batch)

PLANS(1d, simple({x}, type, batch), int x, cufftType type, int batch)
PLANS(2d, simple({x, y}, type), int x, int y, cufftType type)
PLANS(3d, simple({x, y, z}, type), int x, int y, int z, cufftType type)
PLANS(Many, MANY(type), __UNWARP_FFT_LAYOUT(int), cufftType type, int batch)
MAKE_AND_MEASURE(cufftMakePlanMany64, cufftGetSizeMany64, MANY(type), __UNWARP_FFT_LAYOUT(long long),
                 cufftType type, long long batch, size_t* bytes)
MAKE_AND_MEASURE(cufftXtMakePlanMany, cufftXtGetSizeMany, MANY(type_of(in_type, out_type)),
                 __UNWARP_FFT_TYPED)

cufftResult cufftXtSetLaunchedCallback(cufftHandle handle, void** function, cufftXtCallbackType type,
                                       void** info, void (*launch)(const __unwarp_fft_pass*)) {
  return with(handle, [&](Plan& plan) {
    require(function && *function, CUFFT_INVALID_VALUE);
    set_callback(plan, type, {type, *function, info ? *info : nullptr, launch});
  });
}

cufftResult cufftXtClearCallback(cufftHandle handle, cufftXtCallbackType type) {
  return with(handle, [&](Plan& plan) { set_callback(plan, type, {}); });
}

cufftResult cufftXtExec(cufftHandle plan, void* in, void* out, int direction) {
  return execute(plan, std::nullopt, in, out, direction);
}
cufftResult cufftExecC2C(cufftHandle plan, cufftComplex* in, cufftComplex* out, int direction) {
  return execute(plan, CUFFT_C2C, in, out, direction);
}
cufftResult cufftExecR2C(cufftHandle plan, cufftReal* in, cufftComplex* out) {
  return execute(plan, CUFFT_R2C, in, out, CUFFT_FORWARD);
}
cufftResult cufftExecC2R(cufftHandle plan, cufftComplex* in, cufftReal* out) {
  return execute(plan, CUFFT_C2R, in, out, CUFFT_INVERSE);
}
cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex* in, cufftDoubleComplex* out, int direction) {
  return execute(plan, CUFFT_Z2Z, in, out, direction);
}
cufftResult cufftExecD2Z(cufftHandle plan, cufftDoubleReal* in, cufftDoubleComplex* out) {
  return execute(plan, CUFFT_D2Z, in, out, CUFFT_FORWARD);
}
cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex* in, cufftDoubleReal* out) {
  return execute(plan, CUFFT_Z2D, in, out, CUFFT_INVERSE);
}
