// The order that fences and flags make between the threads of one launch.
//
// A fence sums up what its thread has done and seen. A later volatile or atomic write leaves that at its
// address, for whoever reads there. Joining two summaries makes a node that points to both, so that passing
// one on costs the same however much it covers.
#pragma once

#include <deque>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/address_map.h"
#include "shadow.h"

namespace unwarp::check {

struct Release {
  bool covers(Stamp stamp) const;

  const Release* earlier[2] = {};
  Stamp thread = 0;  // at the fence; 0 in a node that only joins
  // It covers the block before the first clock, the warp before the second, and these lanes before the fence.
  uint32_t block_clock = 0, warp_clock = 0, lanes = 0;
};

// What has been left at each address.
using Flags = std::unordered_map<uintptr_t, const Release*>;

// A launch's nodes. The caller locks.
class Releases {
 public:
  const Release* keep(const Release& release);
  const Release* join(const Release* one, const Release* other);
  // Past a limit no more nodes are made, and order is no longer known.
  bool is_full() const { return is_full_; }

  Mutex mutex;
  Flags flags;
  bool is_used = false;

 private:
  std::deque<Release> nodes_;
  bool is_full_ = false;
};

// Searches the nodes behind a summary, nearest first, and remembers what it has passed.
class ReleaseSearch {
 public:
  // Each summary must include the one before. A search that gets too long says yes.
  bool covers(const Release* summary, Stamp stamp);

 private:
  std::unordered_set<const Release*> seen_;
  std::deque<const Release*> frontier_;
  std::unordered_map<uint32_t, std::vector<const Release*>> by_block_;
};

}  // namespace unwarp::check
