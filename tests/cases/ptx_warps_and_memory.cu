// Inline PTX that involves other threads or memory, and the C++ functions for address spaces.
#include <cuda_fp16.h>

#include <algorithm>

#include "check.h"

typedef unsigned u32;
constexpr int kThreads = 88, kResults = 64;

__host__ __device__ u32 input(int thread) { return thread * 0x9e3779b9u; }

// The device runs each statement, and the host works out its value for thread `t`.
#ifdef __CUDA_ARCH__
#define WORD(want, text, ...)                                  \
  asm volatile(text : "=r"(*out) : __VA_ARGS__ : "memory"); \
  out++;
#else
#define WORD(want, ...) *out++ = (want);
#endif

template <class Step> u32 over_warp(int t, u32 total, Step step) {
  for (int other = t / 32 * 32; other < std::min(t / 32 * 32 + 32, kThreads); other++) total = step(total, other);
  return total;
}
template <class Test> u32 lanes_where(int t, Test test) {
  return over_warp(t, 0, [&](u32 mask, int other) { return mask | u32(test(other)) << other % 32; });
}

__host__ __device__ void collectives(int t, int multiprocessors, u32* out) {
  const u32 lane = t % 32, x = input(t), present = t < 64 ? ~0u : 0xffffff;
  const unsigned long long key = (x % 3ull) << 32;
  WORD(lane, "mov.u32 %0, %%laneid;", );
  WORD(t / 32, "mov.u32 %0, %%warpid;", );
  WORD(t / 22, "mov.u32 %0, %%tid.y;", );
  WORD(multiprocessors, "mov.u32 %0, %%nsmid;", );
  WORD(100, "mov.u32 %0, %%dynamic_smem_size;", );
  WORD((2u << lane) - 1, "mov.u32 %0, %%lanemask_le;", );
  WORD(present, "activemask.b32 %0;", );
  WORD(x + (lane % 8 >= 3 ? input(t - 3) : 0),
       "{ .reg .pred p; .reg .u32 r; shfl.sync.up.b32 r|p, %1, 3, 0x1800, %2; @p add.u32 r, r, %1; mov.u32 %0, r; }", "r"(x), "r"(present));
  WORD(input(lane % 4 < 3 ? t + 1 : t), "shfl.sync.down.b32 %0, %1, 1, 0x1c1f, %2;", "r"(x), "r"(present));
  WORD(input(t ^ 5), "shfl.bfly.b32 %0, %1, 5, 31;", "r"(x));
  WORD(input(t / 16 * 16 + 2), "shfl.sync.idx.b32 %0, %1, 18, 0x101f, -1;", "r"(x));
  WORD(lanes_where(t, [](int u) { return int(input(u)) >= 0; }),
       "{ .reg .pred p; setp.lt.s32 p, %1, 0; vote.sync.ballot.b32 %0, !p, -1; }", "r"(x));
  WORD(t / 32 != 1, "{ .reg .pred p; setp.lt.s32 p, %1, 40; vote.sync.uni.pred p, p, -1; selp.u32 %0, 1, 0, p; }", "r"(t));
  WORD(t < 32, "{ .reg .pred p; setp.lt.s32 p, %1, 40; vote.sync.all.pred p, p, -1; selp.u32 %0, 1, 0, p; }", "r"(t));
  WORD(lanes_where(t, [&](int u) { return input(u) % 3 == x % 3; }), "match.any.sync.b64 %0, %1, -1;", "l"(key));
  WORD(t / 32 == 1 ? 0 : present, "{ .reg .pred p; match.all.sync.b32 %0|p, %1, %2; }", "r"(int(t < 40)), "r"(present));
  WORD(over_warp(t, 0, [](u32 sum, int u) { return sum + input(u); }), "redux.sync.add.u32 %0, %1, -1;", "r"(x));
  WORD(over_warp(t, x, [&](int least, int u) { return u / 8 == t / 8 ? std::min<int>(least, input(u)) : least; }),
       "redux.sync.min.s32 %0, %1, %2;", "r"(x), "r"(0xff << lane / 8 * 8));
  WORD(lane == 0, "{ .reg .pred p; elect.sync _|p, -1; selp.u32 %0, 1, 0, p; }", );
  WORD(30, "{ .reg .pred p; setp.lt.s32 p, %1, 30; bar.red.popc.u32 %0, 0, p; }", "r"(t));
  WORD(1, "{ .reg .pred p; setp.eq.s32 p, %1, 70; barrier.red.or.pred p, 1, p; selp.u32 %0, 1, 0, p; }", "r"(t));
}

__global__ void run_collectives(int multiprocessors, u32* results) {
  int t = threadIdx.y * blockDim.x + threadIdx.x;
  collectives(t, multiprocessors, results + t * kResults);
}

__device__ u32 address(const void* pointer) { return __cvta_generic_to_shared(pointer); }
__device__ u32 load_shared(u32 address) {
  u32 word;
  asm volatile("ld.shared.u32 %0, [%1];" : "=r"(word) : "r"(address));
  return word;
}

// The carry passes from one function to the next.
__device__ void add_with_carry_out(u32 a, u32 b) { asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b)); }
__device__ u32 carry() {
  u32 flag;
  asm volatile("addc.u32 %0, 0, 0;" : "=r"(flag));
  return flag;
}

__constant__ u32 table[4] = {5, 6, 7, 8};

__global__ void shared_addresses(const u32* in, u32* results, const void** kept) {
  __shared__ __align__(128) u32 first[64], second[64];
  extern __shared__ uint4 rows[];
  u32 t = threadIdx.x, *out = results + t * kResults, own[2] = {t, t}, place;
  asm("{ .reg .u64 a; cvta.to.shared.u64 a, %1; cvt.u32.u64 %0, a; }" : "=r"(place) : "l"(first + t));
  asm volatile("st.shared.u32 [%0], %1;" ::"r"(place), "r"(t + 100));
  asm volatile("cp.async.ca.shared.global [%0], [%1+4], 4;" ::"r"(address(second + t)), "l"(in + t));
  asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], %2, %3;" ::"r"(address(rows + t)), "l"(t % 17 ? in : nullptr),
               "n"(16), "r"(t % 17));
  asm volatile("cp.async.commit_group; cp.async.wait_group 0; bar.sync 1, 64;" ::: "memory");
  *out++ = load_shared(address(first + t) ^ 0x1c);
  *out++ = load_shared(address(t % 2 ? first : second) + 4 * (63 - t));
  *out++ = *(u32*)__cvta_shared_to_generic(address(second) + 8);
  asm volatile("ld.shared.v4.u32 {%0, %1, %2, %3}, [%4 + -16];"
               : "=r"(out[0]), "=r"(out[1]), "=r"(out[2]), "=r"(out[3])
               : "r"(address(rows + 64 - t)));
  out += 4;
  asm volatile("ld.shared.u32 %0, [%1];" : "=r"(*out++) : "l"(second + 5));
  asm volatile("ld.const.u32 %0, [table + 8];" : "=r"(*out++));

  // The compiler cannot tell where these lead.
  const void* volatile* mine = kept + 5 * t;
  mine[0] = in, mine[1] = second + 63, mine[2] = rows + 63, mine[3] = table + 3, mine[4] = own + 1;
  for (int i = 0; i < 5; i++) {
    const void* p = mine[i];
    *out++ = __isGlobal(p) + 2 * __isShared(p) + 4 * __isConstant(p) + 8 * __isLocal(p);
  }
  *out++ = load_shared(address(mine[1]));
  asm("{ .reg .pred p; isspacep.shared p, %1; selp.u32 %0, 1, 0, p; }" : "=r"(*out++) : "l"(t % 2 ? in : first));
  add_with_carry_out(t, -40);
  *out++ = carry();
}

struct Totals {
  ulonglong2 pair;
  u32 count, wrapped, swapped;
  int least;
  float sum;
  __half2 halves;
};

__global__ void global_memory(Totals* totals, float2* pairs, const signed char* bytes) {
  int t = threadIdx.x, byte, old;
  float a, b;
  asm volatile("ld.global.nc.L1::no_allocate.L2::128B.v2.f32 {%0, %1}, [%2];" : "=f"(a), "=f"(b) : "l"(pairs + t));
  asm volatile("{ .reg .b64 policy; createpolicy.fractional.L2::evict_last.b64 policy, 1.0;"
               "ld.global.L2::cache_hint.s8 %0, [%1+1], policy; }" : "=r"(byte) : "l"(bytes + t));
  asm volatile("membar.gl; barrier.sync.aligned 0;" ::: "memory");
  asm volatile("st.global.cs.v2.f32 [%0], {%1, %2};" ::"l"(pairs + kThreads - 1 - t), "f"(b), "f"(a + byte));
  asm volatile("{ .reg .pred p; setp.ge.s32 p, %0, 50; @p exit; }" ::"r"(t));
  asm volatile("red.release.gpu.global.add.u32 [%0], 2;" ::"l"(&totals->count));
  asm volatile("atom.inc.u32 %0, [%1], 6;" : "=r"(old) : "l"(&totals->wrapped));
  asm volatile("atom.acq_rel.sys.cas.b32 %0, [%1], 0, 9;" : "=r"(old) : "l"(&totals->swapped));
  asm volatile("red.min.s32 [%0], %1;" ::"l"(&totals->least), "r"(-t));
  asm volatile("red.global.add.f32 [%0], 0.5;" ::"l"(&totals->sum));
  asm volatile("red.global.add.noftz.f16x2 [%0], %1;" ::"l"(&totals->halves), "r"(0x40003c00));
  if (old == 0)
    asm volatile("{ .reg .u64 a, b; ld.acquire.gpu.v2.u64 {a, b}, [%0]; st.relaxed.gpu.v2.u64 [%0], {b, a}; }" ::"l"(totals));
}

int main() {
  int multiprocessors;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  u32 *results = managed<u32>(kThreads * kResults), *in = managed<u32>(65);
  run_collectives<<<1, dim3(22, 4), 100>>>(multiprocessors, results);
  finish();
  for (int t = 0; t < kThreads; t++) {
    u32 want[kResults] = {};
    collectives(t, multiprocessors, want);
    for (int i = 0; i < kResults; i++) expect("100 x thread + statement", 100 * t + i, results[t * kResults + i], want[i]);
  }

  for (int i = 0; i < 65; i++) in[i] = input(i + 1);
  shared_addresses<<<1, 64, 64 * 16>>>(in, results, managed<const void*>(5 * 64));
  finish();
  for (u32 t = 0; t < 64; t++) {
    u32 want[] = {(t ^ 7) + 100, t % 2 ? 163 - t : in[64 - t], in[3], 0, 0, 0, 0, in[6], 7, 1, 2, 2, 4, 8, in[64], t % 2 == 0, t >= 40};
    memcpy(want + 3, in, (63 - t) % 17);
    for (int i = 0; i < 17; i++) expect("100 x thread + shared", 100 * t + i, results[t * kResults + i], want[i]);
  }

  Totals* totals = managed<Totals>(1);
  float2* pairs = managed<float2>(kThreads);
  signed char* bytes = managed<signed char>(kThreads + 1);
  for (int t = 0; t < kThreads; t++) pairs[t] = make_float2(1000, t), bytes[t + 1] = -t;
  totals->pair = {1, 2};
  global_memory<<<1, kThreads>>>(totals, pairs, bytes);
  finish();
  for (int t = 0; t < kThreads; t++) {
    expect("x", t, pairs[kThreads - 1 - t].x, t);
    expect("y", t, pairs[kThreads - 1 - t].y, 1000 - t);
  }
  const double got[] = {double(totals->count), double(totals->wrapped), double(totals->swapped), double(totals->least), totals->sum,
                        __low2float(totals->halves), __high2float(totals->halves), totals->pair.x * 10.0 + totals->pair.y};
  const double want[] = {100, 50 % 7, 9, -49, 25, 50, 100, 21};
  for (int i = 0; i < 8; i++) expect("total", i, got[i], want[i]);
  return pass();
}
