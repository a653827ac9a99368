// Runs an op that gives a lazy view, such as `conj`, by its eager form.
#pragma once

#include <cstddef>
#include <cstdint>
#include <graft/graph/graph.hpp>
#include <unordered_set>

namespace graft::detail {

inline bool is_lazy_view(const Form& form) {
  return form.op->eager_form != nullptr && form.args().size() == 1 && form.args()[0].is_operand() &&
         form.result_count == 1;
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
    if (!is_harmless && !is_lazy_view(form)) return false;
    std::size_t uses = 0;
    for (std::size_t i = 0; i < form.operand_count; ++i) uses += views.count(graph.operand(node, i).index);
    uses_left -= uses;
    if (uses == 0 || form.only_reads) continue;
    if (is_harmless && form.effects.stride_use == StrideUse::observes) return false;
    follow_results(node);
  }
  return uses_left == 0;
}

/// The op that runs the node: its own, or the eager form of a lazy view that may be a copy.
inline const OpInfo& op_to_run(const Graph& graph, NodeId node) {
  const Form& form = graph.form(node);
  return is_lazy_view(form) && may_be_a_copy(graph, node) ? *form.op->eager_form : *form.op;
}

} // namespace graft::detail
