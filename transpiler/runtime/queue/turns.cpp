#include "queue/turns.h"

#include "queue/queue.h"
#include "memory/variables.h"

namespace unwarp {
namespace {

Task* holder;
uint64_t tickets, served;  // turns go in the order of asking
int helpers;               // that use the variables now in place
Condition changed;

void wait_in_line() {
  for (const uint64_t ticket = tickets++; holder || ticket != served;) changed.wait();
  served++;
}

}  // namespace

void take_turn(Task& task) {
  wait_in_line();
  holder = &task;
  if (variables_belong_to(task.device.ordinal)) return;
  while (helpers) changed.wait();
  bring_in_variables(task.device.ordinal);
}

void end_turn(Task& task) {
  if (holder != &task) return;
  holder = nullptr;
  changed.wake_all();
}

Task* turn_holder() { return holder; }

Task& working_task() { return running ? *running : *holder; }

void wait_until_no_turn() {
  if (running) return;
  wait_in_line();
  changed.wake_all();
}

void forget_turns() {
  changed = {};
  helpers = 0;
  if (holder != running) holder = nullptr;
  served = tickets;
}

Helper::Helper(Task& task) : outer_(running) {
  running = &task;
  step_back();
}

Helper::~Helper() {
  step_aside();
  running = outer_;
}

void Helper::step_aside() {
  if (device_count() == 1) return;
  ApiLock lock;
  if (--helpers == 0) changed.wake_all();
}

void Helper::step_back() {
  if (device_count() == 1) return;
  ApiLock lock;
  const bool borrows_turn = running->is_out_of_turn;
  if (borrows_turn) take_turn(*running);
  helpers++;
  if (borrows_turn) end_turn(*running);
}

}  // namespace unwarp
