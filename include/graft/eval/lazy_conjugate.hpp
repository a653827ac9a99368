// Runs `conj`, which is not declared because no type tells that a view is conjugated.
#pragma once

#include <cstddef>
#include <cstdint>
#include <graft/aten/special.hpp>
#include <graft/graph/graph.hpp>
#include <unordered_set>

namespace graft::detail {

inline bool is_lazy_conjugate(const Form& form) {
  const bool is_named = form.op->name == "aten._conj.default" || form.op->name == "aten.conj.default";
  return is_named && form.args().size() == 1 && form.args()[0].is_operand() && form.result_count == 1;
}

/// Whether nothing can tell the node's result from a copy: it and its views stay within the graph and are only read,
/// and nothing is written until the last of them is.
inline bool may_be_a_copy(const Graph& graph, NodeId node) {
  std::unordered_set<std::uint32_t> views;
  std::size_t uses_left = 0;
  const auto follow_results = [&](NodeId producer) {
    for (std::size_t i = 0; i < graph.form(producer).result_count; ++i) {
      views.insert(graph.result(producer, i).index);
      for ([[maybe_unused]] const NodeId user : graph.users(graph.result(producer, i))) ++uses_left;
    }
  };
  follow_results(node);
  for (node = graph.next(node); node && uses_left > 0; node = graph.next(node)) {
    const Form& form = graph.form(node);
    const bool is_harmless = form.op->def != nullptr && !form.has_subgraphs && form.effects.written == 0;
    if (!is_harmless && !is_lazy_conjugate(form)) return false;
    std::size_t uses = 0;
    for (std::size_t i = 0; i < form.operand_count; ++i) uses += views.count(graph.operand(node, i).index);
    uses_left -= uses;
    if (uses == 0 || form.only_reads) continue;
    if (is_harmless && form.effects.stride_use == StrideUse::observes) return false;
    follow_results(node);
  }
  return uses_left == 0;
}

/// The op that runs the node: its own, or `conj_physical` for a lazy conjugate that may be a copy.
inline const OpInfo& op_to_run(const Graph& graph, NodeId node) {
  const OpInfo& op = graph.op(node);
  if (op.def != nullptr || !is_lazy_conjugate(graph.form(node)) || !may_be_a_copy(graph, node)) return op;
  const OpInfo* physical = graph.store().context().find(aten::ConjPhysical::def);
  return physical != nullptr ? *physical : op;
}

} // namespace graft::detail
