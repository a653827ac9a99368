// The functions that Core ATen cannot express: gamma and its relatives, divisors, and steps between floats.
#pragma once

#include <cmath>
#include <graft/aten/special.hpp>
#include <graft/aten/transcendental.hpp>
#include <graft/eval/kernels/pointwise.hpp>
#include <graft/eval/kernels/unary.hpp>
#include <limits>
#include <numbers>
#include <numeric>
#include <unsupported/Eigen/SpecialFunctions>

namespace graft::detail::kernels {

/// Computes in double precision whatever the dtype.
template <auto Function, std::size_t... Positions>
void special_function(KernelCall& call) {
  map_elements<double>(call.result(), Function, promoted_to(call.result_type().dtype, call.tensor(Positions))...);
}

inline double inverse_erf(double y) {
  const double size = std::abs(y);
  if (size > 1) return std::numeric_limits<double>::quiet_NaN();
  double x = -Eigen::numext::ndtri((1 - size) / 2) / std::numbers::sqrt2;
  // The subtraction has lost digits of a small argument, which a step of Newton's method brings back.
  if (size < 0.5) x -= (std::erf(x) - size) * std::exp(x * x) / (2 * std::numbers::inv_sqrtpi);
  return std::copysign(x, y);
}

/// Unlike `std::lgamma`, it writes no global.
inline double log_gamma(double x) { return Eigen::numext::lgamma(x); }
inline double modified_bessel_i0(double x) { return Eigen::numext::bessel_i0(x); }
inline double digamma_of(double x) { return x == 0 ? -1 / x : Eigen::numext::digamma(x); }

/// For a whole `s`. Eigen would take a step for each whole number between `q` and 0, so those terms are mirrored.
inline double hurwitz_zeta(double s, double q) {
  using Eigen::numext::zeta;
  if (q == std::numeric_limits<double>::infinity()) return 0;
  if (q > 0 || std::isnan(q)) return zeta(s, q);
  if (q == std::floor(q)) return std::numeric_limits<double>::infinity();
  const double fraction = q - std::floor(q);
  return zeta(s, fraction) + std::pow(-1.0, s) * (zeta(s, std::ceil(q) - q) - zeta(s, 1 - q));
}

inline void polygamma_elements(KernelCall& call) {
  const double n = call["n"].as_double();
  if (n < 0) call.fail("the order of the derivative is negative");
  const double factor = std::pow(-1.0, n + 1) * std::tgamma(n + 1);
  const auto derivative = [&](double x) { return n == 0 ? digamma_of(x) : factor * hurwitz_zeta(n + 1, x); };
  map_elements<double>(call.result(), derivative, call.tensor("self"));
}

/// The regularised incomplete gamma function, below `x` or above it.
template <bool Below>
double incomplete_gamma(double a, double x) {
  const bool nothing_below = x == 0 || std::isinf(a);
  const bool nothing_above = (a == 0 && x >= 0) || std::isinf(x);
  if (a < 0 || x < 0 || (nothing_below && nothing_above)) return std::numeric_limits<double>::quiet_NaN();
  if (nothing_below || nothing_above) return nothing_above == Below ? 1 : 0;
  return Below ? Eigen::numext::igamma(a, x) : Eigen::numext::igammac(a, x);
}

inline std::uint64_t greatest_common_divisor(Long a, Long b) { return std::gcd(magnitude_of(a), magnitude_of(b)); }
inline std::uint64_t least_common_multiple(Long a, Long b) {
  return a == 0 ? 0 : magnitude_of(a) / greatest_common_divisor(a, b) * magnitude_of(b);
}

template <auto Function>
void divisor_function(KernelCall& call) {
  map_promoted(on_integers, call, Function, within_long(call.tensor(0)), within_long(call.tensor(1)));
}

/// `nextafter` among 16-bit floats, whose magnitudes are ordered as their bits are.
template <class Narrow>
float next_narrow_float(float from, float to) {
  if (std::isnan(from) || std::isnan(to)) return from + to;
  if (from == to) return to;
  const auto bits = Eigen::numext::bit_cast<std::uint16_t>(Narrow(std::abs(from)));
  const bool grows = from == 0 || (from < to) == (from > 0);
  const auto next = Eigen::numext::bit_cast<Narrow>(static_cast<std::uint16_t>(grows ? bits + 1 : bits - 1));
  return std::copysign(static_cast<float>(next), from == 0 ? to : from);
}

inline void next_floats(KernelCall& call) {
  const auto by = [&](auto domain, auto step) { map_promoted(domain, call, step, call.tensor(0), call.tensor(1)); };
  const Dtype dtype = call.result_type().dtype;
  if (dtype == Dtype::f16) by(Domain<float>{}, next_narrow_float<Eigen::half>);
  else if (dtype == Dtype::bf16) by(Domain<float>{}, next_narrow_float<Eigen::bfloat16>);
  else by(on_floats, [](auto from, auto to) { return std::nextafter(from, to); });
}

inline void add_special(Backend& backend) {
  backend.add(aten::erfinv, special_function<inverse_erf, 0>);
  backend.add(aten::lgamma, special_function<log_gamma, 0>);
  backend.add(aten::digamma, special_function<digamma_of, 0>);
  backend.add(aten::polygamma, polygamma_elements);
  backend.add(aten::i0, special_function<modified_bessel_i0, 0>);
  backend.add(aten::igamma, special_function<incomplete_gamma<true>, 0, 1>);
  backend.add(aten::igammac, special_function<incomplete_gamma<false>, 0, 1>);
  backend.add(aten::gcd, divisor_function<greatest_common_divisor>);
  backend.add(aten::lcm, divisor_function<least_common_multiple>);
  backend.add(aten::nextafter, next_floats);
}

} // namespace graft::detail::kernels
