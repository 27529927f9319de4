// Graphs: captured across streams, built by hand, nested, updated, with conditions and with memory.
#include <unistd.h>

#include "gate.h"

__global__ void append(int* log, int digit) { *log = *log * 10 + digit; }
__global__ void count_down(int* left, cudaGraphConditionalHandle handle) {
  cudaGraphSetConditional(handle, --*left > 0);
}

int* history;
cudaStream_t stream;

int replay(cudaGraphExec_t exec) {
  *history = 0;
  CHECK(cudaGraphLaunch(exec, stream), cudaSuccess);
  CHECK(cudaStreamSynchronize(stream), cudaSuccess);
  return *history;
}

cudaGraphExec_t instantiate(cudaGraph_t graph, int flags = 0) {
  cudaGraphExec_t exec;
  CHECK(cudaGraphInstantiate(&exec, graph, flags), cudaSuccess);
  return exec;
}

template <class Work> cudaGraph_t capture(Work work, cudaError_t outcome = cudaSuccess) {
  cudaGraph_t graph;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  work();
  CHECK(cudaStreamEndCapture(stream, &graph), outcome);
  cudaGetLastError();
  return graph;
}

cudaGraphNode_t add_append(cudaGraph_t graph, int digit, cudaGraphNode_t after = nullptr) {
  void* arguments[] = {&history, &digit};
  cudaKernelNodeParams parameters = {(void*)append, dim3(1), dim3(1), 0, arguments};
  cudaGraphNode_t node;
  CHECK(cudaGraphAddKernelNode(&node, graph, &after, after != nullptr, &parameters), cudaSuccess);
  return node;
}

void captures_follow_events() {
  cudaStream_t side = new_stream();
  cudaEvent_t event;
  cudaEventCreate(&event);
  auto fork = [&] {
    append<<<1, 1, 0, stream>>>(history, 1);
    cudaEventRecord(event, stream), cudaStreamWaitEvent(side, event);
    cudaLaunchHostFunc(side, [](void*) { *history = *history * 10 + 2; }, nullptr);
  };
  cudaGraph_t graph = capture([&] {
    fork();
    cudaEventRecord(event, side), cudaStreamWaitEvent(stream, event);
    append<<<1, 1, 0, stream>>>(history, 3);
  });
  size_t count;
  cudaGraphGetNodes(graph, nullptr, &count);
  CHECK(count, 3);
  CHECK(*history, 0);
  cudaGraphExec_t exec = instantiate(graph);
  cudaGraphDestroy(graph);
  CHECK(replay(exec), 123);
  CHECK(replay(exec), 123);
  capture(fork, cudaErrorStreamCaptureUnjoined);
}

void captures_refuse_what_they_cannot_record() {
  const cudaError_t spoilt = cudaErrorStreamCaptureInvalidated, refused = cudaErrorStreamCaptureUnsupported;
  int* memory;
  capture([&] { CHECK(cudaStreamSynchronize(stream), refused); }, spoilt);
  capture([&] { CHECK(cudaDeviceSynchronize(), refused); }, spoilt);
  capture([&] { CHECK(cudaMalloc(&memory, 4), refused); }, spoilt);
  capture([&] { CHECK(cudaMemset(history, 0, 4), cudaErrorStreamCaptureImplicit); }, spoilt);
  CHECK(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal), refused);
  CHECK(replay(instantiate(capture([] { append<<<1, 1, 0, stream>>>(history, 9); }))), 9);
}

void edges_decide_the_order() {
  cudaGraph_t graph, outer;
  cudaGraphExec_t exec;
  cudaGraphCreate(&graph, 0), cudaGraphCreate(&outer, 0);
  cudaGraphNode_t late = add_append(graph, 2), soon = add_append(graph, 1), child;
  CHECK(cudaGraphAddDependencies(graph, &soon, &late, 1), cudaSuccess);
  CHECK(cudaGraphAddDependencies(graph, &soon, &late, 1), cudaErrorInvalidValue);
  CHECK(cudaGraphAddDependencies(graph, &late, &soon, 1), cudaSuccess);
  cudaGraphInstantiateParams outcome = {};
  CHECK(cudaGraphInstantiateWithParams(&exec, graph, &outcome), cudaErrorInvalidValue);
  CHECK(outcome.result_out, cudaGraphInstantiateInvalidStructure);
  CHECK(cudaGraphRemoveDependencies(graph, &late, &soon, 1), cudaSuccess);
  cudaGraphNode_t first = add_append(outer, 5);
  CHECK(cudaGraphAddChildGraphNode(&child, outer, &first, 1, graph), cudaSuccess);
  add_append(outer, 6, child);
  cudaGraphDestroy(graph);
  CHECK(cudaGraphDestroy(graph), cudaErrorInvalidValue);
  CHECK(replay(exec = instantiate(outer)), 5126);
  CHECK(cudaGraphNodeSetEnabled(exec, first, 0), cudaSuccess);
  CHECK(replay(exec), 126);
  cudaGraphExecDestroy(exec);
  CHECK(cudaGraphLaunch(exec, stream), cudaErrorInvalidValue);
}

void updates_leave_earlier_launches_alone() {
  auto digit = [](int value) { return capture([=] { append<<<1, 1, 0, stream>>>(history, value); }); };
  cudaGraph_t one = digit(1), two = digit(2), longer = digit(3);
  add_append(longer, 4);
  cudaGraphExec_t exec = instantiate(one);
  cudaGraphExecUpdateResultInfo info;
  cudaGraphNode_t node;
  cudaKernelNodeParams parameters;
  size_t count = 1;
  cudaGraphGetNodes(one, &node, &count);
  *history = 0;
  Gate gate(stream);
  cudaGraphLaunch(exec, stream);
  CHECK(cudaGraphExecUpdate(exec, two, &info), cudaSuccess);
  cudaGraphLaunch(exec, stream);
  CHECK(cudaGraphExecUpdate(exec, longer, &info), cudaErrorGraphExecUpdateFailure);
  CHECK(info.result, cudaGraphExecUpdateErrorTopologyChanged);
  CHECK(cudaGraphKernelNodeGetParams(node, &parameters), cudaSuccess);
  for (int value : {3, 4}) {
    *(int*)parameters.kernelParams[1] = value;
    CHECK(cudaGraphKernelNodeSetParams(node, &parameters), cudaSuccess);
    CHECK(cudaGraphExecKernelNodeSetParams(exec, node, &parameters), cudaSuccess);
    cudaGraphLaunch(exec, stream);
  }
  cudaGraphExecDestroy(exec);
  gate.open();
  finish();
  CHECK(*history, 1234);
}

void a_loop_runs_until_its_kernel_says() {
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphNodeParams loop = {cudaGraphNodeTypeConditional};
  int *left = managed<int>(1), version;
  CHECK(!cudaDriverGetVersion(&version) && version >= 12030, true);  // as programs ask first
  cudaGraphCreate(&graph, 0);
  cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1, cudaGraphCondAssignDefault);
  loop.conditional.type = cudaGraphCondTypeWhile, loop.conditional.size = 1;
  CHECK(cudaGraphAddNode(&node, graph, nullptr, 0, &loop), cudaSuccess);
  cudaGraph_t body = loop.conditional.phGraph_out[0];
  cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal);
  append<<<1, 1, 0, stream>>>(history, 7);
  count_down<<<1, 1, 0, stream>>>(left, loop.conditional.handle);
  CHECK(cudaStreamEndCapture(stream, nullptr), cudaSuccess);
  cudaGraphExec_t exec = instantiate(graph);
  *left = 3;
  CHECK(replay(exec), 777);
  *left = 2;
  CHECK(replay(exec), 77);
}

void memory_lives_from_its_node_to_its_free() {
  int* memory;
  cudaGraph_t graph = capture([&] {
    cudaMallocAsync(&memory, 4, stream);
    cudaMemsetAsync(memory, 0, 4, stream);
    append<<<1, 1, 0, stream>>>(memory, 8);
    cudaMemcpyAsync(history, memory, 4, cudaMemcpyDefault, stream);
  });
  cudaGraphExec_t exec = instantiate(graph);
  CHECK(replay(exec), 8);
  CHECK(cudaGraphLaunch(exec, stream), cudaErrorInvalidValue);
  CHECK(cudaFree(memory), cudaSuccess);
  CHECK(replay(exec), 8);
  cudaGraphExecDestroy(exec);
  CHECK(replay(instantiate(graph, cudaGraphInstantiateFlagAutoFreeOnLaunch)), 8);
}

void memory_that_is_surely_free_is_used_again() {
  int *rounds[3], *beside;
  cudaStream_t side = new_stream();
  cudaEvent_t event;
  cudaEventCreate(&event);
  cudaGraph_t graph = capture([&] {
    cudaEventRecord(event, stream), cudaStreamWaitEvent(side, event);
    for (int*& memory : rounds) {
      cudaMallocAsync(&memory, 4, stream);
      cudaMemcpyAsync(memory, history, 4, cudaMemcpyDefault, stream);
      append<<<1, 1, 0, stream>>>(memory, 5);
      cudaMemcpyAsync(history, memory, 4, cudaMemcpyDefault, stream);
      CHECK(cudaFreeAsync(memory, stream), cudaSuccess);
    }
    cudaMallocAsync(&beside, 4, side), cudaFreeAsync(beside, side);
    cudaEventRecord(event, side), cudaStreamWaitEvent(stream, event);
  });
  cudaGraphNode_t node;
  CHECK(rounds[0] == rounds[2] && beside != rounds[0], true);
  CHECK(cudaGraphAddMemFreeNode(&node, graph, nullptr, 0, beside), cudaErrorInvalidValue);
  cudaGraphExec_t exec = instantiate(graph);
  CHECK(replay(exec), 555);
  CHECK(replay(exec), 555);
}

void a_user_object_lasts_until_its_launch_is_done() {
  static sem_t destroyed;
  sem_init(&destroyed, 0, 0);
  cudaUserObject_t object;
  cudaGraph_t graph = capture([] { cudaLaunchHostFunc(stream, [](void*) { *history = 4; }, nullptr); });
  CHECK(cudaUserObjectCreate(&object, nullptr, [](void*) { *history *= 2, sem_post(&destroyed); }, 1, 1), 0);
  CHECK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove), cudaSuccess);
  cudaGraphExec_t exec = instantiate(graph);
  Gate gate(stream);
  cudaGraphLaunch(exec, stream), cudaGraphExecDestroy(exec), cudaGraphDestroy(graph);
  gate.open();
  sem_wait(&destroyed);
  CHECK(*history, 8);
}

int main() {
  alarm(120);
  history = managed<int>(1), stream = new_stream();
  captures_follow_events();
  captures_refuse_what_they_cannot_record();
  edges_decide_the_order();
  updates_leave_earlier_launches_alone();
  a_loop_runs_until_its_kernel_says();
  memory_lives_from_its_node_to_its_free();
  memory_that_is_surely_free_is_used_again();
  a_user_object_lasts_until_its_launch_is_done();
  return pass();
}
