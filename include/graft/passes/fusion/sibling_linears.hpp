// Two linear layers on one input as one.
#pragma once

#include <array>
#include <graft/passes/fusion/spellings.hpp>

namespace graft::stock::fused {

/// A missing bias counts as zeros, unless both are missing.
struct JoinedBias {
  Value operator()(const Value& first, const Value& second, Size first_count, Size second_count) const {
    if (first.is_none() && second.is_none()) return first;
    const Value& given = first.is_none() ? second : first;
    const auto or_zeros = [&](const Value& own, Size count) {
      return own.is_none() ? filled(given, Shape{count}, 0, given.dtype()) : own;
    };
    const Value head = or_zeros(first, first_count);
    return cat(list(head, or_zeros(second, second_count)));
  }
};

/// Slices, since those of slices are simple to join.
struct Halves {
  std::array<Value, 2> operator()(const Value& both, Size first_count) const {
    return {slice(both, -1, 0, first_count), slice(both, -1, first_count, both.size(-1))};
  }
};

inline constexpr auto m = capture<"m">;
inline constexpr auto n = capture<"n">;
inline constexpr auto other_weight = capture<"other_weight">;
inline constexpr auto other_bias = capture<"other_bias">;

inline constexpr auto layer = subpattern<"layer">([](auto matrix, auto addend, auto outputs) {
  return linear(x, shaped(matrix, outputs, _), as(addend, shaped(_, outputs) | literal(none)));
});

/// x @ a.T, x @ b.T = split(x @ cat(a, b).T)
inline constexpr auto sibling_linear_rules =
    rule<"sibling_linears">(
        roots(layer(weight, bias, m), layer(other_weight, other_bias, n)) >>
        fn(Halves{}).for_any_sizes()(linear(x, precomputed(cat(list(weight, other_weight))),
                                            precomputed(fn(JoinedBias{}).for_any_sizes()(bias, other_bias, m, n))),
                                     m))
        .up_to_rounding();

/// The same for layers of like sizes.
inline constexpr auto like_sibling_rules = sibling_linear_rules.when(m <= 2 * n && n <= 2 * m);

} // namespace graft::stock::fused
