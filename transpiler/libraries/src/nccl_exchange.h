// Moves bytes between the ranks of a communicator, through rings in memory that they all map. Threads and
// processes are alike to it.
#pragma once

#include <nccl.h>
#include <unwarp/shared_file.h>

#include <atomic>
#include <vector>

namespace unwarp::libraries {

constexpr int kMostRanks = 256;

// Collectives and point-to-point calls each keep their own order.
enum class Lane { Collective, Direct };

struct Transfer {
  bool sends;
  int peer;
  char* data;
  size_t bytes;
};

// One rank's end of the memory that the ranks share.
class Exchange {
 public:
  // Makes the memory, which this process holds open until all ranks have joined.
  static bool create(ncclUniqueId& id);

  Exchange(const ncclUniqueId& id, int rank, int size);
  ~Exchange();
  void wait_for_all_ranks();
  // Does all at once, but those with one peer and one direction in their order. False after a failure.
  bool run(Lane lane, std::vector<Transfer> transfers);

  const int rank, size;
  std::atomic<ncclResult_t> failure = ncclSuccess;

 private:
  struct Ring;
  struct Board;

  size_t mapped_bytes() const;
  Ring& ring(Lane lane, int from, int to) const;
  // A peer of these that has left, or -1.
  int find_lost(const std::vector<Transfer>& transfers) const;

  SharedFile file_;
  Board* board_ = nullptr;
};

}  // namespace unwarp::libraries
