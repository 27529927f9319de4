// The order that streams, events and the host's waits promise between launches and copies, whatever order
// they ran in.
//
// Each launch or copy is a step, with a serial number for each of its blocks. Steps that follow one another
// form chains, so all that is known to come before a point is one number for each chain. The host's threads
// count as one, because how they order each other is hidden from us.
#pragma once

#include <memory>
#include <vector>

#include "shadow.h"
#include "sites.h"

namespace unwarp::check {

// For each chain, the serial number below which its steps have finished.
using Knowledge = std::vector<uint64_t>;

// What a call has asked of a stream.
struct Work {
  const Site* site = &kNowhere;
  int device = 0;
  Knowledge known;
  std::vector<std::shared_ptr<Work>> unfinished;  // that it follows
  bool is_finished = false, is_awaited = false;
};

struct StampRange {
  bool holds(Stamp stamp) const { return stamp - first < end - first; }

  Stamp first = 0, end = 0;
};

struct Step : StampRange {
  Stamp horizon;  // every access with a lower stamp comes before this step
  uint64_t serial_end;
  size_t chain;
  Knowledge known;  // also of itself
  const Site* site;
  int device;
  const char* kernel = nullptr;  // mangled; null for a copy
  uint32_t grid[3] = {1, 1, 1}, block[3] = {1, 1, 1};
  bool has_fenced = false;
  Waiver waiver = 0;
};

// It follows all that the host has waited for.
std::shared_ptr<Work> issue();
void follow(Work& later, const std::shared_ptr<Work>& earlier);
// For work that has waited for something that we cannot see.
void follow_all(Work& work);
void finish(Work& work);
// Whether every step so far comes before it.
bool follows_all(const Work& work);
// The host waits for it, or has.
void await(Work& work);
void host_function_starts(Work& work);

// `step` has the launch's name and shape. A grid barrier starts another step of the same work.
std::shared_ptr<Step> begin_step(Work& work, Step step);
// The first of so many that nothing has had for a long time. None is 0.
Waiver new_waivers(uint32_t count);
// Grows when serial numbers start again from the lowest, and older stamps must be forgotten.
uint32_t serial_era();

// Null if the stamp comes before that work, or for no work, before the host's present.
std::shared_ptr<Step> unordered_step(Stamp stamp, const Work* work);
// The same, and it also gives the ordered step's stamps in `known`, if there is one.
std::shared_ptr<Step> unordered_step(Stamp stamp, const Work* work, StampRange& known);
// A flag in memory has shown that the step got somewhere. All of it then counts as earlier.
void learn_of(const Step& step, Work* work);

// Needs no lock.
bool has_host_waited_for_all();

}  // namespace unwarp::check
