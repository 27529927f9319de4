#include "nccl_exchange.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>

#include <algorithm>
#include <utility>

namespace unwarp::libraries {
namespace {

constexpr size_t kRingBytes = 256 << 10, kBoardBytes = 64 << 10;
constexpr int kBusyRounds = 200, kPollMicroseconds = 50, kGone = -1;

struct Identity {
  SharedFile file;
  uint64_t token;  // tells the file from another machine's with the same numbers
};

}  // namespace

struct Exchange::Ring {
  // Returns how many bytes went in or out.
  size_t move(const Transfer& transfer) {
    std::atomic<uint64_t>& own = transfer.sends ? written : read;
    const uint64_t held = written - read, at = own % kRingBytes;
    const size_t bytes =
        std::min({transfer.bytes, kRingBytes - at, transfer.sends ? kRingBytes - held : held});
    if (transfer.sends) memcpy(data + at, transfer.data, bytes);
    else memcpy(transfer.data, data + at, bytes);
    own += bytes;
    return bytes;
  }

  alignas(64) std::atomic<uint64_t> written;
  alignas(64) std::atomic<uint64_t> read;
  alignas(64) char data[kRingBytes];
};

struct Exchange::Board {
  uint64_t token;
  std::atomic<int> size, is_file_closed;
  std::atomic<int> processes[kMostRanks];  // 0 until the rank joins, and kGone once it has left
};

bool Exchange::create(ncclUniqueId& id) {
  Identity identity = {{getpid(), file_in_memory(kBoardBytes + 2 * kMostRanks * kMostRanks * sizeof(Ring))}};
  if (getrandom(&identity.token, sizeof identity.token, 0) < 0) return false;
  id = {};
  memcpy(&id, &identity, sizeof identity);
  return pwrite(identity.file.number, &identity.token, sizeof identity.token, 0) > 0;
}

Exchange::Exchange(const ncclUniqueId& id, int rank, int size) : rank(rank), size(size) {
  Identity identity;
  memcpy(&identity, &id, sizeof identity);
  file_ = identity.file;
  board_ = static_cast<Board*>(file_.map(0, mapped_bytes()));
  if (!board_ || board_->token != identity.token) {
    fputs(
        "unwarp: error: NCCL's ranks must run on one machine, as one user, with an id from ncclGetUniqueId\n",
        stderr);
    failure = ncclSystemError;
  } else if (int agreed = 0, taken = 0;
             (!board_->size.compare_exchange_strong(agreed, size) && agreed != size) ||
             !board_->processes[rank].compare_exchange_strong(taken, getpid())) {
    failure = ncclInvalidUsage;
  }
  if (failure && board_) munmap(std::exchange(board_, nullptr), mapped_bytes());
}

Exchange::~Exchange() {
  if (!board_) return;
  board_->processes[rank] = kGone;
  munmap(board_, mapped_bytes());
}

size_t Exchange::mapped_bytes() const { return kBoardBytes + 2 * size * size * sizeof(Ring); }

Exchange::Ring& Exchange::ring(Lane lane, int from, int to) const {
  return reinterpret_cast<Ring*>(reinterpret_cast<char*>(board_) +
                                 kBoardBytes)[(int(lane) * size + from) * size + to];
}

void Exchange::wait_for_all_ranks() {
  for (int other = 0; other < size; other++)
    while (!board_->processes[other]) usleep(kPollMicroseconds);
  if (file_.process == getpid() && !board_->is_file_closed.exchange(true)) close(file_.number);
}

bool Exchange::run(Lane lane, std::vector<Transfer> transfers) {
  std::vector<int> served(2 * size, -1);
  int lost = -1;
  for (int round = 0, idle_rounds = 0; !failure; round++) {
    std::erase_if(transfers, [](const Transfer& transfer) { return !transfer.bytes; });
    if (transfers.empty()) return true;
    size_t moved = 0;
    for (Transfer& transfer : transfers) {
      if (std::exchange(served[2 * transfer.peer + transfer.sends], round) == round) continue;
      const size_t bytes =
          (transfer.sends ? ring(lane, rank, transfer.peer) : ring(lane, transfer.peer, rank)).move(transfer);
      transfer.data += bytes, transfer.bytes -= bytes, moved += bytes;
    }
    // What a rank wrote before it left has been read by the round after that was seen.
    if (!moved && lost >= 0) {
      fprintf(stderr, "unwarp: error: NCCL's rank %d waits for rank %d, which has left\n", rank, lost);
      failure = ncclRemoteError;
    }
    lost = -1;
    idle_rounds = moved ? 0 : idle_rounds + 1;
    if (idle_rounds > kBusyRounds) usleep(kPollMicroseconds), lost = find_lost(transfers);
    else if (idle_rounds) sched_yield();
  }
  return false;
}

int Exchange::find_lost(const std::vector<Transfer>& transfers) const {
  for (const Transfer& transfer : transfers)
    if (const int process = board_->processes[transfer.peer];
        process == kGone || (kill(process, 0) && errno == ESRCH))
      return transfer.peer;
  return -1;
}

}  // namespace unwarp::libraries
