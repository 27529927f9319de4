// What one rank does for each of NCCL's calls.
#pragma once

#include <optional>

#include "nccl_exchange.h"

namespace unwarp::libraries {

enum class Kind { AllReduce, Reduce, ReduceScatter, AllGather, Broadcast, Send, Receive };

// What a rank multiplies its input by, before a sum.
struct Factor {
  ncclDataType_t type;
  const void* on_device;  // or null, if it is `value`
  uint64_t value;
};

struct Call {
  Kind kind;
  const void* from;
  void* to;
  size_t count;
  ncclDataType_t type;
  ncclRedOp_t operation;
  int peer;  // or the root
  std::optional<Factor> factor;
};

size_t size_of(ncclDataType_t type);

// The calls of one group: collectives in their order, then sends and receives all together.
void run_calls(Exchange& exchange, const std::vector<Call>& calls);

}  // namespace unwarp::libraries
