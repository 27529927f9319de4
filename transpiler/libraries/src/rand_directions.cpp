// The direction vectors of Sobol's sequence, from S. Joe and F. Y. Kuo's numbers ("Constructing Sobol
// sequences with better two-dimensional projections", 2008), which build.py reads from SciPy.
#include <string.h>

#include <bit>
#include <vector>

#include "rand.h"

namespace unwarp::libraries {
namespace {

using Wide = unsigned long long;

// For each dimension a primitive polynomial, then as many odd numbers as its degree.
constexpr int kMostDegree = 18;
struct Row {
  uint32_t polynomial, initial[kMostDegree];
};
constexpr unsigned char kRows[] = {
#embed <sobol.bin>
};
static_assert(sizeof kRows == kSobolDimensions * sizeof(Row));

void directions(unsigned dimension, Wide (&vectors)[64]) {
  Row row;
  memcpy(&row, kRows + dimension * sizeof row, sizeof row);
  const int degree = std::bit_width(row.polynomial) - 1;
  for (int k = 0; k < 64; ++k) {
    if (degree == 0 || k < degree) {
      vectors[k] = Wide(degree ? row.initial[k] : 1) << (63 - k);
      continue;
    }
    vectors[k] = vectors[k - degree] >> degree;
    for (int back = 1; back <= degree; ++back)
      if (row.polynomial >> (degree - back) & 1) vectors[k] ^= vectors[k - back];
  }
}

// Matoušek's scrambling: each digit gains a random sum of the digits before it. Returns a random shift.
Wide scramble(unsigned dimension, Wide (&vectors)[64]) {
  curandStatePhilox4_32_10 state;
  curand_init(0, dimension, 0, &state);
  const auto draw = [&] {
    const uint4 bits = curand4(&state);
    return Wide(bits.x) << 32 | bits.y;
  };
  Wide columns[64];
  for (int bit = 0; bit < 64; ++bit) columns[bit] = (draw() | Wide(1) << 63) >> (63 - bit);
  for (Wide& vector : vectors) {
    Wide sum = 0;
    for (; vector; vector &= vector - 1) sum ^= columns[std::countr_zero(vector)];
    vector = sum;
  }
  return draw();
}

template <class Word> struct Table {
  std::vector<Word> vectors, shifts;

  explicit Table(bool scrambled) {
    for (unsigned dimension = 0; dimension < kSobolDimensions; ++dimension) {
      const auto state = sobol_dimension<Word>(dimension, scrambled);
      vectors.insert(vectors.end(), std::begin(state.direction_vectors), std::end(state.direction_vectors));
      shifts.push_back(state.c);
    }
  }
};

template <class Word, bool Scrambled> Table<Word>& table() {
  static Table<Word> made(Scrambled);
  return made;
}

template <class Word, size_t Bits> curandStatus_t get_vectors(Word (**rows)[Bits], int scrambled) {
  return rand_call([&] {
    require(rows && (scrambled == 0 || scrambled == 1), CURAND_STATUS_OUT_OF_RANGE);
    *rows = (Word(*)[Bits])(scrambled ? table<Word, true>() : table<Word, false>()).vectors.data();
  });
}

template <class Word> curandStatus_t get_shifts(Word** shifts) {
  return rand_call([&] {
    require(shifts, CURAND_STATUS_OUT_OF_RANGE);
    *shifts = table<Word, true>().shifts.data();
  });
}

}  // namespace

template <class Word> __unwarp::SobolState<Word> sobol_dimension(unsigned dimension, bool scrambled) {
  constexpr int kBits = 8 * sizeof(Word);
  Wide vectors[64];
  directions(dimension, vectors);
  const Word shift = scrambled ? scramble(dimension, vectors) >> (64 - kBits) : 0;
  __unwarp::SobolState<Word> state{0, shift, shift};
  for (int bit = 0; bit < kBits; ++bit) state.direction_vectors[bit] = vectors[bit] >> (64 - kBits);
  return state;
}
template __unwarp::SobolState<unsigned> sobol_dimension(unsigned, bool);
template __unwarp::SobolState<Wide> sobol_dimension(unsigned, bool);

}  // namespace unwarp::libraries

using namespace unwarp::libraries;

curandStatus_t curandGetDirectionVectors32(curandDirectionVectors32_t** rows,
                                           curandDirectionVectorSet_t set) {
  return get_vectors(rows, set - CURAND_DIRECTION_VECTORS_32_JOEKUO6);
}
curandStatus_t curandGetDirectionVectors64(curandDirectionVectors64_t** rows,
                                           curandDirectionVectorSet_t set) {
  return get_vectors(rows, set - CURAND_DIRECTION_VECTORS_64_JOEKUO6);
}
curandStatus_t curandGetScrambleConstants32(unsigned** shifts) { return get_shifts(shifts); }
curandStatus_t curandGetScrambleConstants64(unsigned long long** shifts) { return get_shifts(shifts); }
