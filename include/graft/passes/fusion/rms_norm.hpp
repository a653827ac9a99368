// Root-mean-square normalisation as `rms_norm`.
#pragma once

#include <algorithm>
#include <graft/passes/fusion/spellings.hpp>

namespace graft::stock::fused {

/// The sizes of the dims, if those are the last ones.
struct TrailingSizes {
  std::optional<Shape> operator()(const Type& tensor, Ints reduced) const {
    std::ranges::sort(reduced);
    if (reduced.empty() || reduced.size() > tensor.rank()) return std::nullopt;
    const bool are_last = std::cmp_equal(reduced[0], tensor.rank() - reduced.size());
    if (!are_last || std::ranges::adjacent_find(reduced) != reduced.end()) return std::nullopt;
    return Shape(tensor.shape.last(reduced.size()));
  }
};

/// x, or x in a wider float.
inline constexpr auto wide = capture<"wide">;

inline constexpr auto mean_square = subpattern<"mean square">([] {
  const auto base = as(wide, maybe(casting(x, etc)));
  return plus(mean_dim(pow_tensor_scalar(base, 2) | mul(base, wide) | square(base), dims, true), eps);
});

inline constexpr auto inverse_root = subpattern<"inverse root">([](auto tensor) {
  return rsqrt(tensor) | pow_tensor_scalar(tensor, -0.5) | maybe(times(reciprocal(sqrt(tensor)), 1));
});

inline constexpr auto normalized_wide =
    rms_norm(wide, fn<"trailing_sizes">(TrailingSizes{}).for_any_sizes()(wide, dims), none, eps + 0.0);

/// x / sqrt(mean(x^2) + eps)
template <Name Text>
constexpr auto normalizing() {
  return rule<Text>(as(y, mul(inverse_root(mean_square()), wide | x) |
                              div("other"_a = sqrt(mean_square()), "self"_a = wide | x)) >>
                    in_place_of(normalized_wide, y))
      .when(widens(x, wide) && dtype(y) == dtype(wide))
      .up_to_rounding();
}

/// Squares in float16 overflow from 256 on, which gives a row of zeros. The op computes them in float32.
inline constexpr auto squares_in_half = dtype(wide) == Dtype::f16;
inline constexpr auto half_rms_norm_rules = normalizing<"half_rms_norm">().when(squares_in_half).for_finite_values();

inline constexpr auto rms_norm_rules =
    rules(normalizing<"rms_norm">().when(!squares_in_half),
          rule<"rms_norm_of_weighted">(as(y, mul(inverse_root(mean_square()), single_use(mul(wide, weight)))) >>
                                       in_place_of(mul(normalized_wide, weight), y))
              .when(widens(x, wide) && dtype(y) == dtype(wide) && !squares_in_half)
              .up_to_rounding()
              .for_finite_results(),
          // In 16 bits the op would leave out the rounding before the weight, which a deep model shows.
          rule<"rms_norm_weight">(as(y, mul(single_use(rms_norm(x, sizes, none, eps)), shaped(weight, items(sizes)))) >>
                                  in_place_of(rms_norm(x, sizes, weight, eps), y))
              .when(dtype(weight) == dtype(x) && has_dtype(x, dtype_set<Dtype::f32, Dtype::f64>))
              .up_to_rounding(),
          // The op computes 16-bit floats in float32 by itself.
          rule<"narrow_rms_norm">(as(y, casting(single_use(rms_norm(as(wide, casting(x, etc)), sizes,
                                                                    literal(none) | as(a, casting(weight, etc)), eps)),
                                                etc)) >>
                                  in_place_of(rms_norm(x, sizes, or_else(weight, none), eps), y))
              .when(dtype(y) == dtype(x) && dtype(wide) == Dtype::f32 && widens(x, wide))
              .when(dtype(or_else(weight, x)) == dtype(x) && widens(x, or_else(a, x)))
              .up_to_rounding());

} // namespace graft::stock::fused
