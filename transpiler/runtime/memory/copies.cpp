#include "memory/copies.h"

#include <sys/mman.h>

#include "memory/allocation.h"
#include "memory/arrays.h"
#include "kernels/modules.h"
#include "base/observer.h"
#include "queue/streams.h"
#include "base/system.h"
#include "memory/mappings.h"
#include "memory/variables.h"

using namespace unwarp;

namespace {

bool is_empty(cudaExtent extent) { return !extent.width || !extent.height || !extent.depth; }
Runner runner_for(cudaExtent extent) { return is_empty(extent) ? Runner::None : Runner::Any; }

cudaError_t check_box(Strided box, cudaExtent extent, int protection) {
  if (is_empty(extent)) return cudaSuccess;
  if (extent.width > box.row_pitch) return fail(cudaErrorInvalidPitchValue);
  using Wide = unsigned __int128;
  Wide rows = Wide(extent.height - 1) * box.row_pitch, slices = Wide(extent.depth - 1) * box.slice_pitch;
  bool fits = rows <= PTRDIFF_MAX && slices <= PTRDIFF_MAX && extent.width <= PTRDIFF_MAX &&
              rows + slices + extent.width <= bytes_after(box.start);
  if (const Allocation* found = allocation_at(box.start); fits && found && found->kind == Memory::Reserved)
    fits = is_mapped(box.start, rows + slices + extent.width, protection);
  return box.start && fits ? cudaSuccess : fail(cudaErrorInvalidValue);
}

// A shared library may be handed device memory that another copy of the runtime, or Python, has allocated.
bool is_possible(cudaMemcpyKind kind, const void* to, const void* from) {
  auto is_out_of_reach = [&](const void* side, cudaMemcpyKind across) {
    return (kind == across || kind == cudaMemcpyDeviceToDevice) && memory_at(side) == Memory::Pageable;
  };
  return serves_python() || !is_in_main_program() ||
         !(is_out_of_reach(to, cudaMemcpyHostToDevice) || is_out_of_reach(from, cudaMemcpyDeviceToHost));
}

void copy_row(char* to, const char* from, size_t bytes) {
  if (to < from + bytes && from < to + bytes) memmove(to, from, bytes);
  else in_pieces(bytes, [=](size_t start, size_t count) { memcpy(to + start, from + start, count); });
}

void copy_box(Strided to, Strided from, cudaExtent extent) {
  for (size_t z = 0; z < extent.depth; z++)
    for (size_t y = 0; y < extent.height; y++) copy_row(to.row(y, z), from.row(y, z), extent.width);
}

Strided during_turn(Strided box) {
  if (box.device < 0) return box;
  ApiLock lock;
  box.start = address_on(box.device, box.start);
  return box;
}

cudaPitchedPtr describe(Strided box, cudaExtent extent) {
  return {box.start, box.row_pitch, extent.width,
          box.slice_pitch ? box.slice_pitch / box.row_pitch : extent.height};
}

template <class T> void fill_with(T value, char* start, size_t bytes) {
  for (size_t at = 0; at < bytes; at += sizeof value) memcpy(start + at, &value, sizeof value);
}

cudaError_t locate_symbol(const void* symbol, size_t offset, size_t bytes, char*& start) {
  const Variable* variable = find_variable(symbol);
  if (!variable) return fail(cudaErrorInvalidSymbol);
  if (offset > variable->bytes || bytes > variable->bytes - offset) return fail(cudaErrorInvalidValue);
  start = static_cast<char*>(variable->address) + offset;
  return cudaSuccess;
}

cudaError_t check_direction(cudaMemcpyKind kind, cudaMemcpyKind across) {
  bool is_allowed = kind == across || kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault;
  return is_allowed ? cudaSuccess : fail(cudaErrorInvalidMemcpyDirection);
}

cudaError_t locate_either(cudaArray_const_t array, cudaPitchedPtr pointer, cudaPos position,
                          cudaExtent extent, Strided& located) {
  if (!array) return locate(pointer, position, extent, located);
  if (pointer.ptr) return fail(cudaErrorInvalidValue);
  return locate(array, {position.x * array->texel_bytes(), position.y, position.z}, extent, located);
}

}  // namespace

CopyCommand::CopyCommand(Strided to, Strided from, cudaExtent extent, cudaMemcpyKind kind)
    : Command(cudaGraphNodeTypeMemcpy, runner_for(extent)),
      to(to),
      from(from),
      extent(extent),
      description{nullptr, {}, describe(from, extent), nullptr, {}, describe(to, extent), extent, kind} {}

void CopyCommand::run() {
  if (observer) observer->copy(during_turn(to), during_turn(from), extent);
  else copy_box(during_turn(to), during_turn(from), extent);
}

void CopyCommand::keep_inputs() {
  if (!reads_at_call || is_empty(extent)) return;
  staged = static_cast<char*>(malloc(kept_bytes = extent.width * extent.height * extent.depth));
  if (!staged) abort();
  const Strided dense{staged, extent.width, extent.width * extent.height};
  Unlocked unlocked;
  copy_box(dense, from, extent);
  from = dense;
}

FillCommand::FillCommand(Strided to, uint32_t value, uint32_t element_bytes, cudaExtent extent)
    : Command(cudaGraphNodeTypeMemset, runner_for(extent)),
      to(to),
      value(value),
      element_bytes(element_bytes),
      extent(extent) {}

void FillCommand::run() {
  const uint32_t word = element_bytes == 1 ? uint8_t(value) * 0x01010101u : element_bytes == 2 ? uint16_t(value) * 0x10001u : value;
  if (observer) return observer->fill(to, word, extent);
  for (size_t z = 0; z < extent.depth; z++)
    for (size_t y = 0; y < extent.height; y++)
      in_pieces(extent.width, [&](size_t start, size_t count) {
        if (element_bytes == 1) memset(to.row(y, z) + start, value, count);
        else if (element_bytes == 2) fill_with(uint16_t(value), to.row(y, z) + start, count);
        else fill_with(value, to.row(y, z) + start, count);
      });
}

cudaError_t unwarp::locate(cudaPitchedPtr pointer, cudaPos position, cudaExtent extent, Strided& located) {
  if (!pointer.ptr || (extent.depth > 1 && position.y + extent.height > pointer.ysize))
    return fail(cudaErrorInvalidValue);
  if (position.x + extent.width > pointer.pitch) return fail(cudaErrorInvalidPitchValue);
  located = {static_cast<char*>(pointer.ptr), pointer.pitch, pointer.pitch * pointer.ysize};
  located.start = located.row(position.y, position.z) + position.x;
  return cudaSuccess;
}

cudaError_t unwarp::locate(cudaArray_const_t array, cudaPos position, cudaExtent extent, Strided& located) {
  UNWARP_TRY(check_array(array));
  auto fits = [](size_t start, size_t count, size_t limit) {
    return start <= limit && count <= limit - start;
  };
  if (!fits(position.x, extent.width, array->row_bytes()) ||
      !fits(position.y, extent.height, array->rows()) || !fits(position.z, extent.depth, array->slices()))
    return fail(cudaErrorInvalidValue);
  return locate({array->data, array->row_bytes(), 0, array->rows()}, position, extent, located);
}

Made unwarp::make_copy(Strided to, Strided from, cudaExtent extent, cudaMemcpyKind kind) {
  if (unsigned(kind) > cudaMemcpyDefault) return fail(cudaErrorInvalidMemcpyDirection);
  if (observer) observer->asked(to, &from, extent, kind);
  UNWARP_TRY(check_box(to, extent, PROT_WRITE));
  UNWARP_TRY(check_box(from, extent, PROT_READ));
  if (!is_empty(extent) && !is_possible(kind, to.start, from.start)) return fail(cudaErrorInvalidValue);
  return new CopyCommand(to, from, extent, kind);
}

Made unwarp::make_copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return make_copy(rows_at(to, bytes), rows_at(from, bytes), {bytes, 1, 1}, kind);
}

Made unwarp::make_copy(const cudaMemcpy3DParms* copy) {
  if (!copy) return fail(cudaErrorInvalidValue);
  if (copy->srcArray) UNWARP_TRY(check_array(copy->srcArray));
  if (copy->dstArray) UNWARP_TRY(check_array(copy->dstArray));
  // The width counts texels if an array takes part, and bytes otherwise.
  cudaExtent extent = copy->extent;
  if (cudaArray_t array = copy->srcArray ? copy->srcArray : copy->dstArray)
    extent.width *= array->texel_bytes();
  Strided to, from;
  UNWARP_TRY(locate_either(copy->dstArray, copy->dstPtr, copy->dstPos, extent, to));
  UNWARP_TRY(locate_either(copy->srcArray, copy->srcPtr, copy->srcPos, extent, from));
  const Made made = make_copy(to, from, extent, copy->kind);
  if (made.command) made.command->as<CopyCommand>().description = *copy;
  return made;
}

Made unwarp::make_copy_to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind) {
  char* to;
  UNWARP_TRY(locate_symbol(symbol, offset, bytes, to));
  UNWARP_TRY(check_direction(kind, cudaMemcpyHostToDevice));
  return make_copy(to, from, bytes, kind);
}

Made unwarp::make_copy_from_symbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                   cudaMemcpyKind kind) {
  char* from;
  UNWARP_TRY(locate_symbol(symbol, offset, bytes, from));
  UNWARP_TRY(check_direction(kind, cudaMemcpyDeviceToHost));
  return make_copy(to, from, bytes, kind);
}

Made unwarp::make_fill(Strided to, uint32_t value, uint32_t element_bytes, cudaExtent extent) {
  if (observer) observer->asked(to, nullptr, extent, cudaMemcpyDefault);
  UNWARP_TRY(check_box(to, extent, PROT_WRITE));
  return new FillCommand(to, value, element_bytes, extent);
}

Made unwarp::make_fill(const cudaMemsetParams* fill) {
  if (!fill) return fail(cudaErrorInvalidValue);
  const auto [to, pitch, value, size, width, height] = *fill;
  if ((size != 1 && size != 2 && size != 4) || uintptr_t(to) % size || width > PTRDIFF_MAX / size)
    return fail(cudaErrorInvalidValue);
  return make_fill(rows_at(to, height > 1 ? pitch : width * size), value, size, {width * size, height, 1});
}

// What stays on the device is never waited for. Pageable memory is free for other uses when any call returns.
cudaError_t unwarp::transfer(Made made, Order order) {
  UNWARP_TRY(made.error);
  Stream* stream;
  UNWARP_TRY(find_stream(order.stream, stream));
  auto* copy = made.command->type == cudaGraphNodeTypeMemcpy ? &made.command->as<CopyCommand>() : nullptr;
  const Memory to = memory_at(copy ? copy->to.start : made.command->as<FillCommand>().to.start);
  const Memory from = copy ? memory_at(copy->from.start) : Memory::Device;
  if (!order.is_async) {
    const bool stays_on_device = to == Memory::Device && from == Memory::Device;
    return submit(order.stream, made, stays_on_device ? Returns::AtOnce : Returns::WhenDone);
  }
  if (copy) copy->reads_at_call = from == Memory::Pageable && !stream->capture;
  return submit(order.stream, made, to == Memory::Pageable ? Returns::WhenDoneOrCaptured : Returns::AtOnce);
}

cudaError_t unwarp::transfer_between(Made copy, int to_device, int from_device, Order order) {
  UNWARP_TRY(check_device(to_device));
  UNWARP_TRY(check_device(from_device));
  UNWARP_TRY(copy.error);
  copy.command->as<CopyCommand>().to.device = to_device;
  copy.command->as<CopyCommand>().from.device = from_device;
  if (order.is_async) return transfer(copy, order);
  UNWARP_TRY(wait_for_device(device_at(to_device)));
  UNWARP_TRY(wait_for_device(device_at(from_device)));
  return submit(nullptr, copy, Returns::WhenDone);
}
