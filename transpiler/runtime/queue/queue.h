// Commands, and the tasks that run them in order. All of it needs ApiLock, unless it says otherwise.
//
// A task whose turn has come runs at once on the thread that starts it, since no program could tell. One that
// has to wait for another, or that may wait for the host, goes to a thread of the runtime's.
#pragma once

#include <unistd.h>

#include "queue/context.h"

namespace unwarp {

struct Offspring;

enum class Runner {
  None,        // it has no work, and only orders others
  Any,         // it ends whatever the host does
  Patient,     // it may wait for the host; its launcher waits until it ends or stalls
  Background,  // it is sure to wait
  Callback,    // it is the program's own host code
};

// Owns its arguments, and never changes, so that graphs and tasks can share it.
struct Command : Counted {
  Command(cudaGraphNodeType type, Runner runner) : type(type), runner(runner) {}

  // Without the lock.
  virtual void run() {}
  // Its call is about to return before it has run.
  virtual void keep_inputs() {}

  template <class Derived> Derived& as() { return static_cast<Derived&>(*this); }

  const cudaGraphNodeType type;
  Runner runner;
  bool takes_turn = true;  // it needs the cores to itself, or the device's variables
  bool runs_after_fault = false;
  size_t kept_bytes = 0;  // of memory that comes free when it has run
};

// A command, or why there is none.
struct Made {
  Made(cudaError_t error) : error(error) {}
  Made(Command* command) : command(command) {}

  cudaError_t error = cudaSuccess;
  Ref<Command> command;
};

// One run of a command.
struct Task : Counted {
  // It is held back until `start`. With no command, it only orders others.
  Task(Device& device, Command* command);

  void follow(Task* earlier);
  bool is_done() const;

  Device& device;
  const Runner runner;
  Ref<Command> command;  // until it has run
  List<Ref<Task>> followers;
  uint32_t obstacles = 1;  // the tasks that it follows, and its holder
  uint32_t generation;
  uint64_t places = 0;  // that it takes in the queues
  int team_size = 0;
  bool is_finished = false, is_queued = false, is_watched = false, is_timed = false;
  bool has_stalled = false, is_out_of_turn = false;
  int64_t finished_at = 0;   // if it is timed
  const void* kernel = nullptr;  // that it is running, as the program named it
  Ref<Offspring> offspring;      // of that kernel
  Task* next_ready = nullptr;
  Ref<Counted> note;  // the observer's
};

// The caller of each holds a Ref to the task, and other threads may get the lock meanwhile.
void start(Task& task);
// Leaves it to a thread of the runtime's, whatever its turn.
void start_later(Task& task);
// Waits for the task's turn, and runs it on this thread.
void run_here(Task& task);
void wait_for(Task& task);

// The task that this thread works for, if any. It needs no lock.
extern thread_local Task* running;
inline bool is_in_host_function() { return running && running->runner == Runner::Callback; }

// Says that a running task waits for something, so that its launcher and other tasks go on.
void stall(Task& task);
// Gives it a turn again, if it has stalled.
void resume(Task& task);
// How long a task that may be waiting keeps its launcher and its turn.
constexpr int64_t kStallNanoseconds = 2000000;
// Between the steps of the running task, which may go on until the host or another task says otherwise. It
// stalls if that long has passed `since` it last did, and then has a turn again.
void share_turn(int64_t& since);

// For a command in the Background, without the lock. A fault of the device ends it too.
template <class Test> void poll_until(Test is_over) {
  constexpr int kMicroseconds = 50;
  while (!is_over() && !running->device.fault()) usleep(kMicroseconds);
}

// Waits for the queued tasks while they get anywhere. False if some are left.
bool let_queues_settle();
// From now on every task counts as done, and those that have not begun never will.
void drop_tasks();
// For the child of a fork, which has no other threads.
void forget_workers();
void wait_for_busy_workers();

}  // namespace unwarp
