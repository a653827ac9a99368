// Makes the passes of the fusions that need no more than a graph.
#pragma once

#include <graft/passes/dead_code.hpp>
#include <graft/passes/fusion.hpp>
#include <graft/passes/lower.hpp>
#include <unordered_map>
#include <vector>

namespace graft {
namespace detail {

/// Whether the node is an unknown Python function that gives nothing, and so is there to switch a mode.
/// `torch.func.jvp` leaves such nodes, and the ops between them need a forward derivative, which a fused one may lack.
inline bool switches_mode(const Graph& graph, NodeId node) {
  const Form& form = graph.form(node);
  return form.op->def == nullptr && !is_dispatched(*form.op) && form.operand_count == 0 && !form.has_subgraphs;
}

/// Whether the node casts to the dtype of another tensor, as `type_as` does, and the caller may change either dtype.
inline bool casts_as_caller_likes(const Graph& graph, NodeId node, TracedDtypes& dtypes) {
  return graph.form(node).operand_count == 2 &&
         !(dtypes.is_settled(graph.operand(node, 0)) && dtypes.is_settled(graph.operand(node, 1)));
}

/// Runs the stages, but holds back the matches that are wrong for what lies outside them.
inline Result<Report> run_fusion_stages(Graph& graph, const Pass& stages, const RuleList& fusions) {
  const bool has_modes = any_node(graph, switches_mode);
  std::unordered_map<const Graph*, TracedDtypes> traced;
  const Gate gate(graph.store().gate(), [&](const Graph& changed, std::string_view rule, Span<const NodeId> nodes) {
    if (has_modes && lean::contains(span_of(fusions).tables, rule, &RuleTable::name))
      return std::string_view("the graph switches modes, such as forward differentiation, that the fused op may lack");
    if (rule != "drop_cast" && rule != "cast_of_cast") return std::string_view();
    for (const NodeId node : nodes) {
      if (changed.form(node).operand_count < 2) continue;
      TracedDtypes& dtypes = traced.try_emplace(&changed, changed).first->second;
      if (casts_as_caller_likes(changed, node, dtypes))
        return std::string_view("the cast matters for inputs of other dtypes");
    }
    return std::string_view();
  });
  return stages.run(graph);
}

/// Applies the fusions, first before the chains are shortened and then with them. Assertions on the inner values of a
/// pattern go first, since they count as users.
inline Pass fusion_pass(std::string name, std::string summary, const RuleList& fusions) {
  const RuleList first = rules(RuleList(fusion::idle_ops), lowering::clone, fusions);
  const Pass stages =
      pipeline("", "", {dead_code_pass(), rule_pass("", "", first), rule_pass("", "", rules(first, fusion::chains))});
  return {std::move(name), std::move(summary),
          [stages, fusions](Graph& graph) { return run_fusion_stages(graph, stages, fusions); }, stages.rules};
}

inline RuleList attention_fusions() { return rules(RuleList(fusion::attention), fusion::filled_attention); }
inline RuleList rms_norm_fusions() { return rules(RuleList(fusion::rms_norm), fusion::half_rms_norm); }

inline Pass all_graph_fusions() {
  return fusion_pass(
      "fuse", "",
      rules(attention_fusions(), rms_norm_fusions(), fusion::activations, fusion::rotary, fusion::quantized));
}

} // namespace detail

#ifdef GRAFT_DEFINES_CORE
GRAFT_ENTRY std::vector<Pass> fusion_passes() {
  using detail::fusion_pass;
  return {fusion_pass("attention", "attention to scaled_dot_product_attention", detail::attention_fusions()),
          fusion_pass("rms_norm", "root-mean-square normalisation to rms_norm", detail::rms_norm_fusions()),
          fusion_pass("activations", "the formulas of GELU and SiLU to their ops", fusion::activations),
          fusion_pass("rotary", "rotary position embedding to graft.rotary_embedding", fusion::rotary),
          fusion_pass("quantized", "dequantise, op and quantise to one op on integers", fusion::quantized),
          fusion_pass("tidy", "remove ops that do nothing, and shorten chains of views, permutations and casts", {})};
}
#endif

} // namespace graft
