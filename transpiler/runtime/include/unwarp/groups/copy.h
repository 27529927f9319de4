// The copy behind every memcpy_async. It is complete when it returns.
#pragma once

namespace __unwarp {

// Threads `rank` of `count` share the work, in the widest pieces that the types promise.
template <class To, class From>
__UNWARP_DEVICE void copy_shared_out(To* to, const From* from, size_t bytes, size_t rank, size_t count) {
  typedef typename std::conditional<__is_void(From), char, From>::type Element;
  typedef typename std::conditional<alignof(Element) % 4 == 0, int, char>::type Piece;
  size_t pieces = bytes / sizeof(Piece);
  for (size_t i = rank; i < pieces; i += count) ((Piece*)to)[i] = ((const Piece*)from)[i];
  for (size_t i = pieces * sizeof(Piece) + rank; i < bytes; i += count)
    ((char*)to)[i] = ((const char*)from)[i];
}

}  // namespace __unwarp
