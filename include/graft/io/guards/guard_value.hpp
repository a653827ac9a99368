// Evaluates guards with Python's arithmetic. Where Python would raise, or would need more than 64 bits, there is no
// value, which is `None` here.
#pragma once

#include <algorithm>
#include <cmath>
#include <graft/io/guards/guard.hpp>
#include <vector>

namespace graft::detail {

inline Arg python_integer(double whole) {
  return std::abs(whole) < 0x1p63 ? Arg(static_cast<std::int64_t>(whole)) : Arg();
}

inline Arg python_product(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? Arg() : Arg(product);
}

inline Arg python_power(std::int64_t base, std::int64_t exponent) {
  // Past 64, only 0, 1 and -1 have a power that fits, and theirs repeat.
  Arg power = 1;
  for (std::int64_t i = std::min(exponent, 64 + exponent % 2); i > 0 && !power.is_none(); --i)
    power = python_product(power.as_int(), base);
  return power;
}

template <class Number>
std::optional<bool> python_relation(GuardOp op, Number a, Number b) {
  switch (op) {
  case GuardOp::equal: return a == b;
  case GuardOp::unequal: return a != b;
  case GuardOp::less: return a < b;
  case GuardOp::at_most: return a <= b;
  case GuardOp::greater: return a > b;
  case GuardOp::at_least: return a >= b;
  default: return std::nullopt;
  }
}

/// A function of one number ignores `b`.
inline Arg python_on_floats(GuardOp op, double a, double b) {
  if (const std::optional<bool> holds = python_relation(op, a, b)) return *holds;
  const auto defined = [](double value) { return std::isfinite(value) ? Arg(value) : Arg(); };
  const double rest = std::fmod(a, b);
  const double remainder = rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  switch (op) {
  case GuardOp::add: return a + b;
  case GuardOp::subtract: return a - b;
  case GuardOp::multiply: return a * b;
  case GuardOp::divide: return b == 0 ? Arg() : Arg(a / b);
  case GuardOp::floor_divide: return b == 0 ? Arg() : Arg(std::round((a - remainder) / b));
  case GuardOp::remainder: return b == 0 ? Arg() : Arg(remainder);
  case GuardOp::negate: return -a;
  case GuardOp::power: return defined(std::pow(a, b));
  case GuardOp::abs: return std::abs(a);
  case GuardOp::floor: return python_integer(std::floor(a));
  case GuardOp::ceil: return python_integer(std::ceil(a));
  case GuardOp::trunc: return python_integer(std::trunc(a));
  case GuardOp::round: return python_integer(std::nearbyint(a));
  case GuardOp::to_float: return a;
  case GuardOp::sqrt: return defined(std::sqrt(a));
  case GuardOp::log2: return defined(std::log2(a));
  case GuardOp::sin: return defined(std::sin(a));
  case GuardOp::cos: return defined(std::cos(a));
  case GuardOp::tan: return defined(std::tan(a));
  case GuardOp::sinh: return defined(std::sinh(a));
  case GuardOp::cosh: return defined(std::cosh(a));
  case GuardOp::tanh: return defined(std::tanh(a));
  case GuardOp::asin: return defined(std::asin(a));
  case GuardOp::acos: return defined(std::acos(a));
  case GuardOp::atan: return defined(std::atan(a));
  default: return {};
  }
}

/// A function of one number ignores `b`.
inline Arg python_on_integers(GuardOp op, std::int64_t a, std::int64_t b) {
  if (const std::optional<bool> holds = python_relation(op, a, b)) return *holds;
  std::int64_t result = 0;
  switch (op) {
  case GuardOp::bit_or: return a | b;
  case GuardOp::bit_xor: return a ^ b;
  case GuardOp::bit_and: return a & b;
  case GuardOp::shift_left: return b < 0 || b > 62 ? Arg() : python_product(a, std::int64_t{1} << b);
  case GuardOp::shift_right: return b < 0 ? Arg() : Arg(a >> std::min<std::int64_t>(b, 63));
  case GuardOp::add: return __builtin_add_overflow(a, b, &result) ? Arg() : Arg(result);
  case GuardOp::subtract: return __builtin_sub_overflow(a, b, &result) ? Arg() : Arg(result);
  case GuardOp::multiply: return python_product(a, b);
  case GuardOp::floor_divide: return b == 0 ? Arg() : b == -1 ? python_product(a, -1) : Arg(floor_quotient(a, b));
  case GuardOp::remainder:
    if (b == 0) return {};
    result = b == -1 ? 0 : a % b;
    return result != 0 && (result < 0) != (b < 0) ? result + b : result;
  case GuardOp::negate: return python_product(a, -1);
  case GuardOp::abs: return python_product(a, a < 0 ? -1 : 1);
  case GuardOp::floor:
  case GuardOp::ceil:
  case GuardOp::trunc:
  case GuardOp::round: return a;
  default: break;
  }
  if (op == GuardOp::power && b >= 0) return python_power(a, b);
  return python_on_floats(op, static_cast<double>(a), static_cast<double>(b));
}

inline Arg python_on_numbers(GuardOp op, const Arg& a, const Arg& b) {
  const bool are_floats = a.tag() == ArgTag::real || b.tag() == ArgTag::real;
  return are_floats ? python_on_floats(op, a.as_double(), b.as_double())
                    : python_on_integers(op, a.as_int(), b.as_int());
}

/// 1 if a tensor with these sizes, and then these strides, fills its memory without gaps or overlap, and otherwise 0.
inline Arg density_indicator(Span<const Arg> numbers) {
  const std::size_t rank = numbers.size() / 2;
  std::vector<std::pair<std::int64_t, std::int64_t>> strides_and_sizes;
  strides_and_sizes.reserve(rank);
  for (std::size_t dim = 0; dim < rank; ++dim)
    strides_and_sizes.emplace_back(numbers[rank + dim].as_int(), numbers[dim].as_int());
  std::ranges::sort(strides_and_sizes);
  std::int64_t expected = 1;
  for (const auto& [stride, size] : strides_and_sizes) {
    if (size == 1 || (rank == 1 && size == 0)) continue;
    if (stride != expected) return 0;
    expected = saturating_mul(expected, size);
  }
  return 1;
}

/// An operand that Python would not have evaluated may lack a value.
inline Arg python_call(GuardOp op, Span<const Arg> operands) {
  const Arg& first = operands[0];
  if (first.is_none()) return {};
  if (op == GuardOp::choose) return operands[first.as_bool() ? 1 : 2];
  if (op == GuardOp::either) return operands[first.as_bool() ? 0 : 1];
  if (op == GuardOp::both) return operands[first.as_bool() ? 1 : 0];
  if (op == GuardOp::deny) return !first.as_bool();
  if (lean::any_of(operands, &Arg::is_none)) return {};
  if (op == GuardOp::is_dense) return density_indicator(operands);
  if (op != GuardOp::max && op != GuardOp::min) return python_on_numbers(op, first, operands.back());
  Arg extreme = first;
  for (const Arg& operand : operands) {
    if (python_on_numbers(op == GuardOp::max ? GuardOp::greater : GuardOp::less, operand, extreme).as_bool())
      extreme = operand;
  }
  return extreme;
}

/// Whether the guard holds, where `read` gives the number for each term that reads an input. There is no answer for a
/// guard that was not read or has no value.
inline std::optional<bool> guard_holds(const InputGuard& guard, const auto& read) {
  std::vector<Arg> values;
  std::vector<Arg> operands;
  for (const GuardTerm& term : guard.terms) {
    operands.clear();
    for (const std::size_t position : term.operands) operands.push_back(values[position]);
    values.push_back(reads_input(term.op) ? read(term)
                     : operands.empty()   ? term.number
                                          : python_call(term.op, operands));
  }
  if (values.empty() || values.back().is_none()) return std::nullopt;
  return values.back().as_bool();
}

} // namespace graft::detail
