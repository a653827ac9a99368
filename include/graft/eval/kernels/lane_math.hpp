// The functions that models spend their time in, for single numbers and for `Lanes`. Where Eigen's approximations
// go wrong, at the ends of their ranges, they are put right here.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <graft/eval/kernels/pointwise.hpp>
#include <limits>
#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

namespace graft::detail::kernels {

/// `holds ? a : b`. GCC would move the arithmetic for a float `a` or `b` into a branch, and then not vectorise it.
template <class T>
[[gnu::always_inline]] inline T blended(bool holds, T a, T b) {
  if constexpr (std::same_as<T, float>) {
    const std::uint32_t mask = -static_cast<std::uint32_t>(holds);
    return std::bit_cast<float>((std::bit_cast<std::uint32_t>(a) & mask) | (std::bit_cast<std::uint32_t>(b) & ~mask));
  } else {
    return holds ? a : b;
  }
}

inline double exp_of(double x) { return std::exp(x); }
inline Complex exp_of(Complex x) { return std::exp(x); }
/// Eigen overflows a little early and has no subnormal results, so those arguments are shifted. Subnormal numbers are
/// slow, and none arises in a lane that gives 0.
[[gnu::always_inline]] inline Lanes exp_of(const Lanes& x) {
  static constexpr float vanishing = -104;
  static constexpr float lowest = -87;
  static constexpr float highest = 88;
  static constexpr float exp_of_minus_32 = 1.26641655e-14F;
  const auto reduce = [](float at) {
    return blended(at < vanishing, 0.0F, at + blended(at < lowest, 32.0F, blended(at > highest, -1.0F, 0.0F)));
  };
  const auto restore = [](float at, float y) {
    const float factor = blended(at < lowest, exp_of_minus_32, blended(at > highest, std::numbers::e_v<float>, 1.0F));
    return y * blended(at < vanishing, 0.0F, factor);
  };
  return lane_by_lane(restore, x, Lanes(lane_by_lane(reduce, x).exp()));
}

/// For an odd function that rounds to 1 from `limit` on. It keeps NaN.
[[gnu::always_inline]] inline Lanes saturated(const Lanes& x, const Lanes& approximate, float limit) {
  const auto mend = [limit](float at, float y) {
    const float size = blended(std::abs(at) >= limit, 1.0F, std::min(std::abs(y), 1.0F));
    return blended(std::isnan(at), at, std::copysign(size, at));
  };
  return lane_by_lane(mend, x, approximate);
}

inline double tanh_of(double x) { return std::tanh(x); }
inline Complex tanh_of(Complex x) { return std::tanh(x); }
[[gnu::always_inline]] inline Lanes tanh_of(const Lanes& x) { return saturated(x, x.tanh(), 8.5F); }

inline double erf_of(double x) { return std::erf(x); }
[[gnu::always_inline]] inline Lanes erf_of(const Lanes& x) { return saturated(x, x.erf(), 3.85F); }

inline double sqrt_of(double x) { return std::sqrt(x); }
inline Complex sqrt_of(Complex x) { return std::sqrt(x); }
/// Through double, as Eigen's root of a float is an approximation and `std::sqrt`, which sets `errno`, stays scalar.
[[gnu::always_inline]] inline Lanes sqrt_of(const Lanes& x) {
  Eigen::Array<double, lane_count, 1> wide;
  std::copy_n(x.data(), lane_count, wide.data());
  wide = wide.sqrt();
  const auto mend = [](float at, double root) {
    return blended(at == std::numeric_limits<float>::infinity(), at, std::copysign(static_cast<float>(root), at));
  };
  return lane_by_lane(mend, x, wide);
}

template <class T>
[[gnu::always_inline]] inline T sigmoid_of(const T& x) {
  return 1.0 / (1.0 + exp_of(T(-x)));
}

} // namespace graft::detail::kernels
