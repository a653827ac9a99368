// Attention, as two products with a softmax between them.
#pragma once

#include <cmath>
#include <graft/define/aten/products.hpp>
#include <limits>

namespace graft::detail::defined {

/// The keys or the values, with each head repeated for the heads of the queries that share it.
inline Value heads_for_queries(const Composite& call, const char* name) {
  const Value x = call[name];
  const bool shared = call["enable_gqa"].is_none() || call["enable_gqa"].as_bool();
  const Size heads = call["query"].size(-3);
  if (!shared || x.size(-3) == heads || x.size(-3) == 1) return x;
  Shape repeated(x.shape());
  repeated.insert(x.rank() - 2, floor_div(heads, x.size(-3)));
  Shape merged(x.shape());
  merged[x.rank() - 3] = heads;
  return in_shape(aten::expand(aten::unsqueeze(x, -3), repeated), merged);
}

inline Value scaled_queries(const Composite& call) {
  const Value query = call["query"];
  const Size features = query.size(-1);
  if (!call["scale"].is_none()) return query * call["scale"];
  if (!features.is_constant()) return query * aten::rsqrt(scalar_like(query, features));
  return features == 0 ? query : query * (1 / std::sqrt(static_cast<double>(*hint(features))));
}

inline Value attention_scores(const Composite& call) {
  const Value query = scaled_queries(call);
  Value scores = aten::matmul(query, matrix_transpose(heads_for_queries(call, "key")));
  const auto keep_only = [&](const Value& allowed) {
    scores = aten::where(allowed, scores, scalar_like(scores, -std::numeric_limits<double>::infinity()));
  };
  if (call["is_causal"].as_bool()) {
    const Value rows = aten::unsqueeze(counting(query, scores.size(-2)), 1);
    keep_only(aten::le(counting(query, scores.size(-1)), rows));
  }
  const Value mask = call["attn_mask"];
  if (mask.is_tensor() && mask.dtype() == Dtype::boolean) keep_only(mask);
  else if (mask.is_tensor()) scores = scores + cast(mask, scores.dtype());
  return scores;
}

/// A query that may attend to no key gives zeros, and 0 as its log-sum-exp.
inline Value attended(const Composite& call) {
  const Value scores = attention_scores(call);
  Value weights = aten::safe_softmax(scores, -1);
  if (aten::detail::drops_weights(call.call)) weights = aten::dropout(weights, call["dropout_p"], true);
  const Value output = aten::matmul(weights, heads_for_queries(call, "value"));
  if (call.results.size() == 1) return output;
  const Value totals = aten::logsumexp(scores, list(-1));
  const Value unattended = aten::eq_scalar(totals, -std::numeric_limits<double>::infinity());
  return call.build.value(list(output, aten::where(unattended, scalar_like(totals, 0), totals)));
}

inline void define_attention(Definitions& table) {
  table.add(ops(aten::scaled_dot_product_attention, aten::scaled_dot_product_flash_attention_for_cpu), attended,
            Precision::widened);
}

} // namespace graft::detail::defined
