// Sums, products, quotients and powers.
#pragma once

#include <cmath>
#include <complex>
#include <functional>
#include <graft/aten/arithmetic.hpp>
#include <graft/define/algebra.hpp>
#include <graft/eval/kernels/lane_math.hpp>
#include <graft/eval/kernels/pointwise.hpp>

namespace graft::detail::kernels {

/// `self + alpha * other`, or with a minus.
template <class Combine>
void combine_scaled(KernelCall& call) {
  const auto plain = [](auto a, auto b) { return Combine{}(wrapping(a), wrapping(b)); };
  const auto scaled = [](auto a, auto b, auto alpha) { return Combine{}(wrapping(a), wrapping(alpha) * wrapping(b)); };
  if (call["alpha"].as_double() == 1) map_promoted(on_numbers, call, plain, call.tensor(0), call.tensor(1));
  else map_promoted(on_numbers, call, scaled, call.tensor(0), call.tensor(1), call.tensor("alpha"));
}

/// Where the result is a 16-bit float, PyTorch does not round a single factor or divisor to that.
void map_with_factor(auto domain, KernelCall& call, const auto& function) {
  const Dtype dtype = call.result_type().dtype;
  const Tensor factor = call.tensor(1);
  const bool exact = category(dtype) == Category::floating && factor.numel() == 1;
  map_in(domain, dtype, call.result(), function, promoted_to(dtype, call.tensor(0)),
         exact ? factor : promoted_to(dtype, factor));
}

inline void multiply_elements(KernelCall& call) {
  map_with_factor(on_numbers, call, [](auto a, auto b) { return wrapping(a) * wrapping(b); });
}

inline Long nonzero_divisor(Long divisor) {
  if (divisor == 0) refuse("an integer is divided by zero");
  return divisor;
}

/// With the sign of `a`, as in C.
template <class T>
T truncated_remainder(T a, T b) {
  if constexpr (std::integral<T>) return b == -1 ? 0 : a % nonzero_divisor(b);
  else return std::fmod(a, b);
}

template <class T>
T truncated_quotient(T a, T b) {
  if constexpr (std::integral<T>) return b == -1 ? static_cast<T>(-wrapping(a)) : a / nonzero_divisor(b);
  else return std::trunc(a / b);
}

/// Whether rounding the quotient down differs from rounding it towards zero.
template <class T>
bool opposes_divisor(T remainder, T divisor) {
  return remainder != 0 && (remainder < 0) != (divisor < 0);
}

/// With the sign of `b`, as in Python.
template <class T>
T floored_remainder(T a, T b) {
  const T rest = truncated_remainder(a, b);
  return opposes_divisor(rest, b) ? rest + b : rest;
}

/// Python's `//`, which for floats is not `floor(a / b)`: that may round up to a whole number first.
template <class T>
T floored_quotient(T a, T b) {
  const T rest = truncated_remainder(a, b);
  const T borrow = opposes_divisor(rest, b) ? 1 : 0;
  if constexpr (std::integral<T>) {
    return truncated_quotient(a, b) - borrow;
  } else {
    if (b == 0) return a / b;
    const T nearly_whole = (a - rest) / b - borrow;
    if (nearly_whole == 0) return std::copysign(T{0}, a / b);
    const T below = std::floor(nearly_whole);
    return nearly_whole - below > T{0.5} ? below + 1 : below;
  }
}

/// PyTorch rounds the quotient of two 16-bit tensors to their dtype before it truncates that.
inline void truncate_rounded_quotient(KernelCall& call) {
  map_with_factor(Domain<float>{}, call, [](float a, float b) { return a / b; });
  map_in(
      Domain<float>{}, call.result_type().dtype, call.result(), [](float x) { return std::trunc(x); }, call.result());
}

inline void divide_elements(KernelCall& call) {
  const Arg& mode = call["rounding_mode"];
  if (mode.is_none()) map_with_factor(on_inexact, call, [](auto a, auto b) { return a / b; });
  else if (mode.as_string() == "floor")
    map_with_factor(on_reals, call, [](auto a, auto b) { return floored_quotient(a, b); });
  else if (is_narrow_float(call.result_type().dtype) && call.tensor(1).numel() != 1) truncate_rounded_quotient(call);
  else map_with_factor(on_reals, call, [](auto a, auto b) { return truncated_quotient(a, b); });
}

/// A negative power is rounded towards zero.
inline Long power_of(Long base, Long exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  std::uint64_t result = 1;
  for (std::uint64_t factor = wrapping(base), bits = wrapping(exponent); bits != 0; bits >>= 1U, factor *= factor) {
    if ((bits & 1U) != 0) result *= factor;
  }
  return static_cast<Long>(result);
}
inline Complex power_of(Complex base, Complex exponent) { return exponent == 0.0 ? 1.0 : std::pow(base, exponent); }
template <std::floating_point T>
T power_of(T base, T exponent) {
  return std::pow(base, exponent);
}

inline void raise_elements(KernelCall& call) {
  map_promoted(
      on_numbers, call, [](auto a, auto b) { return power_of(a, b); }, call.tensor(0), within_long(call.tensor(1)));
}

/// The common exponents go without `pow`, as in PyTorch. The roots differ from it at -0 and at minus infinity.
inline void raise_to_number(KernelCall& call) {
  const double exponent = call["exponent"].as_double();
  const auto by = [&](auto function) { map_promoted(on_inexact, call, function, call.tensor(0)); };
  if (category(call.result_type().dtype) < Category::floating) {
    if (exponent < 0) call.fail("an integer cannot be raised to a negative integer power");
    raise_elements(call);
  } else if (exponent == 1) copy_into(call.result(), call.tensor(0));
  else if (exponent == 2) by([](auto x) { return x * x; });
  else if (exponent == 3) by([](auto x) { return x * x * x; });
  else if (exponent == -1) by([]<class T>(T x) { return T{1} / x; });
  else if (exponent == -2) by([]<class T>(T x) { return T{1} / (x * x); });
  else if (exponent == 0.5) by(on_lanes([](const auto& x) { return sqrt_of(x); }));
  else if (exponent == -0.5) by(on_lanes([]<class T>(const T& x) -> T { return 1.0 / sqrt_of(x); }));
  else raise_elements(call);
}

inline void add_arithmetic(Backend& backend) {
  backend.add(ops(aten::add, aten::add_scalar), combine_scaled<std::plus<>>);
  backend.add(ops(aten::sub, aten::sub_scalar), combine_scaled<std::minus<>>);
  backend.add(ops(aten::mul, aten::mul_scalar), multiply_elements);
  backend.add(ops(aten::div, aten::div_scalar, aten::div_tensor_mode, aten::div_scalar_mode), divide_elements);
  backend.add(ops(aten::remainder, aten::remainder_scalar),
              binary_kernel(on_reals, [](auto a, auto b) { return floored_remainder(a, b); }));
  backend.add(ops(aten::fmod, aten::fmod_scalar),
              binary_kernel(on_reals, [](auto a, auto b) { return truncated_remainder(a, b); }));
  backend.add(ops(aten::pow, aten::pow_scalar), raise_elements);
  backend.add(aten::pow_tensor_scalar, raise_to_number);
  backend.add(ops(aten::copysign, aten::copysign_scalar),
              binary_kernel(on_floats, [](auto a, auto b) { return std::copysign(a, b); }));
  backend.add(aten::complex,
              binary_kernel(Domain<Complex>{}, [](Complex a, Complex b) { return Complex(a.real(), b.real()); }));
}

} // namespace graft::detail::kernels
