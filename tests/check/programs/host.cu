#include <algorithm>
#include <cstring>
#include <numeric>
#include <thread>

#include "buffers.h"

__device__ int variable;
__managed__ int shared_with_host;

__global__ void set(int* x, int value) { x[T] = value; }

__global__ void produce(int* x) { x[T] = 5; }                 // finds stream-race
__global__ void consume(const int* x, int* y) { y[T] = x[T]; }  // finds stream-race
__global__ void unwaited(int* x) { x[T] = 9; }                // finds host-race
__global__ void unwaited_variable() { shared_with_host = 1; }  // finds host-race
__global__ void before_copy(int* x) { x[T] = 3; }             // finds stream-race
__global__ void branch(int* x, int value) { x[T] = value; }   // finds stream-race
__global__ void before_free(int* x) { x[T] = 4; }             // finds stream-race
__global__ void move(const int* x, int* y) { y[T] = x[T]; }
__global__ void wait_for_host(volatile int* flag, int* x) {
  x[0] = 1;
  __threadfence_system();
  flag[0] = 1;
  while (!flag[1]) {}
  x[1] = x[2];
}

__global__ void take_turns(char* turn, int* x, char own) {
  for (int round = 0; round < 3; round++) {
    while (__atomic_load_n(turn, __ATOMIC_ACQUIRE) != own) {}
    x[0]++;
    __atomic_store_n(turn, !own, __ATOMIC_RELEASE);
  }
}

void mistakes_with_memory() {
  int *x = counting(), host[1024] = {};
  host[0] = x[0];                // finds device-memory-on-host
  memcpy(x, host, sizeof host);  // finds device-memory-on-host
  std::fill(x, x + 4, 1);        // finds device-memory-on-host
  std::vector<int>(x, x + 4);    // finds device-memory-on-host
  host[0] = memcmp(x, host, 4);  // finds device-memory-on-host
  variable = 1;                  // finds device-memory-on-host
  cudaMemcpy(host, x, sizeof host, cudaMemcpyHostToDevice);  // finds wrong-direction
  cudaMemcpy(host, x, 4, cudaMemcpyHostToHost);              // finds doubtful-direction
  cudaMemcpy(x + 1, host, sizeof host, cudaMemcpyHostToDevice);  // finds out-of-bounds
  cudaMemset(x, 0, 4097);                                    // finds out-of-bounds
  cudaMemset(host, 0, 4);  // finds invalid-pointer
  free(x);                 // finds invalid-free
  cudaFreeHost(x);         // finds invalid-free
  cudaFree(x + 1);         // finds invalid-free
  cudaFree(host);          // finds invalid-free
  cudaFree(x);
  cudaFree(x);  // finds invalid-free
  cudaMemcpy(host, x, 4, cudaMemcpyDeviceToHost);  // finds use-after-free
  cudaMallocManaged(&x, 8);
  x[2] = 1;  // finds out-of-bounds
  cudaFree(x);
  x[0] = 1;  // finds use-after-free
  cudaGetLastError();
}

void missing_waits(cudaStream_t a, cudaStream_t b) {
  int *x = zeros(), *y = zeros(), *managed, *pinned, host;
  produce<<<1, 32, 0, a>>>(x);
  consume<<<1, 32, 0, b>>>(x, y);
  cudaMallocManaged(&managed, 128);
  unwaited<<<1, 32, 0, a>>>(managed);
  cudaStreamSynchronize(b);
  host = managed[3];  // finds host-race
  host = std::accumulate(managed, managed + 4, 0);  // finds host-race
  unwaited_variable<<<1, 1>>>();
  host = shared_with_host;  // finds host-race
  cudaMallocHost(&pinned, 128);
  cudaMemcpyAsync(pinned, x, 128, cudaMemcpyDeviceToHost, a);  // finds host-race
  host = pinned[0];                                            // finds host-race
  cudaDeviceSynchronize();
  cudaMemcpyAsync(x, pinned, 128, cudaMemcpyHostToDevice, a);  // finds host-race
  pinned[0] = 1;                                               // finds host-race
  cudaDeviceSynchronize();
  cudaStream_t apart;
  cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking);
  before_copy<<<1, 32, 0, apart>>>(x);
  cudaMemcpy(&host, x, 4, cudaMemcpyDeviceToHost);  // finds stream-race
  cudaDeviceSynchronize();

  cudaMallocAsync(&y, 128, a);
  before_free<<<1, 32, 0, a>>>(y);
  cudaFreeAsync(y, b);  // finds stream-race

  cudaEvent_t fork, join;
  cudaEventCreate(&fork), cudaEventCreate(&join);
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal);
  cudaEventRecord(fork, a), cudaStreamWaitEvent(b, fork);
  branch<<<1, 32, 0, a>>>(x, 1);
  branch<<<1, 32, 0, b>>>(x, 2);
  cudaEventRecord(join, b), cudaStreamWaitEvent(a, join);
  set<<<1, 32, 0, a>>>(x, 3);
  cudaStreamEndCapture(a, &graph);
  cudaGraphInstantiate(&ready, graph, 0);
  cudaGraphLaunch(ready, a);
  cudaDeviceSynchronize();
}

void proper_waits(cudaStream_t a, cudaStream_t b) {
  int *x, *y = zeros();
  cudaMallocManaged(&x, 4096);
  cudaEvent_t event;
  cudaEventCreate(&event);
  set<<<1, 32, 0, a>>>(x, 1);
  set<<<1, 32, 0, b>>>(x + 32, 1);
  x[64] = 1;
  cudaEventRecord(event, a), cudaStreamWaitEvent(b, event);
  move<<<1, 64, 0, b>>>(x, y);
  set<<<1, 64>>>(x, 2);
  set<<<1, 64, 0, a>>>(x, 3);
  cudaEventRecord(event, a);
  while (cudaEventQuery(event) == cudaErrorNotReady) {}
  x[0]++;
  set<<<1, 64, 0, b>>>(x, 4);
  while (cudaStreamQuery(b)) {}
  x[0]++;
  set<<<1, 64, 0, b>>>(x, 5);
  std::thread([&] { cudaStreamSynchronize(0); }).join();
  x[0]++;
  set<<<1, 64, 0, a>>>(x, 6);
  cudaLaunchHostFunc(a, [](void* x) { ++*(int*)x; }, x);
  expect(x, 7);
  set<<<1, 64, 0, a>>>(x, 8);
  cudaFree(y);
  x[0]++;
  cudaMemset(x, 0, 4096);
  std::sort(x, x + 64);
  x[0]++;
  cudaMallocAsync(&y, 128, a);
  set<<<1, 32, 0, a>>>(y, 1);
  cudaFreeAsync(y, a);

  char* turn = zeros<char>();
  take_turns<<<1, 1, 0, a>>>(turn, x, 1);
  take_turns<<<1, 1, 0, b>>>(turn, x, 0);
  cudaDeviceSynchronize();

  volatile int* flag;
  cudaMallocHost((void**)&flag, 8);
  flag[0] = flag[1] = 0;
  wait_for_host<<<1, 1, 0, a>>>(flag, x);
  while (!flag[0]) {}
  x[2] = x[0];
  flag[1] = 1;
  cudaDeviceSynchronize();
}

int main() {
  cudaStream_t a, b;
  cudaStreamCreate(&a), cudaStreamCreate(&b);
  mistakes_with_memory();
  missing_waits(a, b);
  proper_waits(a, b);

  int* x = zeros();
  if (cudaSetDevice(99) == cudaSuccess) puts("a device too many");
  set<<<1, 4096>>>(x, 1);
  if (cudaGetLastError() == cudaSuccess) puts("a block too large");
  set<<<1, 2048>>>(x, 1);                      // finds ignored-error
  cudaError_t status = cudaSetDevice(98);      // finds ignored-error
  status = cudaSetDevice(97);
  if (!status) puts("a device too many");
  cudaError_t unread = cudaMalloc(&x, ~0ul);  // finds ignored-error
}
