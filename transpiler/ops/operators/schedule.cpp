#include "operators/schedule.h"

#include <string.h>

#include "operators/status.h"
#include "operators/tuned.h"

namespace unwarp::ops {
namespace {

constexpr int64_t kMostTasks = 1 << 16;

// Why a schedule cannot serve a problem, or null.
const char* misfit(const unwarp_problem& problem, const unwarp_schedule& schedule, int winograd) {
  const Kernels& kernels = kernels_for(unwarp_type(problem.type));
  const unwarp_loop &m = schedule.m, &n = schedule.n, &k = schedule.k;
  const auto is_positive = [](const unwarp_loop& loop) {
    return loop.threads > 0 && loop.block > 0 && loop.accumulators > 0 && loop.lanes > 0;
  };
  if (!is_positive(m) || !is_positive(n) || !is_positive(k) || schedule.batch_threads < 1)
    return "its counts must be positive";
  if (double(m.threads) * n.threads * k.threads * schedule.batch_threads > kMostTasks)
    return "it has too many tasks";
  const bool lanes_along_k = k.lanes > 1;
  if (m.lanes != 1 || int64_t(n.lanes) * k.lanes != kernels.lanes || (lanes_along_k && n.lanes != 1))
    return "all the lanes must run along n, or all along k";
  const int64_t columns = int64_t(n.accumulators) * n.lanes;
  const unwarp_microkernel* found =
      m.accumulators <= kMaxRows && columns <= kMaxColumns && k.accumulators <= 4
          ? kernels.find(lanes_along_k, k.accumulators, m.accumulators, columns)
          : nullptr;
  if (!found || found->rows != m.accumulators || found->k_accumulators != k.accumulators)
    return "no microkernel in use has its tile";
  const bool is_gathered = problem.b_order == UNWARP_SCATTERED && problem.operation != UNWARP_GEMM;
  if (lanes_along_k && (problem.b_order == UNWARP_PACKED || is_gathered || schedule.winograd))
    return "lanes cannot run along k in these weights";
  if (schedule.winograd && (!problem.winograd_height || (schedule.winograd != 2 && schedule.winograd != 4)))
    return "Winograd's algorithm has tiles of 2 or 4, for 3x3 kernels without stride, dilation or groups, "
           "and channels in sixteens";
  if (winograd != kAnyAlgorithm && schedule.winograd != winograd)
    return "the weights were packed for another algorithm";
  return nullptr;
}

// Small products take less time than the heuristic does.
const unwarp_schedule& remembered_heuristic(const unwarp_problem& problem, int winograd) {
  static thread_local struct {
    unwarp_problem problem;
    int winograd;
    uint32_t features;
    unwarp_schedule schedule;
  } recent[64];
  auto& entry = recent[uint64_t((problem.m * 31 + problem.n) * 31 + problem.k + problem.operation) *
                           0x9e3779b97f4a7c15 >>
                       58];
  if (memcmp(&entry.problem, &problem, sizeof problem) || entry.winograd != winograd ||
      entry.features != unwarp_features())
    entry = {problem, winograd, unwarp_features(), heuristic_schedule(problem, winograd)};
  return entry.schedule;
}

bool find_tuned(const unwarp_problem& problem, int winograd, unwarp_schedule& found) {
  return tuned_schedule && tuned_schedule(problem, found) && !misfit(problem, found, winograd);
}

// What was tuned without Winograd's algorithm is stored without the image's size.
bool find_tuned_direct(unwarp_problem problem, unwarp_schedule& found) {
  if (!problem.winograd_height) return false;
  problem.winograd_height = problem.winograd_width = 0;
  return find_tuned(problem, 0, found);
}

}  // namespace

unwarp_status choose_schedule(const unwarp_problem& problem, const unwarp_schedule* wanted,
                              unwarp_schedule& chosen, int winograd) {
  if (wanted && wanted->winograd != UNWARP_ALLOW_WINOGRAD) {
    const char* reason = misfit(problem, *wanted, winograd);
    UNWARP_REQUIRE(!reason, "the schedule does not fit: %s", reason);
    chosen = *wanted;
    return UNWARP_OK;
  }
  if (!wanted && winograd == kAnyAlgorithm) winograd = 0;
  if (!winograd && find_tuned_direct(problem, chosen)) return UNWARP_OK;
  if (!find_tuned(problem, winograd, chosen)) chosen = remembered_heuristic(problem, winograd);
  return UNWARP_OK;
}

}  // namespace unwarp::ops
