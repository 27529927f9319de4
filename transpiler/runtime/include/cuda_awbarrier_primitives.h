// The memory barrier primitives. A barrier is one word: its phase in the top bit, the arrivals that each
// phase expects in the rest of the upper half, and those that this phase still lacks in the lower.
#pragma once

#include <stdint.h>

typedef uint64_t __mbarrier_t;
typedef uint64_t __mbarrier_token_t;

static __UNWARP_HOST_DEVICE constexpr uint32_t __mbarrier_maximum_count() { return (1 << 20) - 1; }

static __UNWARP_DEVICE void __mbarrier_init(__mbarrier_t* barrier, uint32_t expected) {
  *barrier = uint64_t(expected) << 32 | expected;
}
static __UNWARP_DEVICE void __mbarrier_inval(__mbarrier_t*) {}

static __UNWARP_DEVICE uint32_t __mbarrier_token_pending_count(__mbarrier_token_t token) { return token; }

static __UNWARP_DEVICE __mbarrier_token_t __mbarrier_arrive(__mbarrier_t* barrier) {
  uint64_t before = __atomic_fetch_sub(barrier, 1, __ATOMIC_ACQ_REL);
  if (__mbarrier_token_pending_count(before) == 1)
    __atomic_fetch_add(barrier, 1ull << 63 | (before >> 32 & __mbarrier_maximum_count()), __ATOMIC_RELEASE);
  return before;
}

static __UNWARP_DEVICE __mbarrier_token_t __mbarrier_arrive_and_drop(__mbarrier_t* barrier) {
  __atomic_fetch_sub(barrier, 1ull << 32, __ATOMIC_RELAXED);
  return __mbarrier_arrive(barrier);
}

static __UNWARP_DEVICE bool __mbarrier_test_wait(__mbarrier_t* barrier, __mbarrier_token_t token) {
  return (__atomic_load_n(barrier, __ATOMIC_ACQUIRE) ^ token) >> 63;
}
