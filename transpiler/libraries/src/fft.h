#pragma once

#include <cufftXt.h>

#include <array>
#include <memory>
#include <optional>

#include "calls.h"

namespace unwarp::libraries::fft {

// A number for the batch, then for each of three dimensions. A transform with fewer has the last ones.
using Axes = std::array<Index, 4>;
constexpr int kLast = 3;

// The transform of one line of some length.
class Line;
std::shared_ptr<const Line> make_line(Index length);

struct Transform {
  cufftType type;
  Axes sizes;
  // In elements. Without them, the data is packed.
  std::optional<Axes> in_strides, out_strides;
  std::array<std::shared_ptr<const Line>, 4> lines;

  void run(void* in, void* out, int direction) const;
};

}  // namespace unwarp::libraries::fft
