// Streams, and the host functions and library calls that they take.
#include "queue/streams.h"

#include <unwarp/stream_work.h>

#include "graphs/capture.h"
#include "base/observer.h"

using namespace unwarp;

thread_local bool unwarp::has_own_default_stream;

namespace {

// Priorities are remembered, and change no order.
constexpr int kGreatestPriority = -5;

Registry<Stream> streams;
uint64_t stream_count;

Stream* per_thread_stream() {
  Device& device = current_device();
  List<Ref<Stream>>& own = this_thread().streams;
  while (own.size() <= size_t(device.ordinal)) own.add(nullptr);
  if (!own[device.ordinal]) own[device.ordinal] = new Stream(device, cudaStreamDefault);
  return own[device.ordinal];
}

void unlist_idle_streams(Device& device) {
  device.busy_streams.remove_if([](Stream* stream) { return !(stream->is_listed = !stream->is_idle()); });
}

// The last task of each stream whose work counts as this one's, which for the legacy stream is several.
List<Ref<Task>> unfinished_work(Stream& stream) {
  List<Ref<Task>> tasks;
  if (!stream.is_idle()) tasks.add(stream.last);
  if (!stream.is_legacy()) return tasks;
  for (Stream* other : stream.device.busy_streams)
    if (other->is_blocking() && !other->is_idle()) tasks.add(other->last);
  return tasks;
}

cudaError_t use_uncaptured(cudaStream_t handle, Stream*& stream) {
  UNWARP_TRY(use_stream(handle, stream));
  return stream->capture ? stream->capture->refuse(cudaErrorStreamCaptureUnsupported) : cudaSuccess;
}

List<Ref<Task>> unfinished_work(Device& device) {
  List<Ref<Task>> tasks;
  if (!device.legacy_stream->is_idle()) tasks.add(device.legacy_stream->last);
  unlist_idle_streams(device);
  for (Stream* stream : device.busy_streams) tasks.add(stream->last);
  return tasks;
}

bool is_in_library() { return running && !is_in_host_function(); }

struct Callback : HostCommand {
  Callback(cudaStream_t stream, cudaStreamCallback_t function, void* data)
      : HostCommand({nullptr, data}), stream(stream), function(function) {
    runs_after_fault = true;
  }
  void run() override { function(stream, running->device.fault(), call.userData); }

  const cudaStream_t stream;
  const cudaStreamCallback_t function;
};

// A graph shows it as a kernel whose parameters cannot be read.
struct LibraryWork : Command {
  LibraryWork(void (*function)(void*), void (*destroy)(void*), void* work)
      : Command(cudaGraphNodeTypeKernel, Runner::Any), function(function), destroy(destroy), work(work) {}
  ~LibraryWork() override {
    if (destroy) destroy(work);
  }
  void run() override { function(work); }

  void (*const function)(void*);
  void (*const destroy)(void*);
  void* const work;
};

}  // namespace

CUstream_st::CUstream_st(Device& device, unsigned flags) : device(device), flags(flags), id(++stream_count) {}

HostCommand::HostCommand(cudaHostNodeParams call)
    : Command(cudaGraphNodeTypeHost, Runner::Callback), call(call) {
  takes_turn = false;
}

cudaError_t unwarp::find_stream(cudaStream_t handle, Stream*& stream) {
  if (handle == cudaStreamPerThread || (!handle && has_own_default_stream)) stream = per_thread_stream();
  else if (!handle || handle == cudaStreamLegacy) stream = current_device().legacy_stream;
  else return streams.check(stream = handle);
  return cudaSuccess;
}

cudaError_t unwarp::use_stream(cudaStream_t handle, Stream*& stream) {
  if (is_in_host_function()) return fail(cudaErrorNotPermitted);
  UNWARP_TRY(find_stream(handle, stream));
  if (running) return running->device.status();
  UNWARP_TRY(check_captures(*stream));
  return stream->device.status();
}

Ref<Task> unwarp::append(Stream& stream, Command* command) {
  Device& device = stream.device;
  Ref<Task> task = new Task(device, command);
  task->follow(stream.last);
  stream.last = task;
  if (observer) observer->appended(*task, stream);
  if (stream.is_legacy()) {
    // From here on, this task stands for the work of the blocking streams.
    device.busy_streams.remove_if([&](Stream* other) {
      if (other->is_blocking() && !other->is_idle()) task->follow(other->last);
      return !(other->is_listed = !other->is_blocking() && !other->is_idle());
    });
    return task;
  }
  if (stream.is_blocking()) task->follow(device.legacy_stream->last);
  if (stream.is_listed) return task;
  // Only now and then, so that many busy streams cost no more each than a few.
  if (const size_t count = device.busy_streams.size(); !(count & (count - 1))) unlist_idle_streams(device);
  device.busy_streams.add(&stream);
  stream.is_listed = true;
  return task;
}

cudaError_t unwarp::submit(cudaStream_t handle, Made made, Returns returns) {
  Command* command = made.command;
  Stream* stream;
  UNWARP_TRY(made.error);
  UNWARP_TRY(use_stream(handle, stream));
  if (running) {
    Unlocked unlocked;
    command->run();
    return cudaSuccess;
  }
  if (stream->capture && returns == Returns::WhenDone)
    return stream->capture->refuse(cudaErrorStreamCaptureUnsupported);
  if (stream->capture) return capture_command(*stream, command), cudaSuccess;
  const Ref<Task> task = append(*stream, command);
  if (returns == Returns::AtOnce) return start(*task), cudaSuccess;
  if (observer) observer->awaited(*task);
  run_here(*task);
  return task->device.status();
}

cudaError_t unwarp::wait_for_device(Device& device) {
  if (is_in_library()) return cudaSuccess;
  const List<Ref<Task>> tasks = unfinished_work(device);
  if (running && tasks.size()) return fail(cudaErrorNotPermitted);
  for (Task* task : tasks) wait_for(*task);
  if (observer) observer->awaited(device);
  return cudaSuccess;
}

void unwarp::keep_during_work(Device& device, Ref<Command> keeper) {
  for (Task* last : unfinished_work(device)) {
    const Ref<Task> task = new Task(device, keeper);
    task->follow(last);
    start_later(*task);
  }
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithPriority(stream, 0, 0); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  ApiLock lock;
  if (!stream || flags & ~cudaStreamNonBlocking) return fail(cudaErrorInvalidValue);
  *stream = streams.add(new Stream(current_device(), flags));
  (*stream)->hints.priority() = priority > 0                   ? 0
                                : priority < kGreatestPriority ? kGreatestPriority
                                                               : priority;
  return cudaSuccess;
}

// Its work goes on.
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  ApiLock lock;
  UNWARP_TRY(streams.check(stream));
  if (stream->capture) end_if_origin(*stream);
  return streams.remove(stream);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least) *least = 0;
  if (greatest) *greatest = kGreatestPriority;
  return cudaSuccess;
}

#define UNWARP_PROPERTY(Name, Type, field)                            \
  cudaError_t cudaStreamGet##Name(cudaStream_t handle, Type* value) { \
    ApiLock lock;                                                     \
    Stream* stream;                                                   \
    UNWARP_TRY(find_stream(handle, stream));                          \
    return answer(value, stream->field);                              \
  }
UNWARP_PROPERTY(Priority, int, hints.priority())
UNWARP_PROPERTY(Flags, unsigned, flags)
UNWARP_PROPERTY(Id, unsigned long long, id)
UNWARP_PROPERTY(Device, int, device.ordinal)

cudaError_t cudaStreamSetAttribute(cudaStream_t handle, cudaStreamAttrID id,
                                   const cudaStreamAttrValue* value) {
  ApiLock lock;
  Stream* stream;
  UNWARP_TRY(find_stream(handle, stream));
  return stream->hints.set(id, value);
}

cudaError_t cudaStreamGetAttribute(cudaStream_t handle, cudaStreamAttrID id, cudaStreamAttrValue* value) {
  ApiLock lock;
  Stream* stream;
  UNWARP_TRY(find_stream(handle, stream));
  return stream->hints.get(id, value);
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to_handle, cudaStream_t from_handle) {
  ApiLock lock;
  Stream *to, *from;
  UNWARP_TRY(find_stream(to_handle, to));
  UNWARP_TRY(find_stream(from_handle, from));
  return answer(&to->hints, from->hints);
}

cudaError_t cudaCtxResetPersistingL2Cache() { return device_status(); }

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  ApiLock lock;
  if (is_in_library()) return device_status();
  Stream* stream;
  UNWARP_TRY(use_uncaptured(handle, stream));
  const Ref<Stream> kept = stream;
  for (Task* task : unfinished_work(*stream)) wait_for(*task);
  if (observer) observer->awaited(*stream);
  return stream->device.status();
}

// That work is left is no error, so it is not recorded as the last.
cudaError_t cudaStreamQuery(cudaStream_t handle) {
  ApiLock lock;
  if (is_in_library()) return device_status();
  Stream* stream;
  UNWARP_TRY(use_uncaptured(handle, stream));
  if (unfinished_work(*stream).size()) return cudaErrorNotReady;
  if (observer) observer->awaited(*stream);
  return cudaSuccess;
}

// It is called even when the device has failed, to be told so.
cudaError_t cudaStreamAddCallback(cudaStream_t handle, cudaStreamCallback_t callback, void* data,
                                  unsigned flags) {
  ApiLock lock;
  if (!callback || flags) return fail(cudaErrorInvalidValue);
  if (running) return fail(cudaErrorNotPermitted);
  Stream* stream;
  UNWARP_TRY(find_stream(handle, stream));
  UNWARP_TRY(check_captures(*stream));
  if (stream->capture) return stream->capture->refuse(cudaErrorStreamCaptureUnsupported);
  start(*append(*stream, new Callback(handle, callback, data)));
  return cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  ApiLock lock;
  return function ? submit(stream, new HostCommand({function, data})) : fail(cudaErrorInvalidValue);
}

cudaError_t __unwarp_enqueue(cudaStream_t stream, void (*run)(void*), void (*destroy)(void*), void* work) {
  ApiLock lock;
  return submit(stream, new LibraryWork(run, destroy, work));
}

cudaError_t __unwarp_enqueue_wait(cudaStream_t stream, void (*run)(void*), void (*destroy)(void*),
                                  void* work) {
  ApiLock lock;
  auto* command = new LibraryWork(run, destroy, work);
  command->runner = Runner::Background;
  command->takes_turn = false;
  return submit(stream, command);
}

cudaError_t __unwarp_run_in_turn(cudaStream_t handle, void (*run)(void*), void* work) {
  ApiLock lock;
  return submit(handle, new LibraryWork(run, nullptr, work), Returns::WhenDone);
}
