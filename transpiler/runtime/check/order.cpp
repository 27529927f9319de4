#include "order.h"

#include <algorithm>
#include <deque>

#include "base/address_map.h"
#include "regions.h"

namespace unwarp::check {
namespace {

// Blocks beyond these share numbers, which hides some races between them.
constexpr uint64_t kMostSerialsPerStep = kSerials / 4;

struct Chain {
  uint64_t end = 0;
  std::deque<std::shared_ptr<Step>> steps;  // that the host has not waited for
};

struct Timeline {
  std::vector<Chain> chains;
  Knowledge host;
};

Mutex order_mutex;
uint64_t next_serial = 1, era_start;
uint32_t era;
size_t open_steps;

Timeline& timeline() {
  static Timeline& made = *new Timeline;
  return made;
}

Stamp stamp_of(uint64_t serial) { return (serial - era_start) << kSerialShift; }
uint64_t known_of(const Knowledge& known, size_t chain) { return chain < known.size() ? known[chain] : 0; }

void join(Knowledge& into, const Knowledge& other) {
  if (into.size() < other.size()) into.resize(other.size());
  for (size_t chain = 0; chain < other.size(); chain++) into[chain] = std::max(into[chain], other[chain]);
}

void catch_up(Work& work) {
  for (const auto& earlier : work.unfinished) join(work.known, earlier->known);
  work.unfinished.clear();
}

void drop_steps_before(const Knowledge& known) {
  for (size_t index = 0; index < timeline().chains.size(); index++)
    for (auto& steps = timeline().chains[index].steps;
         steps.size() && steps[0]->serial_end <= known_of(known, index);) {
      steps.pop_front();
      __atomic_store_n(&open_steps, open_steps - 1, __ATOMIC_RELAXED);
    }
}

void tell_host(const Knowledge& known) {
  join(timeline().host, known);
  drop_steps_before(timeline().host);
}

void start_era() {
  drop_steps_before(Knowledge(timeline().chains.size(), UINT64_MAX));
  forget_all_accesses();
  era_start = next_serial - 1;
  __atomic_store_n(&era, era + 1, __ATOMIC_RELAXED);
}

Stamp horizon_of(const Knowledge& known) {
  Stamp horizon = stamp_of(next_serial);
  for (size_t index = 0; index < timeline().chains.size(); index++) {
    const auto& steps = timeline().chains[index].steps;
    const auto first = std::partition_point(steps.begin(), steps.end(), [&](const auto& step) {
      return step->serial_end <= known_of(known, index);
    });
    if (first != steps.end()) horizon = std::min(horizon, (*first)->first);
  }
  return horizon;
}

}  // namespace

std::shared_ptr<Work> issue() {
  auto work = std::make_shared<Work>();
  work->site = current_call;
  Lock lock(order_mutex);
  work->known = timeline().host;
  return work;
}

void follow(Work& later, const std::shared_ptr<Work>& earlier) {
  if (!earlier) return;
  Lock lock(order_mutex);
  if (earlier->is_finished) join(later.known, earlier->known);
  else later.unfinished.push_back(earlier);
}

void follow_all(Work& work) {
  Lock lock(order_mutex);
  work.known.clear();
  for (const Chain& chain : timeline().chains) work.known.push_back(chain.end);
}

void finish(Work& work) {
  Lock lock(order_mutex);
  catch_up(work);
  work.is_finished = true;
  if (work.is_awaited) tell_host(work.known);
}

bool follows_all(const Work& work) {
  Lock lock(order_mutex);
  return horizon_of(work.known) == stamp_of(next_serial);
}

void await(Work& work) {
  Lock lock(order_mutex);
  work.is_awaited = true;
  if (work.is_finished) tell_host(work.known);
}

void host_function_starts(Work& work) {
  Lock lock(order_mutex);
  catch_up(work);
  tell_host(work.known);
}

std::shared_ptr<Step> begin_step(Work& work, Step step) {
  const uint64_t serials =
      std::min(uint64_t(step.grid[0]) * step.grid[1] * step.grid[2], kMostSerialsPerStep);
  Lock lock(order_mutex);
  catch_up(work);
  if (next_serial + serials - era_start >= kSerials - 1) start_era();
  std::vector<Chain>& chains = timeline().chains;
  for (step.chain = 0; step.chain < chains.size(); step.chain++)
    if (known_of(work.known, step.chain) == chains[step.chain].end) break;
  if (step.chain == chains.size()) chains.emplace_back();
  step.waiver = new_waivers(1);
  step.horizon = horizon_of(work.known);
  step.first = stamp_of(next_serial);
  step.end = stamp_of(step.serial_end = next_serial += serials);
  work.known.resize(chains.size());
  work.known[step.chain] = chains[step.chain].end = next_serial;
  step.known = work.known, step.site = work.site, step.device = work.device;
  __atomic_store_n(&open_steps, open_steps + 1, __ATOMIC_RELAXED);
  return chains[step.chain].steps.emplace_back(std::make_shared<Step>(std::move(step)));
}

Waiver new_waivers(uint32_t count) {
  static Waiver next;
  const Waiver first = __atomic_fetch_add(&next, count, __ATOMIC_RELAXED);
  return first && first + count > first ? first : new_waivers(count);
}

uint32_t serial_era() { return __atomic_load_n(&era, __ATOMIC_RELAXED); }

std::shared_ptr<Step> unordered_step(Stamp stamp, const Work* work, StampRange& known) {
  Lock lock(order_mutex);
  for (size_t index = 0; index < timeline().chains.size(); index++) {
    const auto& steps = timeline().chains[index].steps;
    const auto found = std::partition_point(steps.begin(), steps.end(),
                                            [&](const auto& step) { return step->end <= stamp; });
    if (found == steps.end() || !(*found)->holds(stamp)) continue;
    if (!work || (*found)->serial_end > known_of(work->known, index)) return *found;
    known = **found;
    return nullptr;
  }
  known = {stamp & kSerialBits, (stamp | ~kSerialBits) + 1};
  return nullptr;
}

std::shared_ptr<Step> unordered_step(Stamp stamp, const Work* work) {
  StampRange unused;
  return unordered_step(stamp, work, unused);
}

void learn_of(const Step& step, Work* work) {
  Lock lock(order_mutex);
  if (work) join(work->known, step.known);
  else tell_host(step.known);
}

bool has_host_waited_for_all() { return !__atomic_load_n(&open_steps, __ATOMIC_RELAXED); }

}  // namespace unwarp::check
