// Identities 20 to 33 of the yardstick, on pointwise ops. Where only the sign of a zero may differ, a rule says
// `for_finite_results`, which is the weakest word that allows it.
#pragma once

#include "words.hpp"

namespace graft::test::yardstick {

inline RuleList neutral_element_rules() {
  constexpr auto keeps_dtype = same_dtype(X, Y) && is_real(X);
  return rules(RuleList(), rule<"i20_times_one">(as(Y, mul(X, 1)) >> X).when(keeps_dtype),
               rule<"i20_over_one">(as(Y, div(X, 1)) >> X).when(keeps_dtype),
               rule<"i20_minus_zero">(as(Y, sub(X, 0)) >> X).when(keeps_dtype),
               rule<"i21_integer_plus_zero">(as(Y, add(X, 0)) >> X).when(same_dtype(X, Y) && is_integer(X)),
               rule<"i21_float_plus_zero">(add(X, 0) >> X).when(is_float(X)).for_finite_results(),
               rule<"i22_integer_times_zero">(as(Y, mul(X, 0)) >> filled_like(Y, 0)).when(is_integer(Y)),
               rule<"i22_float_times_zero">(mul(X, 0) >> filled_like(X, 0)).when(is_float(X)).for_finite_results(),
               rule<"i22_integer_minus_itself">(sub(X, X) >> filled_like(X, 0)).when(is_integer(X)),
               rule<"i22_float_minus_itself">(sub(X, X) >> filled_like(X, 0)).when(is_float(X)).for_finite_results());
}

inline RuleList arithmetic_rules() {
  constexpr auto is_power_of_two = C == 2 || C == 4 || C == 8 || C == 1024 || C == 0.5 || C == 0.25 || C == -2;
  constexpr auto factored = add(mul(X, Z), mul(Y, Z)) >> mul(add(X, Y), Z);
  return rules(
      RuleList(), rule<"i23_neg_twice">(neg(neg(X)) >> X),
      rule<"i23_not_twice">(logical_not(logical_not(X)) >> X).when(dtype(X) == Dtype::boolean),
      rule<"i24_minus_tensor">(sub(X, Y) >> add(X, neg(Y))).when(same_dtype(X, Y) && is_real(X)),
      // The integer 0 has no negative to add to -0.0.
      rule<"i24_minus_number">(sub_scalar(X, C) >> add_scalar(X, 0 - C)).when(is_real(X) && C != 0),
      rule<"i25_square_of_abs">(mul(abs(X), abs(X)) >> mul(X, X)).when(is_real(X)),
      rule<"i26_over_number">(div_scalar(X, C) >> mul_scalar(X, 1 / C)).when(is_float(X) && C != 0).up_to_rounding(),
      rule<"i26_over_power_of_two">(div_scalar(X, C) >> mul_scalar(X, 1 / C)).when(is_float(X) && is_power_of_two),
      rule<"i27_over_quotient">(div(A, div(B, C)) >> div(mul(A, C), B))
          .when(is_float(A) && same_dtype(A, B, C))
          .up_to_rounding()
          .for_finite_values(),
      rule<"i28_integers_distribute">(factored).when(is_integer(X) && same_dtype(X, Y, Z)),
      rule<"i28_floats_distribute">(factored)
          .when(is_float(X) && same_dtype(X, Y, Z))
          .up_to_rounding()
          .for_finite_results(),
      rule<"i29_product_of_exps">(mul(exp(X), exp(Y)) >> exp(add(X, Y)))
          .when(is_float(X) && same_dtype(X, Y))
          .up_to_rounding()
          .for_finite_results());
}

inline RuleList choosing_rules() {
  constexpr auto clamped_at_zero = relu(clamp(X, L, H)) >> clamp(X, if_(L > 0, L, 0), if_(H > 0, H, 0));
  return rules(RuleList(),
               rule<"i30_where_not">(where(logical_not(P), A, B) >> where(P, B, A)).when(dtype(P) == Dtype::boolean),
               rule<"i30_where_same">(as(Y, where(_, A, A)) >> expand(A, shape(Y))),
               rule<"i31_clamp_of_bounds">(clamp_min(clamp_max(X, H), L) >> clamp(X, L, H))
                   .when(is_float(X) && L <= H)
                   .for_finite_results(),
               rule<"i31_clamp_of_extremes">(maximum(full_like(X, L), minimum(X, full_like(X, H))) >> clamp(X, L, H))
                   .when(is_float(X) && L <= H)
                   .for_finite_results(),
               rule<"i32_relu_of_float_clamp">(clamped_at_zero).when(is_float(X)).for_finite_results(),
               rule<"i33_maximum_above">(gt(maximum(A, B), B) >> gt(A, B)).when(same_dtype(A, B)));
}

inline RuleList pointwise_rules() { return rules(neutral_element_rules(), arithmetic_rules(), choosing_rules()); }

} // namespace graft::test::yardstick
