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

// Whether a call with float16 or bfloat16 runs in float32, even if the CPU has a kernel for them.
using Widens = bool (*)(Arguments);

// In place of an argument's index: the result is float32.
constexpr int kWide = -1;

// Changes a GPU's arguments to ones that the CPU's kernel takes, and gives the type for its result, if any.
using Adapter = std::optional<ScalarType> (*)(IValue* arguments);

struct Treatment {
  Sides sides = Sides::kSame;
  Widens widens = nullptr;
  // The argument whose type each result takes after widening, unless all take the half type.
  std::vector<int> typed_as;
  OwnKernel own = nullptr;
  Adapter adapt = nullptr;
};

// For an operator's name, a dot, and its overload.
Treatment treatment_of(std::string_view name);

// Calls `visit` on the tensors in a value, which may be a list.
void visit_tensors(const IValue& value, c10::function_ref<void(const Tensor&)> visit);

c10::KernelFunction served_on_host(Treatment treatment);

}  // namespace unwarp::device
