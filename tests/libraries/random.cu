// cuRAND. The digests and sums are those of NVIDIA's cuRAND 10.3, with its generators run on the host.
#include <curand_kernel.h>

#include "../cases/check.h"

constexpr int kThreads = 70, kWords = 12, kReals = 10;

template <class T> unsigned digest(const T* words, size_t count) {
  unsigned long long sum = 0;
  for (size_t i = 0; i < count; ++i) sum = (sum ^ words[i]) * 0x9E3779B97F4A7C15ull + i, sum ^= sum >> 29;
  return sum >> 32;
}

// Weighted, so that the order counts.
template <class T> double total(const T* numbers, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; ++i) sum += numbers[i] * (i % 7 + 1.0);
  return sum;
}

void same(const char* what, double got, double want, double tolerance = 0) {
  expect(what, 0, got, want, tolerance);
}
void succeed(curandStatus_t status) { expect("status", 0, status, CURAND_STATUS_SUCCESS); }

template <class State> __global__ void draw(unsigned* words, double* reals) {
  const unsigned long long t = threadIdx.x;
  words += t * kWords, reals += t * kReals;
  // NVIDIA's MRG32k3a has no more subsequences than this.
  constexpr auto kLast = ~0ull >> (std::is_same_v<State, curandStateMRG32k3a> ? 13 : 0);
  State state;
  curand_init(t % 3 * 0x123456789ull, t % 2 ? t : kLast / (t + 1), t % 5 ? t * t * t : ~0ull - t, &state);
  for (int i = 0; i < kWords - 3; ++i) words[i] = curand(&state);
  for (int i = 0; i < 3; ++i) reals[i] = curand_normal(&state);
  reals[3] = curand_uniform(&state), reals[4] = curand_uniform_double(&state);
  reals[5] = curand_log_normal(&state, 0.5f, 0.25f), reals[6] = curand_normal_double(&state);
  words[9] = curand_poisson(&state, 1.5 + t / 2);
  if constexpr (std::is_same_v<State, curandStatePhilox4_32_10_t>) {
    words[10] = curand4(&state).z;
    reals[7] = curand_uniform4(&state).w, reals[8] = curand_normal4(&state).z;
    reals[9] = curand_uniform2_double(&state).y;
  }
  skipahead_sequence(t, &state);
  words[11] = curand(&state);
}

template <class State> void device_stream(unsigned words_digest, double reals_total) {
  auto words = managed<unsigned>(kThreads * kWords);
  auto reals = managed<double>(kThreads * kReals);
  draw<State><<<1, kThreads>>>(words, reals);
  finish();
  same("device words", digest(words, kThreads * kWords), words_digest);
  same("device reals", total(reals, kThreads * kReals), reals_total, 1e-6);
}

__global__ void draw_points(curandDirectionVectors64_t* vectors, unsigned long long* words, double* reals) {
  const int t = threadIdx.x;
  curandStateSobol64_t state;
  curand_init(vectors[t], 1000003ull * t * t * t, &state);
  words[t] = curand(&state), reals[t] = curand_normal_double(&state);
  words[t] += curand_poisson(&state, 10.0 * t + 1);
}

void sobol_on_the_device() {
  curandDirectionVectors64_t *table, *vectors = managed<curandDirectionVectors64_t>(kThreads);
  succeed(curandGetDirectionVectors64(&table, CURAND_DIRECTION_VECTORS_64_JOEKUO6));
  same("direction vectors", digest(*table, 20000 * 64), 747839284);
  memcpy(vectors, table, kThreads * sizeof *table);
  auto words = managed<unsigned long long>(kThreads);
  auto reals = managed<double>(kThreads);
  draw_points<<<1, kThreads>>>(vectors, words, reals);
  finish();
  same("points", digest(words, kThreads), 802087813);
  same("normal points", total(reals, kThreads), -67.3397668784527, 1e-12);
}

// Each call goes on where the last stopped, also in the middle of a turn.
void host_stream(curandRngType_t type, curandOrdering_t ordering, unsigned words_digest, double reals_total) {
  constexpr int kCount = 300006;
  auto words = managed<unsigned>(2 * kCount + 9);
  auto floats = managed<float>(3 * kCount);
  auto doubles = managed<double>(2 * kCount);
  curandGenerator_t g;
  succeed(curandCreateGenerator(&g, type));
  succeed(curandSetGeneratorOrdering(g, ordering));
  succeed(type < CURAND_RNG_QUASI_DEFAULT ? curandSetPseudoRandomGeneratorSeed(g, 1ull << 40 | 7)
                                          : curandSetQuasiRandomGeneratorDimensions(g, 3));
  succeed(curandSetGeneratorOffset(g, 1234567));
  succeed(curandGenerate(g, words, 9));
  succeed(curandGenerate(g, words + 9, kCount));
  succeed(curandGenerateUniform(g, floats, kCount));
  succeed(curandGenerateNormal(g, floats + kCount, kCount, 1, 2));
  succeed(curandGenerateLogNormal(g, floats + 2 * kCount, kCount, 0.5f, 0.25f));
  succeed(curandGenerateUniformDouble(g, doubles, kCount));
  succeed(curandGenerateNormalDouble(g, doubles + kCount, kCount, -1, 3));
  succeed(curandGenerate(g, words + 9 + kCount, kCount));
  same("64 bits", curandGenerateLongLong(g, (unsigned long long*)words, 3), CURAND_STATUS_TYPE_ERROR);
  succeed(curandDestroyGenerator(g));
  finish();
  same("host words", digest(words, 2 * kCount + 9), words_digest);
  same("host reals", total(floats, 3 * kCount) + total(doubles, 2 * kCount), reals_total, 1e-7);
}

__global__ void draw_counts(unsigned* counts, int count, double mean, curandDiscreteDistribution_t table) {
  curandStatePhilox4_32_10_t state;
  curand_init(5, threadIdx.x, 0, &state);
  for (int i = threadIdx.x; i < count; i += blockDim.x)
    counts[i] = table ? curand_discrete(&state, table) : curand_poisson(&state, mean);
}

// These have the right distribution, but not a GPU's very numbers.
void distributions() {
  constexpr int kCount = 1 << 14;
  auto counts = managed<unsigned>(kCount);
  const auto moments = [&](double mean) {
    finish();
    double sum = 0, squares = 0;
    for (int i = 0; i < kCount; ++i) sum += counts[i] - mean, squares += pow(counts[i] - mean, 2);
    expect("mean", mean, sum / sqrt(kCount * mean), 0, 4);
    expect("variance", mean, squares / kCount / mean, 1, 0.03);
  };
  curandGenerator_t g;
  succeed(curandCreateGenerator(&g, CURAND_RNG_PSEUDO_DEFAULT));
  for (double mean : {0.5, 70.0, 900.0, 1e6}) {
    curandDiscreteDistribution_t table;
    succeed(curandCreatePoissonDistribution(mean, &table));
    for (auto way : {table, decltype(table)()})
      draw_counts<<<1, 64>>>(counts, kCount, mean, way), moments(mean);
    succeed(curandDestroyDistribution(table));
    succeed(curandGeneratePoisson(g, counts, kCount, mean));
    moments(mean);
  }
  same("odd count", curandGenerateNormal(g, (float*)counts, 3, 0, 1), CURAND_STATUS_LENGTH_NOT_MULTIPLE);
  same("no events", curandGeneratePoisson(g, counts, 3, 0), CURAND_STATUS_OUT_OF_RANGE);
  for (auto twister : {CURAND_RNG_PSEUDO_MTGP32, CURAND_RNG_PSEUDO_MT19937})
    same("refused generator", curandCreateGenerator(&g, twister), CURAND_STATUS_TYPE_ERROR);

  // Scrambling keeps one of the first 128 x 128 points of the first two dimensions in each cell.
  auto points = managed<unsigned>(2 * kCount);
  succeed(curandCreateGeneratorHost(&g, CURAND_RNG_QUASI_SCRAMBLED_SOBOL32));
  succeed(curandSetQuasiRandomGeneratorDimensions(g, 2));
  succeed(curandGenerate(g, points, 2 * kCount));
  std::vector<int> cells(kCount);
  for (int i = 0; i < kCount; ++i)
    expect("cell", i, ++cells[points[i] >> 25 << 7 | points[kCount + i] >> 25], 1);
  same("shifted", points[0] != 0, true);
}

int main() {
  device_stream<curandState>(1690163250, 793.488966881659);
  device_stream<curandStateMRG32k3a>(858283537, 647.708836967102);
  device_stream<curandStatePhilox4_32_10_t>(3093302132, 1106.69254321542);
  sobol_on_the_device();
  host_stream(CURAND_RNG_PSEUDO_DEFAULT, CURAND_ORDERING_PSEUDO_DEFAULT, 4032790855, 3241826.57201418);
  host_stream(CURAND_RNG_PSEUDO_MRG32K3A, CURAND_ORDERING_PSEUDO_DEFAULT, 2337275242, 3252266.0050572);
  host_stream(CURAND_RNG_PSEUDO_MRG32K3A, CURAND_ORDERING_PSEUDO_LEGACY, 3978687183, 3236371.85128002);
  host_stream(CURAND_RNG_PSEUDO_PHILOX4_32_10, CURAND_ORDERING_PSEUDO_DEFAULT, 2486941684, 3245416.84389509);
  host_stream(CURAND_RNG_QUASI_SOBOL32, CURAND_ORDERING_QUASI_DEFAULT, 2117586693, 3251371.39185052);
  distributions();
  return pass();
}
