// The functions that models spend their time in, for single numbers and for `Lanes`. Where Eigen's approximations
// go wrong, at the ends of their ranges, they are put right here.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <graft/eval/kernels/pointwise.hpp>
#include <limits>
#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

namespace graft::detail::kernels {

inline double exp_of(double x) { return std::exp(x); }
inline Complex exp_of(Complex x) { return std::exp(x); }
/// Gives 0 for what would be subnormal.
[[gnu::always_inline]] inline Lanes exp_of(const Lanes& x) {
  static constexpr float lowest = -87.33654F;
  // Eigen overflows a little early. Subnormal numbers are slow, even in lanes that are thrown away.
  static constexpr float highest = 88;
  const auto reduce = [](float at) { return (at < lowest ? 0.0F : at) - (at > highest ? 1.0F : 0.0F); };
  const auto restore = [](float at, float y) {
    const float factor = at > highest ? std::numbers::e_v<float> : 1.0F;
    return y * (at < lowest ? 0.0F : factor);
  };
  return lane_by_lane(restore, x, Lanes(lane_by_lane(reduce, x).exp()));
}

/// For an odd function that rounds to 1 from `limit` on. It keeps NaN.
[[gnu::always_inline]] inline Lanes saturated(const Lanes& x, const Lanes& approximate, float limit) {
  const auto mend = [limit](float at, float y) {
    const float beyond = std::isnan(at) ? at : std::copysign(1.0F, at);
    const float within = std::clamp(y, -1.0F, 1.0F);
    return std::abs(at) < limit ? within : beyond;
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
  const auto mend = [](float at, float root) {
    return at == 0 || at == std::numeric_limits<float>::infinity() ? at : root;
  };
  return lane_by_lane(mend, x, lane_by_lane([](double root) { return root; }, wide));
}

template <class T>
[[gnu::always_inline]] inline T sigmoid_of(const T& x) {
  return 1.0 / (1.0 + exp_of(T(-x)));
}

} // namespace graft::detail::kernels
