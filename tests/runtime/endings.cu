// Ways to end or to fork with work in flight. Each is tried in a process of its own, which must exit with 7.
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "gate.h"

__global__ void count(int* total) { atomicAdd(total, 1); }
__global__ void wait_for(volatile int* flag) {
  while (!*flag) {}
}

int status_of(void (*body)()) {
  const int child = fork();
  if (!child) alarm(60), body(), exit(7);
  int status;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

void launch_for_ever(int device) {
  int* total = managed<int>(1);
  std::thread([=] {
    for (cudaSetDevice(device);;) count<<<64, 256, 0, cudaStreamPerThread>>>(total);
  }).detach();
  while (!*(volatile int*)total) usleep(1000);
}

void during_a_graph_that_never_ends() {
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphExec_t exec;
  cudaGraphNodeParams loop = {cudaGraphNodeTypeConditional};
  cudaGraphCreate(&graph, 0);
  cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1, cudaGraphCondAssignDefault);
  loop.conditional.type = cudaGraphCondTypeWhile, loop.conditional.size = 1;
  CHECK(cudaGraphAddNode(&node, graph, nullptr, 0, &loop) || cudaGraphInstantiate(&exec, graph), 0);
  CHECK(cudaGraphLaunch(exec, 0), cudaSuccess);
}

void while_another_thread_launches() { launch_for_ever(0); }

void while_another_thread_waits_for_a_kernel() {
  wait_for<<<2, 2>>>(managed<int>(1));
  std::thread(cudaDeviceSynchronize).detach();
}

void from_a_host_function() {
  cudaLaunchHostFunc(0, [](void*) { exit(7); }, nullptr);
  count<<<1, 1>>>(managed<int>(1));
  for (;;) pause();
}

void in_forks_while_another_thread_launches() {
  launch_for_ever(1);
  for (int round = 0; round < 20; round++)
    CHECK(status_of([] {
      int* total = managed<int>(1);
      count<<<64, 256>>>(total), finish();
      CHECK(*total, 64 * 256);
    }), 7);
}

int main() {
  CHECK(status_of(during_a_graph_that_never_ends), 7);
  CHECK(status_of(while_another_thread_launches), 7);
  CHECK(status_of(while_another_thread_waits_for_a_kernel), 7);
  CHECK(status_of(from_a_host_function), 7);
  CHECK(status_of(in_forks_while_another_thread_launches), 7);
  return pass();
}
