#pragma once

#include <cufftXt.h>

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "calls.h"

namespace unwarp::libraries::fft {

// A number for the batch, then for each of three dimensions. A transform with fewer has the last ones.
using Axes = std::array<Index, 4>;
constexpr int kLast = 3;

// The transform of one line of some length.
class Line;
std::shared_ptr<const Line> make_line(Index length);

struct Callback {
  cufftXtCallbackType type;
  void *function, *info;
  void (*launch)(const __unwarp_fft_pass*);  // null if there is no callback
};

struct Transform {
  cufftType type;
  Axes sizes;
  // In elements. Without them, the data is packed.
  std::optional<Axes> in_strides, out_strides;
  std::array<std::shared_ptr<const Line>, 4> lines;
  Callback load = {}, store = {};

  bool from_real() const { return type == CUFFT_R2C || type == CUFFT_D2Z; }
  bool to_real() const { return type == CUFFT_C2R || type == CUFFT_Z2D; }
  bool is_complex() const { return !from_real() && !to_real(); }
  bool has_doubles() const { return type >= CUFFT_Z2Z; }
  void check(int direction) const {
    require(!is_complex() || direction == CUFFT_FORWARD || direction == CUFFT_INVERSE, CUFFT_INVALID_VALUE);
  }
  void run(void* in, void* out, int direction) const;
};

struct Plan {
  cudaStream_t stream = nullptr;
  std::vector<int> devices;  // if its data is spread over several
  std::shared_ptr<const Transform> transform;
};

Plan& plan_of(cufftHandle handle);

template <class Body> cufftResult call(const Body& body) { return serve(CUFFT_ALLOC_FAILED, body); }
template <class Body> cufftResult with(cufftHandle handle, const Body& body) {
  return call([&] { body(plan_of(handle)); });
}

}  // namespace unwarp::libraries::fft
