// The figures and findings of a comparison in words, for the terminal and the page alike.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <graft/numerics/comparison.hpp>
#include <vector>

namespace graft::detail::numerics {

/// What is not finite reads `inf`, `-inf` or `nan`.
inline std::string number_text(double number, std::chars_format format, int precision) {
  if (std::isnan(number)) return "nan";
  std::array<char, 400> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number, format, precision).ptr};
}

inline std::string fixed_text(double number, int decimals) {
  return number_text(number, std::chars_format::fixed, decimals);
}
inline std::string short_text(double number) { return number_text(number, std::chars_format::general, 3); }
inline std::string share_text(double share) { return short_text(100 * share) + '%'; }

struct Figure {
  std::string_view key;
  std::string_view heading;
  double number;
  std::string text;
};

inline std::array<Figure, 4> figures_of(const ErrorStatistics& error) {
  return {{{"sqnr_db", "SQNR, dB", error.sqnr_db(), fixed_text(error.sqnr_db(), 2)},
           {"cosine", "cosine", error.cosine(), fixed_text(error.cosine(), 6)},
           {"relative_l2", "relative L2", error.relative_l2(), short_text(error.relative_l2())},
           {"largest_difference", "largest difference", error.largest_difference(),
            short_text(error.largest_difference())}}};
}

inline std::vector<std::size_t> weight_ranking(const Comparison& found) {
  return worst_first(found.weights, [](const WeightComparison& weight) { return weight.error.relative_l2(); });
}

inline std::string weight_label(const WeightComparison& weight) {
  return weight.name + (weight.is_up_to_scales ? " (up to scales)" : "");
}

inline std::string with_reason(NodeNote note, std::string reason) {
  note.reason = std::move(reason);
  return to_string(note);
}

struct Finding {
  std::string_view label;
  std::string text;
};

inline Finding culprit_finding(const Comparison& found) {
  constexpr double rounding_db = 120;
  const NodeComparison* culprit = found.culprit();
  if (culprit == nullptr) return {"culprit", "none; no node has an error of its own"};
  const double db = culprit->blame()->sqnr_db();
  std::string reason =
      concat(fixed_text(db, 2), culprit->is_unexplained ? " dB that its inputs do not explain" : " dB of its own");
  if (culprit->as_output) reason += concat(" as output ", *culprit->as_output);
  if (db > rounding_db) reason += ", which is as little as rounding in float32";
  const NodeNote& reference = culprit->reference;
  if (reference.node.empty()) reason += "; the reference has no op there";
  else if (culprit->as_output || reference.op != culprit->node.op || reference.module != culprit->node.module)
    reason += "; it stands for " + located(concat('%', reference.node, reference.op.empty() ? "" : " = ", reference.op),
                                           reference.module, "");
  const auto lost = lean::find_if(
      found.unpaired_in_a, [&](const NodeNote& note) { return lean::contains(culprit->reference_nodes, note.node); });
  if (lost != found.unpaired_in_a.end())
    reason += "; B has no counterpart of " + located(concat('%', lost->node, " = ", lost->op), lost->module, "");
  if (culprit->clipped > 0) reason += concat("; ", share_text(*culprit->clipped), " of its values are clipped");
  return {"culprit", with_reason(culprit->node, reason)};
}

/// What a reader should see first.
inline std::vector<Finding> findings(const Comparison& found) {
  std::vector<Finding> all{culprit_finding(found)};
  if (const NodeComparison* node = found.first_non_finite()) {
    const ErrorStatistics& error = node->accumulated;
    all.push_back({"first NaN or infinity",
                   with_reason(node->node, concat(error.non_finite() - error.non_finite_in_reference(),
                                                  " elements in B, ", error.non_finite_in_reference(), " in A, and ",
                                                  error.shared_nans(), " NaNs in both"))});
  }
  if (found.has_unrelated_weights())
    all.push_back({"warning", "most weights are far apart, so the models were likely not made from one checkpoint"});
  for (std::size_t i = 0; i < found.outputs.size(); ++i) {
    if (found.outputs[i].sizes_differ())
      all.push_back({"warning", concat("output ", i, " has another size in each model")});
  }
  return all;
}

} // namespace graft::detail::numerics
