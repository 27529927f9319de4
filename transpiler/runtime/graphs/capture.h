// Stream capture: while it lasts, commands become nodes of a graph. All of it needs ApiLock.
#pragma once

#include "queue/streams.h"

namespace unwarp {

using Graph = CUgraph_st;

struct Capture : Counted {
  // Fails a call that the capture does not allow, and the capture with it.
  cudaError_t refuse(cudaError_t error) {
    is_invalid = true;
    return fail(error);
  }

  Ref<Graph> graph;           // null once it has ended
  List<Ref<Stream>> streams;  // the first is where it began
  cudaStreamCaptureMode mode;
  uint64_t id, thread;
  bool makes_graph, is_invalid = false;
};

// Fails if the stream's capture is invalid, or if it is a legacy stream that would wait for a capture.
cudaError_t check_captures(Stream& stream);
// For a call such as cudaMalloc, which a capture cannot record. Its mode says on which threads that is an
// error.
cudaError_t check_unrecorded_call();
// For a call that waits for all of a device's streams.
cudaError_t check_no_capture(Device& device);

void capture_command(Stream& stream, Command* command);
// The stream, the event or both are part of a capture.
cudaError_t capture_wait(Stream& stream, Event& event);
void end_if_origin(Stream& stream);
void end_captures(Device& device);

}  // namespace unwarp
