// One rank combines each element, in the order of the ranks, so all get the same bits on every run.
#include "nccl_collectives.h"

#include <string.h>

#include <algorithm>
#include <memory>
#include <type_traits>

#include "numbers.h"

namespace unwarp::libraries {
namespace {

template <class Use> auto with_type(ncclDataType_t type, Use use) {
  switch (type) {
    case ncclInt8: return use(int8_t());
    case ncclUint8: return use(uint8_t());
    case ncclInt32: return use(int32_t());
    case ncclUint32: return use(uint32_t());
    case ncclInt64: return use(int64_t());
    case ncclUint64: return use(uint64_t());
    case ncclFloat16: return use(Half());
    case ncclBfloat16: return use(Brain());
    case ncclFloat32: return use(float());
    default: return use(double());
  }
}

// Integers wrap, and narrow floats are rounded once.
template <class T> using ValueOf = std::conditional_t<std::is_class_v<T>, float, T>;
template <class T> using WideOf = std::conditional_t<std::is_integral_v<T>, uint64_t, ValueOf<T>>;

template <class T> void scale(const T* from, size_t count, const Factor& factor, T* to) {
  T given;
  memcpy(&given, factor.on_device ? factor.on_device : &factor.value, sizeof given);
  for (size_t i = 0; i < count; i++) to[i] = ValueOf<T>(WideOf<T>(from[i]) * WideOf<T>(given));
}

template <class T> void combine(const T* parts, int ranks, size_t count, ncclRedOp_t operation, T* to) {
  using Value = ValueOf<T>;
  using Wide = WideOf<T>;
  auto fold = [&](auto step) {
    for (size_t i = 0; i < count; i++) {
      Value total = parts[i];
      for (int rank = 1; rank < ranks; rank++) total = step(total, Value(parts[rank * count + i]));
      to[i] = operation == ncclAvg ? Value(total / std::common_type_t<Value, int>(ranks)) : total;
    }
  };
  if (operation == ncclProd) fold([](Wide a, Wide b) { return a * b; });
  else if (operation == ncclMax) fold([](Value a, Value b) { return a < b ? b : a; });
  else if (operation == ncclMin) fold([](Value a, Value b) { return b < a ? b : a; });
  else fold([](Wide a, Wide b) { return a + b; });
}

struct Share {
  size_t first, count;
};

class Collective {
 public:
  Collective(Exchange& exchange, const Call& call)
      : exchange_(exchange), call_(call), element_(size_of(call.type)) {}

  void run() {
    const size_t count = call_.count, ranks = exchange_.size;
    if (call_.factor) scale_input(call_.kind == Kind::ReduceScatter ? count * ranks : count);
    auto slices = [=](int rank) {
      return Share{rank * count / ranks, (rank + 1) * count / ranks - rank * count / ranks};
    };
    auto blocks = [=](int rank) { return Share{rank * count, count}; };
    auto at_root = [&](int rank) { return Share{0, rank == call_.peer ? count : 0}; };
    char* own_slice = at(call_.to, slices(exchange_.rank).first);
    switch (call_.kind) {
      case Kind::AllReduce: return reduce(slices, own_slice), gather(slices, own_slice);
      case Kind::Reduce: return reduce(at_root, call_.to);
      case Kind::ReduceScatter: return reduce(blocks, call_.to);
      case Kind::AllGather: return gather(blocks, call_.from);
      default: return gather(at_root, call_.from);
    }
  }

 private:
  char* at(const void* start, size_t index) const {
    return static_cast<char*>(const_cast<void*>(start)) + index * element_;
  }

  void scale_input(size_t count) {
    scaled_ = std::make_unique_for_overwrite<char[]>(count * element_);
    with_type(call_.type,
              [&]<class T>(T) { scale((const T*)call_.from, count, *call_.factor, (T*)scaled_.get()); });
    call_.from = scaled_.get();
  }

  // Each rank combines its share of everyone's input.
  template <class Shares> void reduce(Shares share_of, void* to) {
    const size_t count = share_of(exchange_.rank).count, bytes = count * element_;
    const auto parts = std::make_unique_for_overwrite<char[]>(bytes * exchange_.size);
    std::vector<Transfer> transfers;
    for (int rank = 0; rank < exchange_.size; rank++) {
      transfers.push_back(
          {true, rank, at(call_.from, share_of(rank).first), share_of(rank).count * element_});
      transfers.push_back({false, rank, parts.get() + rank * bytes, bytes});
    }
    if (!exchange_.run(Lane::Collective, transfers)) return;
    with_type(call_.type,
              [&]<class T>(T) { combine((T*)parts.get(), exchange_.size, count, call_.operation, (T*)to); });
  }

  // Each rank gives its share of the output to everyone.
  template <class Shares> void gather(Shares share_of, const void* from) {
    std::vector<Transfer> transfers;
    for (int rank = 0; rank < exchange_.size; rank++) {
      char* to = at(call_.to, share_of(rank).first);
      if (rank == exchange_.rank && to == from) continue;
      transfers.push_back({true, rank, at(from, 0), share_of(exchange_.rank).count * element_});
      transfers.push_back({false, rank, to, share_of(rank).count * element_});
    }
    exchange_.run(Lane::Collective, transfers);
  }

  Exchange& exchange_;
  Call call_;
  const size_t element_;
  std::unique_ptr<char[]> scaled_;
};

}  // namespace

size_t size_of(ncclDataType_t type) {
  return with_type(type, [](auto value) { return sizeof value; });
}

void run_calls(Exchange& exchange, const std::vector<Call>& calls) {
  std::vector<Transfer> direct;
  for (const Call& call : calls) {
    const bool sends = call.kind == Kind::Send;
    if (sends || call.kind == Kind::Receive)
      direct.push_back(
          {sends, call.peer, (char*)(sends ? call.from : call.to), call.count * size_of(call.type)});
    else Collective(exchange, call).run();
  }
  exchange.run(Lane::Direct, direct);
}

}  // namespace unwarp::libraries
