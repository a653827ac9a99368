// What belongs to attention besides its two products: the safe softmax, the CPU's kernel, shared heads, causal
// masks and casts.
#pragma once

#include <algorithm>
#include <graft/passes/fusion/attention_spellings.hpp>
#include <limits>

namespace graft::stock::fused {

inline constexpr auto added = capture<"added">;
inline constexpr auto scale = capture<"scale">;
inline constexpr auto causal = capture<"causal">;
inline constexpr auto is_grouped = capture<"is_grouped">;
inline constexpr auto kept_rows = capture<"kept_rows">;
inline constexpr auto heads = capture<"heads">;
inline constexpr auto key_heads = capture<"key_heads">;

/// Core ATen's spelling of a softmax that gives 0 for a row of -inf.
inline constexpr auto softmax_of_x = as(y, one_of(softmax, softmax_kernel)(x, dim, _));
inline constexpr auto is_minus_infinity = eq_scalar(x, -std::numeric_limits<double>::infinity()) | isneginf(x);
inline constexpr auto is_hidden_row =
    logical_not(any_dim(logical_not(is_minus_infinity), dim, true)) | all_dim(is_minus_infinity, dim, true);

/// Each head repeated for the neighbouring heads of the queries.
inline constexpr auto repeated = subpattern<"repeated heads", "batch", "length", "width">([](auto tensor, auto batch,
                                                                                             auto length, auto width) {
  const auto shared = shaped(tensor, batch, key_heads, length, width);
  const auto spread = shaped(expand(unsqueeze(shared, 2), _), batch, key_heads, _, length, width);
  return shaped(reshaping(spread, etc) | repeat_interleave_self_int(shared, _, 1, etc), batch, heads, length, width);
});

/// Whether the fused op takes the mask beside those queries on every device.
inline constexpr auto suits_queries = is_none(mask) || dtype(mask) == Dtype::boolean || dtype(mask) == dtype(q);

/// Whether the mask lets each query see the keys up to its own position, and adds nothing to their scores.
struct HidesTheFuture {
  bool operator()(const Constant& given, std::size_t queries, std::size_t keys) const {
    const bool is_added = given.type.dtype != Dtype::boolean;
    for (std::size_t at = 0; at < given.elements.size(); ++at) {
      const double element = given.elements[at];
      const bool is_seen = at % keys <= at / keys % queries;
      if (is_added ? !(is_seen ? element == 0 : element <= swamping_fill) : is_seen != (element != 0)) return false;
    }
    return !given.elements.empty();
  }
};

struct AreOnes {
  bool operator()(const Constant& factors) const {
    return std::ranges::count(factors.elements, 1) == std::ssize(factors.elements);
  }
};

inline constexpr auto& sdpa = scaled_dot_product_attention;

inline constexpr auto attention_part_rules = rules(
    rule<"safe_softmax">(
        where(is_hidden_row, full_like(_, 0, etc) | zeros_like(_, etc) | constant(literal(0), _), softmax_of_x) >>
        safe_softmax(x, dim))
        .when(dtype(y) == dtype(x))
        .up_to_rounding(),
    rule<"flash_attention">(
        as(y, result<0>(scaled_dot_product_flash_attention_for_cpu(q, k, v, 0, causal, "attn_mask"_a = mask,
                                                                   "scale"_a = scale))) >>
        in_place_of(sdpa(q, k, v, mask, 0.0, causal, "scale"_a = scale, "enable_gqa"_a = size(k, 1) != size(q, 1)), y))
        .when((!causal || mask == none) && suits_queries)
        .up_to_rounding(),
    rule<"grouped_heads">(as(y, sdpa(shaped(q, _, heads, _, _), repeated(k), repeated(v), mask, 0, causal,
                                     "scale"_a = scale, "enable_gqa"_a = _)) >>
                          in_place_of(sdpa(q, k, v, mask, 0.0, causal, "scale"_a = scale, "enable_gqa"_a = true), y))
        .when(key_heads > 0)
        .up_to_rounding(),
    rule<"causal_mask">(sdpa(as(a, maybe(mul(q, kept_rows))), shaped(k, items(_), columns, _), v,
                             shaped(mask, items(_), rows, columns), 0, false, "scale"_a = scale,
                             "enable_gqa"_a = is_grouped) >>
                        sdpa(q, k, v, none, 0.0, true, "scale"_a = scale, "enable_gqa"_a = is_grouped))
        .when(size(a, -2) == rows && shape(a) == shape(q) && dtype(a) == dtype(q))
        .when(fn<"hides_the_future">(HidesTheFuture{})(mask, rows, columns))
        .when(!is_given(kept_rows) || fn<"are_ones">(AreOnes{})(or_else(kept_rows, q)))
        .up_to_rounding()
        .for_finite_results(),
    // The op computes 16-bit floats in float32 by itself.
    rule<"narrow_attention">(
        as(y, casting(as_call(call, single_use(sdpa(as(a, maybe(mul(casting(q, etc), kept_rows))), casting(k, etc),
                                                    casting(v, etc), as(added, maybe(casting(mask, etc))), etc))),
                      etc)) >>
        in_place_of(again(call, if_(is_given(kept_rows), mul(q, or_else(kept_rows, 1)), q), k, v, mask), y))
        .when(dtype(y) == dtype(q) && dtype(a) == Dtype::f32 && widens(q, a))
        .when(!is_given(kept_rows) || dtype(or_else(kept_rows, q)) == Dtype::boolean)
        .when(mask == none || (suits_queries && is_float(mask) == is_float(added)))
        .up_to_rounding());

} // namespace graft::stock::fused
