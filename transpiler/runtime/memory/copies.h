// Copies and fills as commands. All of it needs ApiLock.
#pragma once

#include "queue/queue.h"

namespace unwarp {

// Where a box of bytes starts, and how its rows and slices are spaced.
struct Strided {
  char* start;
  size_t row_pitch, slice_pitch;
  int device = -1;  // whose variable it may be, if not that of the stream's device

  char* row(size_t y, size_t z) const { return start + y * row_pitch + z * slice_pitch; }
};

inline Strided rows_at(const void* start, size_t pitch) {
  return {static_cast<char*>(const_cast<void*>(start)), pitch, 0};
}

// The width of every extent here is in bytes.
struct CopyCommand : Command {
  CopyCommand(Strided to, Strided from, cudaExtent extent, cudaMemcpyKind kind);
  ~CopyCommand() override { free(staged); }
  void run() override;
  void keep_inputs() override;

  Strided to, from;
  const cudaExtent extent;
  cudaMemcpy3DParms description;  // for a graph to give back
  bool reads_at_call = false;     // the program may change the source as soon as the call returns
  char* staged = nullptr;
};

struct FillCommand : Command {
  FillCommand(Strided to, uint32_t value, uint32_t element_bytes, cudaExtent extent);
  void run() override;

  const Strided to;
  const uint32_t value, element_bytes;
  const cudaExtent extent;
};

Made make_copy(Strided to, Strided from, cudaExtent extent, cudaMemcpyKind kind);
Made make_copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind);
Made make_copy(const cudaMemcpy3DParms* copy);
Made make_copy_to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                         cudaMemcpyKind kind);
Made make_copy_from_symbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind);
Made make_fill(Strided to, uint32_t value, uint32_t element_bytes, cudaExtent extent);
Made make_fill(const cudaMemsetParams* fill);

// The part of `pointer` that starts at `position` and holds `extent`.
cudaError_t locate(cudaPitchedPtr pointer, cudaPos position, cudaExtent extent, Strided& located);
cudaError_t locate(cudaArray_const_t array, cudaPos position, cudaExtent extent, Strided& located);

// The stream of a call whose name ends in Async, or else kBlocking.
struct Order {
  constexpr Order(cudaStream_t stream, bool is_async = true) : stream(stream), is_async(is_async) {}

  cudaStream_t stream;
  bool is_async;
};
constexpr Order kBlocking{nullptr, false};

// Gives a copy or a fill to its stream, and waits for it where CUDA does.
cudaError_t transfer(Made made, Order order);
// A blocking copy between devices also comes after all the work of both.
cudaError_t transfer_between(Made copy, int to_device, int from_device, Order order);

}  // namespace unwarp
