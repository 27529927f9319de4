// The minima and maxima for dynamic programming (DPX), on a word or on its two halves, for host and device
// code. The first operand may be a sum, and the result may have a floor of zero.
#pragma once

#include "min_max.h"

namespace __unwarp {

// `Apply` takes three elements. It is given each half in turn if those are 16 bits wide.
template <class Element, class Apply>
__UNWARP_HOST_DEVICE unsigned on_elements(unsigned a, unsigned b, unsigned c, Apply apply) {
  unsigned low = apply(Element(a), Element(b), Element(c));
  if (sizeof(Element) == 4) return low;
  return (low & 0xffff) | unsigned(apply(Element(a >> 16), Element(b >> 16), Element(c >> 16))) << 16;
}

}  // namespace __unwarp

#define __UNWARP_THREE_WAY(name, Word, Element, third, result, ...)                          \
  template <class T = Element> __UNWARP_HOST_DEVICE Word name(__VA_ARGS__) {                 \
    return __unwarp::on_elements<T>(x, y, third, [](T a, T b, T c) -> T { return result; }); \
  }
#define __UNWARP_OF_THREE(name, Word, Element, result) \
  __UNWARP_THREE_WAY(name, Word, Element, z, result, Word x, Word y, Word z)
#define __UNWARP_PLAIN(best, kind, Word, Element)                             \
  __UNWARP_OF_THREE(__vi##best##3_##kind, Word, Element, best(best(a, b), c)) \
  __UNWARP_OF_THREE(__viadd##best##_##kind, Word, Element, best(T(unsigned(a) + b), c))
#define __UNWARP_SIGNED(best, kind, Word, Element)                                                     \
  __UNWARP_PLAIN(best, kind, Word, Element)                                                            \
  __UNWARP_THREE_WAY(__vi##best##_##kind##_relu, Word, Element, 0, max(best(a, b), 0), Word x, Word y) \
  __UNWARP_OF_THREE(__vi##best##3_##kind##_relu, Word, Element, max(best(best(a, b), c), 0))           \
  __UNWARP_OF_THREE(__viadd##best##_##kind##_relu, Word, Element, max(best(T(unsigned(a) + b), c), 0))
// These also tell whether the first operand won, which it does in a tie.
#define __UNWARP_WITH_WINNER(best, sign, Word, Half)                                   \
  template <class T = Word>                                                            \
  __UNWARP_HOST_DEVICE Word __vib##best##_##sign##32(Word a, Word b, bool* is_first) { \
    *is_first = best(a, b) == a;                                                       \
    return best(a, b);                                                                 \
  }                                                                                    \
  template <class T = Half> __UNWARP_HOST_DEVICE unsigned __vib##best##_##sign##16x2(  \
      unsigned a, unsigned b, bool* is_first_high, bool* is_first_low) {               \
    unsigned result = __vi##best##3_##sign##16x2 < T > (a, b, b);                      \
    *is_first_high = (result ^ a) >> 16 == 0, *is_first_low = (result ^ a) << 16 == 0; \
    return result;                                                                     \
  }
#define __UNWARP_FAMILY(best)                           \
  __UNWARP_SIGNED(best, s32, int, int)                  \
  __UNWARP_SIGNED(best, s16x2, unsigned, short)         \
  __UNWARP_PLAIN(best, u32, unsigned, unsigned)         \
  __UNWARP_PLAIN(best, u16x2, unsigned, unsigned short) \
  __UNWARP_WITH_WINNER(best, s, int, short)             \
  __UNWARP_WITH_WINNER(best, u, unsigned, unsigned short)

__UNWARP_FAMILY(min)
__UNWARP_FAMILY(max)

#undef __UNWARP_FAMILY
#undef __UNWARP_WITH_WINNER
#undef __UNWARP_SIGNED
#undef __UNWARP_PLAIN
#undef __UNWARP_OF_THREE
#undef __UNWARP_THREE_WAY
