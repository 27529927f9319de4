// What `__unwarp_mma` computes: D = A B + C, in the layout of PTX's mma.
//
// A register of every lane makes a tile of 8 rows. Lanes 4r to 4r + 3 hold row r, each as many elements as
// fit. A has one or two tiles down and one or two steps along the sum: a0 and a1 are the first step's, a2 and
// a3 the second's. b0 and b1 are the steps of B's transpose. Of C's row r, lane 4r + i holds columns 2i and
// 2i + 1 in c0 and c1, and of row 8 + r in c2 and c3: floats, or for integer factors ints.
//
// With two tiles across, b2, b3 and c4 to c7 hold the second eight columns.
//
// A double takes two words, the low one first. So that product has one tile, and its operands fill a0 and a1,
// b0 and b1, and c0 to c3.
#pragma once

namespace __unwarp {

// kXor and kAnd are single bits, and name what stands for their product.
enum class Factor { kHalf, kBrain, kTensorFloat, kE4M3, kE5M2, kS8, kU8, kS4, kU4, kXor, kAnd, kDouble };

constexpr unsigned product_kind(Factor a, Factor b, unsigned steps, unsigned down, unsigned across) {
  return unsigned(a) | unsigned(b) << 4 | steps << 8 | down << 12 | across << 16;
}

}  // namespace __unwarp
