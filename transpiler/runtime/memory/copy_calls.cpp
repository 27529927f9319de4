// The runtime API's copies and fills: of linear memory, pitched memory, arrays and symbols.
#include "memory/copies.h"
#include "kernels/modules.h"

using namespace unwarp;

namespace {

using Kind = cudaMemcpyKind;

// The first two run on from one row into the next.
Made to_array(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes, Kind kind) {
  Strided target;
  UNWARP_TRY(locate(to, {x, y, 0}, {1, 1, 1}, target));
  return make_copy(target.start, from, bytes, kind);
}

Made from_array(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes, Kind kind) {
  Strided source;
  UNWARP_TRY(locate(from, {x, y, 0}, {1, 1, 1}, source));
  return make_copy(to, source.start, bytes, kind);
}

Made to_array(cudaArray_t to, cudaPos position, Strided from, cudaExtent extent, Kind kind) {
  Strided target;
  UNWARP_TRY(locate(to, position, extent, target));
  return make_copy(target, from, extent, kind);
}

Made from_array(Strided to, cudaArray_const_t from, cudaPos position, cudaExtent extent, Kind kind) {
  Strided source;
  UNWARP_TRY(locate(from, position, extent, source));
  return make_copy(to, source, extent, kind);
}

cudaError_t between_peers(const cudaMemcpy3DPeerParms* p, Order order) {
  if (!p) return fail(cudaErrorInvalidValue);
  const cudaMemcpy3DParms copy = {p->srcArray, p->srcPos, p->srcPtr, p->dstArray,
                                  p->dstPos,   p->dstPtr, p->extent, cudaMemcpyDeviceToDevice};
  return transfer_between(make_copy(&copy), p->dstDevice, p->srcDevice, order);
}

}  // namespace

// Defines a call and its Async twin. The body may use `order`.
#define UNWARP_BOTH(name, body, ...)                          \
  cudaError_t name(__VA_ARGS__) {                             \
    ApiLock lock;                                             \
    const Order order = kBlocking;                            \
    return body;                                              \
  }                                                           \
  cudaError_t name##Async(__VA_ARGS__, cudaStream_t stream) { \
    ApiLock lock;                                             \
    const Order order = stream;                               \
    return body;                                              \
  }
#define UNWARP_TRANSFER(name, made, ...) UNWARP_BOTH(name, transfer(made, order), __VA_ARGS__)

UNWARP_TRANSFER(cudaMemcpy, make_copy(to, from, bytes, kind),  //
                void* to, const void* from, size_t bytes, Kind kind)
UNWARP_TRANSFER(cudaMemcpy2D,
                make_copy(rows_at(to, to_pitch), rows_at(from, pitch), {width, height, 1}, kind), void* to,
                size_t to_pitch, const void* from, size_t pitch, size_t width, size_t height, Kind kind)
UNWARP_TRANSFER(cudaMemcpy3D, make_copy(copy), const cudaMemcpy3DParms* copy)

UNWARP_TRANSFER(cudaMemcpyToSymbol, make_copy_to_symbol(symbol, from, bytes, offset, kind),  //
                const void* symbol, const void* from, size_t bytes, size_t offset, Kind kind)
UNWARP_TRANSFER(cudaMemcpyFromSymbol, make_copy_from_symbol(to, symbol, bytes, offset, kind),  //
                void* to, const void* symbol, size_t bytes, size_t offset, Kind kind)

UNWARP_TRANSFER(cudaMemcpyToArray, to_array(to, x, y, from, bytes, kind),  //
                cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes, Kind kind)
UNWARP_TRANSFER(cudaMemcpyFromArray, from_array(to, from, x, y, bytes, kind),  //
                void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes, Kind kind)
UNWARP_TRANSFER(cudaMemcpy2DToArray, to_array(to, {x, y, 0}, rows_at(from, pitch), {width, height, 1}, kind),
                cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                size_t height, Kind kind)
UNWARP_TRANSFER(cudaMemcpy2DFromArray,
                from_array(rows_at(to, pitch), from, {x, y, 0}, {width, height, 1}, kind), void* to,
                size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width, size_t height,
                Kind kind)

UNWARP_BOTH(cudaMemcpyPeer,
            transfer_between(make_copy(to, from, bytes, cudaMemcpyDeviceToDevice), to_device, from_device,
                             order),
            void* to, int to_device, const void* from, int from_device, size_t bytes)
UNWARP_BOTH(cudaMemcpy3DPeer, between_peers(copy, order), const cudaMemcpy3DPeerParms* copy)

UNWARP_TRANSFER(cudaMemset, make_fill(rows_at(to, bytes), value, 1, {bytes, 1, 1}),  //
                void* to, int value, size_t bytes)
UNWARP_TRANSFER(cudaMemset2D, make_fill(rows_at(to, pitch), value, 1, {width, height, 1}),  //
                void* to, size_t pitch, int value, size_t width, size_t height)
UNWARP_TRANSFER(cudaMemset3D,
                make_fill({static_cast<char*>(to.ptr), to.pitch, to.pitch * to.ysize}, value, 1, extent),
                cudaPitchedPtr to, int value, cudaExtent extent)

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                                     size_t from_x, size_t from_y, size_t width, size_t height, Kind kind) {
  ApiLock lock;
  Strided source;
  UNWARP_TRY(locate(from, {from_x, from_y, 0}, {width, height, 1}, source));
  return transfer(to_array(to, {to_x, to_y, 0}, source, {width, height, 1}, kind), kBlocking);
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                                   size_t from_x, size_t from_y, size_t bytes, Kind kind) {
  ApiLock lock;
  Strided source;
  UNWARP_TRY(locate(from, {from_x, from_y, 0}, {1, 1, 1}, source));
  return transfer(to_array(to, to_x, to_y, source.start, bytes, kind), kBlocking);
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  ApiLock lock;
  const Variable* variable = find_variable(symbol);
  return variable ? answer(address, variable->address) : fail(cudaErrorInvalidSymbol);
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  ApiLock lock;
  const Variable* variable = find_variable(symbol);
  return variable ? answer(bytes, variable->bytes) : fail(cudaErrorInvalidSymbol);
}
