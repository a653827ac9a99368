// The captures and the guards that the yardstick's rules share.
#pragma once

#include <graft/aten/aten.hpp>
#include <graft/rules.hpp>

namespace graft::test::yardstick {

using namespace aten;

inline constexpr auto A = capture<"a">;
inline constexpr auto B = capture<"b">;
inline constexpr auto C = capture<"c">;
inline constexpr auto D = capture<"d">;
inline constexpr auto E = capture<"e">;
inline constexpr auto F = capture<"f">;
inline constexpr auto G = capture<"g">;
inline constexpr auto H = capture<"h">;
inline constexpr auto K = capture<"k">;
inline constexpr auto L = capture<"l">;
inline constexpr auto P = capture<"p">;
inline constexpr auto Q = capture<"q">;
inline constexpr auto R = capture<"r">;
inline constexpr auto S = capture<"s">;
inline constexpr auto T = capture<"t">;
inline constexpr auto V = capture<"v">;
inline constexpr auto W = capture<"w">;
inline constexpr auto X = capture<"x">;
inline constexpr auto Y = capture<"y">;
inline constexpr auto Z = capture<"z">;
inline constexpr auto Gamma = capture<"gamma">;
inline constexpr auto Beta = capture<"beta">;
inline constexpr auto Mean = capture<"mean">;
inline constexpr auto Variance = capture<"variance">;
inline constexpr auto Eps = capture<"eps">;

constexpr auto is_float(const auto& x) { return has_dtype(x, dtypes::floats); }
constexpr auto is_integer(const auto& x) { return has_dtype(x, dtypes::integers); }
constexpr auto is_real(const auto& x) { return has_dtype(x, dtypes::reals); }

constexpr auto same_dtype(const auto& first, const auto&... others) { return (... && (dtype(first) == dtype(others))); }

/// `cat` promotes its pieces, and passes over an empty vector among pieces of any rank.
constexpr auto alike(const auto& first, const auto&... others) {
  return same_dtype(first, others...) && (... && (rank(first) == rank(others)));
}

constexpr auto in_order(const auto& low, const auto& middle, const auto& high) {
  return low <= middle && middle <= high;
}

constexpr auto joined(const auto& x, const auto& y, const auto& dim) { return cat(list(x, y), dim); }
constexpr auto transposed(const auto& matrix) { return permute(matrix, list(1, 0)); }
constexpr auto filled_like(const auto& x, const auto& value) { return full(shape(x), value, "dtype"_a = dtype(x)); }

/// An inference batch norm of `y`, and what it multiplies each channel by.
constexpr auto normalized(const auto& y) {
  return result<0>(native_batch_norm_legit_no_training(y, Gamma, Beta, Mean, Variance, _, Eps));
}
inline constexpr auto channel_scale = div(Gamma, sqrt(add(Variance, Eps)));

/// The bias `B`, which may be absent, with that batch norm folded in.
inline constexpr auto folded_bias = add(mul(if_(is_none(B), neg(Mean), sub(B, Mean)), channel_scale), Beta);

} // namespace graft::test::yardstick
