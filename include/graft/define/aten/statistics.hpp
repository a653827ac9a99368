// Quantiles, means that skip NaN, matrix norms and distances.
#pragma once

#include <graft/define/aten/reductions.hpp>
#include <graft/define/expand/algebra.hpp>

namespace graft::detail::defined {

inline Value mean_without_nans(const Composite& call) {
  const Value x = call["self"];
  const Value count = aten::sum_dim(aten::logical_not(aten::isnan(x)), reduced_dims(call), keeps_dims(call));
  return aten::nansum(x, reduced_dims(call), keeps_dims(call), "dtype"_a = call["dtype"]) / count;
}

/// What lies at fractional `ranks` of sorted rows.
inline Value at_ranks(const Value& sorted, const Value& ranks, std::string_view interpolation) {
  const auto at = [&](const Value& whole) { return aten::index_select(sorted, -1, cast(whole, Dtype::i64)); };
  if (interpolation == "higher") return at(aten::ceil(ranks));
  if (interpolation == "nearest") return at(aten::round(ranks));
  const Value lower = at(ranks);
  if (interpolation == "lower") return lower;
  const Value upper = at(aten::ceil(ranks));
  if (interpolation == "midpoint") return aten::lerp_scalar(lower, upper, 0.5);
  if (interpolation == "linear") return aten::lerp(lower, upper, aten::frac(ranks));
  return sorted.builder().fail(concat('`', interpolation, "` is no interpolation"));
}

/// A NaN, which is sorted last, spoils all quantiles of its row.
inline Value quantiles_along(const Composite& call) {
  const Value x = call["self"];
  const Value rows = call["dim"].is_none() || x.rank() == 0 ? aten::flatten(x) : aten::movedim(x, call["dim"], -1);
  const Value sorted = aten::sort(rows)[0];
  const Value levels = call["q"].is_tensor() ? aten::flatten(call["q"]) : filled(x, Shape{1}, call["q"], x.dtype());
  if (!call["q"].is_number()) assert_all(is_fraction(levels), "the quantiles must lie from 0 to 1");
  const Value found = at_ranks(sorted, levels * (rows.size(-1) - 1), call["interpolation"].as_string());
  const Value last = aten::slice(sorted, -1, -1);
  return aten::reshape(aten::movedim(aten::where(aten::isnan(last), last, found), -1, 0), call.result().shape);
}

inline Value named_matrix_norm(const Composite& call) {
  if (call["ord"].as_string() != "fro") return call.build.fail("only the Frobenius norm needs no singular values");
  return p_norm(norm_operand(call), 2, reduced_dims(call), keeps_dims(call));
}

inline Value distances_between_rows(const Composite& call) {
  return aten::linalg_vector_norm(call["x1"] - call["x2"] + call["eps"], call["p"], list(-1), call["keepdim"]);
}

inline void define_statistics(Definitions& table) {
  table.add(aten::nanmean, mean_without_nans, Precision::widened);
  table.add(ops(aten::quantile, aten::quantile_scalar), quantiles_along);
  table.add(aten::linalg_matrix_norm, vector_or_matrix_norm, Precision::widened);
  table.add(ops(aten::linalg_matrix_norm_str_ord, aten::linalg_norm_ord_str), named_matrix_norm, Precision::widened);
  table.add(aten::dist, [](const Composite& call) { return aten::linalg_vector_norm(call[0] - call[1], call["p"]); });
  table.add(aten::pairwise_distance, distances_between_rows);
}

} // namespace graft::detail::defined
