// NCCL's communicators and groups, and how its calls take their place in streams.
#include <string.h>
#include <unwarp/stream_work.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include "nccl_collectives.h"

using namespace unwarp::libraries;

namespace {

// Queued work and graphs keep it after its communicator is destroyed.
struct Rank : Exchange {
  using Exchange::Exchange;
  std::mutex in_use;
};

}  // namespace

struct ncclComm {
  std::shared_ptr<Rank> rank;
  int device;
  cudaEvent_t last = nullptr;  // its calls keep their order, whatever their streams
  std::vector<std::optional<Factor>> operations;  // the program's, which follow NCCL's own
};

namespace {

// One communicator's part of a group. It runs in the first of its streams, and all of them wait for it.
struct Batch {
  ncclComm_t comm;
  std::vector<Call> calls;
  std::vector<cudaStream_t> streams;
};

struct Work {
  std::shared_ptr<Rank> rank;
  std::vector<Call> calls;
};

// Never destroyed, since static objects of the program's may own communicators.
[[clang::no_destroy]] std::set<ncclComm_t> live;
std::mutex live_mutex;

void make_live(ncclComm_t comm) {
  const std::lock_guard lock(live_mutex);
  live.insert(comm);
}

bool is_live(ncclComm_t comm) {
  const std::lock_guard lock(live_mutex);
  return live.contains(comm);
}

thread_local int group_depth;
thread_local std::vector<Batch> batches;
thread_local std::vector<ncclComm_t> joining;

struct OnDevice {
  explicit OnDevice(int device) { cudaGetDevice(&before), cudaSetDevice(device); }
  ~OnDevice() { cudaSetDevice(before); }
  int before;
};

bool is_captured(cudaStream_t stream) {
  cudaStreamCaptureStatus status;
  return !cudaStreamIsCapturing(stream, &status) && status != cudaStreamCaptureStatusNone;
}

bool order(cudaStream_t earlier, cudaStream_t later) {
  cudaEvent_t event;
  if (earlier == later) return true;
  if (cudaEventCreate(&event)) return false;
  const bool is_ordered = !cudaEventRecord(event, earlier) && !cudaStreamWaitEvent(later, event);
  return cudaEventDestroy(event), is_ordered;
}

bool enqueue(const Batch& batch) {
  OnDevice scope(batch.comm->device);
  const cudaStream_t first = batch.streams[0];
  for (cudaStream_t other : batch.streams)
    if (!order(other, first)) return false;
  if (!is_captured(first) && cudaStreamWaitEvent(first, batch.comm->last)) return false;
  auto run = [](void* own) {
    const Work& work = *static_cast<Work*>(own);
    std::lock_guard lock(work.rank->in_use);
    run_calls(*work.rank, work.calls);
  };
  auto destroy = [](void* own) { delete static_cast<Work*>(own); };
  return !__unwarp_enqueue_wait(first, run, destroy, new Work{batch.comm->rank, batch.calls});
}

bool hold_streams(const Batch& batch) {
  OnDevice scope(batch.comm->device);
  const cudaStream_t first = batch.streams[0];
  if (!is_captured(first) && cudaEventRecord(batch.comm->last, first)) return false;
  return std::ranges::all_of(batch.streams, [&](cudaStream_t other) { return order(first, other); });
}

// Where calls block, a rank's work must not be waited for until every rank's is under way.
ncclResult_t flush() {
  if (group_depth) return ncclSuccess;
  for (ncclComm_t comm : std::exchange(joining, {})) comm->rank->wait_for_all_ranks();
  const std::vector<Batch> ready = std::exchange(batches, {});
  return std::ranges::all_of(ready, enqueue) && std::ranges::all_of(ready, hold_streams)
             ? ncclSuccess
             : ncclUnhandledCudaError;
}

// Null unless the program has made this operation.
std::optional<Factor>* factor_of(ncclComm_t comm, ncclRedOp_t operation) {
  const size_t index = size_t(operation) - ncclNumOps;
  return index < comm->operations.size() && comm->operations[index] ? &comm->operations[index] : nullptr;
}

ncclResult_t add(ncclComm_t comm, cudaStream_t stream, Call call) {
  if (!is_live(comm) || unsigned(call.type) >= ncclNumTypes ||
      unsigned(call.peer) >= unsigned(comm->rank->size))
    return ncclInvalidArgument;
  if (const auto* factor = factor_of(comm, call.operation); factor && (*factor)->type == call.type)
    call.factor = *factor, call.operation = ncclSum;
  if (unsigned(call.operation) >= ncclNumOps) return ncclInvalidArgument;
  const bool is_root = call.peer == comm->rank->rank;
  const bool reads = call.kind != Kind::Receive && (call.kind != Kind::Broadcast || is_root);
  const bool writes = call.kind != Kind::Send && (call.kind != Kind::Reduce || is_root);
  if (call.count && ((reads && !call.from) || (writes && !call.to))) return ncclInvalidArgument;
  if (const ncclResult_t failure = comm->rank->failure) return failure;
  auto batch = std::ranges::find(batches, comm, &Batch::comm);
  if (batch == batches.end()) batch = batches.insert(batch, {comm});
  batch->calls.push_back(call);
  if (!std::ranges::count(batch->streams, stream)) batch->streams.push_back(stream);
  return flush();
}

template <class T, class Read> ncclResult_t get(ncclComm_t comm, T* value, Read read) {
  return is_live(comm) && value ? (*value = read(), ncclSuccess) : ncclInvalidArgument;
}

}  // namespace

ncclResult_t ncclGetVersion(int* version) {
  return version ? (*version = NCCL_VERSION_CODE, ncclSuccess) : ncclInvalidArgument;
}

const char* ncclGetErrorString(ncclResult_t result) {
  static const char* const kTexts[ncclNumResults] = {
      "no error",         "unhandled cuda error", "unhandled system error", "internal error",
      "invalid argument", "invalid usage",        "another rank has left",  "operation in progress"};
  return unsigned(result) < ncclNumResults ? kTexts[result] : "unknown result code";
}

const char* ncclGetLastError(ncclComm_t comm) {
  return is_live(comm) && comm->rank->failure ? ncclGetErrorString(comm->rank->failure) : "";
}

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  return !id ? ncclInvalidArgument : Exchange::create(*id) ? ncclSuccess : ncclSystemError;
}

ncclResult_t ncclCommInitRank(ncclComm_t* made, int size, ncclUniqueId id, int rank) {
  if (!made || size > kMostRanks || rank < 0 || rank >= size) return ncclInvalidArgument;
  auto comm = std::make_unique<ncclComm>(std::make_shared<Rank>(id, rank, size));
  if (const ncclResult_t failure = comm->rank->failure) return failure;
  if (cudaGetDevice(&comm->device) || cudaEventCreateWithFlags(&comm->last, cudaEventDisableTiming))
    return ncclUnhandledCudaError;
  joining.push_back(*made = comm.release());
  make_live(*made);
  return flush();
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int size, ncclUniqueId id, int rank, ncclConfig_t*) {
  return ncclCommInitRank(comm, size, id, rank);
}

ncclResult_t ncclCommInitAll(ncclComm_t* comms, int size, const int* devices) {
  int count;
  ncclUniqueId id;
  if (!comms || size < 1 || size > kMostRanks || cudaGetDeviceCount(&count)) return ncclInvalidArgument;
  for (int rank = 0; rank < size; rank++)
    if (unsigned(devices ? devices[rank] : rank) >= unsigned(count)) return ncclInvalidArgument;
  ncclResult_t result = ncclGetUniqueId(&id);
  ncclGroupStart();
  for (int rank = 0; rank < size && !result; rank++) {
    OnDevice scope(devices ? devices[rank] : rank);
    result = ncclCommInitRank(comms + rank, size, id, rank);
  }
  if (result) joining.clear();
  ncclGroupEnd();
  return result;
}

// The first rank of each colour makes an id, and all learn it.
ncclResult_t ncclCommSplit(ncclComm_t comm, int colour, int key, ncclComm_t* made, ncclConfig_t*) {
  struct Choice {
    int colour, key, rank;
    ncclUniqueId id;
  };
  if (!is_live(comm) || !made || colour < NCCL_SPLIT_NOCOLOR) return ncclInvalidArgument;
  if (group_depth && comm->rank->size > 1) {
    fputs("unwarp: error: NCCL does not support ncclCommSplit inside a group\n", stderr);
    return ncclInvalidUsage;
  }
  Rank& own = *comm->rank;
  Choice choice = {colour, key, own.rank};
  std::vector<Choice> all(own.size);
  auto gather = [&] {
    std::lock_guard lock(own.in_use);
    run_calls(own, {{Kind::AllGather, &choice, all.data(), sizeof choice, ncclChar}});
  };
  cudaEventSynchronize(comm->last);
  gather();
  if (colour != NCCL_SPLIT_NOCOLOR && std::ranges::find(all, colour, &Choice::colour)->rank == own.rank)
    ncclGetUniqueId(&choice.id);
  gather();
  *made = nullptr;
  if (own.failure || colour == NCCL_SPLIT_NOCOLOR) return own.failure;
  std::erase_if(all, [=](const Choice& other) { return other.colour != colour; });
  const ncclUniqueId id = all[0].id;
  std::ranges::stable_sort(all, {}, &Choice::key);
  OnDevice scope(comm->device);
  return ncclCommInitRank(made, all.size(), id,
                          std::ranges::find(all, own.rank, &Choice::rank) - all.begin());
}

ncclResult_t ncclCommFinalize(ncclComm_t comm) { return is_live(comm) ? ncclSuccess : ncclInvalidArgument; }

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  if (!comm) return ncclSuccess;
  if (const std::lock_guard lock(live_mutex); !live.erase(comm)) return ncclInvalidArgument;
  std::erase(joining, comm);
  std::erase_if(batches, [=](const Batch& batch) { return batch.comm == comm; });
  cudaEventDestroy(comm->last);
  delete comm;
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
  if (is_live(comm)) comm->rank->failure = ncclInvalidUsage;
  return ncclCommDestroy(comm);
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* error) {
  return get(comm, error, [=] { return comm->rank->failure.load(); });
}
ncclResult_t ncclCommCount(ncclComm_t comm, int* size) {
  return get(comm, size, [=] { return comm->rank->size; });
}
ncclResult_t ncclCommCuDevice(ncclComm_t comm, int* device) {
  return get(comm, device, [=] { return comm->device; });
}
ncclResult_t ncclCommUserRank(ncclComm_t comm, int* rank) {
  return get(comm, rank, [=] { return comm->rank->rank; });
}

ncclResult_t ncclRedOpCreatePreMulSum(ncclRedOp_t* operation, void* given, ncclDataType_t type,
                                      ncclScalarResidence_t place, ncclComm_t comm) {
  if (!is_live(comm) || !operation || !given || unsigned(type) >= ncclNumTypes) return ncclInvalidArgument;
  Factor factor = {type, place == ncclScalarDevice ? given : nullptr};
  if (!factor.on_device) memcpy(&factor.value, given, size_of(type));
  auto& all = comm->operations;
  const size_t index = std::ranges::find_if(all, [](auto& each) { return !each; }) - all.begin();
  all.resize(std::max(all.size(), index + 1));
  all[index] = factor;
  return *operation = ncclRedOp_t(ncclNumOps + index), ncclSuccess;
}

ncclResult_t ncclRedOpDestroy(ncclRedOp_t operation, ncclComm_t comm) {
  auto* factor = is_live(comm) ? factor_of(comm, operation) : nullptr;
  return factor ? (factor->reset(), ncclSuccess) : ncclInvalidArgument;
}

ncclResult_t ncclGroupStart() { return group_depth++, ncclSuccess; }
ncclResult_t ncclGroupEnd() { return group_depth ? (group_depth--, flush()) : ncclInvalidUsage; }

ncclResult_t ncclAllReduce(const void* from, void* to, size_t count, ncclDataType_t type,
                           ncclRedOp_t operation, ncclComm_t comm, cudaStream_t stream) {
  return add(comm, stream, {Kind::AllReduce, from, to, count, type, operation});
}

ncclResult_t ncclReduce(const void* from, void* to, size_t count, ncclDataType_t type, ncclRedOp_t operation,
                        int root, ncclComm_t comm, cudaStream_t stream) {
  return add(comm, stream, {Kind::Reduce, from, to, count, type, operation, root});
}

ncclResult_t ncclReduceScatter(const void* from, void* to, size_t count, ncclDataType_t type,
                               ncclRedOp_t operation, ncclComm_t comm, cudaStream_t stream) {
  return add(comm, stream, {Kind::ReduceScatter, from, to, count, type, operation});
}

ncclResult_t ncclAllGather(const void* from, void* to, size_t count, ncclDataType_t type, ncclComm_t comm,
                           cudaStream_t stream) {
  return add(comm, stream, {Kind::AllGather, from, to, count, type});
}

ncclResult_t ncclBroadcast(const void* from, void* to, size_t count, ncclDataType_t type, int root,
                           ncclComm_t comm, cudaStream_t stream) {
  return add(comm, stream, {Kind::Broadcast, from, to, count, type, ncclSum, root});
}

ncclResult_t ncclBcast(void* buffer, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
                       cudaStream_t stream) {
  return ncclBroadcast(buffer, buffer, count, type, root, comm, stream);
}

ncclResult_t ncclSend(const void* from, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  return add(comm, stream, {Kind::Send, from, nullptr, count, type, ncclSum, peer});
}

ncclResult_t ncclRecv(void* to, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  return add(comm, stream, {Kind::Receive, nullptr, to, count, type, ncclSum, peer});
}
