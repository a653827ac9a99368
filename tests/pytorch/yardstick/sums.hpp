// Identities 34 to 44 of the yardstick, on sums and windows.
#pragma once

#include "words.hpp"

namespace graft::test::yardstick {

inline constexpr auto in_either = fn<"in_either">([](const Ints& first, const Ints& second) {
  Ints dims = first;
  for (const std::int64_t dim : second) {
    if (!first.contains(dim)) dims.push_back(dim);
  }
  return dims;
});

/// The same, where `second` counts the dims that `first` has left.
inline constexpr auto dropped_in_turn = fn<"dropped_in_turn">([](const Ints& first, const Ints& second) {
  Ints dims = first;
  for (std::int64_t dim = 0, kept = 0; dims.size() < first.size() + second.size(); ++dim) {
    if (!first.contains(dim) && second.contains(kept++)) dims.push_back(dim);
  }
  return dims;
});

inline RuleList reduction_rules() {
  // An empty list stands for all dims.
  constexpr auto name_their_dims = length_of(D) > 0 && length_of(E) > 0;
  return rules(RuleList(),
               rule<"i34_sum_of_kept_sum">(sum_dim(sum_dim(X, D, true), E, true) >> sum_dim(X, in_either(D, E), true))
                   .when(name_their_dims)
                   .up_to_rounding(),
               rule<"i34_sum_of_sum">(sum_dim(sum_dim(X, D), E) >> sum_dim(X, dropped_in_turn(D, E)))
                   .when(name_their_dims && length_of(D) < rank(X))
                   .up_to_rounding(),
               rule<"i35_scaled_sum">(mul_scalar(sum_dim(X, D, K), C) >> sum_dim(mul_scalar(X, C), D, K))
                   .when(is_float(X))
                   .up_to_rounding()
                   .for_finite_results());
}

inline RuleList product_rules() {
  return rules(
      RuleList(),
      rule<"i36_transpose_of_product">(transposed(mm(A, B)) >> mm(transposed(B), transposed(A))).up_to_rounding(),
      rule<"i37_product_associates">(mm(mm(A, B), C) >> mm(A, mm(B, C))).up_to_rounding().for_finite_values(),
      rule<"i38_product_distributes">(mm(A, add(B, C)) >> add(mm(A, B), mm(A, C)))
          .when(same_dtype(B, C) && shape(B) == shape(C))
          .up_to_rounding()
          .for_finite_results(),
      rule<"i39_product_of_cat">(mm(A, joined(B, C, 1)) >> joined(mm(A, B), mm(A, C), 1))
          .when(alike(B, C))
          .up_to_rounding(),
      rule<"i40_sum_of_products">(add(mm(A, B), mm(C, D)) >> mm(joined(A, C, 1), joined(B, D, 0)))
          .when(same_dtype(A, C) && size(A, 0) == size(C, 0) && size(B, 1) == size(D, 1))
          .up_to_rounding());
}

inline RuleList window_rules() {
  constexpr auto fit = alike(W, V) && size(W, 2) == size(V, 2) && size(W, 3) == size(V, 3) && E == rank(X) - 3;
  return rules(
      RuleList(),
      // A kernel may skip its own padding, where the left side multiplies an infinite weight by zero.
      rule<"i41_padding_into_conv">(conv2d(constant_pad_nd(X, list(L, L, T, T), 0), W, B, S, list(P, Q), D, G) >>
                                    conv2d(X, W, B, S, list(P + T, Q + L), D, G))
          .when(L >= 0 && T >= 0)
          .up_to_rounding()
          .for_finite_results(),
      rule<"i42_batch_norm_into_conv">(
          normalized(conv2d(X, W, B, S, P, D, G)) >>
          conv2d(X, mul(W, reshape(channel_scale, list(size(W, 0), 1, 1, 1))), folded_bias, S, P, D, G))
          .when(rank(X) == 4 && same_dtype(X, Gamma, Beta, Mean, Variance))
          .up_to_rounding()
          .for_finite_values(),
      rule<"i43_stacked_filters">(joined(conv2d(X, W, none, S, P, D), conv2d(X, V, none, S, P, D), E) >>
                                  conv2d(X, joined(W, V, 0), none, S, P, D))
          .when(fit)
          .up_to_rounding(),
      rule<"i43_stacked_filters_and_biases">(joined(conv2d(X, W, B, S, P, D), conv2d(X, V, C, S, P, D), E) >>
                                             conv2d(X, joined(W, V, 0), joined(B, C, 0), S, P, D))
          .when(fit && alike(B, C))
          .up_to_rounding(),
      rule<"i44_max_pool_of_cat">(max_pool2d(joined(X, Y, E), K, S, P, D, C) >>
                                  joined(max_pool2d(X, K, S, P, D, C), max_pool2d(Y, K, S, P, D, C), E))
          .when(alike(X, Y) && E < rank(X) - 2));
}

inline RuleList sum_rules() { return rules(reduction_rules(), product_rules(), window_rules()); }

} // namespace graft::test::yardstick
