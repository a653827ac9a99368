// Identities 1 to 19 of the yardstick, which move data and are exact to the bit.
#pragma once

#include "words.hpp"

#include <algorithm>

namespace graft::test::yardstick {

inline constexpr auto in_turn = fn<"in_turn">([](const Ints& first, const Ints& second) {
  Ints order;
  for (const std::int64_t dim : second) order.push_back(first[static_cast<std::size_t>(dim)]);
  return order;
});

inline constexpr auto is_ascending = fn<"is_ascending">([](const Ints& dims) { return std::ranges::is_sorted(dims); });
inline constexpr auto is_among = fn<"is_among">([](std::int64_t dim, const Ints& dims) { return dims.contains(dim); });

inline constexpr auto in_exactly_one = fn<"in_exactly_one">([](const Ints& first, const Ints& second) {
  Ints dims;
  for (const std::int64_t dim : first) {
    if (!second.contains(dim)) dims.push_back(dim);
  }
  for (const std::int64_t dim : second) {
    if (!first.contains(dim)) dims.push_back(dim);
  }
  return dims;
});

/// The widths of `constant_pad_nd` that leave the dims after `dim` alone.
inline constexpr auto no_padding_after = fn<"no_padding_after">([](std::int64_t dim, std::int64_t dim_count) {
  return Ints(static_cast<std::size_t>(std::max<std::int64_t>(2 * (dim_count - 1 - dim), 0)), 0);
});

/// The dim whose widths follow that many others.
inline constexpr auto padded_dim = fn<"padded_dim">(
    [](std::int64_t widths_before, std::int64_t dim_count) { return dim_count - 1 - widths_before / 2; });

inline RuleList reshaping_rules() {
  return rules(RuleList(), rule<"i01_permute_of_permute">(permute(permute(X, P), Q) >> permute(X, in_turn(P, Q))),
               rule<"i02_identity_permutation">(permute(X, P) >> X).when(is_ascending(P)),
               rule<"i03_reshape_of_reshape">(reshape(reshape(X, _), S) >> reshape(X, S)),
               rule<"i04_expand_of_expand">(as(Y, expand(expand(X, _), _)) >> expand(X, shape(Y))),
               rule<"i04_expand_to_same_shape">(as(Y, expand(X, _)) >> X).when(shape(Y) == shape(X)),
               rule<"i15_flip_of_flip">(flip(flip(X, D), E) >> flip(X, in_exactly_one(D, E))));
}

inline RuleList slicing_rules() {
  // The dim of X that `expand` makes the dim D of Y, counted from the back.
  constexpr auto own_dim = D - rank(Y);
  return rules(
      RuleList(),
      rule<"i05_whole_slice">(slice(X, D, A, B) >> X)
          .when(is_none(A) || A == 0 || A + size(X, D) <= 0)
          .when(is_none(B) || B >= size(X, D)),
      rule<"i06_slice_of_slice">(slice(slice(X, D, A, none, S), D, C, none, T) >> slice(X, D, A + C * S, none, S * T))
          .when(A >= 0 && C >= 0),
      rule<"i06_slice_of_slice_with_ends">(slice(as(Y, slice(X, D, A, B, S)), D, C, E, T) >>
                                           slice(X, D, A + C * S, if_(A + E * S < B, A + E * S, B), S * T))
          .when(A >= 0 && C >= 0 && in_order(0, B, size(X, D)) && in_order(0, E, size(Y, D))),
      rule<"i07_slice_within_first">(slice(joined(X, Y, D), D, A, B, S) >> slice(X, D, A, B, S))
          .when(alike(X, Y) && A >= 0 && in_order(0, B, size(X, D))),
      rule<"i07_slice_within_second">(slice(joined(X, Y, D), D, A, B, S) >>
                                      slice(Y, D, A - size(X, D), B - size(X, D), S))
          .when(alike(X, Y) && A >= size(X, D) && B >= size(X, D)),
      rule<"i08_cat_of_neighbours">(joined(slice(X, D, A, B), slice(X, D, B, C), D) >> slice(X, D, A, C))
          .when(A >= 0 && in_order(A, B, C)),
      rule<"i16_slice_of_flip">(slice(flip(X, P), D, A, B) >> flip(slice(X, D, size(X, D) - B, size(X, D) - A), P))
          .when(is_among(D, P) && A >= 0 && in_order(A, B, size(X, D))),
      rule<"i17_slice_of_kept_dim">(as(Y, slice(as(Z, expand(X, _)), D, A, B, S)) >>
                                    expand(slice(X, own_dim, A, B, S), shape(Y)))
          .when(rank(X) + own_dim >= 0 && size(X, own_dim) == size(Z, D)),
      rule<"i17_slice_of_broadcast_dim">(as(Y, slice(expand(X, _), D, _, _, _)) >> expand(X, shape(Y)))
          .when(rank(X) + own_dim < 0 || size(X, own_dim) == 1));
}

inline RuleList joining_rules() {
  constexpr auto unary = one_of(relu, neg, abs, exp, tanh);
  constexpr auto binary = one_of(add, sub, mul, div, atan2);
  return rules(
      RuleList(),
      rule<"i09_cat_associates">(joined(joined(X, Y, D), Z, D) >> joined(X, joined(Y, Z, D), D)).when(alike(X, Y, Z)),
      rule<"i10_four_blocks">(joined(joined(X, Y, D), joined(Z, W, D), E) >>
                              joined(joined(X, Z, E), joined(Y, W, E), D))
          .when(alike(X, Y, Z, W) && D != E && size(X, D) == size(Z, D)),
      rule<"i11_transpose_of_cat">(transposed(joined(X, Y, 0)) >> joined(transposed(X), transposed(Y), 1))
          .when(rank(X) == rank(Y)),
      rule<"i18_pointwise_of_cat">(as_call(F, unary(joined(X, Y, D))) >> joined(again(F, X), again(F, Y), D))
          .when(alike(X, Y)),
      rule<"i18_pointwise_of_permute">(as_call(F, unary(permute(X, P))) >> permute(again(F, X), P)),
      rule<"i19_pointwise_of_broadcasts">(as(Z, as_call(F, binary(expand(X, S), expand(Y, S)))) >>
                                          expand(again(F, X, Y), shape(Z)))
          .when(same_dtype(X, Y)));
}

inline RuleList padding_rules() {
  constexpr auto block = as(Y, full(_, V, "dtype"_a = _));
  constexpr auto others = no_padding_after(D, rank(X));
  constexpr auto padded = constant_pad_nd(X, list(items(P), L, R), V);
  constexpr auto pads_the_dim = P == others && L >= 0 && R >= 0;
  constexpr auto cut_dim = padded_dim(length_of(P), rank(X));
  return rules(
      RuleList(),
      rule<"i12_block_after">(joined(X, block, D) >> constant_pad_nd(X, list(items(others), 0, size(Y, D)), V))
          .when(alike(X, Y)),
      rule<"i12_block_before">(joined(block, X, D) >> constant_pad_nd(X, list(items(others), size(Y, D), 0), V))
          .when(alike(X, Y)),
      rule<"i13_slice_misses_padding">(slice(padded, D, A, B, S) >> slice(X, D, A - L, B - L, S))
          .when(pads_the_dim && A >= L && in_order(L, B, L + size(X, D))),
      rule<"i13_slice_within_padding">(as(Y, slice(padded, D, A, B, _)) >> filled_like(Y, V))
          .when(pads_the_dim && (A >= L + size(X, D) || in_order(0, B, L))),
      rule<"i14_negative_padding">(padded >> slice(X, cut_dim, 0 - L, size(X, cut_dim) + R))
          .when(P == no_padding_after(cut_dim, rank(X)) && L <= 0 && R <= 0));
}

inline RuleList moving_rules() { return rules(reshaping_rules(), slicing_rules(), joining_rules(), padding_rules()); }

} // namespace graft::test::yardstick
