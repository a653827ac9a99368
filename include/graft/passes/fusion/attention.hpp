// Spelled-out attention as `scaled_dot_product_attention`.
#pragma once

#include <graft/passes/fusion/attention_operands.hpp>

namespace graft::detail::stock::fused {

inline constexpr Scaling<"q_over", "q_times", "q_then_over"> on_queries;
inline constexpr Scaling<"k_over", "k_times", "k_then_over"> on_keys;
inline constexpr Scaling<"over", "times", "then_over"> on_product;
inline constexpr Scaling<"last_over", "last_times", "last_then_over"> on_masked;
inline constexpr Biasing<"first_bias", "first_scores"> first_bias;
inline constexpr Biasing<"second_bias", "second_scores"> second_bias;

/// The last two dims swapped, perhaps together with splitting off the heads.
inline constexpr auto transposed_keys = subpattern<"transposed keys">([] {
  const auto last_two =
      literal(list(1, 0)) | literal(list(0, 2, 1)) | literal(list(0, 1, 3, 2)) | literal(list(0, 1, 2, 4, 3));
  const auto swapping = one_of(transpose, swapaxes, swapdims);
  return swapping(_, -2, -1) | swapping(_, -1, -2) | one_of(mT, t)(_) | permute(_, last_two) |
         permute(reshaping(_, etc), list(0, 2, 3, 1));
});

/// softmax(scale * q @ kt + mask) @ v.
template <Name Text>
constexpr auto attention(const auto& first_fill, const auto& second_fill, bool is_exact) {
  const auto queries = on_queries(q);
  const auto keys = on_keys(as(kt, maybe(one_of(mul, div)(transposed_keys(), _))));
  const auto plain = on_product(as(widened_product, maybe(casting(one_of(matmul, bmm)(queries, keys), etc))));
  const auto qk = as(product, plain | baddbmm(mask, queries, keys, "alpha"_a = capture<"times">));
  const auto masked = second_bias(second_fill(first_bias(first_fill(shaped(qk, items(_), rows, columns)))));
  const auto upcast = as(logits, maybe(casting(on_masked(shaped(as(scores, masked), items(_), rows, columns)), etc)));
  const auto normalized = as(weights, single_use(one_of(softmax, softmax_kernel, safe_softmax)(upcast, -1, _)));

  const auto first_mask = first_bias.mask(first_fill.mask(or_else(mask, none), scores), second_bias.biased, scores);
  const auto whole_mask = second_bias.mask(second_fill.mask(first_mask, scores), scores, scores);
  const auto factor = on_queries.scale * on_keys.scale * on_product.of_numbers;
  const auto filled = second_bias.reshaped(
      second_fill.filled(first_bias.reshaped(first_fill.filled(none), second_bias.biased)), scores);
  const auto fused = fn<"attend">(Attend{})(on_product.by_tensors(q), transpose(kt, -2, -1), v, whole_mask, filled,
                                            factor, on_masked.scale, product, scores, is_exact);

  return rule<Text>(as(y, one_of(matmul, bmm)(maybe(single_use(casting(normalized, etc))), v)) >> in_place_of(fused, y))
      .when(factor != 0 && on_masked.scale >= 0.01 && on_masked.scale <= 100) // So that a mask stays one.
      .when(dtype(kt) == dtype(q) && (dtype(scores) == dtype(q) || dtype(scores) == Dtype::f32))
      .when(widens(q, or_else(widened_product, q)) && widens(q, product))
      .when(widens(q, logits) && widens(q, weights) && is_float(v))
      .up_to_rounding()
      .for_finite_results(); // A row in which every key is masked gives 0 in place of NaN.
}

inline constexpr Filling<"first_hidden", "first_kept", "first_fill"> first_fill;
inline constexpr Filling<"second_hidden", "second_kept", "second_fill"> second_fill;

inline constexpr auto spelled_out_attention_rules = rules(attention<"attention">(NoFilling{}, NoFilling{}, true),
                                                          attention<"padded_attention">(first_fill, second_fill, true));

/// A mask that is added cannot hide a score that is not finite, which a fill does.
inline constexpr auto filled_attention_rules =
    attention<"filled_attention">(first_fill, second_fill, false)
        .when(fn<"hide_scores">(HideScores{})(list(first_fill.number, second_fill.number),
                                              list(or_else(mask, none), first_bias.addend, second_bias.addend), scores))
        .for_finite_values();

} // namespace graft::detail::stock::fused
