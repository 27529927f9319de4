// The SIMD intrinsics, which treat a word as two halves or four bytes. They are templates only so that
// programs which do not call them do not pay for checking them.
#pragma once

#include "three_way_intrinsics.h"

namespace __unwarp {

// Applies `apply` to each pair of elements. Results are cut to an element's width, or added up whole.
template <class Element, bool Sum, int Shift = 0, class Apply>
__UNWARP_DEVICE unsigned elementwise(unsigned a, unsigned b, Apply apply) {
  if constexpr (Shift == 32) {
    return 0;
  } else {
    constexpr int bits = 8 * sizeof(Element);
    unsigned result = apply(Element(a >> Shift), Element(b >> Shift));
    unsigned placed = Sum ? result : (result & ((1u << bits) - 1)) << Shift;
    return placed + __unwarp::elementwise<Element, Sum, Shift + bits>(a, b, apply);
  }
}

template <class Element> __UNWARP_DEVICE int saturated(int value) {
  constexpr int span = 1 << 8 * sizeof(Element), lowest = Element(-1) < 0 ? -span / 2 : 0;
  return min(max(value, lowest), lowest + span - 1);
}

}  // namespace __unwarp

#define __UNWARP_SIMD(name, Element, sum, second, result, ...)                                        \
  template <class Part = Element> __UNWARP_DEVICE unsigned __v##name(__VA_ARGS__) {                   \
    return __unwarp::elementwise<Part, sum>(x, second, [](Part a, Part b) -> int { return result; }); \
  }
#define __UNWARP_WIDTHS(name, sign, ...)          \
  __UNWARP_SIMD(name##2, sign short, __VA_ARGS__) \
  __UNWARP_SIMD(name##4, sign char, __VA_ARGS__)
#define __UNWARP_UNARY(name, result) __UNWARP_WIDTHS(name, signed, false, 0, result, unsigned x)
#define __UNWARP_BINARY(name, sign, result) \
  __UNWARP_WIDTHS(name, sign, false, y, result, unsigned x, unsigned y)
#define __UNWARP_SIGNS(name, result)       \
  __UNWARP_BINARY(name##s, signed, result) \
  __UNWARP_BINARY(name##u, unsigned, result)
#define __UNWARP_ORDER(name, holds)   \
  __UNWARP_SIGNS(cmp##name, -(holds)) \
  __UNWARP_SIGNS(set##name, holds)

__UNWARP_UNARY(abs, abs(a))
__UNWARP_UNARY(absss, __unwarp::saturated<Part>(abs(a)))
__UNWARP_UNARY(neg, -a)
__UNWARP_UNARY(negss, __unwarp::saturated<Part>(-a))
__UNWARP_BINARY(add, unsigned, a + b)
__UNWARP_BINARY(addss, signed, __unwarp::saturated<Part>(a + b))
__UNWARP_BINARY(addus, unsigned, __unwarp::saturated<Part>(a + b))
__UNWARP_BINARY(sub, unsigned, a - b)
__UNWARP_BINARY(subss, signed, __unwarp::saturated<Part>(a - b))
__UNWARP_BINARY(subus, unsigned, __unwarp::saturated<Part>(a - b))
__UNWARP_BINARY(haddu, unsigned, (a + b) >> 1)
__UNWARP_SIGNS(avg, (a + b + (a + b >= 0)) >> 1)
__UNWARP_SIGNS(absdiff, abs(a - b))
__UNWARP_SIGNS(max, max(a, b))
__UNWARP_SIGNS(min, min(a, b))
__UNWARP_WIDTHS(sads, signed, true, y, abs(a - b), unsigned x, unsigned y)
__UNWARP_WIDTHS(sadu, unsigned, true, y, abs(a - b), unsigned x, unsigned y)
__UNWARP_BINARY(cmpeq, unsigned, -(a == b))
__UNWARP_BINARY(cmpne, unsigned, -(a != b))
__UNWARP_BINARY(seteq, unsigned, a == b)
__UNWARP_BINARY(setne, unsigned, a != b)
__UNWARP_ORDER(lt, a < b)
__UNWARP_ORDER(le, a <= b)
__UNWARP_ORDER(gt, a > b)
__UNWARP_ORDER(ge, a >= b)

#undef __UNWARP_ORDER
#undef __UNWARP_SIGNS
#undef __UNWARP_BINARY
#undef __UNWARP_UNARY
#undef __UNWARP_WIDTHS
#undef __UNWARP_SIMD
