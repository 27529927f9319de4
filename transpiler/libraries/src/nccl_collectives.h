// What one rank does for each of NCCL's calls.
#pragma once

#include "nccl_exchange.h"

namespace unwarp::libraries {

enum class Kind { AllReduce, Reduce, ReduceScatter, AllGather, Broadcast, Send, Receive };

struct Call {
  Kind kind;
  const void* from;
  void* to;
  size_t count;
  ncclDataType_t type;
  ncclRedOp_t operation;
  int peer;  // or the root
};

// The calls of one group: collectives in their order, then sends and receives all together.
void run_calls(Exchange& exchange, const std::vector<Call>& calls);

}  // namespace unwarp::libraries
