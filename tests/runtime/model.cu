// Random programs of streams, events, host functions, copies and graphs, on several host threads.
//
// Each thread has its own cells, and changes them in ways that do not commute. It tracks which change each
// stream is sure to come after under CUDA's rules, and adds an event only where those rules fall short. So the
// cells must end as they would if each step ran at once.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <random>
#include <thread>

#include "gate.h"

constexpr int kCells = 6, kLegacy = 0, kFirstNonBlocking = 4, kStreams = 6;
using Versions = std::array<int, kCells>;

__host__ __device__ unsigned stir(unsigned value, unsigned salt) { return value * 31 + salt; }
__global__ void stir_cell(unsigned* cell, unsigned salt) { *cell = stir(*cell, salt); }

struct Step {
  enum { Kernel, Host, Copy, Fill } kind;
  int cell, source;
  unsigned salt;
  unsigned* cells;

  void apply(unsigned* to) const {
    to[cell] = kind == Copy ? to[source] : kind == Fill ? salt * 0x01010101 : stir(to[cell], salt);
  }

  void enqueue(cudaStream_t stream) {
    auto on_host = [](void* step) {
      usleep(static_cast<Step*>(step)->salt);
      static_cast<Step*>(step)->apply(static_cast<Step*>(step)->cells);
    };
    if (kind == Kernel) stir_cell<<<1, 1, 0, stream>>>(cells + cell, salt);
    if (kind == Host) cudaLaunchHostFunc(stream, on_host, this);
    if (kind == Copy) cudaMemcpyAsync(cells + cell, cells + source, 4, cudaMemcpyDefault, stream);
    if (kind == Fill) cudaMemsetAsync(cells + cell, salt, 4, stream);
  }
};

class Program {
 public:
  explicit Program(int seed) : random_(seed), seed_(seed) {
    for (int s = 2; s < kStreams; s++) streams_[s] = new_stream(s >= kFirstNonBlocking);
    cudaEventCreate(&event_);
    steps_.reserve(10000);
  }

  void run(int length) {
    while (length--) {
      const int s = pick(kStreams), choice = pick(20);
      if (choice < 13) add_step(s);
      else if (choice < 15) wait_for_stream(s, pick(kStreams));
      else if (choice < 17) look(s);
      else if (choice < 18) capture();
      else if (graph_) launch(s);
      CHECK(cudaGetLastError(), cudaSuccess);
    }
    for (int s = 0; s < kStreams; s++) look(s);
    CHECK(host_ == latest_, true);
  }

 private:
  int pick(int count) { return random_() % count; }

  static void join(Versions& into, const Versions& other) {
    for (int c = 0; c < kCells; c++) into[c] = std::max(into[c], other[c]);
  }

  // What any new work in the stream comes after.
  Versions& enter(int s) {
    join(after_[s], host_);
    for (int other = 0; other < kFirstNonBlocking && s < kFirstNonBlocking; other++)
      if (s == kLegacy || other == kLegacy) join(after_[s], after_[other]);
    return after_[s];
  }

  void wait_for_stream(int s, int other) {
    cudaEventRecord(event_, streams_[other]);
    const Versions recorded = enter(other);
    cudaStreamWaitEvent(streams_[s], event_);
    join(enter(s), recorded);
  }

  void claim(int s, int cell) {
    if (enter(s)[cell] < latest_[cell]) wait_for_stream(s, owner_[cell]);
  }

  void note(int s, const Step& step) {
    for (int cell : {step.cell, step.source}) after_[s][cell] = ++latest_[cell], owner_[cell] = s;
    step.apply(model_);
  }

  // Among `count` cells from `first`.
  Step& new_step(int first, int count) {
    const auto kind = decltype(Step::kind)(std::max(pick(7) - 3, 0));
    const int cell = first + pick(count);
    steps_.push_back({kind, cell, kind == Step::Copy ? first + pick(count) : cell, unsigned(pick(200)), cells_});
    return steps_.back();
  }

  void add_step(int s) {
    Step& step = new_step(0, kCells);
    claim(s, step.cell), claim(s, step.source);
    step.enqueue(streams_[s]);
    note(s, step);
  }

  void look(int s) {
    const int way = pick(3);
    if (way) cudaEventRecord(event_, streams_[s]), enter(s);
    if (way == 0) cudaStreamSynchronize(streams_[s]);
    if (way == 1) cudaEventSynchronize(event_);
    while (way == 2 && cudaEventQuery(event_) == cudaErrorNotReady) usleep(20);
    join(host_, after_[s]);
    for (int c = 0; c < kCells; c++)
      if (host_[c] == latest_[c]) expect("seed", seed_, cells_[c], model_[c]);
  }

  // Two branches, on half of the cells each, between steps on any.
  void capture() {
    const cudaStream_t first = streams_[kFirstNonBlocking], second = streams_[kFirstNonBlocking + 1];
    auto add = [&](cudaStream_t stream, int from, int count) {
      for (int left = pick(3); left--;) captured_.push_back(&new_step(from, count)), captured_.back()->enqueue(stream);
    };
    cudaGraph_t graph;
    captured_.clear();
    cudaStreamBeginCapture(first, cudaStreamCaptureModeThreadLocal);
    add(first, 0, kCells);
    cudaEventRecord(event_, first), cudaStreamWaitEvent(second, event_);
    add(first, 0, kCells / 2), add(second, kCells / 2, kCells / 2);
    cudaEventRecord(event_, second), cudaStreamWaitEvent(first, event_);
    add(first, 0, kCells);
    cudaStreamEndCapture(first, &graph);
    cudaGraphExecUpdateResultInfo info;
    if (graph_ && cudaGraphExecUpdate(graph_, graph, &info)) cudaGetLastError(), cudaGraphExecDestroy(graph_), graph_ = 0;
    if (!graph_) cudaGraphInstantiate(&graph_, graph);
    cudaGraphDestroy(graph);
  }

  void launch(int s) {
    for (const Step* step : captured_) claim(s, step->cell), claim(s, step->source);
    cudaGraphLaunch(graph_, streams_[s]);
    for (const Step* step : captured_) note(s, *step);
  }

  std::mt19937 random_;
  const int seed_;
  cudaStream_t streams_[kStreams] = {cudaStreamLegacy, cudaStreamPerThread};
  cudaEvent_t event_;
  cudaGraphExec_t graph_ = nullptr;
  unsigned *cells_ = managed<unsigned>(kCells), model_[kCells] = {};
  Versions latest_ = {}, host_ = {}, owner_ = {}, after_[kStreams] = {};
  std::vector<Step> steps_;
  std::vector<Step*> captured_;
};

int main(int, char** words) {
  int devices;
  cudaGetDeviceCount(&devices);
  for (int seed = 0; seed < atoi(words[1]); seed++) {
    std::vector<std::thread> threads;
    for (int t = 0; t <= seed % 3; t++)
      threads.emplace_back([=] { cudaSetDevice(t % devices), Program(3 * seed + t).run(300); });
    for (std::thread& thread : threads) thread.join();
  }
  return pass();
}
