// Events.
#include "graphs/capture.h"
#include "base/observer.h"
#include "queue/streams.h"

using namespace unwarp;

namespace {

Registry<Event> events;

// The host can learn nothing of an event that was last recorded in a capture.
cudaError_t check_readable(cudaEvent_t event) {
  UNWARP_TRY(check_event(event));
  if (is_in_host_function()) return fail(cudaErrorNotPermitted);
  event->refresh();
  return event->capture ? event->capture->refuse(cudaErrorCapturedEvent) : event->device.status();
}

// The host learns the answer.
bool is_pending(cudaEvent_t event) {
  if (!event->task) return false;
  if (event->task->is_done() && observer) observer->awaited(*event->task);
  return !event->task->is_done();
}

bool has_time(cudaEvent_t event) { return event->task && event->task->is_timed; }

}  // namespace

void CUevent_st::record(Task& marker) {
  marker.is_timed = !(flags & cudaEventDisableTiming);
  task = &marker;
  capture = nullptr;
}

cudaError_t unwarp::check_event(cudaEvent_t event) { return events.check(event); }

Event* unwarp::add_event(Event* event) { return events.add(event); }

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  ApiLock lock;
  if (!event || flags & ~(cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess))
    return fail(cudaErrorInvalidValue);
  if (!(flags & cudaEventInterprocess)) return answer(event, events.add(new Event(current_device(), flags)));
  if (!(flags & cudaEventDisableTiming)) return fail(cudaErrorInvalidValue);
  Event* shared = make_shared_event();
  return shared ? answer(event, events.add(shared)) : fail(cudaErrorOperatingSystem);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  ApiLock lock;
  return events.remove(event);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t handle, unsigned flags) {
  ApiLock lock;
  Stream* stream;
  if (flags & ~cudaEventRecordExternal) return fail(cudaErrorInvalidValue);
  UNWARP_TRY(use_stream(handle, stream));
  UNWARP_TRY(check_event(event));
  if (&event->device != &stream->device) return fail(cudaErrorInvalidResourceHandle);
  if (flags && !stream->capture) return fail(cudaErrorIllegalState);
  if (flags) return submit(handle, new EventCommand(cudaGraphNodeTypeEventRecord, event));
  if (stream->capture) {
    event->task = nullptr;
    event->capture = stream->capture;
    event->nodes = stream->frontier;
    return cudaSuccess;
  }
  const Ref<Task> marker = running ? Ref<Task>(new Task(stream->device, nullptr)) : append(*stream, nullptr);
  event->record(*marker);
  start(*marker);
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned flags) {
  ApiLock lock;
  Stream* stream;
  if (flags & ~cudaEventWaitExternal) return fail(cudaErrorInvalidValue);
  UNWARP_TRY(use_stream(handle, stream));
  UNWARP_TRY(check_event(event));
  if (flags && !stream->capture) return fail(cudaErrorIllegalState);
  if (flags) return submit(handle, new EventCommand(cudaGraphNodeTypeWaitEvent, event));
  if (event->capture || stream->capture) return capture_wait(*stream, *event);
  event->refresh();
  if (!event->task || running) return cudaSuccess;
  const Ref<Task> marker = append(*stream, nullptr);
  marker->follow(event->task);
  start(*marker);
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  ApiLock lock;
  UNWARP_TRY(check_readable(event));
  return is_pending(event) ? cudaErrorNotReady : cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  ApiLock lock;
  UNWARP_TRY(check_readable(event));
  Device& device = event->device;
  if (const Ref<Task> task = event->task) wait_for(*task);
  return device.status();
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  ApiLock lock;
  UNWARP_TRY(check_readable(start));
  UNWARP_TRY(check_readable(end));
  if (!has_time(start) || !has_time(end) || &start->device != &end->device)
    return fail(cudaErrorInvalidResourceHandle);
  if (is_pending(start) || is_pending(end)) return cudaErrorNotReady;
  return answer(milliseconds, (end->task->finished_at - start->task->finished_at) * 1e-6);
}
