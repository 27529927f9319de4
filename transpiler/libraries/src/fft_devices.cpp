// cuFFT's complex transforms of data that is spread over devices. The parts are put together, transformed as
// on one device, and shared out again.
#include "fft.h"

using namespace unwarp::libraries;
using namespace unwarp::libraries::fft;

namespace {

// The data as an array of `outer` x `cut` x `inner` bytes, whose middle axis is shared out. That is the
// batch, or for one transform its first dimension. Shuffled data is cut along the second.
struct Spread {
  Spread(const Plan& plan, int format) : parts(plan.devices.size()) {
    require(plan.transform && parts, CUFFT_INVALID_PLAN);
    const Axes& sizes = plan.transform->sizes;
    int axis = 0;
    while (axis < kLast && sizes[axis] == 1) ++axis;
    if (format == CUFFT_XT_FORMAT_INPLACE_SHUFFLED && axis > 0 && axis < kLast) outer = sizes[axis++];
    cut = sizes[axis];
    inner = plan.transform->has_doubles() ? sizeof(cufftDoubleComplex) : sizeof(cufftComplex);
    while (++axis <= kLast) inner *= sizes[axis];
  }

  Index bytes() const { return outer * cut * inner; }
  // The first devices get one more.
  Index start(Index part) const { return (cut / parts * part + std::min(part, cut % parts)) * inner; }
  Index width(Index part) const { return start(part + 1) - start(part); }

  Index parts, outer = 1, cut, inner;
};

// Calls `move(a part, its place in the whole, its width, the whole's, rows)` for each device.
template <class Move> void each_piece(const Plan& plan, const cudaLibXtDesc& data, void* whole, Move move) {
  const Spread spread(plan, data.subFormat);
  require(data.descriptor->nGPUs == spread.parts, CUFFT_INVALID_VALUE);
  for (Index part = 0; part < spread.parts; ++part) {
    const Index width = spread.width(part);
    require(Index(data.descriptor->size[part]) >= spread.outer * width, CUFFT_INVALID_VALUE);
    require(!move(data.descriptor->data[part], static_cast<char*>(whole) + spread.start(part), width,
                  spread.cut * spread.inner, spread.outer),
            CUFFT_EXEC_FAILED);
  }
}

void gather(const Plan& plan, const cudaLibXtDesc& from, void* whole) {
  each_piece(plan, from, whole, [](void* part, void* place, size_t width, size_t pitch, size_t rows) {
    return cudaMemcpy2D(place, pitch, part, width, width, rows, cudaMemcpyDefault);
  });
}

void scatter(const Plan& plan, void* whole, const cudaLibXtDesc& to) {
  each_piece(plan, to, whole, [](void* part, void* place, size_t width, size_t pitch, size_t rows) {
    return cudaMemcpy2D(part, width, place, pitch, width, rows, cudaMemcpyDefault);
  });
}

template <class Call> bool succeeds_on(int device, Call call) {
  int before;
  const bool succeeded = !cudaGetDevice(&before) && !cudaSetDevice(device) && !call();
  return cudaSetDevice(before), succeeded;
}

void wait_for_devices(const Plan& plan) {
  for (int device : plan.devices) require(succeeds_on(device, cudaDeviceSynchronize), CUFFT_EXEC_FAILED);
}

template <class Change>
void rearrange(const Plan& plan, const cudaLibXtDesc& from, cudaLibXtDesc& to, int format, Change change) {
  const auto whole = std::make_unique_for_overwrite<char[]>(Spread(plan, format).bytes());
  gather(plan, from, whole.get());
  change(whole.get());
  to.subFormat = format;
  scatter(plan, whole.get(), to);
}

cufftResult execute(cufftHandle handle, std::optional<cufftType> type, cudaLibXtDesc* in, cudaLibXtDesc* out,
                    int direction) {
  return with(handle, [&](Plan& plan) {
    require(plan.transform && !plan.devices.empty(), CUFFT_INVALID_PLAN);
    const Transform& transform = *plan.transform;
    require(in && out && type.value_or(transform.type) == transform.type, CUFFT_INVALID_VALUE);
    transform.check(direction);
    wait_for_devices(plan);
    const bool shuffles = transform.sizes[0] == 1 && in->subFormat != CUFFT_XT_FORMAT_INPLACE_SHUFFLED;
    const int format = shuffles ? CUFFT_XT_FORMAT_INPLACE_SHUFFLED : CUFFT_XT_FORMAT_INPLACE;
    rearrange(plan, *in, *out, format, [&](void* whole) {
      in_turn(nullptr, CUFFT_EXEC_FAILED, [&] { transform.run(whole, whole, direction); });
    });
  });
}

}  // namespace

cufftResult cufftXtSetGPUs(cufftHandle handle, int count, int* devices) {
  return with(handle, [&](Plan& plan) {
    int present;
    require(!plan.transform, CUFFT_INVALID_PLAN);
    require(devices && count > 1 && count <= MAX_CUDA_DESCRIPTOR_GPUS && !cudaGetDeviceCount(&present),
            CUFFT_INVALID_VALUE);
    for (int i = 0; i < count; ++i) require(devices[i] >= 0 && devices[i] < present, CUFFT_INVALID_DEVICE);
    plan.devices.assign(devices, devices + count);
  });
}

// Each part has room for the data either way.
cufftResult cufftXtMalloc(cufftHandle handle, cudaLibXtDesc** made, cufftXtSubFormat format) {
  return with(handle, [&](Plan& plan) {
    require(made && unsigned(format) <= CUFFT_XT_FORMAT_INPLACE_SHUFFLED, CUFFT_INVALID_VALUE);
    const Spread natural(plan, CUFFT_XT_FORMAT_INPLACE), shuffled(plan, CUFFT_XT_FORMAT_INPLACE_SHUFFLED);
    std::unique_ptr<cudaLibXtDesc, decltype(&cufftXtFree)> data(
        new cudaLibXtDesc{0, new cudaXtDesc{}, LIB_FORMAT_CUFFT, format}, cufftXtFree);
    cudaXtDesc& parts = *data->descriptor;
    for (int device : plan.devices) {
      const int i = parts.nGPUs++;
      parts.GPUs[i] = device;
      parts.size[i] = std::max(natural.width(i), shuffled.outer * shuffled.width(i));
      require(succeeds_on(device, [&] { return cudaMalloc(parts.data + i, parts.size[i]); }),
              CUFFT_ALLOC_FAILED);
    }
    *made = data.release();
  });
}

cufftResult cufftXtFree(cudaLibXtDesc* data) {
  if (!data) return CUFFT_SUCCESS;
  for (int i = 0; i < data->descriptor->nGPUs; ++i) cudaFree(data->descriptor->data[i]);
  delete data->descriptor;
  delete data;
  return CUFFT_SUCCESS;
}

// The host's data, and a copy between devices, are in the natural order.
cufftResult cufftXtMemcpy(cufftHandle handle, void* to, void* from, cufftXtCopyType kind) {
  return with(handle, [&](Plan& plan) {
    require(to && from && unsigned(kind) <= CUFFT_COPY_DEVICE_TO_DEVICE, CUFFT_INVALID_VALUE);
    auto *target = static_cast<cudaLibXtDesc*>(to), *source = static_cast<cudaLibXtDesc*>(from);
    wait_for_devices(plan);
    if (kind == CUFFT_COPY_HOST_TO_DEVICE) scatter(plan, from, *target);
    else if (kind == CUFFT_COPY_DEVICE_TO_HOST) gather(plan, *source, to);
    else rearrange(plan, *source, *target, CUFFT_XT_FORMAT_INPLACE, [](void*) {});
  });
}

cufftResult cufftXtExecDescriptor(cufftHandle plan, cudaLibXtDesc* in, cudaLibXtDesc* out, int direction) {
  return execute(plan, std::nullopt, in, out, direction);
}
cufftResult cufftXtExecDescriptorC2C(cufftHandle plan, cudaLibXtDesc* in, cudaLibXtDesc* out, int direction) {
  return execute(plan, CUFFT_C2C, in, out, direction);
}
cufftResult cufftXtExecDescriptorZ2Z(cufftHandle plan, cudaLibXtDesc* in, cudaLibXtDesc* out, int direction) {
  return execute(plan, CUFFT_Z2Z, in, out, direction);
}
