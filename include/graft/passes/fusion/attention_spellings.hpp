// The ways in which models spell each step of attention. The steps tell one another of what they have matched through
// the captures of this file.
#pragma once

#include <graft/passes/fusion/attention_call.hpp>
#include <graft/passes/fusion/attention_masks.hpp>
#include <graft/passes/fusion/attention_scales.hpp>

namespace graft::stock::fused {

inline constexpr auto q = capture<"q">;
inline constexpr auto k = capture<"k">;
inline constexpr auto kt = capture<"kt">;
inline constexpr auto v = capture<"v">;
inline constexpr auto mask = capture<"mask">;
inline constexpr auto product = capture<"product">;
inline constexpr auto widened_product = capture<"widened_product">;
inline constexpr auto scores = capture<"scores">;
inline constexpr auto logits = capture<"logits">;
inline constexpr auto weights = capture<"weights">;
inline constexpr auto softmax_call = capture<"softmax_call">;
inline constexpr auto rows = capture<"rows">;
inline constexpr auto columns = capture<"columns">;

// The product of queries and keys.

inline constexpr Scaling<"q_over", "q_times", "q_then_over"> on_queries;
inline constexpr Scaling<"k_over", "k_times", "k_then_over"> on_keys;
inline constexpr Scaling<"over", "times", "then_over"> on_product;

/// The last two dims swapped, perhaps together with splitting off the heads.
inline constexpr auto transposed_keys = subpattern<"transposed keys">([] {
  const auto last_two =
      literal(list(1, 0)) | literal(list(0, 2, 1)) | literal(list(0, 1, 3, 2)) | literal(list(0, 1, 2, 4, 3));
  const auto swapping = one_of(transpose, swapaxes, swapdims);
  return swapping(_, -2, -1) | swapping(_, -1, -2) | one_of(mT, t)(_) | permute(_, last_two) |
         permute(reshaping(_, etc), list(0, 2, 3, 1));
});

/// `left @ right`, with factors on either or on the product. `baddbmm` brings a first mask.
constexpr auto scaled_product(CapturePattern auto left, CapturePattern auto right) {
  const auto queries = on_queries(left);
  const auto keys = on_keys(as(right, maybe(one_of(mul, div)(transposed_keys(), _))));
  const auto plain = on_product(as(widened_product, maybe(casting(one_of(matmul, bmm)(queries, keys), etc))));
  return as(product, plain | baddbmm(mask, queries, keys, "alpha"_a = capture<"times">));
}
inline constexpr auto scale_of_product = on_queries.scale * on_keys.scale * on_product.of_numbers;

// The masks.

inline constexpr Biasing<"first_bias", "first_scores"> first_bias;
inline constexpr Biasing<"second_bias", "second_scores"> second_bias;

/// Scores that are filled and then get a bias, up to twice. Unless `AnyRows`, a fill must be the same in every row.
template <class FirstFill, class SecondFill, bool AnyRows>
struct Masks {
  constexpr auto operator()(const AnyPattern auto& unmasked) const {
    return second_bias(SecondFill{}(first_bias(FirstFill{}(shaped(unmasked, items(_), rows, columns)))));
  }
  /// All of them as one that is added.
  static constexpr auto added() {
    const auto first = first_bias.mask(FirstFill{}.mask(or_else(mask, none), scores), second_bias.biased, scores);
    return second_bias.mask(SecondFill{}.mask(first, scores), scores, scores);
  }
  /// Where that holds a fill.
  static constexpr auto filled() {
    const auto first = first_bias.reshaped(FirstFill{}.filled(none), second_bias.biased);
    return second_bias.reshaped(SecondFill{}.filled(first), scores);
  }
  static constexpr bool is_exact = !AnyRows;
};

using FirstFill = Filling<"first_hidden", "first_kept", "first_fill", "first_fill_dtype">;
using SecondFill = Filling<"second_hidden", "second_kept", "second_fill", "second_fill_dtype">;

inline constexpr Masks<NoFilling, NoFilling, false> added_masks;
inline constexpr Masks<FirstFill, SecondFill, false> padding_masks;
inline constexpr Masks<FirstFill, SecondFill, true> filling_masks;

inline constexpr auto fills_hide_scores =
    fn<"hide_scores">(HideScores{})(list(FirstFill::number, SecondFill::number),
                                    list(or_else(mask, none), first_bias.addend, second_bias.addend), scores);

// The softmax, and the product with the values.

inline constexpr Scaling<"last_over", "last_times", "last_then_over"> on_masked;

/// It may scale the scores once more, and widen them.
constexpr auto softmax_of_rows(const AnyPattern auto& masked) {
  const auto upcast = as(logits, maybe(casting(on_masked(shaped(as(scores, masked), items(_), rows, columns)), etc)));
  return as(weights, as_call(softmax_call, single_use(one_of(softmax, softmax_kernel, safe_softmax)(upcast, -1, _))));
}

constexpr auto weighted(const AnyPattern auto& shares, CapturePattern auto values) {
  return one_of(matmul, bmm)(maybe(single_use(casting(shares, etc))), values);
}

/// The last scale is on the masks too, and must leave them masks.
inline constexpr auto is_usual_scale = scale_of_product != 0 && on_masked.scale >= 0.01 && on_masked.scale <= 100;

inline constexpr auto may_scale_queries = fn<"may_scale_queries">(MayScaleQueries{})(softmax_call, on_product.steps);

/// Whether no cast on the way to the weights loses anything.
inline constexpr auto only_widens = dtype(kt) == dtype(q) &&
                                    (dtype(scores) == dtype(q) || dtype(scores) == Dtype::f32) &&
                                    widens(q, or_else(widened_product, q)) && widens(q, product) && widens(q, logits) &&
                                    widens(q, weights) && is_float(v);

/// The fused op, with the factors that are tensors on its queries.
constexpr auto attend(const AnyPattern auto& queries, const AnyPattern auto& keys, const AnyPattern auto& values,
                      const auto& masks, const AnyPattern auto& scale) {
  return fn<"attend">(Attend{})(on_product.by_tensors(queries), keys, values, masks.added(), masks.filled(), scale,
                                on_masked.scale, product, scores, masks.is_exact);
}

} // namespace graft::stock::fused
