// Definitions choose between a view and a copy by the traced strides. This adds the copies that other strides of an
// input would need.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <graft/aten/aten.hpp>
#include <graft/graph/graph_builder.hpp>
#include <graft/graph/storage.hpp>
#include <graft/graph/traced/strides.hpp>
#include <graft/passes/layouts.hpp>
#include <graft/passes/storage_classes.hpp>
#include <graft/rewrite/recorded_strides.hpp>
#include <map>
#include <string_view>
#include <vector>

namespace graft::detail {

inline constexpr std::string_view settle_rule = "settle_strides";

/// Whether a view in that shape only splits dims, and so exists for any strides.
inline bool only_splits(Sizes from, Sizes to) {
  Shape boundaries{1};
  for (const Size size : to) boundaries.push_back(boundaries.back() * size);
  Size boundary = 1;
  return std::ranges::all_of(from, [&](Size size) { return boundaries.contains(boundary = boundary * size); });
}

/// Whether a definition has made the node for an op that took any strides, while it takes only some.
inline bool needs_traced_strides(const Graph& graph, NodeId node) {
  const OpInfo& op = graph.op(node);
  const std::string_view maker = graph.made_by(node);
  if (op.is(aten::native_group_norm)) return maker == "aten.group_norm.default";
  if (op.is(aten::pdist_forward)) return maker == "aten.pdist.default";
  const bool regroups =
      maker == "aten.reshape.default" || maker == "aten.reshape_as.default" || maker == "aten.flatten.using_ints";
  return op.is(aten::view) && regroups &&
         !only_splits(graph.type(graph.operand(node, 0)).shape, graph.type(graph.result(node)).shape);
}

/// Whether a packed copy in the same order allows every view that the tensor does.
inline bool may_be_packed(const Type& type) {
  const auto may_ascend = [](Size outer, Size inner) { return at_most(inner, outer) != Truth::yes; };
  return packing_order(type) ||
         (type.has_strides && std::ranges::adjacent_find(type.strides, may_ascend) == type.strides.end());
}

/// Gives such a node a copy of its operand in the traced layout, if the operand's strides follow the caller's. A view
/// whose sharing could be seen gets none, and PyTorch then refuses the strides that it does not fit.
inline std::size_t settle_strides(Graph& graph) {
  TracedStrides strides(graph);
  Storage storage(graph);
  StorageClasses classes(graph);
  GraphBuilder build(graph);
  std::map<std::uint32_t, ValueId> copies;
  std::vector<ValueId> repacked;
  std::size_t count = 0;
  for (NodeId node = graph.first(); node; node = graph.next(node)) {
    if (!needs_traced_strides(graph, node)) continue;
    const ValueId operand = graph.operand(node, 0);
    const Type& type = graph.type(operand);
    if (!strides.follow_caller(operand) || !may_be_packed(type) || classes.is_written(operand)) continue;
    if (graph.op(node).is(aten::view)) {
      const auto audience = storage.audience(operand, node);
      if (audience.observer || (audience.output && audience.input)) continue;
    }
    const auto [copy, is_new] = copies.try_emplace(operand.index);
    if (is_new) {
      build.insert_before(node, graph.derive(settle_rule, {&node, 1}));
      copy->second = value_id(copied_like(build.value(operand), type));
      if (!packing_order(type)) repacked.push_back(copy->second);
      ++count;
    }
    graph.set_operand(node, 0, copy->second);
  }
  if (!repacked.empty()) correct_recorded_strides(graph, repacked);
  return count;
}

} // namespace graft::detail
