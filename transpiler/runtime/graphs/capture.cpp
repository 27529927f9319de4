#include "graphs/capture.h"

#include "graphs/graph.h"

using namespace unwarp;

namespace {

[[clang::no_destroy]] List<Ref<Capture>> captures;
uint64_t capture_count;

// The first capture with a stream that matches.
template <class Test> Capture* capture_of(Test matches) {
  for (Capture* capture : captures)
    for (Stream* stream : capture->streams)
      if (matches(*stream)) return capture;
  return nullptr;
}

Capture* capture_that_blocks(Stream& legacy) {
  if (!legacy.is_legacy()) return nullptr;
  return capture_of([&](Stream& other) { return &other.device == &legacy.device && other.is_blocking(); });
}

void join(Capture& capture, Stream& stream) {
  stream.capture = &capture;
  capture.streams.add(&stream);
}

void extend_frontier(Stream& stream, const List<Node*>& nodes) {
  for (Node* node : nodes)
    if (!stream.frontier.contains(node)) stream.frontier.add(node);
}

void end(Ref<Capture> capture) {
  for (Stream* stream : capture->streams) {
    stream->capture = nullptr;
    stream->frontier.clear();
  }
  capture->streams.clear();
  capture->graph->is_being_captured = false;
  capture->graph = nullptr;
  captures.remove(capture);
}

// Whether the first stream has waited for what every other stream added.
bool is_joined(const Capture& capture) {
  const Stream& origin = *capture.streams[0];
  for (Stream* other : capture.streams)
    for (Node* node : other->frontier)
      if (!node->followers.size() && !origin.frontier.contains(node)) return false;
  return true;
}

// With no graph, it makes one.
cudaError_t begin(cudaStream_t handle, Graph* given, const List<Node*>& after, cudaStreamCaptureMode mode) {
  const Ref<Graph> graph = given ? given : new Graph;
  Stream* stream;
  if (unsigned(mode) > cudaStreamCaptureModeRelaxed) return fail(cudaErrorInvalidValue);
  UNWARP_TRY(find_stream(handle, stream));
  if (stream->is_legacy()) return fail(cudaErrorStreamCaptureUnsupported);
  if (stream->capture || graph->is_being_captured) return fail(cudaErrorIllegalState);
  auto* capture = new Capture;
  captures.add(capture);
  capture->graph = graph;
  capture->makes_graph = !given;
  capture->mode = mode;
  capture->id = ++capture_count;
  capture->thread = this_thread().id;
  graph->is_being_captured = true;
  join(*capture, *stream);
  extend_frontier(*stream, after);
  return cudaSuccess;
}

}  // namespace

cudaError_t unwarp::check_captures(Stream& stream) {
  if (!captures.size()) return cudaSuccess;
  if (Capture* blocker = capture_that_blocks(stream)) return blocker->refuse(cudaErrorStreamCaptureImplicit);
  return stream.capture && stream.capture->is_invalid ? fail(cudaErrorStreamCaptureInvalidated) : cudaSuccess;
}

cudaError_t unwarp::check_unrecorded_call() {
  if (!captures.size() || running) return cudaSuccess;
  const HostThread& thread = this_thread();
  if (thread.capture_mode == cudaStreamCaptureModeRelaxed) return cudaSuccess;
  for (Capture* capture : captures) {
    const bool is_own = capture->thread == thread.id && capture->mode != cudaStreamCaptureModeRelaxed;
    const bool is_global =
        capture->mode == cudaStreamCaptureModeGlobal && thread.capture_mode == capture->mode;
    if (is_own || is_global) return capture->refuse(cudaErrorStreamCaptureUnsupported);
  }
  return cudaSuccess;
}

cudaError_t unwarp::check_no_capture(Device& device) {
  Capture* capture = capture_of([&](Stream& stream) { return &stream.device == &device; });
  return capture && !running ? capture->refuse(cudaErrorStreamCaptureUnsupported) : cudaSuccess;
}

void unwarp::capture_command(Stream& stream, Command* command) {
  Node* node = stream.capture->graph->add(stream.device, command, stream.frontier);
  stream.frontier.clear();
  stream.frontier.add(node);
}

cudaError_t unwarp::capture_wait(Stream& stream, Event& event) {
  Capture* theirs = event.capture;
  if (!theirs) return event.task ? stream.capture->refuse(cudaErrorStreamCaptureIsolation) : cudaSuccess;
  if (!theirs->graph) return fail(cudaErrorInvalidValue);
  if (theirs->is_invalid) return fail(cudaErrorStreamCaptureInvalidated);
  if (stream.is_legacy()) return theirs->refuse(cudaErrorStreamCaptureImplicit);
  if (!stream.capture) join(*theirs, stream);
  if (stream.capture != theirs) {
    theirs->is_invalid = true;
    return stream.capture->refuse(cudaErrorStreamCaptureMerge);
  }
  extend_frontier(stream, event.nodes);
  return cudaSuccess;
}

void unwarp::end_if_origin(Stream& stream) {
  if (stream.capture->streams[0] == &stream) end(stream.capture);
}

void unwarp::end_captures(Device& device) {
  while (Capture* capture = capture_of([&](Stream& stream) { return &stream.device == &device; }))
    end(capture);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  ApiLock lock;
  return begin(stream, nullptr, {}, mode);
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                          const cudaGraphNode_t* after, const cudaGraphEdgeData*,
                                          size_t count, cudaStreamCaptureMode mode) {
  ApiLock lock;
  UNWARP_TRY(check_nodes(graph, after, count));
  return begin(stream, graph, {after, count}, mode);
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* result) {
  ApiLock lock;
  Stream* stream;
  if (result) *result = nullptr;
  UNWARP_TRY(find_stream(handle, stream));
  const Ref<Capture> capture = stream->capture;
  if (!capture) return fail(cudaErrorIllegalState);
  if (capture->streams[0] != stream) return capture->refuse(cudaErrorStreamCaptureUnmatched);
  if (capture->mode != cudaStreamCaptureModeRelaxed && capture->thread != this_thread().id)
    return fail(cudaErrorStreamCaptureWrongThread);
  const Ref<Graph> graph = capture->graph;
  const bool was_joined = is_joined(*capture);
  end(capture);
  if (capture->is_invalid) return fail(cudaErrorStreamCaptureInvalidated);
  if (!was_joined) return fail(cudaErrorStreamCaptureUnjoined);
  if (result) *result = capture->makes_graph ? graph->give_to_program() : static_cast<Graph*>(graph);
  return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return cudaStreamGetCaptureInfo(stream, status);
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph,
                                     const cudaGraphNode_t** after, size_t* count) {
  ApiLock lock;
  Stream* stream;
  UNWARP_TRY(find_stream(handle, stream));
  if (capture_that_blocks(*stream)) return fail(cudaErrorStreamCaptureImplicit);
  const Capture* capture = stream->capture;
  if (!capture) return answer(status, cudaStreamCaptureStatusNone);
  if (capture->is_invalid) return answer(status, cudaStreamCaptureStatusInvalidated);
  if (id) *id = capture->id;
  if (graph) *graph = capture->graph;
  if (after) *after = stream->frontier.begin();
  if (count) *count = stream->frontier.size();
  return answer(status, cudaStreamCaptureStatusActive);
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t handle, cudaGraphNode_t* after, size_t count,
                                                unsigned flags) {
  ApiLock lock;
  Stream* stream;
  if (flags > cudaStreamSetCaptureDependencies) return fail(cudaErrorInvalidValue);
  UNWARP_TRY(use_stream(handle, stream));
  if (!stream->capture) return fail(cudaErrorIllegalState);
  UNWARP_TRY(check_nodes(stream->capture->graph, after, count));
  const List<Node*> given(after, count);  // which may be the frontier itself
  if (flags == cudaStreamSetCaptureDependencies) stream->frontier.clear();
  extend_frontier(*stream, given);
  return cudaSuccess;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  ApiLock lock;
  if (!mode || unsigned(*mode) > cudaStreamCaptureModeRelaxed) return fail(cudaErrorInvalidValue);
  const cudaStreamCaptureMode before = this_thread().capture_mode;
  this_thread().capture_mode = *mode;
  return answer(mode, before);
}
