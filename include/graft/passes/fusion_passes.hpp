// The fusions that need no more than a graph, as passes.
#pragma once

#include <graft/passes/dead_code.hpp>
#include <graft/passes/fusion.hpp>
#include <graft/passes/lower.hpp>
#include <graft/rewrite/pipeline.hpp>
#include <string>
#include <utility>
#include <vector>

namespace graft {
namespace detail {

/// Applies the fusions, first before the chains are shortened and then with them. Assertions on the inner values of a
/// pattern go first, since they count as users.
inline Pass fusion_pass(std::string name, std::string summary, const RuleList& fusions) {
  const RuleList first = rules(RuleList(fusion::idle_ops), lowering::clone, fusions);
  const std::vector<Pass> stages{dead_code_pass(), rule_pass("", "", first),
                                 rule_pass("", "", rules(first, fusion::chains))};
  return pipeline(std::move(name), std::move(summary), stages);
}

inline Pass all_graph_fusions() {
  return fusion_pass(
      "fuse", "",
      rules(RuleList(fusion::attention), fusion::rms_norm, fusion::activations, fusion::rotary, fusion::quantized));
}

} // namespace detail

/// The parts of `fuse` that need no weights, each with `tidy`. The graph's context must have `stock_ops`.
inline std::vector<Pass> fusion_passes() {
  using detail::fusion_pass;
  return {fusion_pass("attention", "attention to scaled_dot_product_attention", fusion::attention),
          fusion_pass("rms_norm", "root-mean-square normalisation to rms_norm", fusion::rms_norm),
          fusion_pass("activations", "the formulas of GELU and SiLU to their ops", fusion::activations),
          fusion_pass("rotary", "rotary position embedding to graft.rotary_embedding", fusion::rotary),
          fusion_pass("quantized", "dequantise, op and quantise to one op on integers", fusion::quantized),
          fusion_pass("tidy", "remove ops that do nothing, and shorten chains of views, permutations and casts", {})};
}

} // namespace graft
