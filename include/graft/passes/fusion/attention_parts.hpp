// What belongs to attention besides its two products: the safe softmax, the CPU's kernel, shared heads and casts.
#pragma once

#include <graft/passes/fusion/attention_operands.hpp>
#include <limits>

namespace graft::detail::stock::fused {

inline constexpr auto added = capture<"added">;
inline constexpr auto scale = capture<"scale">;
inline constexpr auto causal = capture<"causal">;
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
struct SuitsQueries {
  bool operator()(const Arg& given, const Type& queries) const {
    return given.is_none() || given.dtype() == Dtype::boolean || given.dtype() == queries.dtype;
  }
};
inline constexpr auto suits_queries = fn<"suits_queries">(SuitsQueries{});

/// The queries, with zeros in the rows that `kept` leaves out. It may be `None`, and must otherwise be of bools.
struct WithRows {
  std::optional<Value> operator()(const Value& queries, const Value& kept) const {
    if (kept.is_none()) return queries;
    if (!kept.is_tensor() || kept.dtype() != Dtype::boolean) return std::nullopt;
    return mul(queries, kept);
  }
};
inline constexpr auto with_rows = fn<"with_rows">(WithRows{});

inline constexpr auto& sdpa = scaled_dot_product_attention;

inline constexpr auto attention_part_rules = rules(
    rule<"safe_softmax">(
        where(is_hidden_row, full_like(_, 0, etc) | zeros_like(_, etc) | constant(literal(0)), softmax_of_x) >>
        safe_softmax(x, dim))
        .when(dtype(y) == dtype(x))
        .up_to_rounding(),
    rule<"flash_attention">(
        as(y, result<0>(scaled_dot_product_flash_attention_for_cpu(q, k, v, 0, causal, "attn_mask"_a = mask,
                                                                   "scale"_a = scale))) >>
        in_place_of(sdpa(q, k, v, mask, 0.0, causal, "scale"_a = scale, "enable_gqa"_a = size(k, 1) != size(q, 1)), y))
        .when((!causal || mask == none) && suits_queries(mask, q))
        .up_to_rounding(),
    rule<"grouped_heads">(as(y, sdpa(shaped(q, _, heads, _, _), repeated(k), repeated(v), mask, 0, causal,
                                     "scale"_a = scale, "enable_gqa"_a = _)) >>
                          in_place_of(sdpa(q, k, v, mask, 0.0, causal, "scale"_a = scale, "enable_gqa"_a = true), y))
        .when(key_heads > 0)
        .up_to_rounding(),
    // The op computes 16-bit floats in float32 by itself.
    rule<"narrow_attention">(
        as(y, casting(as_call(call, single_use(sdpa(as(a, maybe(mul(casting(q, etc), kept_rows))), casting(k, etc),
                                                    casting(v, etc), as(added, maybe(casting(mask, etc))), etc))),
                      etc)) >>
        in_place_of(again(call, with_rows(q, or_else(kept_rows, none)), k, v, mask), y))
        .when(dtype(y) == dtype(q) && dtype(a) == Dtype::f32 && widens(q, a))
        .when(mask == none || (suits_queries(mask, q) && is_float(mask) == is_float(added)))
        .up_to_rounding());

} // namespace graft::detail::stock::fused
