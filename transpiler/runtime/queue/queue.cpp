#include "queue/queue.h"

#include <signal.h>
#include <stdio.h>

#include "base/float_environment.h"
#include "base/observer.h"
#include "queue/process.h"
#include "base/system.h"
#include "queue/turns.h"

extern "C" int omp_get_max_threads();
extern "C" void omp_set_num_threads(int);

namespace unwarp {

thread_local Task* running;
Observer* observer;

namespace {

constexpr int64_t kMillisecond = 1000000, kSettlingTime = 500 * kMillisecond;
// A queued task takes a place, and more for the memory that it keeps. Beyond the depth, a call waits for room.
constexpr uint64_t kUsualDepth = 4096, kBytesInPlace = 64 << 10;
constexpr size_t kWorkerStackBytes = 16 << 20;

// Threads that take ready tasks one at a time. Another joins in when the one at work is stuck.
struct Crew {
  int64_t patience;  // after which a task counts as stuck; with 0, tasks say so themselves
  Task *first, *last, *current;
  int64_t current_since;
  int idle, busy;
  Condition roused;
};

Crew engines{0}, callers{50 * kMillisecond};
[[clang::no_destroy]] List<pthread_t> workers;
bool are_dismissed;
Condition progress;
uint32_t generation;
uint64_t queued, finished, places_taken, depth_limit = kUsualDepth;

void execute(Task& task);

// Null when the workers are dismissed.
Task* take_next(Crew& crew) {
  for (;;) {
    if (are_dismissed) return nullptr;
    const bool is_standing_by = crew.first && crew.current && crew.patience;
    const int64_t deadline = crew.current_since + crew.patience;
    if (crew.first && (!crew.current || (is_standing_by && nanoseconds() >= deadline))) break;
    if (is_standing_by) crew.roused.wait_until(deadline);
    else crew.roused.wait();
  }
  Task* task = crew.current = crew.first;
  crew.first = task->next_ready;
  if (crew.patience) crew.current_since = nanoseconds();
  return task;
}

void rouse(Crew& crew);

void* work(void* argument) {
  Crew& crew = *static_cast<Crew*>(argument);
  DeviceArithmetic default_modes;
  ApiLock lock;
  while (Task* next = take_next(crew)) {
    Task& task = *next;
    crew.idle--, crew.busy++;
    rouse(crew);
    if (task.team_size) omp_set_num_threads(task.team_size);
    execute(task);
    if (crew.current == &task) crew.current = nullptr;
    task.release();
    crew.idle++, crew.busy--;
  }
  return nullptr;
}

// Their code is about to go.
UNWARP_AT_UNLOAD void dismiss_workers() {
  ApiLock lock;
  if (is_in_main_program() || engines.busy || callers.busy) return;
  are_dismissed = true;
  engines.roused.wake_all(), callers.roused.wake_all();
  const List<pthread_t> leaving = workers;
  {
    Unlocked unlocked;
    for (pthread_t thread : leaving) pthread_join(thread, nullptr);
  }
  // At the end of the process, there may yet be calls.
  are_dismissed = false;
  engines.idle = callers.idle = 0;
  workers.clear();
}

// Signals that other processes send are for the program's own threads.
void hire(Crew& crew) {
  watch_exit();
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (int fault : (const int[]){SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGPROF})
    sigdelset(&blocked, fault);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kWorkerStackBytes);
  pthread_t thread;
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  if (int error = pthread_create(&thread, &attributes, work, &crew)) {
    fprintf(stderr, "unwarp: error: cannot start a thread for a stream: %s\n", strerror(error));
    abort();
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  pthread_attr_destroy(&attributes);
  workers.add(thread);
  crew.idle++;
}

void rouse(Crew& crew) {
  if (!crew.first || (crew.current && !crew.patience)) return;
  if (crew.idle) crew.roused.wake_one();
  else hire(crew);
}

void hand_over(Task& task) {
  Crew& crew = task.runner == Runner::Callback ? callers : engines;
  task.retain();
  const bool is_first = !crew.first;
  crew.last = (is_first ? crew.first : crew.last->next_ready) = &task;
  if (is_first) rouse(crew);
}

bool has_work(const Task& task) { return task.runner != Runner::None; }

bool is_half_full() { return places_taken > depth_limit / 2; }

void mark_finished(Task& task) {
  task.is_finished = true;
  if (observer) observer->finished(task);
  task.command = nullptr;
  if (task.is_timed) task.finished_at = nanoseconds();
  if (task.is_watched) progress.wake_all();
  if (!task.is_queued) return;
  task.device.queued--, queued--, finished++;
  places_taken -= task.places;
  if (!queued) depth_limit = kUsualDepth;
  if (!queued || (!is_half_full() && places_taken + task.places > depth_limit / 2)) progress.wake_all();
}

void finish(Task& task) {
  if (task.is_done()) return;
  mark_finished(task);
  if (!task.followers.size()) return;
  for (List<Ref<Task>> freed = static_cast<List<Ref<Task>>&&>(task.followers); freed.size();) {
    const Ref<Task> next = freed.last();
    freed.remove_last();
    if (next->is_watched) progress.wake_all();
    if (--next->obstacles) continue;
    if (has_work(*next)) {
      hand_over(*next);
      continue;
    }
    mark_finished(*next);
    for (Task* follower : next->followers) freed.add(follower);
    next->followers.clear();
  }
}

// Ends a task, also when its command throws.
struct Execution {
  Task& task;

  explicit Execution(Task& task) : task(task) {
    running = &task;
    if (task.command->takes_turn) take_turn(task);
    if (task.runner == Runner::Background) stall(task);
  }
  // What a library does to clean up is still a part of its work.
  ~Execution() {
    task.command = nullptr;
    running = nullptr;
    end_turn(task);
    finish(task);
  }
};

void execute(Task& task) {
  if (!has_work(task)) return finish(task);
  Execution execution(task);
  if (observer) observer->started(task);
  if (task.device.fault() && !task.command->runs_after_fault) return;
  Unlocked unlocked;
  if (task.runner == Runner::Callback) return task.command->run();
  DeviceArithmetic arithmetic;
  task.command->run();
}

// Whether a queued task will begin or end, whatever the host does.
bool is_sure_to_move() {
  if (callers.first && !callers.current) return true;
  return engines.current ? engines.current->runner == Runner::Any : engines.first != nullptr;
}

// Queues that stand still may be waiting for this thread, so they get deeper. Each doubling takes twice as long
// a standstill as the last, so that slow host functions do not let the host run ever further ahead.
void wait_for_room() {
  while (places_taken > depth_limit && !running) {
    const uint64_t seen = finished, limit = depth_limit;
    const int64_t deadline = nanoseconds() + limit / kUsualDepth * 50 * kMillisecond;
    while (is_half_full() && progress.wait_until(deadline)) {}
    if (finished == seen && depth_limit == limit && is_half_full() && !is_sure_to_move()) depth_limit *= 2;
  }
}

}  // namespace

Task::Task(Device& device, Command* command)
    : device(device),
      runner(command ? command->runner : Runner::None),
      command(command),
      generation(unwarp::generation) {
  if (observer) observer->created(*this);
}

bool Task::is_done() const { return is_finished || generation != unwarp::generation; }

void Task::follow(Task* earlier) {
  if (earlier && observer) observer->follows(*this, *earlier);
  if (!earlier || earlier->is_done()) return;
  earlier->followers.add(this);
  obstacles++;
}

void run_here(Task& task) {
  for (; task.obstacles > 1 && !task.is_done(); progress.wait()) task.is_watched = true;
  task.obstacles = 0;
  if (!task.is_done()) execute(task);
}

void start_later(Task& task) {
  if (task.command) task.command->keep_inputs();
  if (task.runner == Runner::Any || task.runner == Runner::Patient) task.team_size = omp_get_max_threads();
  task.is_queued = true;
  task.device.queued++, queued++;
  places_taken += task.places = 1 + (task.command ? task.command->kept_bytes / kBytesInPlace : 0);
  if (--task.obstacles == 0) hand_over(task);
}

void start(Task& task) {
  const bool is_ready = task.obstacles == 1;
  if (task.is_done()) return;
  const bool is_awaited = is_eager() && task.runner != Runner::Background;
  if (is_awaited && observer) observer->awaited(task);
  if (is_awaited || (is_ready && task.runner <= Runner::Any)) return run_here(task);
  start_later(task);
  if (is_ready && task.runner == Runner::Patient)
    for (task.is_watched = true; !task.is_done() && !task.has_stalled;) progress.wait();
  wait_for_room();
}

void wait_for(Task& task) {
  if (observer) observer->awaited(task);
  for (; !task.is_done(); progress.wait()) task.is_watched = true;
}

void stall(Task& task) {
  if (task.is_out_of_turn || task.runner == Runner::Any) return;
  task.has_stalled = task.is_out_of_turn = true;
  end_turn(task);
  progress.wake_all();
  if (engines.current != &task) return;
  engines.current = nullptr;
  rouse(engines);
}

void resume(Task& task) {
  if (!task.is_out_of_turn) return;
  take_turn(task);
  task.is_out_of_turn = false;
}

void share_turn(int64_t& since) {
  const bool is_due = nanoseconds() - since >= kStallNanoseconds;
  if (is_due) stall(*running);
  resume(*running);
  if (is_due) since = nanoseconds();
}

bool let_queues_settle() {
  for (const uint64_t goal = finished + queued; queued && finished < goal && !running;) {
    const uint64_t seen = finished;
    const int64_t deadline = nanoseconds() + kSettlingTime;
    while (queued && progress.wait_until(deadline)) {}
    if (finished == seen && (!turn_holder() || turn_holder()->has_stalled)) break;
  }
  return !queued;
}

void drop_tasks() {
  generation++;
  queued = places_taken = 0;
  engines.first = callers.first = nullptr;
  for (int ordinal = 0; ordinal < device_count(); ordinal++) device_at(ordinal).queued = 0;
  progress.wake_all();
}

void forget_workers() {
  workers.clear();
  progress = {};
  engines = {engines.patience};
  callers = {callers.patience};
}

void wait_for_busy_workers() {
  const int64_t deadline = nanoseconds() + kSettlingTime;
  while (engines.busy && nanoseconds() < deadline) progress.wait_until(nanoseconds() + kMillisecond);
}

}  // namespace unwarp
