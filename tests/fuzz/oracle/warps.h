// Warp collectives, as on compute capability 7.0 and later. One completes when all of its members that have not
// exited wait in one of the same kind and with the same mask, wherever in the program that is.
#pragma once

namespace oracle {

enum Kind { sync, ballot, any, all, match_any, indexed, up, down, across };

inline bool try_to_complete(int thread) {
  Thread *const warp = threads + thread / 32 * 32, &first = threads[thread];
  unsigned partners = 0;
  unsigned long long offers[32];
  for (int lane = 0; lane < 32 && warp + lane < threads + thread_count; lane++) {
    const Thread& other = warp[lane];
    if (!(first.members >> lane & 1) || other.state == exited) continue;
    if (other.state != in_collective || other.site != first.site || other.members != first.members) return false;
    partners |= 1u << lane, offers[lane] = other.offer;
  }
  for (int lane = 0; lane < 32; lane++) {
    if (!(partners >> lane & 1)) continue;
    warp[lane].state = ready, warp[lane].partners = partners;
    memcpy(warp[lane].offers, offers, sizeof offers);
  }
  return true;
}

inline bool complete_collectives() {
  bool any = false;
  for (int each = 0; each < thread_count; each++) any |= threads[each].state == in_collective && try_to_complete(each);
  return any;
}

inline int lane() { return current % 32; }

template <class T> const Thread& meet(Kind kind, unsigned members, T offer) {
  require(members >> lane() & 1, "a lane is missing from its own mask");
  Thread& self = threads[current];
  self.site = kind * 16 + sizeof offer, self.members = members, self.offer = 0;
  memcpy(&self.offer, &offer, sizeof offer);
  pause(in_collective);
  return self;
}

inline unsigned lanes_offering(const Thread& self, unsigned long long value) {
  unsigned found = 0;
  for (int lane = 0; lane < 32; lane++) found |= unsigned(self.partners >> lane & 1 && self.offers[lane] == value) << lane;
  return found;
}

template <class T> T shuffle(Kind kind, unsigned members, T value, int operand, int width = 32) {
  const int first = lane() / width * width, last = first + width - 1, step = operand & 31;
  int source = kind == indexed ? first + step % width : kind == up ? lane() - step : kind == down ? lane() + step : lane() ^ step;
  if (source > last || (kind == up && source < first)) source = lane();
  const Thread& self = meet(kind, members, value);
  return same_bits<T>(self.partners >> source & 1 ? self.offers[source] : junk() * 0x100000001ull);
}

}  // namespace oracle

inline void __syncwarp(unsigned members = ~0u) { oracle::meet(oracle::sync, members, 0); }
inline unsigned __ballot_sync(unsigned members, bool vote) { return lanes_offering(meet(oracle::ballot, members, vote), 1); }
inline int __any_sync(unsigned members, bool vote) { return lanes_offering(meet(oracle::any, members, vote), 1) != 0; }
inline int __all_sync(unsigned members, bool vote) { return lanes_offering(meet(oracle::all, members, vote), 0) == 0; }
template <class T> unsigned __match_any_sync(unsigned members, T value) {
  const oracle::Thread& self = meet(oracle::match_any, members, value);
  return lanes_offering(self, self.offer);
}
// Nothing promises that lanes run together.
inline unsigned __activemask() { return 1u << oracle::lane(); }

#define __shfl_sync(...) oracle::shuffle(oracle::indexed, __VA_ARGS__)
#define __shfl_up_sync(...) oracle::shuffle(oracle::up, __VA_ARGS__)
#define __shfl_down_sync(...) oracle::shuffle(oracle::down, __VA_ARGS__)
#define __shfl_xor_sync(...) oracle::shuffle(oracle::across, __VA_ARGS__)
