// Runs kernels on the same fresh memory. With no argument it prints the words that each one changes. Given the
// number of the first kernel to run, it writes out the whole arena after each.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;

// What a GPU defines and C++ does not, and what only CUDA can spell. The oracle has its own of each.
#ifndef ORACLE
#define LEFT(value, distance) ((value) << (distance))
#define RIGHT(value, distance) ((value) >> (distance))
#define DIVIDE(left, op, right) ((left)op(right))
#define TRUNCATE(T, real) ((T)(real))
#define POLL(word) (*(volatile u32*)&(word))
#define DYNAMIC(T, name) extern __shared__ __align__(16) T name[]
#define LAUNCH(kernel, grid, block, ...) kernel<<<grid, block, 4096 + (grid.x % 2 ? 0 : unseen_zero)>>>(__VA_ARGS__)
#endif

struct Cell { u32 first; u16 middle; u8 low, high; };
struct Fields { u32 low : 5; int middle : 11; u32 high : 16; };
struct Parameters { i8 narrow; u32 zero, three, minus_five, near_top, count; i64 wide; float half; u32 table[4]; u32* a; };

// The input has words on both sides of `in`, then threes, floats and doubles.
enum { SAME = 1 << 18, FLOATS = SAME + 2048, DOUBLES = FLOATS + 4096, INPUT_WORDS = SAME + DOUBLES + 8192 };
enum { CPU_SECONDS = 10 };
__device__ __align__(16) u32 arena[WORDS];

__device__ inline u32 fold(u64 v) { return v ^ v >> 29; }
__device__ inline u32 fold(float2 v) { return __float_as_uint(v.x) * 3 + __float_as_uint(v.y); }
__device__ inline u32 fold(float4 v) { return fold(make_float2(v.x, v.y)) * 5 + fold(make_float2(v.z, v.w)); }
__device__ inline u32 fold(int3 v) { return v.x * 3u + v.y * 5u + v.z; }
__device__ inline u32 fold(uchar4 v) { return v.x + v.y * 3 + v.z * 5 + v.w * 7; }
__device__ inline u32 fold(Cell v) { return v.first + v.middle * 3 + v.low * 5 + v.high; }
// These divide first, and then drop what a GPU leaves open.
template <class T> __device__ T quotient(T a, T b) { const T all = DIVIDE(a, /, b); return b && ~b ? all : 7; }
template <class T> __device__ T rest(T a, T b) { const T all = DIVIDE(a, %, b); return b && ~b ? all : 7; }
// Arithmetic leaves a NaN's sign and payload open.
__device__ inline u32 bits(float v) { return v == v ? __float_as_uint(v) : 1u << 30; }
__device__ inline u64 bits(double v) { return v == v ? __double_as_longlong(v) : 1ull << 62; }

static u32 *memory, *input, before[WORDS], after[WORDS], host_input[INPUT_WORDS];
static Parameters parameters = {120, 0, 3, -5u, 0x7ffffff9, 777, -(1ll << 40) - 3, 0.5f, {9, 0, ~0u, 40}};
static volatile u32 unseen_zero;

static u64 next_random() {
  static u64 state = 1;
  return state = state * 6364136223846793005ull + 1442695040888963407ull;
}

static double random_real() {
  const double infinity = __builtin_inf();
  const double edges[] = {0, -0.0, 1, -1, 0x1p31, -0x1p31, 0x1p32, 0x1p63, -0x1p63, 0x1p64, 0x1p31 - 0.5, 0x1p-140,
                          0x1p-1060, 0x1p24 + 1, 3e38, -1e300, 88.7, -104, infinity, -infinity, __builtin_nan("")};
  const u64 kind = next_random() >> 61;
  const i64 whole = (i64)next_random() >> 11;
  return kind < 2 ? edges[(u64)whole % 21] : kind == 2 ? whole % 40 * 0.5 : whole * (kind == 3 ? 0x1p-22 : 0x1p-50);
}

static void set_up() {
  const u32 edges[] = {0, 1, 2, 5, 31, 32, 33, 64, ~0u, 0x80000000, 0x7fffffff, 0x7fc00000, 0x4f000000};
  u32* in = host_input + SAME;
  for (int i = -SAME; i < FLOATS; i++) {
    const u64 random = next_random();
    in[i] = i >= SAME ? 3 : random >> 62 ? random >> 28 : edges[(random >> 32) % 13];
  }
  for (int i = 0; i < 4096; i++) ((float*)(in + FLOATS))[i] = random_real(), ((double*)(in + DOUBLES))[i] = random_real();
  for (int i = 0; i < WORDS; i++) before[i] = i >= ZEROS && i < MARKS ? 0 : next_random() >> 30;
  cudaMalloc(&input, sizeof host_input);
  cudaMemcpy(input, host_input, sizeof host_input, cudaMemcpyHostToDevice);
  input += SAME;
  cudaGetSymbolAddress((void**)&memory, arena);
  parameters.a = memory + A;
}

// The allocations of the current kernel.
static struct { void* start; int words; } buffers[8];
static int buffer_count;

// These show a store beyond the end.
#ifndef SPARE_WORDS
#define SPARE_WORDS 16
#endif

template <class T, class Make> T* allocated(int count, Make make) {
  const int words = (count * sizeof(T) + 3) / 4 + SPARE_WORDS;
  T *host = (T*)calloc(words, 4), *device;
  for (int i = 0; i < count; i++) {
    const u64 mixed = (i + 7919ull * buffer_count + 1) * 0x9e3779b97f4a7c15ull;
    host[i] = make((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9ull >> 20);
  }
  cudaMalloc(&device, 4 * words);
  cudaMemcpy(device, host, 4 * words, cudaMemcpyHostToDevice);
  free(host);
  buffers[buffer_count++] = {device, words};
  return device;
}

// With no span, any integers, or reals of which a product is exact and a sum is not.
template <class T> T* filled(int count, int low, int span) {
  return allocated<T>(count, [=](u64 random) -> T {
    if (span) return low + int(random % span);
    return T(0.5) ? T((int(random % 2048) - 1023.5) * (1 << (random >> 11) % 12) / 65536) : T(random);
  });
}

static int* rising(int count, int longest) {
  int next = 0;
  return allocated<int>(count, [&](u64 random) { const int old = next; return next += random % (longest + 1), old; });
}

static void fold_buffers() {
  for (int at = 0; buffer_count;) {
    const auto buffer = buffers[--buffer_count];
    u32* const host = (u32*)malloc(4 * buffer.words);
    cudaMemcpy(host, buffer.start, 4 * buffer.words, cudaMemcpyDeviceToHost);
    for (int i = 0; i < buffer.words; i++, at = (at + 1) % ROUGH_FLOATS) after[at] = after[at] * 31 + host[i];
    free(host), cudaFree(buffer.start);
  }
}

#ifdef LEVERS
static volatile bool outcomes[8][2];
extern "C" __attribute__((used)) u32 note_test(u32 test, u32 outcome) { return outcomes[test][outcome] = true, outcome; }
static void report_tests(int kernel) {
  for (int each = 0; each < 16; each++) {
    if (outcomes[each / 2][each % 2]) fprintf(stderr, "kernel %d test %d gave %d\n", kernel, each / 2, each % 2);
    outcomes[each / 2][each % 2] = false;
  }
}
#else
static void report_tests(int) {}
#endif

static void run_all(void (*const launches[])(), int count, const char* first) {
  set_up();
  for (int kernel = first ? atoi(first) : 0; kernel < count; kernel++) {
    const itimerval limit = {{}, {CPU_SECONDS}};
    setitimer(ITIMER_PROF, &limit, nullptr);
    cudaMemcpy(memory, before, sizeof before, cudaMemcpyHostToDevice);
    launches[kernel]();
    if (cudaGetLastError() || cudaMemcpy(after, memory, sizeof after, cudaMemcpyDeviceToHost)) exit(3);
    fold_buffers();
    report_tests(kernel);
    if (first) fwrite(after, sizeof after, 1, stdout);
    for (int i = 0; i < WORDS && !first; i++)
      if (after[i] != before[i]) printf("kernel%d: arena[%d] = %08x\n", kernel, i, after[i]);
    fflush(stdout);
  }
}
