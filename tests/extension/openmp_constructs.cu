// Each OpenMP construct that libraries for Python run on libgomp's threads, and a kernel.
#include <fenv.h>
#include <omp.h>

#define CHECK(condition) \
  if (!(condition)) return __LINE__
#define PRAGMA(text) _Pragma(#text)

constexpr int kMost = 1000;
static int visits[kMost];

static bool visited(int count, int times) {
  bool is_right = true;
  for (int i = 0; i < kMost; i++) is_right &= std::exchange(visits[i], 0) == (i < count ? times : 0);
  return is_right;
}

#define CHECK_SCHEDULE(Index, ...)                                                    \
  for (int count : {0, 1, 2, 3, 7, 64, 999}) {                                        \
    int last = -1, total = 0;                                                         \
    PRAGMA(omp parallel) {                                                            \
      for (int round = 0; round < 3; round++) {                                       \
        PRAGMA(omp for schedule(__VA_ARGS__) nowait)                                  \
        for (Index i = 0; i < Index(count); i++) __sync_fetch_and_add(visits + i, 1); \
      }                                                                               \
      PRAGMA(omp for schedule(__VA_ARGS__) lastprivate(last) reduction(+ : total))    \
      for (Index i = count; i > 0; i--) total += last = i;                            \
    }                                                                                 \
    CHECK(visited(count, 3) && total == count * (count + 1) / 2);                     \
    CHECK(!count || last == 1);                                                       \
  }

__global__ void count_blocks(int* counts) {
  if (threadIdx.x == 0) counts[blockIdx.x]++;
}

__global__ void divide(float* out, float three) { out[blockIdx.x] = 1 / three; }

extern "C" int team_size() {
  int size = 0;
#pragma omp parallel reduction(+ : size)
  size++;
  return size;
}

extern "C" int failing_line() {
  CHECK_SCHEDULE(int, static)
  CHECK_SCHEDULE(size_t, static, 5)
  CHECK_SCHEDULE(unsigned, dynamic)
  CHECK_SCHEDULE(long, dynamic, 4)
  CHECK_SCHEDULE(int, monotonic : dynamic)
  CHECK_SCHEDULE(int, guided)

  for (int threads : {1, 2, 3, 7}) {
    int singles = 0, masters = 0, arrived = 0, wrong = 0;
#pragma omp parallel num_threads(threads) if (threads > 1)
    for (int round = 1; round <= 20; round++) {
#pragma omp single nowait
      __sync_fetch_and_add(&singles, 1);
#pragma omp master
      masters++;
#pragma omp critical
      arrived++;
#pragma omp barrier
      if (arrived != round * threads || omp_get_num_threads() != threads) wrong = 1;
      if (threads > 1 && team_size() != 1) wrong = 1;
#pragma omp barrier
    }
    CHECK(singles == 20 && masters == 20 && !wrong);
  }

  for (int blocks : {1, 3, 999}) {
    count_blocks<<<blocks, 32>>>(visits);
    CHECK(visited(blocks, 1));
  }

  struct {
    omp_nest_lock_t lock;
    long total;
  } guarded = {{}, 1000};
  omp_init_nest_lock(&guarded.lock);
#pragma omp parallel num_threads(3)
#pragma omp parallel num_threads(1)
  {
    omp_set_nest_lock(&guarded.lock);
    guarded.total += omp_test_nest_lock(&guarded.lock) == 2 && omp_get_level() == 2 &&
                     omp_get_active_level() == 1 && omp_get_team_size(1) == 3;
    guarded.total += 10 * omp_get_ancestor_thread_num(1);
    for (int held = 2; held; held--) omp_unset_nest_lock(&guarded.lock);
  }
  CHECK(guarded.total == 1033 && omp_get_level() == 0);

  static float thirds[kMost];
  int changed = 0;
  fesetround(FE_DOWNWARD);
#pragma omp parallel
  fesetround(FE_DOWNWARD);
  divide<<<kMost, 1>>>(thirds, 3);
#pragma omp parallel reduction(+ : changed)
  changed += fegetround() != FE_DOWNWARD, fesetround(FE_TONEAREST);
  for (float third : thirds) CHECK(third == 0x1.555556p-2f && !changed);
  return 0;
}
