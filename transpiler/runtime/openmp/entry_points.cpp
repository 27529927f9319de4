// The OpenMP calls that LLVM emits, served on libgomp's threads, for Python's libraries and cross builds.
//
// Two pools of spinning workers in one process take the cores from each other. These symbols are hidden, so
// each library has its own. A library that needs a call which is not here is linked with libomp instead.
#include <sched.h>
#include <stdarg.h>

#include <algorithm>
#include <new>
#include <type_traits>
#include <utility>

#include "base/float_environment.h"
#include "pool.h"
#include "team.h"

using namespace unwarp;

extern "C" [[gnu::visibility("default")]] int omp_get_max_threads();

namespace {

using Location = const void*;
using Name = int32_t[8];
constexpr int32_t kScheduleKind = 0xffff, kStaticChunked = 33, kStaticSimd = 45, kNonmonotonic = 1 << 30;
constexpr int kFewArguments = 4, kMostArguments = 128;

thread_local Member* innermost;
thread_local int32_t requested_threads;

Depth depth() {
  return innermost ? innermost->depth() : Depth{gnu_pool().level(), gnu_pool().active_level()};
}

// Null where that level is libgomp's own, or there is none.
const Member* member_at(int level) {
  const Member* member = innermost;
  while (member && member->depth().all != level) member = member->outer;
  return member;
}

// A thread that is a team by itself.
struct Alone : Member {
  Queue share;
  Team own{depth(), &share};
  explicit Alone(Member* around) : Member{&own, 0, 1, around} {}
};

Member& me() {
  if (innermost) return *innermost;
  thread_local Alone outside(nullptr);
  return outside;
}

struct Region {
  void* task;
  int argument_count;
  void** arguments;
  uint32_t threads;
  const Pool* pool;
  Member* outer;
  Team team;
  bool has_device_modes;
};

template <size_t> using Argument = void*;

// A task ignores the arguments beyond its own.
template <size_t... Index> void call(const Region& region, int32_t number, std::index_sequence<Index...>) {
  using Task = void (*)(int32_t*, int32_t*, Argument<Index>...);
  reinterpret_cast<Task>(region.task)(
      &number, &number, (int(Index) < region.argument_count ? region.arguments[Index] : nullptr)...);
}

void take_part(Region& region, uint32_t number, uint32_t count) {
  Member member{&region.team, number, count, region.outer};
  Member* before = std::exchange(innermost, &member);
  if (region.argument_count <= kFewArguments) call(region, number, std::make_index_sequence<kFewArguments>());
  else call(region, number, std::make_index_sequence<kMostArguments>());
  innermost = before;
}

bool is_in_team() {
  for (Member* member = innermost; member; member = member->outer)
    if (member->count > 1) return true;
  return false;
}

void run_region(void* task, int argument_count, void** arguments, bool is_shared) {
  const int32_t requested = std::exchange(requested_threads, 0), usual = omp_get_max_threads();
  const uint32_t threads = !is_shared || is_in_team() || !pool() ? 1 : requested > 0 ? requested : usual;
  auto* shares =
      static_cast<Queue*>(__builtin_alloca_with_align(threads * sizeof(Queue), 8 * alignof(Queue)));
  for (uint32_t i = 0; i < threads; i++) new (shares + i) Queue;
  Region region{task, argument_count, arguments, threads, nullptr, innermost, {depth(), shares}, false};
  if (threads == 1) return take_part(region, 0, 1);

  auto work = [](void* context) {
    Region& region = *static_cast<Region*>(context);
    const uint32_t number = region.pool->thread_number();
    const uint32_t count = std::min<uint32_t>(region.threads, region.pool->thread_count());
    if (number >= count) return;
    if (!region.has_device_modes) return take_part(region, number, count);
    // Libraries and stored kernels count on workers that round as their leader does, which libomp's do.
    DeviceArithmetic arithmetic;
    take_part(region, number, count);
  };
  // libgomp ends the workers that a smaller team leaves out, so they come along and do nothing.
  region.pool = pool();
  region.has_device_modes = FloatEnvironment::has_device_modes();
  region.pool->parallel(work, &region, std::max(requested, usual), 0);
}

template <class T, class Step> uint64_t iteration_count(T lower, T upper, Step step) {
  using Unsigned = std::make_unsigned_t<T>;
  if (step > 0) return upper < lower ? 0 : (Unsigned(upper) - Unsigned(lower)) / uint64_t(step) + 1;
  return lower < upper ? 0 : (Unsigned(lower) - Unsigned(upper)) / -uint64_t(step) + 1;
}

template <class T, class Step>
void share_statically(int32_t schedule, int32_t* is_last, T* lower, T* upper, Step* stride, Step step,
                      Step chunk) {
  const Member& member = me();
  const uint64_t total = iteration_count(*lower, *upper, step), number = member.number, count = member.count;
  const int32_t kind = schedule & kScheduleKind;
  uint64_t first = number * (total / count) + std::min(number, total % count);
  uint64_t length = total / count + (number < total % count);
  *is_last = length && first + length == total;
  *stride = total * step;
  if (kind == kStaticChunked || kind == kStaticSimd) {
    length = std::clamp<uint64_t>(chunk, 1, std::max<uint64_t>(total, 1));
    first = std::min(number * length, total);
    *is_last = total && (total - 1) / length % count == number;
    *stride = length * std::min(count, (total + length - 1) / length) * step;
  }
  if (!total) return;
  *lower += first * step;
  *upper = *lower + (length - 1) * step;
}

template <class T, class Step> void start_loop(int32_t schedule, T lower, T upper, Step step, Step chunk) {
  Member& member = me();
  const bool steals = schedule & kNonmonotonic;
  const uint64_t total = iteration_count(lower, upper, step), size = std::max<Step>(chunk, 1);
  const uint64_t chunks = (total + size - 1) / size, queue_count = steals ? member.count : 1;
  const uint64_t length = (chunks + queue_count - 1) / queue_count;
  uint64_t& end = steals ? member.shares_end : member.in_order_end;
  Queue* queues = steals ? member.team->shares : &member.team->in_order;
  member.loop = {uint64_t(lower), uint64_t(step), total, size, chunks, queues, queue_count, end, length, 0,
                 chunks > 0};
  end += length;
}

template <class T, class Step> int32_t next_chunk(int32_t* is_last, T* lower, T* upper, Step* stride) {
  Member& member = me();
  DynamicLoop& loop = member.loop;
  uint64_t chunk;
  if (!loop.take(member.number, chunk)) {
    if (!std::exchange(loop.has_last, false) || !member.is_first()) return 0;
    chunk = loop.chunks - 1;
  }
  const uint64_t first = chunk * loop.chunk_size, end = std::min(first + loop.chunk_size, loop.iterations);
  *lower = loop.lower + first * loop.step;
  *upper = loop.lower + (end - 1) * loop.step;
  *stride = loop.step;
  *is_last = end == loop.iterations;
  return 1;
}

void lock(Name* name) {
  while (__atomic_exchange_n(*name, 1, __ATOMIC_ACQUIRE)) sched_yield();
}
void unlock(Name* name) { __atomic_store_n(*name, 0, __ATOMIC_RELEASE); }

// As large as the omp_nest_lock_t of LLVM's header, which is half of libgomp's.
struct NestLock {
  int32_t owner, count;
};

}  // namespace

extern "C" {

int omp_get_level() { return depth().all; }
int omp_get_active_level() { return depth().active; }
int omp_in_parallel() { return depth().active > 0; }

int omp_get_ancestor_thread_num(int level) {
  const Member* member = member_at(level);
  return member ? member->number : gnu_pool().ancestor(level);
}

int omp_get_team_size(int level) {
  const Member* member = member_at(level);
  return member ? member->count : gnu_pool().team_size(level);
}

void omp_init_nest_lock(NestLock* lock) { *lock = {}; }
void omp_init_nest_lock_with_hint(NestLock* lock, uintptr_t) { *lock = {}; }
void omp_destroy_nest_lock(NestLock*) {}

int omp_test_nest_lock(NestLock* lock) {
  thread_local const int32_t self = syscall(SYS_gettid);
  int32_t owner = 0;
  __atomic_compare_exchange_n(&lock->owner, &owner, self, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
  return !owner || owner == self ? ++lock->count : 0;
}

void omp_set_nest_lock(NestLock* lock) {
  while (!omp_test_nest_lock(lock)) sched_yield();
}

void omp_unset_nest_lock(NestLock* lock) {
  if (!--lock->count) __atomic_store_n(&lock->owner, 0, __ATOMIC_RELEASE);
}

int omp_get_thread_num() { return innermost ? innermost->number : gnu_pool().thread_number(); }
int omp_get_num_threads() { return innermost ? innermost->count : gnu_pool().thread_count(); }
int32_t __kmpc_bound_thread_num(Location) { return me().number; }
int32_t __kmpc_bound_num_threads(Location) { return me().count; }
int32_t __kmpc_global_thread_num(Location) { return 0; }
void __kmpc_push_num_threads(Location, int32_t, int32_t threads) { requested_threads = threads; }

void __kmpc_fork_call(Location, int32_t count, void* task, ...) {
  if (count > kMostArguments) {
    fprintf(stderr, "unwarp: error: a parallel region uses more than %d variables\n", kMostArguments);
    abort();
  }
  void* arguments[kMostArguments];
  va_list list;
  va_start(list, task);
  for (int i = 0; i < count; i++) arguments[i] = va_arg(list, void*);
  va_end(list);
  run_region(task, count, arguments, true);
}

void __kmpc_fork_call_if(Location, int32_t, void* task, int32_t condition, void* argument) {
  run_region(task, 1, &argument, condition);
}

void __kmpc_serialized_parallel(Location, int32_t) {
  requested_threads = 0;
  innermost = new Alone(innermost);
}
void __kmpc_end_serialized_parallel(Location, int32_t) {
  delete static_cast<Alone*>(std::exchange(innermost, innermost->outer));
}

void __kmpc_barrier(Location, int32_t) {
  if (Member& member = me(); member.count > 1) member.team->barrier.wait(member.count);
}
void __kmpc_flush(Location) { std::atomic_thread_fence(std::memory_order_seq_cst); }

int32_t __kmpc_master(Location, int32_t) { return me().number == 0; }
void __kmpc_end_master(Location, int32_t) {}
int32_t __kmpc_single(Location, int32_t) { return me().is_first(); }
void __kmpc_end_single(Location, int32_t) {}

void __kmpc_critical(Location, int32_t, Name* name) { lock(name); }
void __kmpc_end_critical(Location, int32_t, Name* name) { unlock(name); }

// The answer 1 tells each thread to add its own part to the total.
int32_t __kmpc_reduce_nowait(Location, int32_t, int32_t, size_t, void*, void*, Name* name) {
  lock(name);
  return 1;
}
void __kmpc_end_reduce_nowait(Location, int32_t, Name* name) { unlock(name); }
[[gnu::alias("__kmpc_reduce_nowait")]] int32_t __kmpc_reduce(Location, int32_t, int32_t, size_t, void*, void*,
                                                             Name*);
void __kmpc_end_reduce(Location location, int32_t thread, Name* name) {
  unlock(name);
  __kmpc_barrier(location, thread);
}

#define UNWARP_LOOPS(suffix, T, Step)                                                                   \
  void __kmpc_for_static_init_##suffix(Location, int32_t, int32_t schedule, int32_t* is_last, T* lower, \
                                       T* upper, Step* stride, Step step, Step chunk) {                 \
    share_statically(schedule, is_last, lower, upper, stride, step, chunk);                             \
  }                                                                                                     \
  void __kmpc_dispatch_init_##suffix(Location, int32_t, int32_t schedule, T lower, T upper, Step step,  \
                                     Step chunk) {                                                      \
    start_loop(schedule, lower, upper, step, chunk);                                                    \
  }                                                                                                     \
  int32_t __kmpc_dispatch_next_##suffix(Location, int32_t, int32_t* is_last, T* lower, T* upper,        \
                                        Step* stride) {                                                 \
    return next_chunk(is_last, lower, upper, stride);                                                   \
  }
UNWARP_LOOPS(4, int32_t, int32_t)
UNWARP_LOOPS(4u, uint32_t, int32_t)
UNWARP_LOOPS(8, int64_t, int64_t)
UNWARP_LOOPS(8u, uint64_t, int64_t)
void __kmpc_for_static_fini(Location, int32_t) {}
void __kmpc_dispatch_deinit(Location, int32_t) {}

}  // extern "C"
