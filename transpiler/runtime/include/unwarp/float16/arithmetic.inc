// Arithmetic on one 16-bit type and its pair; part of types.inc.
//
// A float has more than twice the digits of either format, so computing in float and narrowing gives
// correctly rounded sums, products, quotients and square roots.

#define __UNWARP_UNARY(name, pair_name, result)               \
  __UNWARP_FUNCTION __UNWARP_ONE name(__UNWARP_ONE operand) { \
    float a = __UNWARP_WIDEN(operand);                        \
    return __UNWARP_NARROW(result);                           \
  }                                                           \
  __UNWARP_FUNCTION __UNWARP_TWO pair_name(__UNWARP_TWO a) { return __UNWARP_TWO(name(a.x), name(a.y)); }
#define __UNWARP_MATH(name, result) __UNWARP_UNARY(h##name, h2##name, result)

#define __UNWARP_BINARY(name, suffix, result)                                               \
  __UNWARP_FUNCTION __UNWARP_ONE __h##name##suffix(__UNWARP_ONE left, __UNWARP_ONE right) { \
    float a = __UNWARP_WIDEN(left), b = __UNWARP_WIDEN(right);                              \
    return __UNWARP_NARROW(result);                                                         \
  }                                                                                         \
  __UNWARP_FUNCTION __UNWARP_TWO __h##name##2##suffix(__UNWARP_TWO a, __UNWARP_TWO b) {     \
    return __UNWARP_TWO(__h##name##suffix(a.x, b.x), __h##name##suffix(a.y, b.y));          \
  }
#define __UNWARP_ARITHMETIC(name, result) \
  __UNWARP_BINARY(name, , result)         \
  __UNWARP_BINARY(name, _rn, result)      \
  __UNWARP_BINARY(name, _sat, __unwarp::in_unit_range(result))

#define __UNWARP_FUSED(suffix, result)                                                                     \
  __UNWARP_FUNCTION __UNWARP_ONE __hfma##suffix(__UNWARP_ONE a, __UNWARP_ONE b, __UNWARP_ONE c) {          \
    float sum = __unwarp::odd_multiply_add<__UNWARP_FORMAT>(a.__x, b.__x, c.__x);                          \
    return __UNWARP_NARROW(result);                                                                        \
  }                                                                                                        \
  __UNWARP_FUNCTION __UNWARP_TWO __hfma2##suffix(__UNWARP_TWO a, __UNWARP_TWO b, __UNWARP_TWO c) {         \
    return __UNWARP_TWO(__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y));                     \
  }

#define __UNWARP_COMPARISON(name, holds)                                                             \
  __UNWARP_FUNCTION bool __h##name(__UNWARP_ONE left, __UNWARP_ONE right) {                          \
    float a = __UNWARP_WIDEN(left), b = __UNWARP_WIDEN(right);                                       \
    return holds;                                                                                    \
  }                                                                                                  \
  __UNWARP_FUNCTION bool __hb##name##2(__UNWARP_TWO a, __UNWARP_TWO b) {                             \
    return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                               \
  }                                                                                                  \
  __UNWARP_FUNCTION __UNWARP_TWO __h##name##2(__UNWARP_TWO a, __UNWARP_TWO b) {                      \
    return __UNWARP_TWO(__UNWARP_NARROW(__h##name(a.x, b.x)), __UNWARP_NARROW(__h##name(a.y, b.y))); \
  }                                                                                                  \
  __UNWARP_FUNCTION unsigned __h##name##2_mask(__UNWARP_TWO a, __UNWARP_TWO b) {                     \
    return __h##name(a.x, b.x) * 0xffffu | __h##name(a.y, b.y) * 0xffff0000u;                        \
  }

__UNWARP_UNARY(__hneg, __hneg2, -a)
__UNWARP_UNARY(__habs, __habs2, __builtin_fabsf(a))
__UNWARP_MATH(ceil, __builtin_ceilf(a))
__UNWARP_MATH(floor, __builtin_floorf(a))
__UNWARP_MATH(trunc, __builtin_truncf(a))
__UNWARP_MATH(rint, __builtin_rintf(a))
__UNWARP_MATH(sqrt, __builtin_sqrtf(a))
__UNWARP_MATH(rsqrt, 1 / __builtin_sqrtf(a))
__UNWARP_MATH(rcp, 1 / a)
__UNWARP_MATH(exp, __builtin_expf(a))
__UNWARP_MATH(exp2, __builtin_exp2f(a))
__UNWARP_MATH(exp10, __builtin_exp10f(a))
__UNWARP_MATH(log, __builtin_logf(a))
__UNWARP_MATH(log2, __builtin_log2f(a))
__UNWARP_MATH(log10, __builtin_log10f(a))
__UNWARP_MATH(sin, __builtin_sinf(a))
__UNWARP_MATH(cos, __builtin_cosf(a))
__UNWARP_MATH(tanh, __builtin_tanhf(a))
__UNWARP_MATH(tanh_approx, __builtin_tanhf(a))

__UNWARP_ARITHMETIC(add, a + b)
__UNWARP_ARITHMETIC(sub, a - b)
__UNWARP_ARITHMETIC(mul, a* b)
__UNWARP_BINARY(div, , a / b)
__UNWARP_BINARY(max, , __unwarp::greater_of(a, b, b != b))
__UNWARP_BINARY(min, , -__unwarp::greater_of(-a, -b, b != b))
__UNWARP_BINARY(max, _nan, __unwarp::greater_of(a, b, a != a))
__UNWARP_BINARY(min, _nan, -__unwarp::greater_of(-a, -b, a != a))
__UNWARP_FUSED(, sum)
__UNWARP_FUSED(_sat, __unwarp::in_unit_range(sum))
__UNWARP_FUSED(_relu, sum <= 0 ? 0 : sum)

__UNWARP_COMPARISON(eq, a == b)
__UNWARP_COMPARISON(ne, a<b || a> b)
__UNWARP_COMPARISON(lt, a < b)
__UNWARP_COMPARISON(le, a <= b)
__UNWARP_COMPARISON(gt, a > b)
__UNWARP_COMPARISON(ge, a >= b)
__UNWARP_COMPARISON(equ, !(a < b || a > b))
__UNWARP_COMPARISON(neu, a != b)
__UNWARP_COMPARISON(ltu, !(a >= b))
__UNWARP_COMPARISON(leu, !(a > b))
__UNWARP_COMPARISON(gtu, !(a <= b))
__UNWARP_COMPARISON(geu, !(a < b))

__UNWARP_FUNCTION __UNWARP_TWO __h2div(__UNWARP_TWO a, __UNWARP_TWO b) { return __hdiv2(a, b); }
__UNWARP_FUNCTION bool __hisnan(__UNWARP_ONE a) { return __hneu(a, a); }
__UNWARP_FUNCTION __UNWARP_TWO __hisnan2(__UNWARP_TWO a) { return __hneu2(a, a); }
__UNWARP_FUNCTION int __hisinf(__UNWARP_ONE a) { return __builtin_isinf_sign(__UNWARP_WIDEN(a)); }
__UNWARP_FUNCTION __UNWARP_TWO __hcmadd(__UNWARP_TWO a, __UNWARP_TWO b, __UNWARP_TWO c) {
  return __UNWARP_TWO(__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)),
                      __hfma(a.y, b.x, __hfma(a.x, b.y, c.y)));
}

#define __UNWARP_OPERATOR(T, symbol, function)                                           \
  __UNWARP_FUNCTION T operator symbol(const T& a, const T& b) { return function(a, b); } \
  __UNWARP_FUNCTION T& operator symbol##=(T& a, const T& b) { return a = function(a, b); }
#define __UNWARP_RELATION(T, symbol, function) \
  __UNWARP_FUNCTION bool operator symbol(const T& a, const T& b) { return function(a, b); }
#define __UNWARP_STEP(T, symbol, function, one)                               \
  __UNWARP_FUNCTION T& operator symbol(T& a) { return a = function(a, one); } \
  __UNWARP_FUNCTION T operator symbol(T& a, int) {                            \
    T before = a;                                                             \
    symbol a;                                                                 \
    return before;                                                            \
  }
#define __UNWARP_OPERATORS(T, all, count, one)            \
  __UNWARP_OPERATOR(T, +, __hadd##count)                  \
  __UNWARP_OPERATOR(T, -, __hsub##count)                  \
  __UNWARP_OPERATOR(T, *, __hmul##count)                  \
  __UNWARP_OPERATOR(T, /, __hdiv##count)                  \
  __UNWARP_RELATION(T, ==, all##eq##count)                \
  __UNWARP_RELATION(T, !=, all##neu##count)               \
  __UNWARP_RELATION(T, <, all##lt##count)                 \
  __UNWARP_RELATION(T, <=, all##le##count)                \
  __UNWARP_RELATION(T, >, all##gt##count)                 \
  __UNWARP_RELATION(T, >=, all##ge##count)                \
  __UNWARP_STEP(T, ++, __hadd##count, one)                \
  __UNWARP_STEP(T, --, __hsub##count, one)                \
  __UNWARP_FUNCTION T operator+(const T& a) { return a; } \
  __UNWARP_FUNCTION T operator-(const T& a) { return __hneg##count(a); }

#ifndef __UNWARP_NO_OPERATORS
__UNWARP_OPERATORS(__UNWARP_ONE, __h, , __UNWARP_NARROW(1))
#endif
#ifndef __UNWARP_NO_PAIR_OPERATORS
__UNWARP_OPERATORS(__UNWARP_TWO, __hb, 2, __UNWARP_NAME(__float2, 2_rn)(1))
#endif

#ifdef __CUDA__
__UNWARP_SHUFFLES(__UNWARP_ONE)
__UNWARP_SHUFFLES(__UNWARP_TWO)

template <class = void> __UNWARP_DEVICE __UNWARP_ONE atomicAdd(__UNWARP_ONE* address, __UNWARP_ONE value) {
  __UNWARP_ONE_RAW seen = {__atomic_load_n(&address->__x, __ATOMIC_RELAXED)};
  while (!__atomic_compare_exchange_n(&address->__x, &seen.x, __hadd(__UNWARP_ONE(seen), value).__x, false,
                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {}
  return seen;
}

// CUDA makes each half atomic, not the pair.
template <class = void> __UNWARP_DEVICE __UNWARP_TWO atomicAdd(__UNWARP_TWO* address, __UNWARP_TWO value) {
  return __UNWARP_TWO(atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y));
}
#endif

#undef __UNWARP_OPERATORS
#undef __UNWARP_STEP
#undef __UNWARP_RELATION
#undef __UNWARP_OPERATOR
#undef __UNWARP_COMPARISON
#undef __UNWARP_FUSED
#undef __UNWARP_ARITHMETIC
#undef __UNWARP_BINARY
#undef __UNWARP_MATH
#undef __UNWARP_UNARY
