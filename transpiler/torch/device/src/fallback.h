// Serves an operator of the device with its kernel for the CPU, or with one of ours.
#pragma once

#include "operators.h"

namespace unwarp::device {

// Where an operator departs from the rule that all its tensors, bar numbers, are on one device.
enum class Sides {
  kSame,
  kAny,            // Its results are on the side of its first tensor.
  kHostResults,    // As kAny, but its results are on the host.
};

// How an operator takes float16 and bfloat16.
enum class Halves {
  kWhereImplemented,  // In float32 if the CPU has no kernel for them.
  kWidened,           // In float32, if its tensors are of one type.
  kWidenedAttention,  // In float32. Its sums of exponentials are float32 anyway.
};

// Changes a GPU's arguments to ones that the CPU's kernel takes, and gives the type for its result, if any.
using Adapter = std::optional<ScalarType> (*)(IValue* arguments);

struct Treatment {
  Sides sides = Sides::kSame;
  Halves halves = Halves::kWhereImplemented;
  OwnKernel own = nullptr;
  Adapter adapt = nullptr;
};

c10::KernelFunction served_on_host(Treatment treatment);

}  // namespace unwarp::device
