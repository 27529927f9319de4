// Kernels take turns, on all devices together, since each can use every core. A turn also brings in its
// device's variables. All of it needs ApiLock, unless it says otherwise.
#pragma once

namespace unwarp {

struct Task;

void take_turn(Task& task);
// Does nothing unless the turn is that task's.
void end_turn(Task& task);
Task* turn_holder();
// For device code. The workers of a kernel in lanes know no task, but that kernel has the turn.
Task& working_task();
void wait_until_no_turn();
// For the child of a fork.
void forget_turns();

// Makes a system thread work for a task that may stall, and so go on beside the turns of others. While it
// lives, the variables stay those of the task's device. It needs no lock.
class Helper {
 public:
  explicit Helper(Task& task);
  ~Helper();
  Helper(const Helper&) = delete;

  // Between these two, this thread's helper touches no variable, so that another device may have them.
  static void step_aside();
  static void step_back();

 private:
  Task* outer_;
};

}  // namespace unwarp
