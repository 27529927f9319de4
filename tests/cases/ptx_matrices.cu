// mma, ldmatrix and movmatrix. The host lays out the fragments by the PTX manual's formulas for each shape.
#include <cstdint>
#include <functional>

#include "check.h"

struct Thread {
  unsigned a[4], b[2], c[8], d[8];
};

#define A1 "{%8}"
#define A2 "{%8, %9}"
#define A4 "{%8, %9, %10, %11}"
#define B1 "{%12}"
#define B2 "{%12, %13}"
#define C2 "{%0, %1}"
#define C4 "{%0, %1, %2, %3}"
#define C8 "{%0, %1, %2, %3, %4, %5, %6, %7}"
#define RUN(text)                                                                                             \
  {                                                                                                           \
    Thread& t = threads[64 * number++ + threadIdx.x];                                                         \
    asm volatile(text                                                                                         \
                 : "=r"(t.d[0]), "=r"(t.d[1]), "=r"(t.d[2]), "=r"(t.d[3]), "=r"(t.d[4]), "=r"(t.d[5]),        \
                   "=r"(t.d[6]), "=r"(t.d[7])                                                                 \
                 : "r"(t.a[0]), "r"(t.a[1]), "r"(t.a[2]), "r"(t.a[3]), "r"(t.b[0]), "r"(t.b[1]), "0"(t.c[0]), \
                   "1"(t.c[1]), "2"(t.c[2]), "3"(t.c[3]), "4"(t.c[4]), "5"(t.c[5]), "6"(t.c[6]), "7"(t.c[7]));  \
  }
#define MMA(kind, c, a, b) RUN("mma.sync.aligned." kind " " c ", " a ", " b ", " c ";")

__global__ void multiply(Thread* threads) {
  int number = 0;
  MMA("m16n8k16.row.col.f32.f16.f16.f32", C4, A4, B2)
  MMA("m16n8k8.row.col.f16.f16.f16.f16", C2, A2, B1)
  MMA("m16n8k16.row.col.f32.bf16.bf16.f32", C4, A4, B2)
  MMA("m16n8k8.row.col.f32.tf32.tf32.f32", C4, A4, B2)
  MMA("m16n8k32.row.col.f32.e4m3.e5m2.f32", C4, A4, B2)
  MMA("m16n8k32.row.col.s32.s8.u8.s32", C4, A4, B2)
  MMA("m8n8k16.row.col.satfinite.s32.u8.s8.s32", C2, A1, B1)
  MMA("m16n8k64.row.col.s32.u4.s4.s32", C4, A4, B2)
  MMA("m16n8k256.row.col.s32.b1.b1.s32.and.popc", C4, A4, B2)
  MMA("m8n8k128.row.col.s32.b1.b1.s32.xor.popc", C2, A1, B1)
  RUN("{ .reg .f64 a, b, c<2>; mov.b64 a, " A2 "; mov.b64 b, " B2 "; mov.b64 c0, {%0, %1}; mov.b64 c1, {%2, %3};"
      "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {c0, c1}, {a}, {b}, {c0, c1};"
      "mov.b64 {%0, %1}, c0; mov.b64 {%2, %3}, c1; }")
  MMA("m8n8k4.row.col.f32.f16.f16.f32", C8, A2, B2)
  MMA("m8n8k4.col.row.f16.f16.f16.f16", C4, A2, B2)
}

// A type, with numbers that it holds exactly: whole ones from `low` on.
struct Type {
  int width, low, count;
  std::function<uint64_t(int)> bits;
};

template <class T> uint64_t bits_of(int number) {
  T value = number;
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof value);
  return bits;
}
const Type f16{16, -4, 9, bits_of<_Float16>}, f32{32, -99, 200, bits_of<float>}, f64{64, -99, 200, bits_of<double>};
const Type bf16{16, -99, 200, [](int n) { return bits_of<float>(n) >> 16; }};
const Type tf32{32, 1, 200, [](int n) { return bits_of<float>(n) | 0x1fff; }};
const Type e5m2{8, -4, 9, [](int n) { return bits_of<_Float16>(n) >> 8; }};
const Type e4m3{8, 1, 15, [](int n) { return (bits_of<float>(n) >> 20) - (120 << 3); }};
const Type s8{8, -128, 256, bits_of<int8_t>}, u8{8, 0, 256, bits_of<int>}, s32{32, -999, 2000, bits_of<int>};
const Type s4{4, -8, 16, [](int n) { return n & 15; }}, u4{4, 0, 16, bits_of<int>}, b1{1, 0, 2, bits_of<int>};
const Type nearly_full{32, INT32_MAX - 999, 1000, bits_of<int>};

// The row and the column of a lane's element i.
typedef std::function<int2(int lane, int i)> Layout;

Layout left(int per_register) {
  return [=](int lane, int i) {
    int r = i / per_register;
    return int2{lane / 4 + r % 2 * 8, (r / 2 * 4 + lane % 4) * per_register + i % per_register};
  };
}
Layout right(int per_register) {
  return [=](int lane, int i) { return int2{(i / per_register * 4 + lane % 4) * per_register + i % per_register, lane / 4}; };
}
int2 sums(int lane, int i) { return {lane / 4 + i / 2 * 8, lane % 4 * 2 + i % 2}; }
int2 volta_rows(int lane, int i) { return {lane % 4 + lane / 16 * 4, i}; }
int2 volta_columns(int lane, int i) { return {i, lane % 4 + lane / 16 * 4}; }
int2 volta_a_by_columns(int lane, int i) { return {i + lane / 16 * 4, lane % 4}; }
int2 volta_b_by_rows(int lane, int i) { return {lane % 4, i + lane / 16 * 4}; }
int2 volta_floats(int lane, int i) { return {(lane & 1) + (i & 2) + lane / 16 * 4, (i & 4) + (lane & 2) + (i & 1)}; }

struct Product {
  int m, k;
  Type a, b, c;
  bool is_xor = false;
  int lanes = 32;
  Layout of_a = left(a.width > 32 ? 1 : 32 / a.width), of_b = right(b.width > 32 ? 1 : 32 / b.width), of_c = sums;
};

int element(const Type& type, int seed, int2 place) {
  unsigned mixed = (seed * 4099 + place.x * 263 + place.y + 1) * 0x9e3779b9u;
  return type.low + int((mixed ^ mixed >> 15) * 0x85ebca6bu >> 8) % type.count;
}

void put(unsigned* words, const Type& type, int i, int number) {
  uint64_t bits = type.bits(number) << i * type.width % 32;
  words[i * type.width / 32] |= bits;
  if (type.width == 64) words[2 * i + 1] = bits >> 32;
}

// Fills in a thread's operands, and returns it with the result.
Thread prepared(const Product& p, int thread, Thread& t) {
  int lane = thread % 32, seed = 3 * (thread / 32 * 4 + (p.lanes == 8 ? lane / 4 % 4 : 0));
  for (int i = 0; i < p.m * p.k / p.lanes; i++) put(t.a, p.a, i, element(p.a, seed, p.of_a(lane, i)));
  for (int i = 0; i < p.k * 8 / p.lanes; i++) put(t.b, p.b, i, element(p.b, seed + 1, p.of_b(lane, i)));
  Thread done = {};
  for (int i = 0; i < p.m * 8 / p.lanes; i++) {
    int2 place = p.of_c(lane, i);
    long sum = element(p.c, seed + 2, place);
    put(t.c, p.c, i, sum);
    for (int k = 0; k < p.k; k++) {
      int a = element(p.a, seed, {place.x, k}), b = element(p.b, seed + 1, {k, place.y});
      sum += p.is_xor ? a ^ b : a * b;
    }
    put(done.d, p.c, i, sum < INT32_MAX ? sum : INT32_MAX);
  }
  return done;
}

// Row r of a warp's tile i is row `5 * (8 * i + r) % 32` of its part of the array.
__global__ void load(unsigned* out) {
  __shared__ __align__(16) unsigned short rows[64][8];
  unsigned t = threadIdx.x, *mine = out + 8 * t;
  for (int i = 0; i < 8; i++) rows[t][i] = 8 * t + i;
  __syncwarp();
  const void* row = rows[t / 32 * 32 + 5 * t % 32];
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(mine[0]), "=r"(mine[1]), "=r"(mine[2]), "=r"(mine[3])
               : "r"(unsigned(__cvta_generic_to_shared(row))));
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.b16 {%0, %1}, [%2];" : "=r"(mine[4]), "=r"(mine[5]) : "l"(row));
  asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(mine[6]) : "r"(mine[2]));
}

int main() {
  const std::vector<Product> products = {
      {16, 16, f16, f16, f32},
      {16, 8, f16, f16, f16},
      {16, 16, bf16, bf16, f32},
      {16, 8, tf32, tf32, f32},
      {16, 32, e4m3, e5m2, f32},
      {16, 32, s8, u8, s32},
      {8, 16, u8, s8, nearly_full},
      {16, 64, u4, s4, s32},
      {16, 256, b1, b1, s32},
      {8, 128, b1, b1, s32, true},
      {8, 4, f64, f64, f64},
      {8, 4, f16, f16, f32, false, 8, volta_rows, volta_columns, volta_floats},
      {8, 4, f16, f16, f16, false, 8, volta_a_by_columns, volta_b_by_rows, volta_rows},
  };
  Thread* threads = managed<Thread>(64 * products.size());
  std::vector<Thread> want;
  for (size_t i = 0; i < 64 * products.size(); i++) want.push_back(prepared(products[i / 64], i % 64, threads[i]));
  multiply<<<1, 64>>>(threads);
  finish();
  for (size_t i = 0; i < want.size(); i++)
    for (int r = 0; r < 8; r++) expect("100 x product + thread", i / 64 * 100 + i % 64, threads[i].d[r], want[i].d[r]);

  unsigned short* halves = managed<unsigned short>(64 * 16);
  load<<<1, 64>>>((unsigned*)halves);
  finish();
  for (int t = 0; t < 64; t++) {
    for (int i = 0; i < 14; i++) {
      int row = t % 32 / 4, column = t % 4 * 2 + i % 2;
      if (i >= 8) std::swap(row, column);
      expect("100 x thread + half", 100 * t + i, halves[16 * t + i], (t / 32 * 32 + 5 * (i / 2 % 4 * 8 + row) % 32) * 8 + column);
    }
  }
  return pass();
}
