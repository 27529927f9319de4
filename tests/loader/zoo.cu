// Kernels of every kind of name and parameter, for the tests of the loader.
#include <cooperative_groups.h>
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <stdint.h>

__global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

__global__ void __launch_bounds__(64) coordinates(unsigned* out) {
  extern __shared__ unsigned staged[];
  unsigned t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  unsigned count = blockDim.x * blockDim.y * blockDim.z;
  unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  staged[t] = block * count + t;
  __syncthreads();
  out[block * count + t] = staged[count - 1 - t];
}

// Names.

extern "C" __global__ void select_c(int* out) { *out = 1; }
static __global__ void hidden(int* out) { *out = 2; }
namespace {
__global__ void nameless(int* out) { *out = 3; }
}
namespace outer {
__global__ void twin(int* out) { *out = 4; }
namespace inner {
__global__ void twin(int* out) { *out = 5; }
__global__ void deep(int* out) { *out = 6; }
}  // namespace inner
}  // namespace outer

typedef int64_t wide;
__global__ void fill(float* out, float value) { *out = value; }
__global__ void fill(double* out, double value) { *out = 2 * value; }
__global__ void fill(short* out, float value) { *out = value; }
__global__ void fill(float* out, int value) { *out = 3 * value; }
__global__ void fill(float* out, wide value) { *out = 4 * value; }

// Variables.

struct Gain {
  float factor;
  const float* table;
};

__constant__ float weights[2][2] = {{1, 2}, {3, 4}};
static __constant__ Gain gain;
__device__ const int primes[3] = {2, 3, 5};
static __device__ int launches;
__managed__ double total = 0.5;
__device__ int* launches_address = &launches;
template <class T> __device__ T unit = 1;
template __device__ short unit<short>;
namespace outer {
__device__ unsigned char flag;
}

template <class T> __device__ int next_ticket() {
  static int ticket;
  return ++ticket;
}

template <class T, int Scale = 2> __global__ void weigh(T* out) {
  out[0] = Scale * weights[1][0];
  out[1] = next_ticket<int>();
  ++*launches_address;
  launches += 10;
}
template __global__ void weigh<float, 2>(float*);

__global__ void read_variables(float* out, int i) {
  out[0] = weights[1][1] + primes[i] + outer::flag;
  out[1] = gain.table ? gain.factor * gain.table[i] : -1;
  total += 1;
}

__device__ int add_launches(int x) { return x + launches; }
__device__ int negate(int x) { return -x; }
__device__ int (*operations[2])(int) = {add_launches, negate};
__global__ void apply(int* x, int which) { *x = operations[which](*x); }

// Parameters.

enum class Mode : short { kOff, kOn = 7 };

__global__ void scalars(double* out, bool b, char c, uint8_t u8, short s, unsigned u, long long ll, size_t z,
                        float f, double d, half h, __nv_bfloat16 bf, Mode mode, __nv_fp8_e4m3 e4, __nv_fp8_e5m2 e5,
                        __int128 huge) {
  double all[] = {double(b), double(c),  double(u8), double(s), double(u),    double(ll),        double(z),
                  f,         d,          float(h),   float(bf), double(mode), float(e4),         float(e5),
                  double(int(huge >> 100))};
  for (int i = 0; i < 15; i++) out[i] = all[i];
}

struct Base {
  char tag;
};
struct Empty {};
struct Shape : Base {
  double sides[2];
  float4 colour;
  const int* data;
  union {
    int whole;
    float part;
  };
  int low : 3;
  unsigned high : 9;
  static constexpr int kVersion = 1;
};
struct __attribute__((packed)) Packed {
  char first;
  int second;
};
struct Counted {
  int n;
  __host__ __device__ Counted(const Counted& other) : n(other.n) {}
  Counted(int n);
};

__global__ void structs(double* out, Shape shape, Empty, Packed packed, int2 pair, dim3 extent, Counted counted,
                        cuFloatComplex z) {
  double all[] = {double(shape.tag),  shape.sides[1],        shape.colour.w,     double(shape.data[1]),
                  shape.part,         double(shape.low),     double(shape.high), double(packed.second),
                  double(pair.y),     double(extent.z),      double(counted.n),  z.y};
  for (int i = 0; i < 12; i++) out[i] = all[i];
}

typedef struct {
  float3 position;
  short id;
  double mass;
} Particle;

struct Node {
  Node* next;
  int value;
};

__global__ void push(Particle* all, Particle by) {
  all[threadIdx.x].position.z += by.position.z;
  all[threadIdx.x].mass *= by.mass + by.id;
}

__global__ void pointers(float* out, const float4* vectors, const float* const* rows, const float (*matrix)[3],
                         const char* text, const void* anything, const Node* node) {
  out[0] = vectors ? vectors[1].y : -1;
  out[1] = rows ? rows[1][2] : -1;
  out[2] = matrix ? matrix[1][2] : -1;
  out[3] = text ? text[1] : -1;
  out[4] = anything ? *(const int*)anything : -1;
  out[5] = node ? node->next->value : -1;
}

__global__ void small_floats(const half* a, const __nv_bfloat16* b, half2* sum) {
  int i = 2 * threadIdx.x;
  sum[threadIdx.x] = __floats2half2_rn(float(a[i]) + float(b[i]), float(a[i + 1]) + float(b[i + 1]));
}

// Host code is left out, whatever it needs.

void defined_elsewhere();
constexpr auto host_function = defined_elsewhere;
int main() { host_function(); }

// Faults and waits.

__global__ void check(const int* x) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i == 0) printf("checking %d values: %.1f%%\n", gridDim.x * blockDim.x, 99.5);
  assert(x[i] >= 0);
}

__global__ void wait_for_python(volatile int* flags) {
  flags[0] = 1;
  while (!flags[1]) {
  }
}

__global__ void relay(volatile int* x) {
  while (!x[threadIdx.x + 1]) {}
  x[threadIdx.x] = x[threadIdx.x + 1] + 1;
}

__global__ void rotate(int* x) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, next = x[(i + 1) % (gridDim.x * blockDim.x)];
  cooperative_groups::this_grid().sync();
  x[i] = next;
}
