// cuRAND's generators. A pseudorandom one is some thousands of subsequences that take turns, in the order
// that NVIDIA's do. A quasirandom one gives each dimension an equal part of the output.
#include <array>
#include <memory>
#include <tuple>
#include <vector>

#include "rand.h"

using namespace unwarp::libraries;
using namespace __unwarp::reals;

namespace {

// Empty until the first work that needs them has its turn in the stream.
using Subsequences = std::tuple<std::vector<curandStateXORWOW>, std::vector<curandStateMRG32k3a>,
                                std::vector<curandStatePhilox4_32_10>>;

}  // namespace

struct curandGenerator_st {
  curandRngType_t type;
  bool is_for_host;
  bool is_legacy = false;
  unsigned dimensions = 1;
  cudaStream_t stream = nullptr;
  // The offset counts turns; for Philox, the four numbers of each; for Sobol, points.
  Wide seed = 0, offset = 0;
  std::shared_ptr<Subsequences> subsequences = std::make_shared<Subsequences>();

  bool is_quasirandom() const { return type >= CURAND_RNG_QUASI_DEFAULT; }
  void restart() { subsequences = std::make_shared<Subsequences>(); }

  template <class Work> void submit(Work work) const {
    if (is_for_host) work();
    else in_stream(stream, "cuRAND", CURAND_STATUS_LAUNCH_FAILURE, work);
  }
};

namespace {

// A distribution gives `one` number, or all those of a subsequence's `turn`. This base is for those whose
// turn is one number, or Philox's four.
template <class Distribution> struct Singly {
  template <class State> auto turn(State* state) const {
    const auto& self = static_cast<const Distribution&>(*this);
    if constexpr (kIsPhilox<State>)
      return std::array{self.one(state), self.one(state), self.one(state), self.one(state)};
    else return std::array{self.one(state)};
  }
};

struct Bits : Singly<Bits> {
  template <class State> auto one(State* state) const { return curand(state); }
};

template <class Real> struct Uniform : Singly<Uniform<Real>> {
  template <class State> Real one(State* state) const {
    if constexpr (sizeof(Real) == 4) return curand_uniform(state);
    else if constexpr (kIsSobol<State>) return curand_uniform_double(state);
    else return fine_uniform(state);
  }
};

template <class Real, bool IsLog> struct Normal {
  Real mean, spread;

  Real scaled(Real x) const { return IsLog ? log_normal(x, mean, spread) : mean + spread * x; }
  template <class State> Real one(State* state) const { return scaled(quantile<Real>(curand(state))); }

  template <class State> auto turn(State* state) const {
    std::array<Real, kIsPhilox<State> ? 4 : 2> numbers;
    for (size_t i = 0; i < numbers.size(); i += 2) {
      const auto pair = [&] {
        if constexpr (sizeof(Real) == 4) return curand_normal2(state);
        else return curand_normal2_double(state);
      }();
      numbers[i] = scaled(pair.x), numbers[i + 1] = scaled(pair.y);
    }
    return numbers;
  }
};

struct Poisson : Singly<Poisson> {
  std::shared_ptr<std::vector<double>> cumulative = std::make_shared<std::vector<double>>();
  curandDiscreteDistribution_st table;

  explicit Poisson(double mean) {
    using namespace __unwarp::counts;
    require(mean > 0 && mean + reach(mean) < 0x1p32, CURAND_STATUS_OUT_OF_RANGE);
    double term = 1, sum = 0;
    for (double count = least(mean); count < mean + reach(mean); term *= mean / ++count)
      cumulative->push_back(sum += term);
    for (double& each : *cumulative) each /= sum;
    table = {least(mean), unsigned(cumulative->size()), cumulative->data()};
  }

  template <class State> unsigned one(State* state) const {
    return __unwarp::counts::look_up(curand(state), table);
  }
};

// The numbers of a turn that the offset counts.
template <class State> constexpr int kCounted = kIsPhilox<State> ? 4 : 1;

template <class State> std::vector<State> seeded(const curandGenerator_st& g) {
  const Wide count = kIsPhilox<State> ? 65536 : kIsMrg<State> && !g.is_legacy ? 81920 : 4096;
  const Wide turns = g.offset / kCounted<State>;
  std::vector<State> states(count);
  // Skips commute, so all that have had as many turns follow from one.
  State next;
  curand_init(g.seed, 0, turns / count * kCounted<State>, &next);
  for (Wide i = 0; i < count; ++i) {
    states[i] = next;
    if (i < turns % count) skipahead(kCounted<State>, &states[i]);
    if constexpr (kIsMrg<State>) skipahead_subsequence(1, &next);
    else skipahead_sequence(1, &next);
  }
  return states;
}

template <class State, class T, class Distribution>
void take_turns(const curandGenerator_st& g, T* out, Index count, const Distribution& distribution) {
  constexpr Index kEach = std::tuple_size_v<decltype(distribution.turn((State*)nullptr))>;
  auto& states = std::get<std::vector<State>>(*g.subsequences);
  if (states.empty()) states = seeded<State>(g);
  const Index width = states.size(), first = g.offset / kCounted<State> % width,
              used = g.offset % kCounted<State>;
  const Index turns = (used + count + kEach - 1) / kEach;
  in_parallel(std::min(width, turns), 8 * count, [&](Index begin, Index end) {
    for (Index round = 0; round < turns; round += width)
      for (Index i = begin; i < std::min(end, turns - round); ++i) {
        State& kept = states[first + i - (first + i < width ? 0 : width)];
        const Index place = (round + i) * kEach - used;
        // A turn that the end of the output cuts short is taken again by the next call.
        State spare;
        const auto numbers = distribution.turn(place + kEach <= count ? &kept : &(spare = kept));
        for (Index k = 0; k < kEach; ++k)
          if (place + k >= 0 && place + k < count) out[place + k] = numbers[k];
      }
  });
}

template <class State, class T, class Distribution>
void pseudorandom(curandGenerator_st& g, T* out, size_t count, const Distribution& distribution) {
  constexpr size_t kTogether =
      std::tuple_size_v<decltype(distribution.turn((State*)nullptr))> / kCounted<State>;
  require(count % kTogether == 0, CURAND_STATUS_LENGTH_NOT_MULTIPLE);
  g.submit([=] { take_turns<State>(g, out, count, distribution); });
  g.offset += count / kTogether;
}

template <class Word, class T, class Distribution>
void quasirandom(curandGenerator_st& g, bool scrambled, T* out, size_t count,
                 const Distribution& distribution) {
  require(count % g.dimensions == 0, CURAND_STATUS_LENGTH_NOT_MULTIPLE);
  const Index points = count / g.dimensions;
  g.submit([=] {
    in_parallel(count, 4 * count, [&](Index i, Index end) {
      while (i < end) {
        auto state = sobol_dimension<Word>(i / points, scrambled);
        skipahead(g.offset + i % points, &state);
        for (const Index stop = std::min(end, (i / points + 1) * points); i < stop; ++i)
          out[i] = distribution.one(&state);
      }
    });
  });
  g.offset += points;
}

template <class Body> curandStatus_t with(curandGenerator_t g, const Body& body) {
  return g ? rand_call(body) : CURAND_STATUS_NOT_INITIALIZED;
}

template <class T, class Distribution>
void generate(curandGenerator_st& g, T* out, size_t count, const Distribution& distribution) {
  const bool is_wide = g.type >= CURAND_RNG_QUASI_SOBOL64;
  if (std::is_same_v<Distribution, Bits>) require(is_wide == (sizeof(T) == 8), CURAND_STATUS_TYPE_ERROR);
  require(out || !count, CURAND_STATUS_LAUNCH_FAILURE);
  if (is_wide)
    return quasirandom<Wide>(g, g.type == CURAND_RNG_QUASI_SCRAMBLED_SOBOL64, out, count, distribution);
  if (g.is_quasirandom())
    return quasirandom<unsigned>(g, g.type == CURAND_RNG_QUASI_SCRAMBLED_SOBOL32, out, count, distribution);
  if (g.type == CURAND_RNG_PSEUDO_MRG32K3A)
    return pseudorandom<curandStateMRG32k3a>(g, out, count, distribution);
  if (g.type == CURAND_RNG_PSEUDO_PHILOX4_32_10)
    return pseudorandom<curandStatePhilox4_32_10>(g, out, count, distribution);
  pseudorandom<curandStateXORWOW>(g, out, count, distribution);
}

curandStatus_t create(curandGenerator_t* made, curandRngType_t type, bool is_for_host) {
  return rand_call([&] {
    require(made, CURAND_STATUS_INITIALIZATION_FAILED);
    *made = nullptr;
    if (type == CURAND_RNG_PSEUDO_MTGP32 || type == CURAND_RNG_PSEUDO_MT19937)
      refuse("cuRAND", "the Mersenne Twisters, MTGP32 and MT19937", CURAND_STATUS_TYPE_ERROR);
    require(type == CURAND_RNG_PSEUDO_DEFAULT || type == CURAND_RNG_PSEUDO_XORWOW ||
                type == CURAND_RNG_PSEUDO_MRG32K3A || type == CURAND_RNG_PSEUDO_PHILOX4_32_10 ||
                (type >= CURAND_RNG_QUASI_DEFAULT && type <= CURAND_RNG_QUASI_SCRAMBLED_SOBOL64),
            CURAND_STATUS_TYPE_ERROR);
    *made = new curandGenerator_st{type, is_for_host};
  });
}

}  // namespace

curandStatus_t curandGetVersion(int* version) {
  return version ? *version = CURAND_VERSION, CURAND_STATUS_SUCCESS : CURAND_STATUS_OUT_OF_RANGE;
}

curandStatus_t curandGetProperty(libraryPropertyType property, int* value) {
  return rand_call([&] {
    get_version_part(property, value, {CURAND_VER_MAJOR, CURAND_VER_MINOR, CURAND_VER_PATCH},
                     CURAND_STATUS_OUT_OF_RANGE);
  });
}

curandStatus_t curandCreateGenerator(curandGenerator_t* made, curandRngType_t type) {
  return create(made, type, false);
}
curandStatus_t curandCreateGeneratorHost(curandGenerator_t* made, curandRngType_t type) {
  return create(made, type, true);
}
curandStatus_t curandDestroyGenerator(curandGenerator_t g) {
  return with(g, [&] { delete g; });
}
curandStatus_t curandSetStream(curandGenerator_t g, cudaStream_t stream) {
  return with(g, [&] { g->stream = stream; });
}
curandStatus_t curandGenerateSeeds(curandGenerator_t g) {
  return with(g, [] {});
}

// As on a GPU, the offset stays where the calls so far have brought it.
curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t g, unsigned long long seed) {
  return with(g, [&] {
    require(!g->is_quasirandom(), CURAND_STATUS_TYPE_ERROR);
    g->seed = seed, g->restart();
  });
}

curandStatus_t curandSetGeneratorOffset(curandGenerator_t g, unsigned long long offset) {
  return with(g, [&] { g->offset = offset, g->restart(); });
}

curandStatus_t curandSetGeneratorOrdering(curandGenerator_t g, curandOrdering_t ordering) {
  return with(g, [&] {
    require(g->is_quasirandom()
                ? ordering == CURAND_ORDERING_QUASI_DEFAULT
                : ordering >= CURAND_ORDERING_PSEUDO_BEST && ordering <= CURAND_ORDERING_PSEUDO_DYNAMIC,
            CURAND_STATUS_OUT_OF_RANGE);
    if (ordering == CURAND_ORDERING_PSEUDO_SEEDED)
      refuse("cuRAND", "CURAND_ORDERING_PSEUDO_SEEDED", CURAND_STATUS_OUT_OF_RANGE);
    g->is_legacy = ordering == CURAND_ORDERING_PSEUDO_LEGACY, g->restart();
  });
}

curandStatus_t curandSetQuasiRandomGeneratorDimensions(curandGenerator_t g, unsigned dimensions) {
  return with(g, [&] {
    require(g->is_quasirandom(), CURAND_STATUS_TYPE_ERROR);
    require(dimensions >= 1 && dimensions <= kSobolDimensions, CURAND_STATUS_OUT_OF_RANGE);
    g->dimensions = dimensions;
  });
}

#define GENERATE(name, T, distribution, ...)                                     \
  curandStatus_t curandGenerate##name(curandGenerator_t g, T* out,               \
                                      size_t count __VA_OPT__(, ) __VA_ARGS__) { \
    return with(g, [&] { generate(*g, out, count, distribution); });             \
  }
GENERATE(, unsigned, Bits{})
GENERATE(LongLong, unsigned long long, Bits{})
GENERATE(Uniform, float, Uniform<float>{})
GENERATE(UniformDouble, double, Uniform<double>{})
GENERATE(Normal, float, (Normal<float, false>{mean, spread}), float mean, float spread)
GENERATE(NormalDouble, double, (Normal<double, false>{mean, spread}), double mean, double spread)
GENERATE(LogNormal, float, (Normal<float, true>{mean, spread}), float mean, float spread)
GENERATE(LogNormalDouble, double, (Normal<double, true>{mean, spread}), double mean, double spread)
GENERATE(Poisson, unsigned, Poisson(mean), double mean)

curandStatus_t curandCreatePoissonDistribution(double mean, curandDiscreteDistribution_t* made) {
  return rand_call([&] {
    require(made, CURAND_STATUS_NOT_INITIALIZED);
    const Poisson poisson(mean);
    require(!cudaMallocManaged((void**)made, sizeof **made + poisson.table.count * sizeof(double),
                               cudaMemAttachGlobal),
            CURAND_STATUS_ALLOCATION_FAILED);
    double* cumulative = (double*)(*made + 1);
    std::ranges::copy(*poisson.cumulative, cumulative);
    **made = {poisson.table.first, poisson.table.count, cumulative};
  });
}

curandStatus_t curandDestroyDistribution(curandDiscreteDistribution_t distribution) {
  return distribution && !cudaFree(distribution) ? CURAND_STATUS_SUCCESS : CURAND_STATUS_NOT_INITIALIZED;
}
