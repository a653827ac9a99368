// The three Fourier transforms that the others are defined by. All compute in complex doubles.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <graft/aten/fourier.hpp>
#include <graft/eval/backend.hpp>
#include <graft/eval/elements.hpp>
#include <graft/eval/run/parallel.hpp>
#include <numbers>
#include <unsupported/Eigen/FFT>
#include <vector>

namespace graft::detail::kernels {

/// The unscaled forward transform of one length, in O(n log n) for any.
class FourierPlan {
public:
  explicit FourierPlan(std::size_t length) : spectrum_(length) {
    if (has_small_factors(length)) return;
    filter_.resize(std::bit_ceil(2 * length - 1));
    spectrum_.resize(filter_.size());
    for (std::size_t k = 0; k < length; ++k) {
      const double turns = static_cast<double>(k * k % (2 * length)) / static_cast<double>(length);
      chirp_.push_back(std::polar(1.0, -std::numbers::pi * turns));
      filter_[k] = filter_[(filter_.size() - k) % filter_.size()] =
          std::conj(chirp_[k]) / static_cast<double>(filter_.size());
    }
    by_factors(filter_);
  }

  void transform(std::vector<Complex>& signal) {
    if (chirp_.empty()) by_factors(signal);
    else by_convolution(signal);
  }

private:
  /// Eigen's time grows with the largest prime factor.
  static bool has_small_factors(std::size_t length) {
    for (std::size_t factor = 2; factor < 64; ++factor) {
      while (length % factor == 0) length /= factor;
    }
    return length == 1;
  }

  void by_factors(std::vector<Complex>& signal) {
    if (signal.size() == 1) return;
    fft_.fwd(spectrum_.data(), signal.data(), std::ssize(signal));
    signal.swap(spectrum_);
  }

  /// Bluestein's algorithm.
  void by_convolution(std::vector<Complex>& signal) {
    for (std::size_t k = 0; k < chirp_.size(); ++k) signal[k] *= chirp_[k];
    signal.resize(filter_.size());
    by_factors(signal);
    for (std::size_t k = 0; k < filter_.size(); ++k) signal[k] = std::conj(signal[k] * filter_[k]);
    by_factors(signal);
    signal.resize(chirp_.size());
    for (std::size_t k = 0; k < chirp_.size(); ++k) signal[k] = std::conj(signal[k]) * chirp_[k];
  }

  Eigen::FFT<double> fft_;
  std::vector<Complex> spectrum_;
  std::vector<Complex> chirp_;
  std::vector<Complex> filter_;
};

/// The transform of one dim.
struct FourierPass {
  std::size_t dim;
  Long length;
  /// How many of the `length` values the result has.
  Long kept;
  bool forward;
  /// The input holds only the first half of a spectrum that is Hermitian.
  bool mirrored;
};

/// Of the values of a transform, for the op's `normalization`.
inline double fourier_scale(Long normalization, Long length) {
  if (normalization < 0 || normalization > 2) refuse("`normalization` is out of range");
  return std::pow(static_cast<double>(length), -0.5 * static_cast<double>(normalization));
}

/// `x` is contiguous and not empty. The inverse transform is the forward one between two conjugations.
inline Tensor fourier_pass(const Tensor& x, const FourierPass& pass, double scale) {
  // Eigen counts in `int`.
  if (pass.length > Long{1} << 26) refuse("the signal is too long");
  Ints shape = x.shape();
  shape[pass.dim] = pass.kept;
  const Tensor result = Tensor::empty(Dtype::c128, shape);
  const Long size = x.size(pass.dim);
  const Long step = product(Span(shape).subspan(pass.dim + 1));
  const auto directed = [&](Complex value) { return pass.forward ? value : std::conj(value); };
  Complex* const results = result.writable_data<Complex>();
  parallel_for(x.numel() / size, 16 * pass.length, [&](Long begin, Long end) {
    FourierPlan plan(static_cast<std::size_t>(pass.length));
    std::vector<Complex> signal(static_cast<std::size_t>(pass.length));
    for (Long line = begin; line < end; ++line) {
      const Complex* const in = x.data<Complex>() + line / step * size * step + line % step;
      Complex* const out = results + line / step * pass.kept * step + line % step;
      const auto given = [&](Long k) { return k < size ? directed(in[k * step]) : Complex(); };
      for (Long k = 0; k < pass.length; ++k) {
        signal.data()[k] = pass.mirrored && 2 * k > pass.length ? std::conj(given(pass.length - k)) : given(k);
      }
      plan.transform(signal);
      for (Long k = 0; k < pass.kept; ++k) out[k * step] = directed(signal.data()[k]) * scale;
    }
  });
  return result;
}

/// The dim that is halved comes first on the way from real numbers, and last on the way to them.
inline void fourier_transform(KernelCall& call) {
  const Ints shape = as_ints(call.result_type().shape);
  if (product(shape) == 0 || call.tensor("self").numel() == 0) {
    return call.set_result(0, Tensor::zeros(call.result_type().dtype, shape));
  }
  const bool from_real = call.op().is(aten::fft_r2c);
  Ints dims = *aten::detail::transformed_dims({call.op().parameters, call.args()});
  if (from_real) std::ranges::reverse(dims);
  Tensor x = dense(call.tensor("self"), Dtype::c128);
  for (const Long index : dims) {
    const auto dim = static_cast<std::size_t>(index);
    const bool mirrored = call.op().is(aten::fft_c2r) && index == dims.back();
    const Long length = mirrored ? shape[dim] : x.size(dim);
    x = fourier_pass(x, {dim, length, shape[dim], from_real || call["forward"].as_bool(), mirrored},
                     fourier_scale(call["normalization"].as_int(), length));
  }
  call.set_result(0, x);
}

inline void add_fourier(Backend& backend) {
  backend.add(ops(aten::fft_c2c, aten::fft_r2c, aten::fft_c2r), fourier_transform);
}

} // namespace graft::detail::kernels
