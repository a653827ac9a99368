// Runs an op that gives a lazy view, such as `conj`, by its eager form.
#pragma once

#include <graft/graph/alias/storage.hpp>
#include <graft/graph/graph.hpp>

namespace graft::detail {

inline bool is_lazy_view(const Form& form) {
  return form.op->eager_form != nullptr && form.args().size() == 1 && form.args()[0].is_operand() &&
         form.result_count == 1;
}

/// Whether nothing can tell the node's result from a copy: it and its views stay within the graph and are only read,
/// and nothing is written until the last of them is.
inline bool may_be_a_copy(const Graph& graph, NodeId node) {
  TracedStrides strides(graph);
  const Storage<Graph>::Audience seen = Storage(graph, &strides).audience(graph.result(node), node);
  if (seen.output || seen.observer) return false;
  for (NodeId later = seen.last_user; later && later != node; later = graph.previous(later)) {
    const Form& form = graph.form(later);
    const bool is_harmless = form.op->def != nullptr && !form.has_subgraphs && form.effects.written == 0;
    if (!is_harmless && !is_lazy_view(form)) return false;
  }
  return true;
}

/// The op that runs the node: its own, or the eager form of a lazy view that may be a copy.
inline const OpInfo& op_to_run(const Graph& graph, NodeId node) {
  const Form& form = graph.form(node);
  return is_lazy_view(form) && may_be_a_copy(graph, node) ? *form.op->eager_form : *form.op;
}

} // namespace graft::detail
