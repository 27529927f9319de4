// Three devices: their own variables and faults, peer copies, NCCL and NVML; then other processes.
#include <nccl.h>
#include <nvml.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gate.h"

#define OK(call) CHECK(call, 0)
constexpr int kDevices = 3, kCount = 200003;

__device__ int own = 10;
__global__ void add(int amount) { own += amount; }
__global__ void fill(int* values, int base) {
  for (int i = threadIdx.x; i < kCount; i += blockDim.x) values[i] = base + i;
}
__global__ void meet(int* arrived, int* out) {
  for (int round = 1; round <= 3; round++) {
    own++;
    atomicAdd(arrived, 1);
    while (*(volatile int*)arrived < round * kDevices) {}
  }
  *out = own;
}
__global__ void fail() { __trap(); }

template <class Work> void on_each(Work work) {
  for (int device = 0; device < kDevices; device++) cudaSetDevice(device), work(device);
}

void each_device_has_its_own_state() {
  int *out = managed<int>(kDevices + 1), value, *address;
  on_each([](int device) { add<<<1, 1>>>(device); });
  on_each([&](int device) { meet<<<1, 1>>>(out + kDevices, out + device); });
  on_each([&](int device) { finish(), CHECK(out[device], 13 + device); });
  cudaGetSymbolAddress((void**)&address, own);
  OK(cudaMemcpyPeer(address, 0, address, 1, 4));
  fail<<<1, 1>>>();
  CHECK(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
  cudaDeviceReset();
  on_each([&](int device) {
    OK(cudaMemcpyFromSymbol(&value, own, 4));
    CHECK(value, device == 2 ? 10 : 14);
  });
  OK(cudaDeviceEnablePeerAccess(0, 0));
  CHECK(cudaDeviceEnablePeerAccess(0, 0), cudaErrorPeerAccessAlreadyEnabled);
  CHECK(cudaSetDevice(kDevices), cudaErrorInvalidDevice);
  cudaStream_t foreign = new_stream();
  cudaSetDevice(0);
  add<<<1, 1, 0, foreign>>>(1);
  CHECK(cudaGetLastError(), cudaErrorInvalidResourceHandle);
}

void one_thread_drives_all_ranks() {
  ncclComm_t comms[kDevices];
  int *in[kDevices], *out[kDevices];
  OK(ncclCommInitAll(comms, kDevices, nullptr));
  on_each([&](int d) { in[d] = managed<int>(kCount), out[d] = managed<int>(kDevices * kCount); });
  auto check = [&](auto call, int count, auto want) {
    on_each([&](int d) { fill<<<1, 64>>>(in[d], 1000 * d); });
    ncclGroupStart();
    on_each([&](int d) { OK(call(d, comms[d])); });
    OK(ncclGroupEnd());
    on_each([&](int d) {
      finish();
      for (int i = 0; i < count; i++) expect("NCCL", i, out[d][i], want(d, i));
    });
  };
  check([&](int d, auto c) { return ncclAllReduce(in[d], out[d], kCount, ncclInt, ncclSum, c, 0); },
        kCount, [](int, int i) { return 3000 + 3 * i; });
  check([&](int d, auto c) { return ncclReduce(in[d], out[d], 9, ncclInt, ncclMax, 1, c, 0); },
        9, [](int d, int i) { return d == 1 ? 2000 + i : 3000 + 3 * i; });
  check([&](int d, auto c) { return ncclReduceScatter(in[d], out[d], 9, ncclInt, ncclAvg, c, 0); },
        9, [](int d, int i) { return 1000 + 9 * d + i; });
  check([&](int d, auto c) { return ncclAllGather(in[d], out[d], kCount, ncclInt, c, 0); },
        kDevices * kCount, [](int, int i) { return i / kCount * 1000 + i % kCount; });
  check([&](int d, auto c) { return ncclBroadcast(in[d], out[d], kCount, ncclInt, 2, c, 0); },
        kCount, [](int, int i) { return 2000 + i; });
  check([&](int d, auto c) {
    OK(ncclSend(in[d], kCount, ncclInt, (d + 1) % kDevices, c, 0));
    return ncclRecv(out[d], kCount, ncclInt, (d + 2) % kDevices, c, 0);
  }, kCount, [](int d, int i) { return (d + 2) % kDevices * 1000 + i; });
  check([&](int d, auto c) {
    ncclRedOp_t scaled;
    OK(ncclRedOpCreatePreMulSum(&scaled, &d, ncclInt, ncclScalarHostImmediate, c));
    OK(ncclReduceScatter(in[d], out[d], 9, ncclInt, scaled, c, 0));
    return ncclRedOpDestroy(scaled, c);
  }, 9, [](int d, int i) { return 5000 + 3 * (9 * d + i); });
  CHECK(ncclSend(in[0], 1, ncclInt, kDevices, comms[0], 0), ncclInvalidArgument);
  OK(ncclCommDestroy(comms[0]));
  CHECK(ncclSend(in[0], 1, ncclInt, 1, comms[0], 0), ncclInvalidArgument);
  CHECK(ncclCommDestroy(comms[0]), ncclInvalidArgument);
}

void freed_memory_outlasts_the_work_of_other_devices() {
  cudaSetDevice(1);
  int *source = managed<int>(1), *result = managed<int>(1);
  *source = 6;
  cudaSetDevice(0);
  Gate gate(0);
  cudaMemcpyAsync(result, source, 4, cudaMemcpyDefault);
  cudaSetDevice(1);
  OK(cudaFree(source));
  CHECK(cudaFree(source), cudaErrorInvalidValue);
  managed<int>(1);
  gate.open();
  on_each([](int) { finish(); });
  CHECK(*result, 6);
}

void nvml_knows_the_devices() {
  unsigned count;
  nvmlDevice_t device, same;
  char place[16];
  CHECK(nvmlDeviceGetCount(&count), NVML_ERROR_UNINITIALIZED);
  OK(nvmlInit());
  OK(nvmlDeviceGetCount(&count));
  CHECK(count, kDevices);
  OK(nvmlDeviceGetHandleByIndex(2, &device));
  OK(cudaDeviceGetPCIBusId(place, sizeof place, 2));
  OK(nvmlDeviceGetHandleByPciBusId(place, &same));
  CHECK(same == device, true);
}

// The child fills the parent's memory. NCCL's calls also keep the two in step.
void two_processes_share() {
  struct Board { ncclUniqueId id; cudaIpcMemHandle_t memory[2]; cudaIpcEventHandle_t event; };
  auto* board = (Board*)mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  OK(ncclGetUniqueId(&board->id));
  const int rank = fork() == 0;
  ncclComm_t comm;
  cudaEvent_t event;
  int *memory[2], *sum = managed<int>(1), value;
  for (int i = 0; i < 2 && !rank; i++) {
    cudaMalloc(memory + i, i ? 4 * kCount : 4), cudaMemset(memory[i], 1, 4);
    OK(cudaIpcGetMemHandle(board->memory + i, memory[i]));
  }
  if (!rank) cudaEventCreate(&event, cudaEventInterprocess | cudaEventDisableTiming);
  if (!rank) OK(cudaIpcGetEventHandle(&board->event, event));
  OK(ncclCommInitRank(&comm, 2, board->id, rank));
  ncclComm_t reversed;
  OK(ncclCommSplit(comm, 0, -rank, &reversed, nullptr));
  OK(ncclCommUserRank(reversed, &value));
  CHECK(value, 1 - rank);
  if (rank) {
    for (int i = 0; i < 2; i++) OK(cudaIpcOpenMemHandle((void**)memory + i, board->memory[i], 1));
    OK(cudaIpcOpenEventHandle(&event, board->event));
    cudaStream_t stream = new_stream(cudaStreamNonBlocking);
    cudaLaunchHostFunc(stream, [](void*) { usleep(100000); }, nullptr);
    fill<<<1, 64, 0, stream>>>(memory[1], 5);
    cudaMemcpyAsync(memory[1], memory[0], 4, cudaMemcpyDeviceToDevice, stream);
    cudaEventRecord(event, stream);
  }
  *sum = 20 + rank;
  OK(ncclAllReduce(sum, sum, 1, ncclInt, ncclSum, comm, 0));
  OK(cudaStreamSynchronize(0));
  CHECK(*sum, 41);
  if (rank) finish(), OK(cudaIpcCloseMemHandle(memory[1])), exit(0);
  cudaStreamWaitEvent(0, event);
  for (int i : {0, kCount - 1}) {
    cudaMemcpy(&value, memory[1] + i, 4, cudaMemcpyDeviceToHost);
    CHECK(value, i ? 5 + i : 0x01010101);
  }
  wait(&value);
  OK(value);
  OK(cudaFree(memory[1]));

  ncclResult_t failure;
  OK(ncclRecv(sum, 1, ncclInt, 1, comm, 0));
  finish();
  ncclCommGetAsyncError(comm, &failure);
  CHECK(failure, ncclRemoteError);
}

int main() {
  two_processes_share();
  each_device_has_its_own_state();
  one_thread_drives_all_ranks();
  freed_memory_outlasts_the_work_of_other_devices();
  nvml_knows_the_devices();
  return pass();
}
