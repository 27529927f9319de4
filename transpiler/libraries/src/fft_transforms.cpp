// A transform is a pass along each dimension. A pass copies a few neighbouring lines into doubles, gives each
// to KISS FFT, and copies them back.
#include <string.h>

#include <complex>
#include <kissfft/kissfft.hh>
#include <numbers>
#include <vector>

#include "fft.h"

namespace unwarp::libraries::fft {

using Complex = std::complex<double>;

// KISS FFT takes quadratic time on a large prime factor, and then is not safe on several threads. Bluestein's
// algorithm turns such a length into a convolution of a better one.
class Line {
 public:
  explicit Line(Index length) : length_(length), inner_(inner_length(length)), kiss_(inner_, false) {
    if (inner_ == length) return;
    std::vector<Complex> filter(inner_);
    for (Index k = 0; k < length; ++k) {
      chirp_.push_back(std::polar(1.0, -std::numbers::pi * double(__int128(k) * k % (2 * length)) / length));
      filter[k] = filter[k ? inner_ - k : 0] = conj(chirp_[k]) / double(inner_);
    }
    spectrum_.resize(inner_);
    kiss_.transform(filter.data(), spectrum_.data());
  }

  Index spare_size() const { return chirp_.empty() ? length_ : 2 * inner_; }

  // Forward, in place.
  void transform(Complex* line, Complex* spare) const {
    if (chirp_.empty()) {
      std::copy_n(line, length_, spare);
      if (length_ > 1) kiss_.transform(spare, line);
      return;
    }
    Complex* const other = spare + inner_;
    for (Index k = 0; k < inner_; ++k) spare[k] = k < length_ ? line[k] * chirp_[k] : 0;
    kiss_.transform(spare, other);
    for (Index k = 0; k < inner_; ++k) other[k] = conj(other[k] * spectrum_[k]);
    kiss_.transform(other, spare);
    for (Index k = 0; k < length_; ++k) line[k] = conj(spare[k]) * chirp_[k];
  }

 private:
  static bool is_smooth(Index length) {
    for (int factor : {2, 3, 5})
      while (length % factor == 0) length /= factor;
    return length == 1;
  }

  static Index inner_length(Index length) {
    if (is_smooth(length)) return length;
    Index inner = 2 * length - 1;
    while (!is_smooth(inner)) ++inner;
    return inner;
  }

  Index length_, inner_;
  kissfft<double> kiss_;
  std::vector<Complex> chirp_, spectrum_;
};

std::shared_ptr<const Line> make_line(Index length) { return std::make_shared<Line>(length); }

namespace {

// Real or complex numbers in memory.
template <class Real> struct Array {
  Real* data;
  bool is_complex;
  Axes strides;

  int parts() const { return 1 + is_complex; }

  // How many reals lie from the first element to the last.
  Index span(const Axes& sizes) const {
    Index last = 0;
    for (int axis = 0; axis <= kLast; ++axis) last += (sizes[axis] - 1) * strides[axis];
    return (last + 1) * parts();
  }

  // Of a line along `axis`, in the order of the other axes.
  Real* start(const Axes& sizes, int axis, Index line) const {
    Index offset = 0;
    for (int other = kLast; other >= 0; --other)
      if (other != axis) offset += line % sizes[other] * strides[other], line /= sizes[other];
    return data + offset * parts();
  }
};

Axes packed(Axes sizes, Index row) { return {sizes[1] * sizes[2] * row, sizes[2] * row, row, 1}; }

// Where one side is real, the other has only the first half of each line. The rest mirrors that.
template <class Real>
void pass(const Line& line, const Axes& sizes, int axis, Array<Real> from, Array<Real> to, bool is_inverse) {
  const Index length = sizes[axis], lines = sizes[0] * sizes[1] * sizes[2] * sizes[3] / length;
  const Index read = to.is_complex ? length : length / 2 + 1,
              written = from.is_complex ? length : length / 2 + 1;
  const Index from_step = from.strides[axis] * from.parts(), to_step = to.strides[axis] * to.parts();
  // The inverse is the conjugate of the transform of the conjugate.
  const double sign = is_inverse ? -1 : 1;
  in_parallel(lines, 16 * lines * length, [&](Index begin, Index end) {
    constexpr Index kMostTogether = 8;
    const Index together = axis == kLast ? 1 : std::min(kMostTogether, end - begin), pitch = length + 1;
    std::vector<Complex> copies(together * pitch), spare(line.spare_size());
    for (Index first = begin; first < end; first += together) {
      const Index count = std::min(together, end - first);
      Real *sources[kMostTogether], *targets[kMostTogether];
      for (Index i = 0; i < count; ++i)
        sources[i] = from.start(sizes, axis, first + i), targets[i] = to.start(sizes, axis, first + i);
      for (Index k = 0; k < read; ++k)
        for (Index i = 0; i < count; ++i) {
          const Real* number = sources[i] + k * from_step;
          copies[i * pitch + k] = {number[0], from.is_complex ? sign * number[1] : 0};
        }
      for (Complex* own = copies.data(); own < copies.data() + count * pitch; own += pitch) {
        for (Index k = read; k < length; ++k) own[k] = conj(own[length - k]);
        line.transform(own, spare.data());
      }
      for (Index k = 0; k < written; ++k)
        for (Index i = 0; i < count; ++i) {
          Real* number = targets[i] + k * to_step;
          number[0] = copies[i * pitch + k].real();
          if (to.is_complex) number[1] = sign * copies[i * pitch + k].imag();
        }
    }
  });
}

// Whether a pass along the last axis can overwrite each line with its own result, and touch no other.
template <class Real> bool lines_coincide(const Axes& sizes, const Array<Real>& a, const Array<Real>& b) {
  for (int axis = 0; axis < kLast; ++axis)
    if (sizes[axis] > 1 && a.strides[axis] * a.parts() != b.strides[axis] * b.parts()) return false;
  return a.strides[kLast] == b.strides[kLast] && (a.parts() == b.parts() || a.strides[kLast] == 1);
}

// A copy of an array, which takes its place in the transform, and which a callback fills or empties.
class Staged {
 public:
  template <class Real>
  Staged(const Callback& callback, Array<Real>& array, const Axes& sizes) : launch_(callback.launch) {
    if (!launch_) return;
    pass_ = {callback.type, callback.function, callback.info, array.data};
    std::ranges::copy(sizes, pass_.sizes), std::ranges::copy(array.strides, pass_.strides);
    if (cudaMalloc(&pass_.copy, array.span(sizes) * sizeof(Real))) throw std::bad_alloc();
    array.data = static_cast<Real*>(pass_.copy);
  }
  ~Staged() {
    if (launch_) cudaFree(pass_.copy);
  }
  void call_back() const {
    if (launch_) launch_(&pass_);
  }

 private:
  void (*const launch_)(const __unwarp_fft_pass*);
  __unwarp_fft_pass pass_;
};

template <class Real> void run_as(const Transform& plan, Real* in_data, Real* out_data, int direction) {
  const bool from_real = plan.from_real(), to_real = plan.to_real();
  const bool is_inverse = to_real || (!from_real && direction == CUFFT_INVERSE),
             is_in_place = in_data == out_data;
  const Axes& sizes = plan.sizes;
  Axes spectrum = sizes;
  if (from_real || to_real) spectrum[kLast] = sizes[kLast] / 2 + 1;
  // In place, a row of real numbers leaves room for its spectrum.
  const Axes of_complex = packed(sizes, spectrum[kLast]);
  const Axes of_real = packed(sizes, is_in_place ? 2 * spectrum[kLast] : sizes[kLast]);
  Array<Real> in{in_data, !from_real, plan.in_strides.value_or(from_real ? of_real : of_complex)};
  Array<Real> out{out_data, !to_real, plan.out_strides.value_or(to_real ? of_real : of_complex)};

  const Axes &in_sizes = from_real ? sizes : spectrum, &out_sizes = to_real ? sizes : spectrum;
  const Staged loaded(plan.load, in, in_sizes), stored(plan.store, out, out_sizes);
  loaded.call_back();

  std::unique_ptr<Real[]> kept_input, kept_spectrum;
  if (in.data == out.data && !lines_coincide(sizes, in, out)) {
    kept_input.reset(new Real[in.span(in_sizes)]);
    in.data = (Real*)memcpy(kept_input.get(), in_data, in.span(in_sizes) * sizeof(Real));
  }

  if (!to_real) pass(*plan.lines[kLast], sizes, kLast, in, out, is_inverse), in = out;
  for (int axis = kLast - 1; axis > 0; --axis) {
    if (sizes[axis] == 1) continue;
    Array<Real> to = in;
    if (to_real && !kept_spectrum && !is_in_place) {
      kept_spectrum.reset(new Real[2 * sizes[0] * of_complex[0]]);
      to = {kept_spectrum.get(), true, of_complex};
    }
    pass(*plan.lines[axis], spectrum, axis, in, to, is_inverse), in = to;
  }
  if (to_real) pass(*plan.lines[kLast], sizes, kLast, in, out, is_inverse);
  stored.call_back();
}

}  // namespace

void Transform::run(void* in, void* out, int direction) const {
  if (has_doubles()) run_as(*this, (double*)in, (double*)out, direction);
  else run_as(*this, (float*)in, (float*)out, direction);
}

}  // namespace unwarp::libraries::fft
