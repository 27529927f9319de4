// A table of inline PTX statements, each beside its value in plain C++. The device runs the first and the host
// the second, on every triple of inputs. A case defines `statements`, and calls `check_statements`.
#pragma once
#include <cstdint>

#include "check.h"

#pragma clang diagnostic ignored "-Wshift-op-parentheses"

typedef uint32_t u32;
typedef uint64_t u64;

struct Result {
  u64 bits;
  int line;
};

template <class To, class From> __host__ __device__ To same_bits(From from) {
  To to = 0;
  memcpy(&to, &from, sizeof from < sizeof to ? sizeof from : sizeof to);
  return to;
}

template <class T> __host__ __device__ Result result(T value, int line) {
  return {value != value ? ~0ull : same_bits<u64>(value), line};
}

#ifdef __CUDA_ARCH__
#define SAME(T, constraint, want, text, ...)       \
  {                                                \
    T got;                                         \
    asm(text : "=" constraint(got) : __VA_ARGS__); \
    *out++ = result(got, __LINE__);                \
  }
#else
#define SAME(T, constraint, want, ...) *out++ = result<T>(want, __LINE__);
#endif
#define SHORT(...) SAME(uint16_t, "h", __VA_ARGS__)
#define WORD(...) SAME(u32, "r", __VA_ARGS__)
#define LONG(...) SAME(u64, "l", __VA_ARGS__)
#define FLOAT(...) SAME(float, "f", __VA_ARGS__)
#define DOUBLE(...) SAME(double, "d", __VA_ARGS__)

constexpr int kMostStatements = 128;
__host__ __device__ void statements(u32 a, u32 b, u32 c, Result* out);

__global__ void run_statements(const uint3* inputs, Result* results) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  statements(inputs[i].x, inputs[i].y, inputs[i].z, results + i * kMostStatements);
}

// Every pair of `edges`, then random words.
inline int check_statements(std::vector<u32> edges) {
  const size_t count = 4096, n = edges.size();
  uint3* inputs = managed<uint3>(count);
  Result *got = managed<Result>(count * kMostStatements), want[kMostStatements] = {};
  u64 state = 1;
  auto random = [&] { return u32((state = state * 6364136223846793005 + 1442695040888963407) >> 32); };
  for (size_t i = 0; i < count; i++)
    inputs[i] = i < n * n ? uint3{edges[i / n], edges[i % n], edges[random() % n]} : uint3{random(), random(), random()};
  run_statements<<<count / 64, 64>>>(inputs, got);
  finish();
  int failures = 0;
  bool failed[kMostStatements] = {};
  for (size_t i = 0; i < count; i++) {
    statements(inputs[i].x, inputs[i].y, inputs[i].z, want);
    for (int k = 0; k < kMostStatements; k++) {
      if (got[i * kMostStatements + k].bits == want[k].bits || failed[k]) continue;
      std::printf("FAIL line %d on %08x %08x %08x: got %lx, want %lx\n", want[k].line, inputs[i].x, inputs[i].y,
                  inputs[i].z, got[i * kMostStatements + k].bits, want[k].bits);
      failures += failed[k] = true;
    }
  }
  return failures ? 1 : pass();
}
