// Streams, events and host functions keep CUDA's order, and commands own what they were given.
#include <sys/wait.h>
#include <unistd.h>

#include <mutex>

#include "check.h"
#include "gate.h"

__device__ int counter = 5;
struct State { int step; float scale; };

__global__ void append(int* log, int digit) { *log = *log * 10 + digit; }
__global__ void bump() { atomicAdd(&counter, 1); }
__global__ void advance(State now, State* next, int* out) {
  if (blockIdx.x == 0 && threadIdx.x == 0) next->step = now.step + 1;
  out[blockIdx.x * blockDim.x + threadIdx.x] = now.step;
}

struct LaunchesBeforeMain {
  int* log = managed<int>(1);
  LaunchesBeforeMain() { append<<<1, 1>>>(log, 4), finish(); }
} early;

void the_legacy_stream_waits_for_blocking_streams_only() {
  int *log = managed<int>(1), *apart = managed<int>(1), *free_log = managed<int>(1);
  cudaStream_t blocking = new_stream(), other = new_stream(), own = new_stream(cudaStreamNonBlocking);
  Gate gate(blocking);
  append<<<1, 1, 0, blocking>>>(log, 1);
  append<<<1, 1>>>(log, 2);
  append<<<1, 1, 0, other>>>(log, 3);
  append<<<1, 1, 0, cudaStreamPerThread>>>(apart, 0);
  cudaStreamDestroy(blocking);
  append<<<1, 1, 0, own>>>(free_log, 7);
  CHECK(cudaStreamSynchronize(own), cudaSuccess);
  CHECK(*free_log, 7);
  CHECK(cudaStreamQuery(0), cudaErrorNotReady);
  CHECK(cudaStreamQuery(other), cudaErrorNotReady);
  CHECK(cudaStreamQuery(cudaStreamPerThread), cudaErrorNotReady);
  CHECK(cudaGetLastError(), cudaSuccess);
  CHECK(*log, 0);
  gate.open();
  finish();
  CHECK(*log, 123);
  CHECK(cudaStreamQuery(blocking), cudaErrorInvalidResourceHandle);
  cudaGetLastError();
}

void an_event_stands_for_the_work_before_it() {
  int* log = managed<int>(1);
  cudaStream_t first = new_stream(), second = new_stream();
  cudaEvent_t start, end;
  float milliseconds = -1;
  cudaEventCreate(&start), cudaEventCreate(&end);
  cudaEventRecord(start, first);
  Gate gate(first);
  append<<<1, 1, 0, first>>>(log, 1);
  cudaEventRecord(end, first);
  cudaStreamWaitEvent(second, end);
  append<<<1, 1, 0, second>>>(log, 2);
  CHECK(cudaEventQuery(end), cudaErrorNotReady);
  CHECK(cudaEventElapsedTime(&milliseconds, start, end), cudaErrorNotReady);
  usleep(3000);
  gate.open();
  CHECK(cudaStreamSynchronize(second), cudaSuccess);
  CHECK(*log, 12);
  CHECK(cudaEventElapsedTime(&milliseconds, start, end), cudaSuccess);
  CHECK(milliseconds >= 3, true);
}

void commands_own_their_inputs() {
  State* state = managed<State>(1);
  int *out = managed<int>(64 * 32), *device, *pinned, pageable = 1;
  cudaMalloc(&device, 8), cudaMallocHost(&pinned, 4);
  cudaStream_t stream = new_stream();
  state->step = 7, *pinned = 1;
  void* arguments[] = {state, &state, &out};
  Gate gate(stream);
  cudaLaunchKernel((const void*)advance, dim3(64), dim3(32), arguments, 0, stream);
  cudaMemcpyAsync(device, &pageable, 4, cudaMemcpyHostToDevice, stream);
  cudaMemcpyAsync(device + 1, pinned, 4, cudaMemcpyHostToDevice, stream);
  state->step = 100, pageable = *pinned = 2;
  gate.open();
  int copied[2];
  cudaMemcpyAsync(copied, device, 8, cudaMemcpyDeviceToHost, stream);
  CHECK(copied[0], 1);
  CHECK(copied[1], 2);
  for (int i = 0; i < 64 * 32; i++) expect("out", i, out[i], 7);
  CHECK(state->step, 8);
}

void a_host_function_has_a_thread_of_its_own() {
  static std::mutex mutex;
  static cudaError_t refusal;
  mutex.lock();
  cudaLaunchHostFunc(0, [](void*) {
    std::lock_guard<std::mutex> lock(mutex);
    refusal = cudaStreamSynchronize(0);
  }, nullptr);
  mutex.unlock();
  finish();
  CHECK(refusal, cudaErrorNotPermitted);
}

void memory_is_freed_in_its_turn() {
  cudaStream_t stream = new_stream();
  int *memory, *next, *result = managed<int>(1);
  cudaMemPool_t pool;
  cudaMemPoolProps properties = {cudaMemAllocationTypePinned, cudaMemHandleTypeNone, {cudaMemLocationTypeDevice}};
  uint64_t used;
  CHECK(cudaMemPoolCreate(&pool, &properties), cudaSuccess);
  Gate gate(stream);
  cudaMallocAsync(&memory, 1000, pool, stream);
  cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used);
  CHECK(used, 1000);
  append<<<1, 1, 0, stream>>>(memory, 6);
  cudaMemcpyAsync(result, memory, 4, cudaMemcpyDefault, stream);
  CHECK(cudaFreeAsync(memory, stream), cudaSuccess);
  CHECK(cudaFreeAsync(memory, stream), cudaErrorInvalidValue);
  cudaMalloc(&next, 1000);
  CHECK(next != memory, true);
  cudaMallocAsync(&next, 1000, pool, cudaStreamPerThread);
  CHECK(cudaFree(next), cudaSuccess);  // which does not wait for the gate
  CHECK(cudaMemPoolDestroy(pool), cudaSuccess);
  gate.open();
  finish();
  CHECK(*result, 6);
  cudaGetLastError();
}

void a_fork_and_an_exit_leave_waiting_work() {
  new Gate(new_stream(cudaStreamNonBlocking));
  std::fflush(stdout);
  if (!fork()) std::exit(cudaDeviceSynchronize() == cudaErrorInitializationError ? 0 : 1);
  int status = -1;
  wait(&status);
  CHECK(status, 0);
}

void a_reset_restores_variables() {
  for (int run = 0, value; run < 2; run++) {
    bump<<<1, 32>>>();
    cudaMemcpyFromSymbol(&value, counter, sizeof value);
    CHECK(value, 37);
    cudaDeviceReset();
  }
}

int main() {
  alarm(120);
  CHECK(*early.log, 4);
  the_legacy_stream_waits_for_blocking_streams_only();
  an_event_stands_for_the_work_before_it();
  commands_own_their_inputs();
  a_host_function_has_a_thread_of_its_own();
  memory_is_freed_in_its_turn();
  a_reset_restores_variables();
  a_fork_and_an_exit_leave_waiting_work();
  return pass();
}
