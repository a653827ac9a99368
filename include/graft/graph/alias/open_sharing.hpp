// Finds the calls, such as `reshape`, for which a caller's strides decide between a view and a copy.
#pragma once

#include <graft/graph/alias/storage.hpp>
#include <graft/graph/alias/storage_classes.hpp>
#include <graft/graph/graph.hpp>
#include <graft/graph/traced/strides.hpp>
#include <vector>

namespace graft::detail {

inline bool caller_decides_sharing(const Graph& graph, NodeId node, TracedStrides<Graph>& strides) {
  const OpDef* def = graph.op(node).def;
  return def != nullptr && def->sharing_rule != nullptr && strides.dependence(node).aliasing == Aliasing::maybe &&
         strides.follow_caller(graph.operand(node, 0));
}

/// Gives those for which a later write could show the choice. The nodes from `end` on do not count.
inline std::vector<NodeId> sharing_shown_by_writes(const Graph& graph, StorageClasses& classes, NodeId end = {}) {
  Storage storage(graph);
  TracedStrides strides(graph);
  std::vector<bool> is_written_later(graph.value_limit(), false);
  const auto written_later = [&](ValueId value) -> bool { return is_written_later[classes.id(value)]; };
  std::vector<NodeId> found;
  bool any = false;
  for (NodeId node = end ? graph.previous(end) : graph.last(); node; node = graph.previous(node)) {
    storage.for_each_written(node, [&](ValueId target) { is_written_later[classes.id(target)] = any = true; });
    if (!any || !caller_decides_sharing(graph, node, strides)) continue;
    const ValueId operand = graph.operand(node, 0);
    if (!written_later(operand) && !written_later(graph.result(node))) continue;
    const Storage<Graph>::Audience others = storage.audience(operand, node);
    if (others.input || others.output || others.later_user) found.push_back(node);
  }
  return found;
}

} // namespace graft::detail
