// Events that other processes can record and wait for.
#include "memory/ipc.h"
#include "queue/streams.h"

using namespace unwarp;

namespace {

struct Counts {
  uint64_t recorded, reached;
};

constexpr unsigned kFlags = cudaEventInterprocess | cudaEventDisableTiming;

struct SharedEvent : Event {
  SharedEvent(SharedFile file, Counts* counts)
      : Event(current_device(), kFlags), file(file), counts(counts) {}
  ~SharedEvent() override {
    munmap(counts, sizeof *counts);
    if (is_owner) close(file.number);
  }
  void record(Task& marker) override;
  void refresh() override;

  bool has_reached(uint64_t goal) const {
    return __atomic_load_n(&counts->reached, __ATOMIC_ACQUIRE) >= goal;
  }

  const SharedFile file;
  Counts* const counts;
  uint64_t seen = 0;  // the record that `task` stands for
  bool is_owner = false;
};

struct Announcement : Command {
  Announcement(SharedEvent* event)
      : Command(cudaGraphNodeTypeEventRecord, Runner::Any), event(event), number(event->seen) {
    takes_turn = false;
    runs_after_fault = true;
  }
  void run() override { __atomic_fetch_max(&event->counts->reached, number, __ATOMIC_RELEASE); }

  const Ref<SharedEvent> event;
  const uint64_t number;
};

struct Watch : Command {
  Watch(SharedEvent* event)
      : Command(cudaGraphNodeTypeWaitEvent, Runner::Background), event(event), goal(event->seen) {
    takes_turn = false;
  }
  void run() override {
    poll_until([&] { return event->has_reached(goal); });
  }

  const Ref<SharedEvent> event;
  const uint64_t goal;
};

void SharedEvent::record(Task& marker) {
  Event::record(marker);
  seen = __atomic_add_fetch(&counts->recorded, 1, __ATOMIC_RELAXED);
  const Ref<Task> announcement = new Task(device, new Announcement(this));
  announcement->follow(&marker);
  start_later(*announcement);
}

void SharedEvent::refresh() {
  const uint64_t latest = __atomic_load_n(&counts->recorded, __ATOMIC_RELAXED);
  if (latest == seen) return;
  seen = latest;
  const Ref<Task> watch = new Task(device, has_reached(seen) ? nullptr : new Watch(this));
  task = watch;
  start(*watch);
}

}  // namespace

Event* unwarp::make_shared_event() {
  const SharedFile file = {getpid(), file_in_memory(sizeof(Counts))};
  auto* counts = static_cast<Counts*>(file.map(0, sizeof(Counts)));
  if (!counts) return nullptr;
  auto* event = new SharedEvent(file, counts);
  event->is_owner = true;
  return event;
}

cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t* handle, cudaEvent_t event) {
  ApiLock lock;
  UNWARP_TRY(check_event(event));
  if (!(event->flags & cudaEventInterprocess)) return fail(cudaErrorInvalidResourceHandle);
  return write_handle(handle, static_cast<SharedEvent*>(event)->file);
}

cudaError_t cudaIpcOpenEventHandle(cudaEvent_t* event, cudaIpcEventHandle_t handle) {
  ApiLock lock;
  const auto file = read_handle<SharedFile>(handle);
  auto* counts = static_cast<Counts*>(event ? file.map(0, sizeof(Counts)) : nullptr);
  return counts ? answer(event, add_event(new SharedEvent(file, counts))) : fail(cudaErrorInvalidValue);
}
