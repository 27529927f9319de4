#include "releases.h"

namespace unwarp::check {
namespace {

constexpr size_t kMostNodes = 4 << 20;
constexpr int kLongestSearch = 1024;

}  // namespace

bool Release::covers(Stamp stamp) const {
  if ((stamp ^ thread) & kSerialBits) return false;
  const uint32_t clock = clock_of(stamp);
  if (clock < block_clock || clock == kLastClock) return true;
  if ((stamp ^ thread) & kWarpBits) return false;
  // The atomic that hands a fence on comes after it, and has been seen too.
  const bool is_early = clock < clock_of(thread) || has(stamp, kAtomic);
  return clock < warp_clock || (lanes >> thread_of(stamp) % 32 & 1 && is_early);
}

const Release* Releases::keep(const Release& release) {
  is_full_ = nodes_.size() >= kMostNodes;
  return is_full_ ? &nodes_.back() : &nodes_.emplace_back(release);
}

const Release* Releases::join(const Release* one, const Release* other) {
  auto includes = [](const Release* whole, const Release* part) {
    return !part || whole == part || (whole && (whole->earlier[0] == part || whole->earlier[1] == part));
  };
  return includes(one, other) ? one : includes(other, one) ? other : keep({{one, other}});
}

bool ReleaseSearch::covers(const Release* summary, Stamp stamp) {
  if (seen_.insert(summary).second) frontier_.push_front(summary);
  int steps = 0;
  const auto& near = by_block_[serial_of(stamp)];
  for (auto each = near.rbegin(); each != near.rend(); ++each)
    if ((*each)->covers(stamp) || ++steps > kLongestSearch) return true;
  while (frontier_.size()) {
    const Release& node = *frontier_.front();
    frontier_.pop_front();
    for (const Release* earlier : node.earlier)
      if (earlier && seen_.insert(earlier).second) frontier_.push_back(earlier);
    if (node.thread) by_block_[serial_of(node.thread)].push_back(&node);
    if (node.covers(stamp) || ++steps > kLongestSearch) return true;
  }
  return false;
}

}  // namespace unwarp::check
