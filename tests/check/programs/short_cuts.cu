// Reads take short cuts in loops, and in memory that their launch does not write. Nothing may hide behind those.
#include "buffers.h"

// The first reader is the one that writes, after all others have read. A shuffle orders nothing.
#define READ(x)                                \
  int total = 0;                               \
  for (int i = 0; i < 8; i++) total += (x)[i]; \
  if (__shfl_sync(~0u, total, 0), T) return

struct Pair {
  int* both[2];
};
__device__ int table[8];
__device__ int* kept;
__device__ __noinline__ void clear(int* x, int depth) { depth ? clear(x, depth - 1) : void(x[7] = 0); }  // finds race

__global__ void alias(const int* x, int* y) { READ(x); y[3] = total; }                         // finds race
__global__ void field(const int* x, Pair pair) { READ(x); pair.both[1][7] = total; }           // finds race
__global__ void any_field(const int* x, Pair pair) { READ(x); pair.both[x[0]][7] = total; }    // finds race
__global__ void changed_field(int* x, Pair pair) { pair.both[x[0]] = x; READ(x); pair.both[1][7] = 0; }  // finds race
__global__ void either(const int* x, int* y, int* z) { READ(x); (x[0] ? z : y)[7] = total; }   // finds race
__global__ void from_memory(const int* x) { READ(x); kept[7] = total; }                        // finds race
__global__ void from_integer(const int* x, size_t y) { READ(x); *(int*)y = total; }            // finds race
__global__ void from_outside(const int* x, int* y) { READ(x); y[1l << 44] = total; }           // finds race
__global__ void variable(const int* x) { READ(x); table[7] = total + 1; }                      // finds race
__global__ void by_callee(int* x) { READ(x); clear(x, total); }                                // finds race
__global__ void by_atomic(const int* x, int* y) { READ(x); atomicAdd(y, total); }              // finds race
__global__ void by_fill(const int* x, int* y) { READ(x); memset(y, 9, x[0]); }                 // finds race
__global__ void by_copy(const int* x, int* y) { READ(x); memcpy(y, x + 9, x[0]); }             // finds race

__global__ void earlier_byte(char* x, int* y) {
  for (int i = 0; i < 4 * !T; i++) y[0] += x[i];  // finds race
  if (T == 1) x[0] = 9;                           // finds race
}

// Sums `count` elements, `step` apart.
#define WALK(name, Element)                                              \
  __global__ void name(const Element* x, int* y, int count, int step) {  \
    int total = 0;                                                       \
    for (int i = 0; i < count; i++) total += x[i * step];                \
    y[I] = total;                                                        \
  }
WALK(past_the_end, int)       // finds out-of-bounds
WALK(past_the_start, double)  // finds out-of-bounds
WALK(past_last_byte, char)    // finds out-of-bounds
WALK(after_free, int)         // finds use-after-free
WALK(off_by_two, int)         // finds misaligned
WALK(one_hole, int)           // finds uninitialized
WALK(hole_in_word, char)      // finds uninitialized
WALK(before_write, int)       // finds stream-race
WALK(after_write, int)        // finds stream-race
WALK(second_reader, int)      // finds stream-race
WALK(last_of_word, char)      // finds stream-race
WALK(of_split_word, char)     // finds stream-race
WALK(before_host, int)        // finds host-race
WALK(words, int)
WALK(bytes, char)

// Lanes take turns in a long walk down their columns, and must be together again after it.
__global__ void columns(const int* x, int* y) {
  int total = 0;
  for (int i = 0; i < 20 * T; i++) total += x[64 * i + T];
  if (total >= 0) atomicAdd(y, __popc(__activemask()));
}

template <class Element> __global__ void racing(Element* x) { x[0] = 77; }  // finds stream-race
template <class Element> __global__ void set(Element* x) { x[T] = 5; }

int main() {
  int *x = counting(), *y = zeros(), *z = zeros();
  alias<<<1, 32>>>(x, x + 4);
  field<<<1, 32>>>(x, {y, x});
  any_field<<<1, 32>>>(x, {y, x});
  changed_field<<<1, 32>>>(x, {y, y});
  either<<<1, 32>>>(x, y, x);
  cudaMemcpyToSymbol(kept, &x, sizeof x);
  from_memory<<<1, 32>>>(x);
  from_integer<<<1, 32>>>(x, size_t(x + 7));
  from_outside<<<1, 32>>>(x, x + 7 - (1l << 44));
  int* address;
  cudaGetSymbolAddress((void**)&address, table);
  variable<<<1, 32>>>(address);
  by_callee<<<1, 32>>>(counting());
  by_atomic<<<1, 32>>>(x, x + 7);
  by_fill<<<1, 32>>>(x, x + 7);
  by_copy<<<1, 32>>>(x, x + 7);
  earlier_byte<<<1, 2>>>(counting<char>(), y);

  words<<<2, 32>>>(x, y, 1024, 1);
  past_the_end<<<2, 32>>>(x, y, 1025, 1);
  past_the_start<<<2, 32>>>(counting<double>() + 9, y, 11, -1);
  past_last_byte<<<2, 32>>>(counting<char>(7), y, 8, 1);
  off_by_two<<<2, 32>>>((int*)((char*)x + 2), y, 8, 1);
  cudaFree(x);
  after_free<<<2, 32>>>(x, y, 8, 1);
  set<<<1, 31>>>(x = fresh());
  one_hole<<<2, 32>>>(x, y, 32, 1);
  char* text = fresh<char>();
  set<<<1, 7>>>(text);
  hole_in_word<<<2, 32>>>(text, y, 8, 1);

  cudaStream_t a, b;
  cudaStreamCreate(&a), cudaStreamCreate(&b);
  before_write<<<2, 32, 0, a>>>(x = counting(), y, 100, 10);
  racing<<<1, 1, 0, b>>>(x + 990);
  racing<<<1, 1, 0, b>>>(x = counting());
  after_write<<<2, 32, 0, a>>>(x + 99, y, 100, -1);
  words<<<2, 32, 0, a>>>(x = counting(), y, 100, 1);
  second_reader<<<2, 32, 0, b>>>(x, z, 100, 1);
  racing<<<1, 1, 0, a>>>(x + 99);
  last_of_word<<<2, 32, 0, a>>>(text = counting<char>(), y, 8, 1);
  racing<<<1, 1, 0, b>>>(text + 7);
  set<<<1, 8>>>(text);
  of_split_word<<<2, 32, 0, a>>>(text, y, 8, 1);
  racing<<<1, 1, 0, b>>>(text + 7);
  cudaMallocManaged(&x, 128);
  set<<<1, 32>>>(x);
  cudaDeviceSynchronize();
  before_host<<<2, 32>>>(x, y, 16, 2);
  x[29] = x[30];
  x[30] = 1;  // finds host-race

  columns<<<1, 32>>>(counting(1 << 16), z = zeros());
  expect(z, 32 * 32);

  // Streams may share a buffer, down to the byte.
  words<<<2, 32, 0, a>>>(x = counting(), y, 100, 2);
  set<<<1, 1, 0, b>>>(x + 99), set<<<1, 9, 0, b>>>(x + 199);
  for (size_t size : {1024, 1 << 20}) {
    bytes<<<2, 32, 0, a>>>(text = counting<char>(size), y, 7, 1);
    set<<<1, 9, 0, b>>>(text + 7);
    bytes<<<2, 32, 0, a>>>(text, y, 7, 1);
  }
}
