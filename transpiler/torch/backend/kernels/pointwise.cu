// Any chain of elementwise operators, in one pass over memory.
//
// A block runs a short program on one tile of the result. Values between instructions stay in shared memory,
// and each instruction covers the whole tile, which pays for its decoding. So no model needs a compile of its
// own. `operators/instructions.py` writes the programs.
#include "lanes.cuh"

constexpr int kTile = 1024, kSlots = 11;
// Three outer axes, the rows and the columns.
constexpr int kAxes = 5;

enum Opcode {
  kLoad, kLoadBool, kStore, kStoreBool, kFill,
  kAffine, kClamp, kAbs, kFloor, kSqrt, kExp, kExpm1, kLog, kLog1p, kSin, kCos, kTanh, kErf, kSigmoid,
  kAdd, kSubtract, kMultiply, kDivide, kPower, kMaximum, kMinimum, kLess, kLessEqual, kEqual,
  kSelect,
};

// A place below kSlots is in shared memory. The others are tensors, numbered from kSlots.
struct Instruction {
  int opcode, result, a, b, c;
  float first, second;
};

struct Tile {
  long start[kAxes];
  int rows, columns;
};

__device__ __forceinline__ Tile find_tile(const long* sizes, int tile_rows, int tile_columns) {
  Tile tile;
  const unsigned across_rows = (sizes[3] + tile_rows - 1) / tile_rows;
  const unsigned across_columns = (sizes[4] + tile_columns - 1) / tile_columns;
  unsigned rest = blockIdx.x;
  tile.start[4] = long(rest % across_columns) * tile_columns, rest /= across_columns;
  tile.start[3] = long(rest % across_rows) * tile_rows, rest /= across_rows;
  tile.start[2] = rest % unsigned(sizes[2]), rest /= unsigned(sizes[2]);
  tile.start[1] = rest % unsigned(sizes[1]);
  tile.start[0] = rest / unsigned(sizes[1]);
  tile.rows = min(long(tile_rows), sizes[3] - tile.start[3]);
  tile.columns = min(long(tile_columns), sizes[4] - tile.start[4]);
  return tile;
}

template <typename T>
__device__ __forceinline__ void load(const Tile& tile, const T* from, const long* strides, float* to) {
  const long row_stride = strides[3], stride = strides[4];
  if (tile.columns < kVector && stride > 1) {
    const float per_column = 1.f / tile.columns;
    return across<kVector>(tile.rows * tile.columns, [&](int i) {
      const int row = (i + .5f) * per_column;
      to[i] = from[row * row_stride + (i - row * tile.columns) * stride];
    });
  }
  for (int row = 0; row < tile.rows; row++, from += row_stride, to += tile.columns) {
    if (stride == 1) {
      across<kVector>(tile.columns, [&](int i) { to[i] = from[i]; });
    } else if (stride == 0) {
      const float value = *from;
      across<kVector>(tile.columns, [&](int i) { to[i] = value; });
    } else {
      across<kVector>(tile.columns, [&](int i) { to[i] = from[i * stride]; });
    }
  }
}

template <typename T>
__device__ __forceinline__ void store(const Tile& tile, const float* from, T* to, long row_stride) {
  for (int row = 0; row < tile.rows; row++, from += tile.columns, to += row_stride)
    across<kVector>(tile.columns, [&](int i) { to[i] = from[i]; });
}

// `shape` holds the sizes of the axes, and then each tensor's strides.
__global__ void pointwise(const Instruction* program, int length, const long* shape, const long* addresses,
                          int tile_rows, int tile_columns) {
  __shared__ float slots[kSlots][kTile + kVector];
  const Tile tile = find_tile(shape, tile_rows, tile_columns);
  const auto strides = [&](int place) { return shape + (place - kSlots + 1) * kAxes; };
  const auto in_tensor = [&](int place, int element_bytes) {
    long offset = 0;
#pragma unroll
    for (int axis = 0; axis < kAxes; axis++) offset += tile.start[axis] * strides(place)[axis];
    return addresses[place - kSlots] + offset * element_bytes;
  };
  const auto locate = [&](int place) {
    return reinterpret_cast<float*>(place < kSlots ? long(slots[place]) : in_tensor(place, sizeof(float)));
  };
  const int count = tile.rows * tile.columns;

  for (int step = 0; step < length; step++) {
    const auto [opcode, result, place_a, place_b, place_c, first, second] = program[step];
    float* out = locate(result);
    const float *a = locate(place_a), *b = locate(place_b), *c = locate(place_c);
    const auto each = [&](auto value) { across<kVector>(count, [&](int i) { out[i] = value(i); }); };
    const float k = first, l = second;
    switch (opcode) {
      case kLoad: load(tile, a, strides(place_a), out); break;
      case kLoadBool: load(tile, (const unsigned char*)in_tensor(place_a, 1), strides(place_a), out); break;
      case kStore: store(tile, a, out, strides(result)[3]); break;
      case kStoreBool: store(tile, a, (bool*)in_tensor(result, 1), strides(result)[3]); break;
      case kFill: each([&](int) { return k; }); break;
      case kAffine: each([&](int i) { return a[i] * k + l; }); break;
      case kClamp: each([&](int i) { return at_most(at_least(a[i], k), l); }); break;
      case kAbs: each([&](int i) { return fabsf(a[i]); }); break;
      case kFloor: each([&](int i) { return floorf(a[i]); }); break;
      case kSqrt: each([&](int i) { return sqrtf(a[i]); }); break;
      case kExp: each([&](int i) { return expf(a[i]); }); break;
      case kExpm1: each([&](int i) { return expm1f(a[i]); }); break;
      case kLog: each([&](int i) { return logf(a[i]); }); break;
      case kLog1p: each([&](int i) { return log1pf(a[i]); }); break;
      case kSin: each([&](int i) { return sinf(a[i]); }); break;
      case kCos: each([&](int i) { return cosf(a[i]); }); break;
      case kTanh: each([&](int i) { return tanhf(a[i]); }); break;
      case kErf: each([&](int i) { return erff(a[i]); }); break;
      case kSigmoid: each([&](int i) { return 1 / (1 + expf(-a[i])); }); break;
      case kAdd: each([&](int i) { return a[i] + b[i]; }); break;
      case kSubtract: each([&](int i) { return a[i] - b[i]; }); break;
      case kMultiply: each([&](int i) { return a[i] * b[i]; }); break;
      case kDivide: each([&](int i) { return a[i] / b[i]; }); break;
      case kPower: each([&](int i) { return powf(a[i], b[i]); }); break;
      case kMaximum: each([&](int i) { float x = a[i], y = b[i]; return y != y ? y : at_least(x, y); }); break;
      case kMinimum: each([&](int i) { float x = a[i], y = b[i]; return y != y ? y : at_most(x, y); }); break;
      case kLess: each([&](int i) { return float(a[i] < b[i]); }); break;
      case kLessEqual: each([&](int i) { return float(a[i] <= b[i]); }); break;
      case kEqual: each([&](int i) { return float(a[i] == b[i]); }); break;
      case kSelect: each([&](int i) { float x = b[i], y = c[i]; return a[i] != 0 ? x : y; }); break;
    }
    __syncthreads();
  }
}

constexpr int kTransposedSide = 64;

// Transposes a stack of matrices with at least kVector rows and columns, a square at a time, by shuffles. The
// last squares overlap their neighbours, and write the same values again.
__global__ void transpose(const float* from, int rows, int columns, float* to) {
  const unsigned wide = (columns + kTransposedSide - 1) / kTransposedSide;
  const unsigned high = (rows + kTransposedSide - 1) / kTransposedSide;
  const int left = blockIdx.x % wide * kTransposedSide, top = blockIdx.x / wide % high * kTransposedSide;
  const long matrix = long(blockIdx.x / wide / high) * rows * columns;
  const int lane = threadIdx.x;
  for (int x = left; x < min(left + kTransposedSide, columns); x += kVector)
    for (int y = top; y < min(top + kTransposedSide, rows); y += kVector) {
      const long row = min(y, rows - kVector), column = min(x, columns - kVector);
      float square[kVector];
#pragma unroll
      for (int i = 0; i < kVector; i++) square[i] = from[matrix + (row + i) * columns + column + lane];
#pragma unroll
      for (int span = kVector / 2; span; span /= 2)
#pragma unroll
        for (int i = 0; i < kVector; i++) {
          if (i & span) continue;
          const float a = square[i], b = square[i + span];
          const float swapped = __shfl_xor_sync(0xffff, lane & span ? a : b, span);
          square[i] = lane & span ? swapped : a;
          square[i + span] = lane & span ? b : swapped;
        }
#pragma unroll
      for (int i = 0; i < kVector; i++) to[matrix + (column + i) * rows + row + lane] = square[i];
    }
}
