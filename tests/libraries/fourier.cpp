// cuFFT against the definition of the transform.
#include <cuda_runtime.h>
#include <cufftXt.h>

#include <complex>

#include "../cases/check.h"

typedef std::complex<double> Complex;
enum Layout { kPacked, kPadded, kInterleaved };

void succeed(cufftResult result) { expect("result", 0, result, CUFFT_SUCCESS); }

// Where the elements of one side lie. All but the last dimension are as in `sizes`.
struct Side {
  std::vector<int> enclosing;
  int stride = 1, distance = 1;

  Side(std::vector<int> sizes, int row, Layout layout, int batch) : enclosing(sizes) {
    enclosing.back() = row;
    for (int& size : enclosing) distance *= size += layout == kPadded;
    if (layout == kPadded) stride = 2, distance = 2 * distance + 3;
    if (layout == kInterleaved) stride = batch, distance = 1;
  }

  long at(int item, const std::vector<int>& place) const {
    long index = 0;
    for (size_t axis = 0; axis < place.size(); ++axis) index = index * enclosing[axis] + place[axis];
    return long(item) * distance + index * stride;
  }
};

std::vector<std::vector<int>> places_in(const std::vector<int>& sizes) {
  std::vector<std::vector<int>> all{{}};
  for (int size : sizes) {
    std::vector<std::vector<int>> longer;
    for (const auto& start : all)
      for (int i = 0; i < size; ++i) longer.emplace_back(start).push_back(i);
    all = longer;
  }
  return all;
}

// There and back, which multiplies by the number of elements.
template <class Real>
void check(std::vector<int> sizes, int batch, bool is_real, Layout layout, bool in_place) {
  const int rank = sizes.size(), half = is_real ? sizes.back() / 2 + 1 : sizes.back(),
            parts = is_real ? 1 : 2;
  Side signal(sizes, is_real && in_place ? 2 * half : sizes.back(), layout, batch),
      spectrum(sizes, half, layout, batch);
  const auto places = places_in(sizes);
  const double tolerance = (sizeof(Real) == 4 ? 1e-6 : 1e-14) * places.size();
  Real* in = managed<Real>(100 * batch * places.size());
  Real* out = in_place ? in : managed<Real>(100 * batch * places.size());
  std::vector<Complex> given;
  for (int item = 0; item < batch; ++item)
    for (const auto& place : places) {
      Real* number = in + parts * signal.at(item, place);
      for (int part = 0; part < parts; ++part) number[part] = rand() % 64 / 32.0 - 1;
      given.emplace_back(number[0], is_real ? 0 : number[1]);
    }

  const auto run = [&](cufftType type, Side& from, Side& to, Real* source, Real* target, int direction) {
    cufftHandle plan;
    succeed(cufftPlanMany(&plan, rank, sizes.data(), layout ? from.enclosing.data() : nullptr, from.stride,
                          from.distance, layout ? to.enclosing.data() : nullptr, to.stride, to.distance,
                          cufftType(type + (sizeof(Real) == 8 ? CUFFT_Z2Z - CUFFT_C2C : 0)), batch));
    succeed(cufftXtExec(plan, source, target, direction));
    succeed(cufftDestroy(plan));
    finish();
  };
  run(is_real ? CUFFT_R2C : CUFFT_C2C, signal, spectrum, in, out, CUFFT_FORWARD);
  for (int trial = 0; trial < 12; ++trial) {
    auto k = places[rand() % places.size()];
    k.back() %= half;
    const int item = trial % batch;
    Complex want = 0;
    for (size_t i = 0; i < places.size(); ++i) {
      double turns = 0;
      for (int axis = 0; axis < rank; ++axis)
        turns += k[axis] * places[i][axis] % sizes[axis] / double(sizes[axis]);
      want += given[item * places.size() + i] * std::polar(1.0, -2 * M_PI * turns);
    }
    const Real* got = out + 2 * spectrum.at(item, k);
    expect("forward", places.size(), abs(Complex(got[0], got[1]) - want), 0, tolerance);
  }
  run(is_real ? CUFFT_C2R : CUFFT_C2C, spectrum, signal, out, in, CUFFT_INVERSE);
  for (size_t i = 0; i < given.size(); ++i) {
    const Real* got = in + parts * signal.at(i / places.size(), places[i % places.size()]);
    expect("inverse", places.size(),
           abs(Complex(got[0], is_real ? 0 : got[1]) - given[i] * double(places.size())), 0, tolerance);
  }
  cudaFree(in), cudaFree(in_place ? nullptr : out);
}

int main() {
  for (std::vector<int> sizes : {std::vector{1}, {2}, {360}, {1009}, {9, 14}, {5, 1}, {6, 11, 15}, {1, 8, 4}})
    for (Layout layout : {kPacked, kPadded, kInterleaved})
      for (int way = 0; way < 4; ++way) {
        check<float>(sizes, 3, way & 1, layout, way & 2);
        check<double>(sizes, 1, way & 1, layout, way & 2);
      }

  cufftHandle plan;
  cufftComplex* data = managed<cufftComplex>(6);
  expect("no elements", 0, cufftPlan1d(&plan, 0, CUFFT_C2C, 1), CUFFT_INVALID_SIZE);
  succeed(cufftPlan2d(&plan, 2, 3, CUFFT_C2C));
  data[3].x = 1;
  succeed(cufftExecC2C(plan, data, data, CUFFT_FORWARD));
  finish();
  for (int i = 0; i < 6; ++i) expect("the first size is the slowest", i, data[i].x, i < 3 ? 1 : -1);
  expect("another type", 0, cufftExecR2C(plan, &data->x, data), CUFFT_INVALID_VALUE);
  succeed(cufftDestroy(plan));
  expect("destroyed", 0, cufftExecC2C(plan, data, data, CUFFT_FORWARD), CUFFT_INVALID_PLAN);
  return pass();
}
