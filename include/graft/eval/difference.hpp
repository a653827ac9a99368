// Compares two results.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <functional>
#include <graft/eval/convert.hpp>
#include <graft/eval/elements.hpp>
#include <graft/eval/tensor.hpp>
#include <graft/graph/text.hpp>

namespace graft::detail {

/// By how much a float may differ, relative to 1 + |expected|, after a change that alters only the rounding.
constexpr double rounding_tolerance(Dtype dtype) {
  switch (real_part(dtype)) {
  case Dtype::f64: return 1e-9;
  case Dtype::f32: return 1e-4;
  case Dtype::f16: return 1e-2;
  case Dtype::bf16: return 5e-2;
  default: return 0;
  }
}

struct Leniency {
  bool rounding = false;
  /// Anything may stand where an infinity or a NaN is expected.
  bool non_finite = false;
  /// The dtype that was computed in, if it is coarser than the result's.
  Dtype precision = Dtype::f64;

  /// A NaN equals a NaN. Without any leniency the sign of a zero counts.
  bool accepts(double expected, double found, Dtype dtype) const {
    if (non_finite && !std::isfinite(expected)) return true;
    if (std::isnan(expected) || std::isnan(found)) return std::isnan(expected) && std::isnan(found);
    if (expected == found) return rounding || non_finite || std::signbit(expected) == std::signbit(found);
    const double tolerance =
        rounding_tolerance(dtype) > 0 ? std::max(rounding_tolerance(dtype), rounding_tolerance(precision)) : 0;
    return rounding && std::isfinite(expected) && std::abs(found - expected) <= tolerance * (1 + std::abs(expected));
  }
};

/// The shortest text that tells the element from its neighbours in that dtype.
inline std::string element_text(double element, Dtype dtype) {
  if (category(dtype) < Category::floating) return std::to_string(truncated(element));
  if (std::isnan(element)) return "nan";
  if (real_part(dtype) == Dtype::f64) return float_text(element);
  char buffer[32];
  return {buffer, std::to_chars(buffer, buffer + sizeof buffer, static_cast<float>(element)).ptr};
}

inline std::string position_text(const Ints& shape, std::size_t flat) {
  Ints index(shape.size(), 0);
  for (auto [dim, rest] = std::pair(shape.size(), static_cast<Long>(flat)); dim-- > 0; rest /= shape[dim])
    index[dim] = rest % shape[dim];
  return to_string(as_shape(index));
}

/// `is 2 instead of 1 at [0, 3]; 5 of 12 elements differ`, or nothing if they agree.
inline std::optional<std::string> difference(const Datum& expected, const Datum& found, Leniency leniency) {
  const auto tensor_of = [](const Datum& datum) {
    return datum.number.is_number() ? number_tensor(datum.number) : datum.tensor;
  };
  const Tensor want = tensor_of(expected);
  const Tensor got = tensor_of(found);
  if (to_string(want) != to_string(got)) return concat("is ", to_string(got), " instead of ", to_string(want));
  if (!want) return std::nullopt;

  std::size_t count = 0;
  std::string first;
  const auto compare = [&]<class T>(T, auto same, auto text) {
    const Tensor a = dense(want, dtype_of<T>);
    const Tensor b = dense(got, dtype_of<T>);
    for (std::size_t i = 0; std::cmp_less(i, a.numel()); ++i) {
      if (same(a.data<T>()[i], b.data<T>()[i]) || count++ > 0) continue;
      first = concat("is ", text(b.data<T>()[i]), " instead of ", text(a.data<T>()[i]),
                     a.rank() > 0 ? " at " + position_text(a.shape(), i) : "");
    }
  };
  const auto close = [&](double a, double b) { return leniency.accepts(a, b, want.dtype()); };
  const auto real_text = [&](double x) { return element_text(x, want.dtype()); };
  if (category(want.dtype()) < Category::floating) {
    compare(Long{}, std::equal_to<>(), [](Long x) { return std::to_string(x); });
  } else if (category(want.dtype()) == Category::floating) {
    compare(double{}, close, real_text);
  } else {
    compare(
        Complex{}, [&](Complex a, Complex b) { return close(a.real(), b.real()) && close(a.imag(), b.imag()); },
        [&](Complex x) { return concat('(', real_text(x.real()), ", ", real_text(x.imag()), ')'); });
  }
  if (count == 0) return std::nullopt;
  return want.numel() == 1 ? first : concat(first, "; ", count, " of ", want.numel(), " elements differ");
}

} // namespace graft::detail
