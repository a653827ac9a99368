// Removes the nodes that make no difference.
#pragma once

#include <cstddef>
#include <graft/graph/graph.hpp>
#include <graft/graph/storage.hpp>
#include <graft/rewrite/pipeline.hpp>
#include <utility>

namespace graft {
namespace detail {

/// Whether the node is an assertion that its operands' types prove.
inline bool is_proven(const Graph& graph, NodeId node) {
  const OpInfo& op = graph.op(node);
  if (op.def == nullptr || op.def->proof_rule == nullptr) return false;
  Arena arena;
  const Result<Call> call = checked_call(op, arguments(graph, node, arena), graph.store().symbols(), arena);
  return call && op.def->proof_rule(*call);
}

} // namespace detail

/// Erases the nodes whose results are unused, in subgraphs too, and returns their number. Writes, random ops, unknown
/// ops and the assertions that the types do not prove stay.
inline std::size_t remove_dead_code(Graph& graph) {
  detail::Storage storage(graph);
  std::size_t count = 0;
  for (NodeId previous = graph.last(); previous;) {
    const NodeId node = std::exchange(previous, graph.previous(previous));
    if (graph.op(node).def != nullptr) {
      detail::for_each_subgraph(graph, node, [&](Graph& body) { count += remove_dead_code(body); });
    }
    if (detail::any_result_used(graph, node)) continue;
    if (!storage.effects(node).removable() && !detail::is_proven(graph, node)) continue;
    if (!graph.allows("dce", {&node, 1})) continue;
    graph.erase(node);
    ++count;
  }
  return count;
}

namespace detail {

inline Pass dead_code_pass() {
  return counting_pass("dce", "remove dead code and proven assertions",
                       [](Graph& graph) -> Result<std::size_t> { return remove_dead_code(graph); });
}

} // namespace detail

} // namespace graft
