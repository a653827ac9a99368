// Moves the body of a region without gradients or without autocast into the graph around it.
#pragma once

#include <cstddef>
#include <graft/aten/control_flow.hpp>
#include <graft/graph/copy_node.hpp>
#include <graft/graph/graph_builder.hpp>
#include <utility>

namespace graft::detail {

inline std::size_t body_index(const Form& region) { return region.args()[region.args().size() - 2].id(); }

/// Whether the region holds only declared ops, and takes and gives only values.
inline bool can_inline(const Graph& graph, NodeId region) {
  const Form& form = graph.form(region);

  const Graph& body = graph.subgraph(body_index(form));
  if (body.inputs().size() != form.operand_count || form.args().back().items().size() != form.operand_count ||
      body.output_count() != form.result_count) {
    return false;
  }
  if (any_node(body, [](const Graph& in, NodeId node) { return in.op(node).def == nullptr; })) return false;
  for (std::size_t i = 0; i < form.result_count; ++i) {
    if (!body.output(i).is_operand() && is_used(graph, graph.result(region, i))) return false;
  }
  return true;
}

inline void inline_region(Graph& graph, NodeId region) {
  // A copy, since the graph's subgraphs move when it gains those of the body.
  const Graph body = graph.subgraph(body_index(graph.form(region)));
  ValueMap outside;
  for (std::size_t i = 0; i < body.inputs().size(); ++i) outside.set(body.inputs()[i], graph.operand(region, i));
  for (const NodeId node : body.nodes()) copy_node(body, node, graph, region, outside);
  for (std::size_t i = 0; i < body.output_count(); ++i) {
    if (body.output(i).is_operand()) graph.replace_uses(graph.result(region, i), outside(value_id(body.output(i))));
  }
  graph.erase(region);
}

/// Gives their number. Looks into regions, but not into other subgraphs.
inline std::size_t inline_regions(Graph& graph) {
  std::size_t count = 0;
  for (NodeId next = graph.first(); next;) {
    const NodeId node = std::exchange(next, graph.next(next));
    if (!aten::detail::is_region(graph.op(node).def)) continue;
    count += inline_regions(graph.subgraph(body_index(graph.form(node))));
    if (!can_inline(graph, node) || !graph.allows("inline", {&node, 1})) continue;
    inline_region(graph, node);
    ++count;
  }
  return count;
}

} // namespace graft::detail
