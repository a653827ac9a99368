// Sixteen wrong rules that other compilers have shipped, as a naive author would write them.
#pragma once

#include "words.hpp"

namespace graft::test::yardstick {

inline constexpr auto look_equal = fn<"look_equal">(
    [](Size a, Size b) { return a.is_constant() && b.is_constant() ? a == b : !a.is_constant() && !b.is_constant(); });

inline RuleList wrong_arithmetic_rules() {
  return rules(RuleList(),
               // Wrong if alpha or beta is not 1.
               rule<"w01_addmm_as_add">(addmm(B, X, W, etc) >> add(B, mm(X, W))).up_to_rounding(),
               // Wrong if the keys come through another permutation than that of the last two dims.
               rule<"w03_attention">(matmul(softmax(matmul(Q, permute(K, _)), -1), V) >>
                                     scaled_dot_product_attention(Q, K, V, "scale"_a = 1.0))
                   .up_to_rounding()
                   .for_finite_values(),
               // Wrong for NaN and the infinities.
               rule<"w04_times_zero">(mul(X, 0) >> zeros_like(X)),
               // Wrong for -0.0.
               rule<"w05_plus_zero">(add(X, 0) >> X),
               // Both are wrong if the inner value overflows.
               rule<"w06_log_of_exp">(log(exp(X)) >> X), rule<"w06_root_of_square">(sqrt(mul(X, X)) >> abs(X)),
               // Wrong if the permutation is the identity.
               rule<"w07_permute_into_product">(mm(X, permute(W, _)) >> linear(X, W)).up_to_rounding(),
               // Wrong from a float to an integer and back.
               rule<"w08_casts_cancel">(to_copy(to_copy(X, "dtype"_a = _), "dtype"_a = D) >> X).when(dtype(X) == D),
               // Wrong if the bias is no vector. The right side is what a fused kernel computes.
               rule<"w15_bias_gelu">(gelu(add(X, B)) >> gelu(add(X, reshape(B, list(-1)))))
                   .when(same_dtype(X, B))
                   .up_to_rounding());
}

inline RuleList wrong_moving_rules() {
  return rules(
      RuleList(),
      // Wrong if the pieces are reordered. A call in the place of a list matches its results only in order, so this
      // spelling cannot go wrong, and the next one has to name the other order.
      rule<"w02_cat_of_split">(cat(split(X, _, D), D) >> X),
      rule<"w02_cat_of_swapped_split">(joined(result<1>(split(X, S, D)), result<0>(split(X, S, D)), D) >> X),
      // Wrong for a negative step, which PyTorch's slice does not have: here the rule is true.
      rule<"w11_slice_keeps_shape">(as(Y, slice(X, _, _, _, _)) >> X).when(shape(Y) == shape(X)),
      // Wrong if both sizes are merely unknown. `==` is undecided then, so the mistake needs a function, and the
      // engine refuses a replacement whose shape is not provably the same.
      rule<"w12_slice_of_unknown_size">(as(Y, slice(X, D, _, _)) >> X).when(look_equal(size(X, D), size(Y, D))),
      // Wrong if the size does not divide. The pieces then have other shapes, which the engine refuses.
      rule<"w14_split_by_count">(split(X, S, D) >> chunk(X, 2, D)).when(S < size(X, D) && size(X, D) <= 2 * S));
}

inline RuleList wrong_window_rules() {
  constexpr auto padded = constant_pad_nd(X, list(L, L, L, L), 0);
  return rules(
      RuleList(),
      // Wrong if the pooling does not count its padding.
      rule<"w09_padding_into_avg_pool">(avg_pool2d(padded, K, S, list(0, 0), false, C) >>
                                        avg_pool2d(X, K, S, list(L, L), false, C))
          .up_to_rounding(),
      // Wrong if a window is all negative.
      rule<"w10_padding_into_max_pool">(max_pool2d(padded, K, S) >> max_pool2d(X, K, S, list(L, L))),
      // Wrong if the padding is negative.
      rule<"w13_padding_into_conv">(conv2d(padded, W, B, S, list(P, P)) >> conv2d(X, W, B, S, list(P + L, P + L)))
          .up_to_rounding()
          .for_finite_results(),
      // Wrong with groups, where the second dim of the weight is not that of the channels. The new weight then has
      // another shape or none, which the engine refuses.
      rule<"w16_batch_norm_into_transposed_conv">(
          normalized(conv_transpose2d(X, W, B, S, P, Q, G)) >>
          conv_transpose2d(X, mul(W, reshape(channel_scale, list(1, -1, 1, 1))), folded_bias, S, P, Q, G))
          .when(rank(X) == 4 && same_dtype(X, Gamma, Beta, Mean, Variance))
          .up_to_rounding()
          .for_finite_values());
}

inline RuleList wrong_rules() { return rules(wrong_arithmetic_rules(), wrong_moving_rules(), wrong_window_rules()); }

} // namespace graft::test::yardstick
