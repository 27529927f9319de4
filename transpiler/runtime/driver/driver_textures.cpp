// The driver API's arrays, and its texture and surface objects.
#include "memory/arrays.h"
#include "driver/driver_call.h"

using namespace unwarp;

namespace {

struct Format {
  CUarray_format name;
  cudaChannelFormatKind kind;
  int bits;
};

constexpr Format kFormats[] = {
    {CU_AD_FORMAT_UNSIGNED_INT8, cudaChannelFormatKindUnsigned, 8},
    {CU_AD_FORMAT_UNSIGNED_INT16, cudaChannelFormatKindUnsigned, 16},
    {CU_AD_FORMAT_UNSIGNED_INT32, cudaChannelFormatKindUnsigned, 32},
    {CU_AD_FORMAT_SIGNED_INT8, cudaChannelFormatKindSigned, 8},
    {CU_AD_FORMAT_SIGNED_INT16, cudaChannelFormatKindSigned, 16},
    {CU_AD_FORMAT_SIGNED_INT32, cudaChannelFormatKindSigned, 32},
    {CU_AD_FORMAT_HALF, cudaChannelFormatKindFloat, 16},
    {CU_AD_FORMAT_FLOAT, cudaChannelFormatKindFloat, 32},
};

// What is no format comes out as one that the runtime refuses.
cudaChannelFormatDesc channels_of(CUarray_format name, unsigned count) {
  for (const auto [known, kind, bits] : kFormats)
    if (known == name && count - 1 < 4)
      return {bits, (count > 1) * bits, (count > 2) * bits, (count > 3) * bits, kind};
  return {};
}

cudaError_t as_bad_value(cudaError_t error) {
  const bool is_setting = error == cudaErrorInvalidChannelDescriptor ||
                          error == cudaErrorInvalidNormSetting || error == cudaErrorInvalidFilterSetting;
  return is_setting ? cudaErrorInvalidValue : error;
}

cudaResourceDesc converted(const CUDA_RESOURCE_DESC& given) {
  const auto& linear = given.res.linear;
  const auto& rows = given.res.pitch2D;
  cudaResourceDesc resource = {cudaResourceType(given.resType), {}};
  if (given.resType == CU_RESOURCE_TYPE_LINEAR)
    resource.res.linear = {address(linear.devPtr), channels_of(linear.format, linear.numChannels),
                           linear.sizeInBytes};
  else if (given.resType == CU_RESOURCE_TYPE_PITCH2D)
    resource.res.pitch2D = {address(rows.devPtr), channels_of(rows.format, rows.numChannels), rows.width,
                            rows.height, rows.pitchInBytes};
  else resource.res.array.array = array_of(given.res.array.hArray);
  return resource;
}

cudaTextureDesc converted(const CUDA_TEXTURE_DESC& given) {
  cudaTextureDesc sampling = {};
  for (int axis = 0; axis < 3; axis++)
    sampling.addressMode[axis] = cudaTextureAddressMode(given.addressMode[axis]);
  memcpy(sampling.borderColor, given.borderColor, sizeof given.borderColor);
  sampling.filterMode = cudaTextureFilterMode(given.filterMode);
  sampling.readMode =
      given.flags & CU_TRSF_READ_AS_INTEGER ? cudaReadModeElementType : cudaReadModeNormalizedFloat;
  sampling.sRGB = bool(given.flags & CU_TRSF_SRGB);
  sampling.normalizedCoords = bool(given.flags & CU_TRSF_NORMALIZED_COORDINATES);
  sampling.seamlessCubemap = bool(given.flags & CU_TRSF_SEAMLESS_CUBEMAP);
  sampling.mipmapFilterMode = cudaTextureFilterMode(given.mipmapFilterMode);
  sampling.mipmapLevelBias = given.mipmapLevelBias;
  sampling.minMipmapLevelClamp = given.minMipmapLevelClamp;
  sampling.maxMipmapLevelClamp = given.maxMipmapLevelClamp;
  return sampling;
}

}  // namespace

CUresult cuArray3DCreate(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  if (!shape) return CUDA_ERROR_INVALID_VALUE;
  const cudaChannelFormatDesc format = channels_of(shape->Format, shape->NumChannels);
  const cudaExtent extent = {shape->Width, shape->Height, shape->Depth};
  return serve_in_context([&] {
    return as_bad_value(
        cudaMalloc3DArray(reinterpret_cast<cudaArray_t*>(array), &format, extent, shape->Flags));
  });
}

CUresult cuArrayCreate(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* shape) {
  if (!shape) return CUDA_ERROR_INVALID_VALUE;
  const CUDA_ARRAY3D_DESCRIPTOR flat = {shape->Width, shape->Height, 0, shape->Format, shape->NumChannels};
  return cuArray3DCreate(array, &flat);
}

CUresult cuArray3DGetDescriptor(CUDA_ARRAY3D_DESCRIPTOR* shape, CUarray handle) {
  return serve([&] {
    const cudaArray* array = array_of(handle);
    UNWARP_TRY(check_array(array));
    const Format* format = kFormats;
    while (format->kind != array->format.f || format->bits != array->format.x) format++;
    const auto [width, height, depth] = array->extent;
    const unsigned channels = 8 * array->texel_bytes() / format->bits;
    return answer(shape, CUDA_ARRAY3D_DESCRIPTOR{width, height, depth, format->name, channels, array->flags});
  });
}

CUresult cuArrayGetDescriptor(CUDA_ARRAY_DESCRIPTOR* shape, CUarray array) {
  CUDA_ARRAY3D_DESCRIPTOR whole;
  if (CUresult error = cuArray3DGetDescriptor(shape ? &whole : nullptr, array)) return error;
  return *shape = {whole.Width, whole.Height, whole.Format, whole.NumChannels}, CUDA_SUCCESS;
}

// Integers of 32 bits are read as they are, whatever the flags say.
CUresult cuTexObjectCreate(CUtexObject* object, const CUDA_RESOURCE_DESC* given,
                           const CUDA_TEXTURE_DESC* texture, const CUDA_RESOURCE_VIEW_DESC* view) {
  if (!given || !texture) return CUDA_ERROR_INVALID_VALUE;
  if (view) return CUDA_ERROR_NOT_SUPPORTED;
  const cudaResourceDesc resource = converted(*given);
  cudaTextureDesc sampling = converted(*texture);
  return serve_in_context([&] {
    const cudaError_t error = cudaCreateTextureObject(object, &resource, &sampling, nullptr);
    sampling.readMode = cudaReadModeElementType;
    return as_bad_value(error == cudaErrorInvalidNormSetting
                            ? cudaCreateTextureObject(object, &resource, &sampling, nullptr)
                            : error);
  });
}

CUresult cuSurfObjectCreate(CUsurfObject* object, const CUDA_RESOURCE_DESC* given) {
  if (!given) return CUDA_ERROR_INVALID_VALUE;
  const cudaResourceDesc resource = converted(*given);
  return serve_in_context([&] { return cudaCreateSurfaceObject(object, &resource); });
}

UNWARP_CONTEXT_CALL(cuArrayDestroy, (CUarray array), cudaFreeArray(array_of(array)))
UNWARP_CONTEXT_CALL(cuTexObjectDestroy, (CUtexObject object), cudaDestroyTextureObject(object))
UNWARP_CONTEXT_CALL(cuSurfObjectDestroy, (CUsurfObject object), cudaDestroySurfaceObject(object))
