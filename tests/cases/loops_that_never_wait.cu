// Loops that watch what other threads write, and still end by their own efforts. All of them run in lanes.
#include <cuda/atomic>
#include "check.h"

const int kThreads = 96, kSlots = 256, kEmpty = -1;

__global__ void retry(float* largest, double* sum, int* reloaded, int* by_object) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  int seen = __float_as_int(*largest);
  while (t > __int_as_float(seen)) {
    int before = seen;
    if ((seen = atomicCAS((int*)largest, before, __float_as_int(t))) == before) break;
  }
  double old = *sum, assumed;
  do {
    assumed = old;
    old = __longlong_as_double(atomicCAS((unsigned long long*)sum, __double_as_longlong(assumed),
                                         __double_as_longlong(assumed + t)));
  } while (assumed != old);
  int now;
  do now = *(volatile int*)reloaded;
  while (atomicCAS(reloaded, now, now + 2) != now);
  cuda::atomic_ref<int, cuda::thread_scope_device> counter(*by_object);
  for (int value = counter.load(); !counter.compare_exchange_weak(value, value + 3);) {}
}

struct Entry { int key, count; };
__global__ void insert(Entry* table) {
  int key = threadIdx.x % 40;
  for (int slot = key * 37 % 16;; slot = (slot + 1) % kSlots) {
    int found = atomicCAS(&table[slot].key, kEmpty, key);
    if (found == kEmpty || found == key) {
      atomicAdd(&table[slot].count, 1);
      return;
    }
  }
}

__global__ void take_work(int* next, int* done, int n, int chunk) {
  for (int first; (first = atomicAdd(next, chunk)) < n;)
    for (int i = first; i < min(first + chunk, n); i++) done[i]++;
  __shared__ int mine;
  while (true) {
    if (threadIdx.x == 0) mine = atomicAdd(next + 1, blockDim.x);
    __syncthreads();
    int i = mine + threadIdx.x;
    if (mine >= n) break;
    if (i < n) done[i]++;
    __syncthreads();
  }
}

__device__ int root(volatile int* parent, int node) {
  for (int above; (above = parent[node]) != node;) node = above;
  return node;
}
__global__ void unite(int* parent) {
  int a = root(parent, threadIdx.x), b = root(parent, (threadIdx.x + 3) % kThreads);
  while (a != b) {
    int high = max(a, b), low = min(a, b), old = atomicMin(&parent[high], low);
    a = old == high ? low : old, b = low;
  }
}

// The second child to arrive goes on to the parent.
struct Node { int parent, sum, arrivals; };
__global__ void climb(Node* nodes) {
  int node = 32 + threadIdx.x;
  nodes[node].sum = 1;
  while ((node = nodes[node].parent)) {
    __threadfence();
    if (atomicAdd(&nodes[node].arrivals, 1) == 0) return;
    nodes[node].sum = nodes[2 * node].sum + nodes[2 * node + 1].sum;
  }
}

__global__ void until_stable(int* levels) {
  __shared__ volatile bool changed;
  do {
    __syncthreads();
    changed = false;
    int below = threadIdx.x ? levels[threadIdx.x - 1] : 5;
    __syncthreads();
    if (levels[threadIdx.x] < below) levels[threadIdx.x] = below, changed = true;
    __syncthreads();
  } while (changed);
}

// Barriers stand between these loops and the stores that set their memory up.
__global__ void in_shared_memory(int* found) {
  __shared__ volatile int sorted[64];
  __shared__ int table[64], samples;
  int t = threadIdx.x, low = 0, slot = t % 40 * 7 % 16, taken = 0;
  sorted[t] = 2 * t, table[t] = kEmpty, samples = 0;
  __syncthreads();
  for (int high = 64; low < high;) {
    int middle = (low + high) / 2;
    if (sorted[middle] < 2 * t) low = middle + 1;
    else high = middle;
  }
  for (int key; (key = atomicCAS(&table[slot], kEmpty, t % 40)) != kEmpty && key != t % 40;) slot = (slot + 1) % 64;
  while (atomicAdd(&samples, 1) < 200) taken++;
  atomicAdd(found, (low == t) + taken + (table[slot] == t % 40));
}

__global__ void idle() {}

int main() {
  float* largest = managed<float>(1);
  double* sum = managed<double>(1);
  int *counters = managed<int>(5), *done = managed<int>(500), *parent = managed<int>(kThreads), *levels = managed<int>(40);
  Entry* table = managed<Entry>(kSlots);
  Node* nodes = managed<Node>(64);
  for (int i = 0; i < kSlots; i++) table[i].key = kEmpty;
  for (int i = 0; i < kThreads; i++) parent[i] = i;
  for (int i = 0; i < 64; i++) nodes[i].parent = i / 2;
  retry<<<2, kThreads / 2>>>(largest, sum, counters, counters + 1);
  insert<<<2, 80>>>(table);
  take_work<<<1, 64>>>(counters + 2, done, 500, 3);
  unite<<<1, kThreads>>>(parent);
  climb<<<1, 32>>>(nodes);
  until_stable<<<1, 40>>>(levels);
  in_shared_memory<<<1, 64>>>(counters + 4);
  idle<<<1, 1>>>();
  finish();
  expect("largest", 0, *largest, kThreads - 1);
  expect("sum", 0, *sum, kThreads * (kThreads - 1) / 2);
  expect("reloaded", 0, counters[0], 2 * kThreads);
  expect("by object", 0, counters[1], 3 * kThreads);
  for (int i = 0; i < kSlots; i++) expect("table", i, table[i].count, table[i].key == kEmpty ? 0 : 4);
  for (int i = 0; i < 500; i++) expect("done", i, done[i], 2);
  for (int i = 0, top; i < kThreads; i++) {
    for (top = i; parent[top] != top;) top = parent[top];
    expect("root", i, top, i % 3);
  }
  expect("in shared memory", 0, counters[4], 64 + 200 + 64);
  expect("climbed", 0, nodes[1].sum, 32);
  for (int i = 0; i < 40; i++) expect("levels", i, levels[i], 5);
  return pass();
}
