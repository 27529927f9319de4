// Launches, queued or not, and replays of graphs leave nothing behind, and the host gets only so far ahead.
#include <malloc.h>
#include <unistd.h>

#include "gate.h"

__global__ void count(int* total) { ++*total; }
__global__ void dawdle(int* has_begun) {
  atomicExch(has_begun, 1);
  for (const long long start = clock64(); clock64() - start < 150000000;) {}
}

void nothing_is_left_behind(cudaStream_t stream) {
  int *total = managed<int>(1), *memory;
  cudaEvent_t event;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaEventCreate(&event);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  count<<<1, 1, 0, stream>>>(total);
  cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&exec, graph);
  auto submit_batch = [&] {
    for (int round = 0; round < 500; round++) {
      count<<<1, 1>>>(total);
      cudaGraphLaunch(exec, stream);
      cudaMallocAsync(&memory, 64, stream), cudaFreeAsync(memory, stream);
    }
  };
  // One batch runs at once, and the next is queued whole.
  auto bytes_after = [&](int pairs) {
    while (pairs--) {
      submit_batch();
      Gate gate(stream);
      submit_batch();
      gate.open(), finish();
    }
    return double(mallinfo2().uordblks);
  };
  // The smallest leak is 32 bytes in each of 50,000 rounds. A late worker thread takes far less.
  const double before = bytes_after(1);
  CHECK(bytes_after(100) - before < 500000, true);
  CHECK(*total, 202000);
}

// What follows is queued behind a slow kernel, which has begun.
void fall_behind(cudaStream_t stream) {
  int* has_begun = managed<int>(1);
  Gate gate(stream);
  dawdle<<<1, 1, 0, stream>>>(has_begun);
  gate.open();
  while (!*(volatile int*)has_begun) usleep(100);
}

void a_full_queue_holds_the_host_back(cudaStream_t stream) {
  int* total = managed<int>(1);
  fall_behind(stream);
  for (int launches = 1; launches <= 10000; launches++) {
    count<<<1, 1, 0, stream>>>(total);
    CHECK(launches - *(volatile int*)total <= 4096, true);
  }
  finish();
}

void so_does_memory_that_waits_to_be_freed(cudaStream_t stream) {
  size_t before, now;
  void* memory;
  cudaMemGetInfo(&before, nullptr);
  fall_behind(stream);
  for (int round = 0; round < 2; round++) {
    CHECK(cudaMallocAsync(&memory, size_t(1025) << 20, stream) || cudaFreeAsync(memory, stream), 0);
    cudaMemGetInfo(&now, nullptr);
    CHECK(before - now < 256 << 20, true);
  }
  finish();
}

void but_not_a_queue_that_waits_for_the_host(cudaStream_t stream) {
  int* total = managed<int>(1);
  Gate gate(stream);
  for (int round = 0; round < 10000; round++) count<<<1, 1, 0, stream>>>(total);
  gate.open(), finish();
  CHECK(*total, 10000);
}

int main() {
  alarm(120);
  const cudaStream_t stream = new_stream();
  nothing_is_left_behind(stream);
  a_full_queue_holds_the_host_back(stream);
  so_does_memory_that_waits_to_be_freed(stream);
  but_not_a_queue_that_waits_for_the_host(stream);
  return pass();
}
