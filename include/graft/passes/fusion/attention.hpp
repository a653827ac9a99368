// Spelled-out attention as `scaled_dot_product_attention`.
#pragma once

#include <graft/passes/fusion/attention_spellings.hpp>

namespace graft::stock::fused {

/// softmax(q @ kt * scale + mask) @ v, with the masks that `masked` stands for.
template <Name Text>
constexpr auto attention(const auto& masked) {
  return rule<Text>(as(y, weighted(softmax_of_rows(masked(scaled_product(q, kt))), v)) >>
                    in_place_of(attend(q, transpose(kt, -2, -1), v, masked, scale_of_product), y))
      .when(rank(q) >= 2 && is_usual_scale && may_scale_queries && only_widens)
      .up_to_rounding()
      .for_finite_results(); // A row in which every key is masked gives 0 in place of NaN.
}

inline constexpr auto spelled_out_attention_rules =
    rules(attention<"attention">(added_masks), attention<"padded_attention">(padding_masks));

/// A mask that is added cannot hide a score that is not finite, which a fill does.
inline constexpr auto filled_attention_rules =
    attention<"filled_attention">(filling_masks).when(fills_hide_scores).for_finite_values();

} // namespace graft::stock::fused
