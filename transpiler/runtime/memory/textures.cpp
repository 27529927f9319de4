// Texture and surface objects and references. Each handle is the address of an Image.
#include "memory/textures.h"

#include <string.h>
#include <unwarp/image.h>

#include <algorithm>

#include "base/address_map.h"
#include "memory/allocation.h"
#include "memory/arrays.h"
#include "queue/device.h"
#include "base/errors.h"
#include "kernels/modules.h"
#include "queue/streams.h"

using namespace unwarp;
using __unwarp::Image;

namespace {

struct Object {
  Image image;
  cudaResourceDesc resource;
  cudaTextureDesc sampling;
};

struct Reference {
  Image image;
  void** module_handle;
  const void* host_address;
  bool is_texture;
  Reference* next;
};

// An unbound reference reads as zero.
alignas(16) char zero_texel[16];
constexpr Image kUnbound = {zero_texel, 0, 0, {1, 1, 1}, 16, 4, cudaChannelFormatKindFloat};

Handles<Object> objects;
Reference* references;

Image image_of(void* data, cudaChannelFormatDesc format, size_t width, size_t height, size_t depth,
               size_t pitch) {
  int texel_bytes = (format.x + format.y + format.z + format.w) / 8;
  return {static_cast<char*>(data),
          long(pitch),
          long(pitch * height),
          {int(width), int(height), int(depth)},
          texel_bytes,
          format.x / 8,
          format.f};
}

Image image_of(const cudaArray& array) {
  return image_of(array.data, array.format, array.extent.width, array.rows(), array.slices(),
                  array.row_bytes());
}

cudaError_t describe(const cudaResourceDesc& resource, Image& image) {
  switch (resource.resType) {
    case cudaResourceTypeArray:
      UNWARP_TRY(check_array(resource.res.array.array));
      image = image_of(*resource.res.array.array);
      return cudaSuccess;
    case cudaResourceTypeLinear: {
      auto [data, format, bytes] = resource.res.linear;
      UNWARP_TRY(check_format(&format));
      if (!data) return fail(cudaErrorInvalidValue);
      image = image_of(data, format, 1, 1, 1, 0);
      size_t room = bytes_after(data), width = (bytes < room ? bytes : room) / image.texel_bytes;
      if (width > kMaxLinearTextureWidth && bytes != UINT_MAX) return fail(cudaErrorInvalidValue);
      if (width == 0) image = kUnbound;
      else image.extent[0] = width < kMaxLinearTextureWidth ? width : kMaxLinearTextureWidth;
      return cudaSuccess;
    }
    case cudaResourceTypePitch2D: {
      auto [data, format, width, height, pitch] = resource.res.pitch2D;
      UNWARP_TRY(check_format(&format));
      image = image_of(data, format, width, height, 1, pitch);
      bool is_valid = data && width - 1 < kMaxImageWidth && height - 1 < kMaxImageHeight &&
                      width * image.texel_bytes <= pitch;
      return is_valid ? cudaSuccess : fail(cudaErrorInvalidValue);
    }
    case cudaResourceTypeMipmappedArray:
      UNWARP_TRY(check_mipmapped_array(resource.res.mipmap.mipmap));
      image = image_of(*resource.res.mipmap.mipmap->levels[0]);
      return cudaSuccess;
  }
  return fail(cudaErrorInvalidValue);
}

void set_sampling(Image& image, const cudaTextureAddressMode (&modes)[3], cudaTextureFilterMode filter,
                  bool is_normalized) {
  // Wrapping and mirroring exist only for normalized coordinates.
  for (int axis = 0; axis < 3; axis++)
    image.address_modes[axis] =
        is_normalized || modes[axis] == cudaAddressModeBorder ? modes[axis] : cudaAddressModeClamp;
  image.is_filtered = filter == cudaFilterModeLinear;
  image.has_normalized_coordinates = is_normalized;
}

void set_sampling(Image& image, const cudaTextureDesc& sampling) {
  const cudaTextureAddressMode clamped[3] = {cudaAddressModeClamp, cudaAddressModeClamp,
                                             cudaAddressModeClamp};
  set_sampling(image, sampling.seamlessCubemap ? clamped : sampling.addressMode, sampling.filterMode,
               sampling.normalizedCoords);
  memcpy(image.border, sampling.borderColor, sizeof image.border);
  image.reads_integers = sampling.readMode == cudaReadModeElementType;
  image.is_seamless = sampling.seamlessCubemap;
}

__unwarp::Mipmaps mipmaps_of(const cudaMipmappedArray& array, const cudaTextureDesc& sampling) {
  Image* levels = new Image[array.count];
  for (unsigned level = 0; level < array.count; level++) {
    levels[level] = image_of(*array.levels[level]);
    set_sampling(levels[level], sampling);
  }
  auto existing = [&](float level) { return level > 0 ? std::min(level, array.count - 1.0f) : 0; };
  return {levels, sampling.mipmapLevelBias, existing(sampling.minMipmapLevelClamp),
          existing(sampling.maxMipmapLevelClamp), sampling.mipmapFilterMode == cudaFilterModeLinear};
}

bool is_cube_map(const cudaResourceDesc& resource) {
  if (resource.resType == cudaResourceTypeArray) return resource.res.array.array->flags & cudaArrayCubemap;
  return resource.resType == cudaResourceTypeMipmappedArray &&
         resource.res.mipmap.mipmap->levels[0]->flags & cudaArrayCubemap;
}

cudaError_t check_sampling(const Image& image, const cudaTextureDesc& sampling) {
  if (sampling.sRGB) return fail(cudaErrorNotSupported);
  if (image.kind == cudaChannelFormatKindFloat) return cudaSuccess;
  if (sampling.readMode == cudaReadModeNormalizedFloat)
    return image.channel_bytes == 4 ? fail(cudaErrorInvalidNormSetting) : cudaSuccess;
  return sampling.filterMode == cudaFilterModeLinear ? fail(cudaErrorInvalidFilterSetting) : cudaSuccess;
}

Object* object_of(unsigned long long handle) { return reinterpret_cast<Object*>(handle); }

cudaResourceDesc array_resource(cudaArray_const_t array) {
  cudaResourceDesc resource = {cudaResourceTypeArray, {}};
  resource.res.array.array = const_cast<cudaArray_t>(array);
  return resource;
}

// Kernels that have been launched keep the earlier binding.
cudaError_t point_reference(const void* host_address, const Image& image, cudaError_t if_unknown) {
  ApiLock lock;
  UNWARP_TRY(wait_for_device(current_device()));
  for (Reference* reference = references; reference; reference = reference->next)
    if (reference->host_address == host_address) return answer(&reference->image, image);
  return fail(if_unknown);
}

cudaError_t bind_texture(size_t* offset, const textureReference* reference,
                         const cudaResourceDesc& resource) {
  Image image;
  UNWARP_TRY(describe(resource, image));
  if (offset) *offset = 0;
  return point_reference(reference, image, cudaErrorInvalidTexture);
}

void register_reference(void** module_handle, const void* host_address, const char* name, bool is_texture) {
  const Variable* variable = variable_named(module_handle, name);
  ApiLock lock;
  references = new Reference{kUnbound, module_handle, host_address, is_texture, references};
  if (variable) *static_cast<Image**>(variable->address) = &references->image;
}

}  // namespace

void unwarp::refresh_references() {
  ApiLock lock;
  for (Reference* reference = references; reference; reference = reference->next) {
    if (!reference->is_texture) continue;
    auto* settings = static_cast<const textureReference*>(reference->host_address);
    set_sampling(reference->image, settings->addressMode, settings->filterMode, settings->normalized);
  }
}

void unwarp::forget_references(void** module_handle) {
  ApiLock lock;
  for (Reference** link = &references; Reference* reference = *link;) {
    if (reference->module_handle != module_handle) {
      link = &reference->next;
      continue;
    }
    *link = reference->next;
    delete reference;
  }
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* handle, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling, const cudaResourceViewDesc* view) {
  if (!handle || !resource || !sampling) return fail(cudaErrorInvalidValue);
  if (view) return fail(cudaErrorNotSupported);
  Object object{{}, *resource, *sampling};
  UNWARP_TRY(describe(*resource, object.image));
  if (resource->resType == cudaResourceTypeLinear) object.sampling.filterMode = cudaFilterModePoint;
  UNWARP_TRY(check_sampling(object.image, object.sampling));
  if (sampling->seamlessCubemap && !is_cube_map(*resource)) return fail(cudaErrorInvalidValue);
  set_sampling(object.image, object.sampling);
  if (resource->resType == cudaResourceTypeMipmappedArray)
    object.image.mipmaps = mipmaps_of(*resource->res.mipmap.mipmap, *sampling);
  return answer(handle, uintptr_t(objects.create(object)));
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* handle, const cudaResourceDesc* resource) {
  if (!handle || !resource || resource->resType != cudaResourceTypeArray) return fail(cudaErrorInvalidValue);
  Object object{{}, *resource, {}};
  UNWARP_TRY(describe(*resource, object.image));
  return answer(handle, uintptr_t(objects.create(object)));
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t handle) {
  ApiLock lock;
  UNWARP_TRY(wait_for_device(current_device()));
  if (objects.contains(object_of(handle))) delete[] object_of(handle)->image.mipmaps.levels;
  return !handle || objects.destroy(object_of(handle)) ? cudaSuccess : fail(cudaErrorInvalidValue);
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t handle) { return cudaDestroyTextureObject(handle); }

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource, cudaTextureObject_t handle) {
  if (!objects.contains(object_of(handle))) return fail(cudaErrorInvalidValue);
  return answer(resource, object_of(handle)->resource);
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* sampling, cudaTextureObject_t handle) {
  if (!objects.contains(object_of(handle))) return fail(cudaErrorInvalidValue);
  return answer(sampling, object_of(handle)->sampling);
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource, cudaSurfaceObject_t handle) {
  return cudaGetTextureObjectResourceDesc(resource, handle);
}

cudaError_t cudaBindTexture(size_t* offset, const textureReference* reference, const void* pointer,
                            const cudaChannelFormatDesc* format, size_t bytes) {
  UNWARP_TRY(check_format(format));
  cudaResourceDesc resource = {cudaResourceTypeLinear, {}};
  resource.res.linear = {const_cast<void*>(pointer), *format, bytes};
  return bind_texture(offset, reference, resource);
}

cudaError_t cudaBindTexture2D(size_t* offset, const textureReference* reference, const void* pointer,
                              const cudaChannelFormatDesc* format, size_t width, size_t height,
                              size_t pitch) {
  UNWARP_TRY(check_format(format));
  cudaResourceDesc resource = {cudaResourceTypePitch2D, {}};
  resource.res.pitch2D = {const_cast<void*>(pointer), *format, width, height, pitch};
  return bind_texture(offset, reference, resource);
}

// An array knows its own format.
cudaError_t cudaBindTextureToArray(const textureReference* reference, cudaArray_const_t array,
                                   const cudaChannelFormatDesc*) {
  return bind_texture(nullptr, reference, array_resource(array));
}

cudaError_t cudaBindSurfaceToArray(const surfaceReference* reference, cudaArray_const_t array,
                                   const cudaChannelFormatDesc*) {
  Image image;
  UNWARP_TRY(describe(array_resource(array), image));
  return point_reference(reference, image, cudaErrorInvalidSurface);
}

cudaError_t cudaUnbindTexture(const textureReference* reference) {
  return point_reference(reference, kUnbound, cudaErrorInvalidTexture);
}

extern "C" void __cudaRegisterTexture(void** module_handle, const void* host_address, const char*,
                                      const char* name, int, int, int) {
  register_reference(module_handle, host_address, name, true);
}

extern "C" void __cudaRegisterSurface(void** module_handle, const void* host_address, const char*,
                                      const char* name, int, int) {
  register_reference(module_handle, host_address, name, false);
}
