// Removes the nodes that make no difference.
#pragma once

#include <graft/graph/edit.hpp>
#include <graft/graph/traced/dtypes.hpp>
#include <graft/rewrite/pipeline.hpp>

namespace graft {
namespace detail {

/// Finds the assertions that hold in every call. The types prove nothing of what a caller may choose otherwise than it
/// was traced: a dtype, strides, or a shape at size 1.
class Proofs {
public:
  Proofs(const Graph& graph, Span<const DtypeSet> passed) : graph_(&graph), passed_(passed), strides_(graph) {}

  bool is_proven(NodeId node) {
    const Form& form = graph_->form(node);
    if (form.op->def == nullptr || form.op->def->proof_rule == nullptr) return false;
    Arena arena;
    const Result<Call> call = checked_call(*form.op, arguments(*graph_, node, arena), graph_->store().symbols(), arena);
    if (!call || !form.op->def->proof_rule(*call) || dtypes().checks_inputs(node)) return false;
    if (!shapes_) shapes_.emplace(*graph_);
    // At size 1 a dtype is still the recorded one; a list of sizes or strides may not be.
    if (shapes_->is_unsettled(node) && lean::any_of(form.args(), &Arg::is_list)) return false;
    return form.effects.stride_use == StrideUse::indifferent || !strides_.follow_caller(graph_->operand(node, 0));
  }

  TracedDtypes& dtypes() { return dtypes_ ? *dtypes_ : dtypes_.emplace(*graph_, passed_); }

private:
  const Graph* graph_;
  Span<const DtypeSet> passed_;
  TracedStrides<Graph> strides_;
  std::optional<TracedDtypes> dtypes_;
  std::optional<TracedShapes<Graph>> shapes_;
};

/// `passed` has the dtypes that the inputs of a subgraph may have.
inline std::size_t remove_dead_code(Graph& graph, Span<const DtypeSet> passed) {
  Storage storage(graph);
  Proofs proofs(graph, passed);
  std::size_t count = 0;
  for (NodeId previous = graph.last(); previous;) {
    const NodeId node = std::exchange(previous, graph.previous(previous));
    if (graph.op(node).def != nullptr) {
      for_each_subgraph(graph, node,
                        [&](Graph& body) { count += remove_dead_code(body, proofs.dtypes().passed_by(node)); });
    }
    if (any_result_used(graph, node)) continue;
    if (!storage.effects(node).removable() && !proofs.is_proven(node)) continue;
    if (Edit(graph, "dce", node).erase(node).commit()) ++count;
  }
  return count;
}

} // namespace detail

/// Erases the nodes whose results are unused, in subgraphs too, and returns their number. Writes, random ops, unknown
/// ops and the assertions that could fail in some call stay.
inline std::size_t remove_dead_code(Graph& graph) { return detail::remove_dead_code(graph, {}); }

namespace detail {

inline Pass dead_code_pass() {
  return counting_pass("dce", "remove dead code and proven assertions",
                       [](Graph& graph) -> Result<std::size_t> { return remove_dead_code(graph, {}); });
}

} // namespace detail

} // namespace graft
