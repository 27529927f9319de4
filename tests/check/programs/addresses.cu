#include "buffers.h"

__constant__ int table[4] = {1, 2, 3, 4};
__device__ int first[4], second[4];
struct Rows {
  int* rows[2];
  int lengths[2];
};

__global__ void past_end(int* x) { x[T] = 1; }                                 // finds out-of-bounds
__global__ void before_start(int* x, int* y) { y[T] = x[int(T) - 1]; }         // finds out-of-bounds
__global__ void one_byte_over(char* x) { *(short*)(x + 4) = 1; }               // finds out-of-bounds
__global__ void into_neighbour(int* x, long distance) { x[distance] = 1; }     // finds out-of-bounds
__global__ void far_away(int* x) { x[1l << 50] = 1; }                          // finds out-of-bounds
__global__ void atomic_past_end(int* x) { atomicAdd(x + 1024, 1); }            // finds out-of-bounds
__global__ void constant_past_end(int* x) { x[T] = table[T]; }                 // finds out-of-bounds
__global__ void variable_past_end() { first[T] = second[0]; }                  // finds out-of-bounds
__global__ void through_struct(Rows r) { r.rows[T][r.lengths[T]] = 1; }        // finds out-of-bounds
__global__ void parameter_past_end(Rows r, int* x) { *x = r.lengths[*x + 1]; }  // finds out-of-bounds
__global__ void record_past_end(float4* x) { x[T] = make_float4(1, 2, 3, 4); }  // finds out-of-bounds

__global__ void shared_past_end(int* x) {
  __shared__ int a[32], b[32];
  a[T] = b[T] = 1;
  __syncthreads();
  x[T] = a[T + 1] + b[T];  // finds out-of-bounds
}

__global__ void swapped_buffers(int* x, int rounds) {
  __shared__ int a[32], b[32];
  int *in = a, *out = b;
  in[T] = 1;
  for (int round = 0; round < rounds; round++) {
    out[T + (round == 3)] = in[T];  // finds out-of-bounds
    __syncthreads();
    int* old = in;
    in = out, out = old;
  }
}

__global__ void dynamic_too_small() {
  extern __shared__ int s[];
  s[T] = 1;  // finds out-of-bounds
}
__global__ void dynamic_not_given() {
  extern __shared__ float f[];
  f[T] = 1;  // finds out-of-bounds
}

__device__ void set(int* array, int index) { array[index] = 1; }  // finds out-of-bounds
__global__ void local_past_end(int* x) {
  int own[4] = {};
  set(own, x[3]);
  x[0] = own[x[1]];
}

__global__ void local_by_constant(int* x) {
  int own[4] = {1, 2, 3, 4};
  x[0] = own[4];  // finds out-of-bounds
}

__device__ void set_below(int* array, int index, int depth) {
  if (depth) set_below(array, index, depth - 1);
  else array[index] = 1;  // finds out-of-bounds
}
__global__ void local_in_callee(int* x) {
  int own[4], other[4];
  set_below(other, x[0], x[1]), set_below(own, x[3], x[1]);
}

__global__ void shared_through_memory(int* x, int** table) {
  __shared__ int a[4], b[4];
  table[0] = a, table[1] = b;
  table[x[0] - 1][x[3]] = 1;  // finds out-of-bounds
  table[x[0]][x[3]] = 1;      // finds out-of-bounds
}

#define FOUR(first) reinterpret_cast<float4*>(&(first))[0]
__global__ void padded_rows(float4* x) {
  __shared__ float tile[4][33];
  float own[4];
  FOUR(tile[T][0]) = x[T];           // finds misaligned
  FOUR(own[0]) = FOUR(tile[T][0]);   // finds misaligned
  *(double*)&tile[T][8] = own[0];    // finds misaligned
  memcpy(&tile[T][16], x + T, sizeof *x);
}

__global__ void freed(int* x) { x[0] = 1; }                             // finds use-after-free
__global__ void misaligned(int* x, int4* y) { *y = *(int4*)(x + 1); }   // finds misaligned
__global__ void misaligned_word(char* x) { *(int*)(x + 2) = 1; }        // finds misaligned
__global__ void misaligned_atomic(char* x) { atomicAdd((int*)(x + 62), 1); }  // finds misaligned
__global__ void on_host_stack(int* x) { x[0] = 1; }                     // finds invalid-pointer
__global__ void on_host_heap(int* x, int* y) { y[0] = x[0]; }           // finds invalid-pointer
__global__ void null(int* x) { x[T] = 1; }                              // finds invalid-pointer
__global__ void inner_host_pointer(Rows* r) { r->rows[0][0] = 1; }      // finds invalid-pointer
__global__ void to_constant(int* x) { x[0] = 1; }                       // finds read-only

__global__ void heap(int* x) {
  int* own = (int*)malloc(8);
  own[x[1]] = 1;  // finds out-of-bounds
  free(own);
  own[0] = 1;  // finds use-after-free
  free(own);   // finds invalid-free
}

// What follows is right.

__global__ void from_one(int* x) { x[T + 1] = 1; }
__global__ void from_end(int* end) { end[-1 - int(T)] = 1; }
__global__ void by_integer(size_t address) { ((int*)address)[T] = 1; }
__global__ void flat_rows(int* x) {
  __shared__ int tile[4][8];
  tile[0][T] = 1;
  x[T] = tile[T / 8][T % 8];
}
__device__ __noinline__ int walk(const int* one_based, int depth) {
  int own[2] = {depth, depth};
  return depth ? one_based[1] + walk(own - 1, depth - 1) : 0;
}
__global__ void recursive(int* x) {
  __shared__ int a[2], b[2];
  a[T] = b[T] = 1;
  __syncthreads();
  x[T] = walk(a - 1, 3) + walk(b - 1, 1);
}
__global__ void wide_local(float4* x) {
  float own[8];
  *(float4*)(own + 4) = x[T];
  x[T].x = own[4 + T % 4];
}
struct Shape {
  __device__ virtual int sides() const { return 3; }
};
struct Square : Shape {
  __device__ int sides() const override { return 4; }
};
__global__ void objects(int* x) {
  Shape* shape = x[0] ? new Square : new Shape;
  const char* names[] = {"ab", "cd"};
  x[1] = shape->sides() + names[x[0] % 2][1];
  delete shape;
}
__global__ void sample(cudaTextureObject_t texture, float* x) { x[T] = tex1Dfetch<float>(texture, T - 4); }

int main() {
  int *x = counting(), *y = counting(), on_stack[4] = {};
  past_end<<<1, 11>>>(counting(10));
  before_start<<<1, 4>>>(x, y);
  one_byte_over<<<1, 1>>>(counting<char>(5));
  into_neighbour<<<1, 1>>>(x, y - x);
  far_away<<<1, 1>>>(x);
  atomic_past_end<<<1, 1>>>(x);
  constant_past_end<<<1, 5>>>(y);
  variable_past_end<<<1, 5>>>();
  through_struct<<<1, 2>>>({{x, y}, {1023, 1024}});
  parameter_past_end<<<1, 1>>>({}, counting());
  record_past_end<<<1, 3>>>((float4*)counting<float>(11));
  shared_past_end<<<1, 32>>>(y);
  swapped_buffers<<<1, 32>>>(y, 4);
  dynamic_too_small<<<1, 32, 128>>>();
  dynamic_too_small<<<1, 32, 32>>>();
  dynamic_not_given<<<1, 32>>>();
  local_past_end<<<1, 1>>>(counting());
  local_by_constant<<<1, 1>>>(y);
  local_in_callee<<<1, 1>>>(counting());
  shared_through_memory<<<1, 1>>>(counting(), fresh<int*>());
  padded_rows<<<1, 4>>>(zeros<float4>());
  int* gone = counting();
  cudaFree(gone);
  counting();
  freed<<<1, 1>>>(gone);
  misaligned<<<1, 1>>>(x, (int4*)y);
  misaligned_word<<<1, 1>>>((char*)y);
  misaligned_atomic<<<1, 1>>>((char*)y);
  on_host_stack<<<1, 1>>>(on_stack);
  on_host_heap<<<1, 1>>>(new int(), y);
  null<<<1, 2>>>(nullptr);
  Rows rows = {{on_stack}}, *copied = fresh<Rows>(1);
  cudaMemcpy(copied, &rows, sizeof rows, cudaMemcpyHostToDevice);
  inner_host_pointer<<<1, 1>>>(copied);
  int* address;
  cudaGetSymbolAddress((void**)&address, table);
  to_constant<<<1, 1>>>(address);
  heap<<<1, 1>>>(counting());

  from_one<<<1, 1024>>>(x - 1);
  from_end<<<1, 1024>>>(x + 1024);
  std::vector<int> halves(2048);
  for (int start : {0, 1024}) cudaHostRegister(&halves[start], 4096, 0);
  from_one<<<1, 1024>>>(&halves[512]);
  by_integer<<<1, 1024>>>(size_t(x));
  flat_rows<<<1, 32>>>(x);
  recursive<<<1, 2>>>(x);
  expect(x, 7);
  wide_local<<<1, 8>>>((float4*)counting<float>());
  objects<<<1, 1>>>(x);
  expect(x + 1, 4 + 'd');
  cudaResourceDesc resource = {cudaResourceTypeLinear};
  resource.res.linear = {counting<float>(8), cudaCreateChannelDesc<float>(), 32};
  cudaTextureDesc sampling = {};
  cudaTextureObject_t texture;
  cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  float* samples = fresh<float>();
  sample<<<1, 32>>>(texture, samples);
  expect(samples + 5, 2.f);
}
