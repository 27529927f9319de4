// Streams and events. All of it needs ApiLock.
#pragma once

#include "queue/hints.h"
#include "queue/queue.h"

namespace unwarp {
struct Capture;
using Event = CUevent_st;
using Node = CUgraphNode_st;
}  // namespace unwarp

struct CUstream_st : unwarp::Counted {
  CUstream_st(unwarp::Device& device, unsigned flags);
  bool is_legacy() const { return this == device.legacy_stream; }
  // Whether it and the legacy stream wait for each other.
  bool is_blocking() const { return !(flags & cudaStreamNonBlocking); }
  bool is_idle() const { return !last || last->is_done(); }

  unwarp::Device& device;
  const unsigned flags;
  const uint64_t id;
  unwarp::Hints hints;
  bool is_listed = false;  // among its device's busy streams
  unwarp::Ref<unwarp::Task> last;
  // While it is being captured, the next command goes after these nodes.
  unwarp::Ref<unwarp::Capture> capture;
  unwarp::List<unwarp::Node*> frontier;
};

// It stands for a task, or for nodes of a capture, or until it is first recorded for nothing.
struct CUevent_st : unwarp::Counted {
  CUevent_st(unwarp::Device& device, unsigned flags) : device(device), flags(flags) {}
  // The task has no command, and has not started.
  virtual void record(unwarp::Task& marker);
  // Takes note of what other processes have recorded.
  virtual void refresh() {}

  unwarp::Device& device;
  const unsigned flags;
  unwarp::Ref<unwarp::Task> task;
  unwarp::Ref<unwarp::Capture> capture;
  unwarp::List<unwarp::Node*> nodes;
};

namespace unwarp {

// Set during the calls of code that was built with `--default-stream per-thread`.
extern thread_local bool has_own_default_stream;

cudaError_t find_stream(cudaStream_t handle, Stream*& stream);
// The same, but it also fails unless work can be given to the stream.
cudaError_t use_stream(cudaStream_t handle, Stream*& stream);
cudaError_t check_event(cudaEvent_t event);
Event* add_event(Event* event);
// One that other processes can open. Null if the system has no room for it.
Event* make_shared_event();

// Puts a task at the end of a stream that is not being captured. The caller starts it.
Ref<Task> append(Stream& stream, Command* command);

enum class Returns { AtOnce, WhenDone, WhenDoneOrCaptured };
// Gives a command to a stream or to its capture. Inside a library's work, it runs the command there and then.
cudaError_t submit(cudaStream_t stream, Made made, Returns returns = Returns::AtOnce);

// Waits for the work that the device has now. It fails only where a thread may not wait.
cudaError_t wait_for_device(Device& device);
// Keeps a command that has no work, and so what it refers to, until the device's present work is done.
void keep_during_work(Device& device, Ref<Command> keeper);

struct HostCommand : Command {
  HostCommand(cudaHostNodeParams call);
  void run() override { call.fn(call.userData); }

  const cudaHostNodeParams call;
};

// A graph's node that records an event or waits for one.
struct EventCommand : Command {
  EventCommand(cudaGraphNodeType type, Event* event) : Command(type, Runner::None), event(event) {}

  const Ref<Event> event;
};

}  // namespace unwarp
