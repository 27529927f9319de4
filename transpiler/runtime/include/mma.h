// Warp matrix functions.
#pragma once
#define __CUDA_MMA_H__

#include "cuda_bf16.h"
#include "cuda_fp16.h"

#if defined(__cplusplus) && defined(__CUDA__)
#include "unwarp/fragments.h"

namespace nvcuda {
namespace wmma {

struct row_major;
struct col_major;
struct matrix_a;
struct matrix_b;
struct accumulator;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;
}

namespace experimental {
namespace precision {
struct u4;
struct s4;
struct b1;
}  // namespace precision
enum bmmaBitOp { bmmaBitOpXOR = 1, bmmaBitOpAND };
enum bmmaAccumulateOp { bmmaAccumulateOpPOPC = 1 };
}  // namespace experimental

// What each type is stored as, its width, and the depth of its products.
template <class T> struct __traits;
#define __UNWARP_FACTOR(T, Stored, width, k, kind)                \
  template <> struct __traits<T> {                                \
    typedef Stored Storage;                                       \
    static constexpr int bits = width, depth = k;                 \
    static constexpr auto factor = __unwarp::Factor::kind;        \
  };
__UNWARP_FACTOR(__half, __half, 16, 16, kHalf)
__UNWARP_FACTOR(__nv_bfloat16, __nv_bfloat16, 16, 16, kBrain)
__UNWARP_FACTOR(precision::tf32, float, 32, 8, kTensorFloat)
__UNWARP_FACTOR(double, double, 64, 4, kDouble)
__UNWARP_FACTOR(signed char, signed char, 8, 16, kS8)
__UNWARP_FACTOR(unsigned char, unsigned char, 8, 16, kU8)
__UNWARP_FACTOR(experimental::precision::s4, int, 4, 32, kS4)
__UNWARP_FACTOR(experimental::precision::u4, unsigned, 4, 32, kU4)
__UNWARP_FACTOR(experimental::precision::b1, unsigned, 1, 128, kXor)
#undef __UNWARP_FACTOR

template <class T, class Storage, int Count, int Bits> struct __align__(8) __elements {
  typedef T element_type;
  typedef Storage storage_element_type;
  enum { num_elements = Count, num_storage_elements = Count * Bits / 8 / sizeof(Storage) };
  Storage x[num_storage_elements];
};

// Every fragment of halves has 16, so the smaller ones repeat theirs.
template <class T, int Lines, int kK> using __factor_elements =
    __elements<T, typename __traits<T>::Storage, __is_same(T, __half) ? 16 : Lines * kK / 32, __traits<T>::bits>;

constexpr bool __is_shape(int m, int n, int k) {
  return k == 16 ? m * n == 256 && m % 8 == 0 && n % 8 == 0 : m == n && m == (k == 8 ? 16 : 8);
}

template <class Use, int kM, int kN, int kK, class T, class Layout = void>
class fragment : public __factor_elements<T, __is_same(Use, matrix_a) ? kM : kN, kK> {
  static_assert(wmma::__is_shape(kM, kN, kK) && kK == __traits<T>::depth, "no fragment has this shape and type");
  static_assert(__is_same(Layout, row_major) || __is_same(Layout, col_major), "a factor needs a layout");

 public:
  static constexpr bool __is_left = __is_same(Use, matrix_a);
  static constexpr bool __runs_along_k = __is_left == __is_same(Layout, row_major);
  static_assert(__runs_along_k || __traits<T>::bits >= 8, "sub-byte factors are row_major A and col_major B");
  typedef __unwarp::FactorLayout<__is_left, __is_left ? kM : kN, kK, __traits<T>::bits> __Layout;
};

template <int kM, int kN, int kK, class T>
class fragment<accumulator, kM, kN, kK, T, void> : public __elements<T, T, kM * kN / 32, 8 * sizeof(T)> {
  static_assert(wmma::__is_shape(kM, kN, kK), "no fragment has this shape");
};

static __UNWARP_DEVICE float __float_to_tf32(float x) {
  return x != x ? x : __uint_as_float((__float_as_uint(x) + 0x1000) & ~0x1fffu);
}

template <class T, class Storage, int Count, int Bits>
__UNWARP_DEVICE void fill_fragment(__elements<T, Storage, Count, Bits>& f,
                                   const typename std::decay<Storage>::type& value) {
  Storage stored = value;
  if constexpr (Bits < 8) stored = (value & ((1u << Bits) - 1)) * (~0u / ((1u << Bits) - 1));
#pragma unroll
  for (Storage& each : f.x) each = stored;
}

template <class T> using __source =
    const typename std::conditional<(__traits<T>::bits < 8), void, typename __traits<T>::Storage>::type*;

template <class Use, int kM, int kN, int kK, class T, class Layout>
__UNWARP_DEVICE void load_matrix_sync(fragment<Use, kM, kN, kK, T, Layout>& f, __source<T> p, unsigned ldm) {
  typedef fragment<Use, kM, kN, kK, T, Layout> Fragment;
  __syncwarp();
  Fragment::__Layout::template load<Fragment::__runs_along_k>(f.x, (const char*)p, ldm);
  __syncwarp();
}

template <int kM, int kN, int kK, class T>
__UNWARP_DEVICE void load_matrix_sync(fragment<accumulator, kM, kN, kK, T>& f, const T* p, unsigned ldm,
                                      layout_t layout) {
  __syncwarp();
  __unwarp::SumLayout<kM, kN>::visit(f.x, p, ldm, layout == mem_col_major, __unwarp::Load());
  __syncwarp();
}

template <int kM, int kN, int kK, class T>
__UNWARP_DEVICE void store_matrix_sync(T* p, const fragment<accumulator, kM, kN, kK, T>& f, unsigned ldm,
                                       layout_t layout) {
  __syncwarp();
  __unwarp::SumLayout<kM, kN>::visit(f.x, p, ldm, layout == mem_col_major, __unwarp::Store());
  __syncwarp();
}

template <class T, class Sum> constexpr bool __accumulates() {
  return __traits<T>::bits <= 8    ? __is_same(Sum, int)
         : __traits<T>::bits == 64 ? __is_same(Sum, double)
                                   : __is_same(Sum, float) || (__is_same(Sum, __half) && __is_same(T, __half));
}

template <int kM, int kN, int kK, class TD, class T, class LayoutA, class LayoutB, class TC>
__UNWARP_DEVICE void mma_sync(fragment<accumulator, kM, kN, kK, TD>& d, const fragment<matrix_a, kM, kN, kK, T, LayoutA>& a,
                              const fragment<matrix_b, kM, kN, kK, T, LayoutB>& b,
                              const fragment<accumulator, kM, kN, kK, TC>& c, bool saturates = false) {
  static_assert(__accumulates<T, TC>() && __accumulates<T, TD>(), "these factors need another type of accumulator");
  __unwarp::multiply_fragments<kM, kN, kK, __traits<T>::bits>(__traits<T>::factor, d.x, a.x, b.x, c.x, saturates);
}

static __UNWARP_DEVICE void bmma_sync(
    fragment<accumulator, 8, 8, 128, int>& d,
    const fragment<matrix_a, 8, 8, 128, experimental::precision::b1, row_major>& a,
    const fragment<matrix_b, 8, 8, 128, experimental::precision::b1, col_major>& b,
    const fragment<accumulator, 8, 8, 128, int>& c, experimental::bmmaBitOp operation = experimental::bmmaBitOpXOR,
    experimental::bmmaAccumulateOp = experimental::bmmaAccumulateOpPOPC) {
  if (operation == experimental::bmmaBitOpXOR)
    __unwarp::multiply_fragments<8, 8, 128, 1>(__unwarp::Factor::kXor, d.x, a.x, b.x, c.x, false);
  else
    __unwarp::multiply_fragments<8, 8, 128, 1>(__unwarp::Factor::kAnd, d.x, a.x, b.x, c.x, false);
}

}  // namespace wmma
}  // namespace nvcuda
#endif
