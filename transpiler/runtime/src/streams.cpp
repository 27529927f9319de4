// Streams, events and callbacks. Work runs when it is submitted, which satisfies every order that streams
// and events can ask for, so there is never anything to wait for.
#include "streams.h"

#include <unwarp/stream_work.h>

#include "address_map.h"
#include "errors.h"
#include "float_environment.h"
#include "system.h"

using namespace unwarp;

struct CUstream_st {
  unsigned flags;
};

struct CUevent_st {
  unsigned flags;
  int64_t recorded_at;  // 0 until it is recorded
};

namespace {

Handles<CUstream_st> streams;
Handles<CUevent_st> events;

bool is_implicit(cudaStream_t stream) {
  return !stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

cudaError_t check_event(cudaEvent_t event) {
  return events.contains(event) ? device_status() : fail(cudaErrorInvalidResourceHandle);
}

bool has_time(cudaEvent_t event) { return event->recorded_at && !(event->flags & cudaEventDisableTiming); }

}  // namespace

cudaError_t unwarp::check_stream(cudaStream_t stream) {
  return is_implicit(stream) || streams.contains(stream) ? device_status()
                                                         : fail(cudaErrorInvalidResourceHandle);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  if (!stream || flags & ~cudaStreamNonBlocking) return fail(cudaErrorInvalidValue);
  return answer(stream, streams.create({flags}));
}

// Priorities are clamped to the device's range, which holds only zero.
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int) {
  return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least) *least = 0;
  if (greatest) *greatest = 0;
  return cudaSuccess;
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  UNWARP_TRY(check_stream(stream));
  return answer(priority, 0);
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  UNWARP_TRY(check_stream(stream));
  return answer(flags, is_implicit(stream) ? 0 : stream->flags);
}

// Both attributes are hints for hardware that this device lacks.
cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute,
                                   const cudaStreamAttrValue* value) {
  bool is_known =
      attribute == cudaStreamAttributeAccessPolicyWindow || attribute == cudaStreamAttributePriority;
  return is_known && value ? check_stream(stream) : fail(cudaErrorInvalidValue);
}

cudaError_t cudaCtxResetPersistingL2Cache() { return device_status(); }

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  UNWARP_TRY(check_stream(stream));
  return answer(status, cudaStreamCaptureStatusNone);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return streams.destroy(stream) ? cudaSuccess : fail(cudaErrorInvalidResourceHandle);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return check_stream(stream); }
cudaError_t cudaStreamQuery(cudaStream_t stream) { return check_stream(stream); }

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  UNWARP_TRY(check_stream(stream));
  return check_event(event);
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned flags) {
  if (!callback || flags) return fail(cudaErrorInvalidValue);
  if (!is_implicit(stream) && !streams.contains(stream)) return fail(cudaErrorInvalidResourceHandle);
  callback(stream, sticky_error(), data);
  return cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  if (!function) return fail(cudaErrorInvalidValue);
  UNWARP_TRY(check_stream(stream));
  function(data);
  return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  if (!event || flags & ~(cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess))
    return fail(cudaErrorInvalidValue);
  return answer(event, events.create({flags, 0}));
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return events.destroy(event) ? cudaSuccess : fail(cudaErrorInvalidResourceHandle);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  UNWARP_TRY(check_stream(stream));
  UNWARP_TRY(check_event(event));
  event->recorded_at = nanoseconds();
  return cudaSuccess;
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned) {
  return cudaEventRecord(event, stream);
}

cudaError_t cudaEventQuery(cudaEvent_t event) { return check_event(event); }
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return check_event(event); }

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  UNWARP_TRY(check_event(start));
  UNWARP_TRY(check_event(end));
  if (!has_time(start) || !has_time(end)) return fail(cudaErrorInvalidResourceHandle);
  return answer(milliseconds, (end->recorded_at - start->recorded_at) * 1e-6);
}

cudaError_t __unwarp_run_in_turn(cudaStream_t stream, void (*run)(void*), void* work) {
  UNWARP_TRY(check_stream(stream));
  DeviceArithmetic arithmetic;
  run(work);
  return cudaSuccess;
}

cudaError_t __unwarp_enqueue(cudaStream_t stream, void (*run)(void*), void (*destroy)(void*), void* work) {
  const cudaError_t error = __unwarp_run_in_turn(stream, run, work);
  destroy(work);
  return error;
}
