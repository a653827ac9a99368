// The nodes of one model that lie between its linked values.
#pragma once

#include <algorithm>
#include <graft/numerics/pair/side.hpp>
#include <iterator>
#include <tuple>
#include <unordered_set>
#include <vector>

namespace graft::detail::numerics {

/// The nodes that make a reading out of weights and of the readings of other linked values.
struct Stretch {
  /// The essential ones, in order.
  std::vector<NodeId> nodes{};
  /// The one that answers for it; null if it has no node at all.
  NodeId principal{};
  /// The linked origins that it starts from, each with the first node that uses it; by their indices.
  std::vector<std::pair<ValueId, NodeId>> frontier{};

  /// Null unless the origin is in the frontier.
  const NodeId* first_user(ValueId origin) const {
    const auto found =
        std::ranges::lower_bound(frontier, origin.index, {}, [](const auto& use) { return use.first.index; });
    return found != frontier.end() && found->first == origin ? &found->second : nullptr;
  }
};

inline std::size_t reading_position(const Side& side, ValueId origin) {
  return side.position(side.graph().producer(side.reading(origin)));
}

inline Stretch stretch_to(const Side& side, ValueId origin, auto&& is_linked) {
  const Graph& graph = side.graph();
  Stretch stretch;
  std::unordered_set<std::uint32_t> seen;
  std::vector<NodeId> all;
  const auto reach = [&](ValueId value) {
    const NodeId producer = graph.producer(value);
    if (producer && seen.insert(producer.index).second) all.push_back(producer);
  };
  reach(side.reading(origin));
  for (std::size_t next = 0; next < all.size();) {
    const NodeId node = all[next++];
    const std::size_t count =
        side.is_essential(node) ? graph.form(node).operand_count : std::min(graph.form(node).operand_count, 1U);
    for (std::size_t i = 0; i < count; ++i) {
      const ValueId operand = graph.operand(node, i);
      const ValueId source = side.origin(operand);
      if (!graph.type(operand).is_tensor() || side.weight(operand)) continue;
      if (source == origin || !is_linked(source) || operand != side.reading(source)) reach(operand);
      else stretch.frontier.emplace_back(source, node);
    }
  }
  std::ranges::sort(stretch.frontier, {},
                    [&](const auto& use) { return std::pair(use.first.index, side.position(use.second)); });
  const auto repeated = std::ranges::unique(stretch.frontier, {}, &std::pair<ValueId, NodeId>::first);
  stretch.frontier.erase(repeated.begin(), repeated.end());
  std::ranges::sort(all, {}, [&](NodeId node) { return side.position(node); });
  std::ranges::copy_if(all, std::back_inserter(stretch.nodes), [&](NodeId node) { return side.is_essential(node); });
  const auto rank = [&](NodeId node) {
    const bool computes = side.is_essential(node) && !graph.form(node).effects.is_view();
    const bool is_layer = computes && side.is_layer(node);
    const auto is_matrix = [&](ValueId weight) { return side.is_matrix(weight); };
    return std::tuple(is_layer && lean::any_of(side.weights(node), is_matrix), is_layer, computes,
                      side.is_essential(node), quantizes(graph.op(node)), side.position(node));
  };
  if (!all.empty()) stretch.principal = std::ranges::max(all, {}, rank);
  return stretch;
}

/// The same for an output as the caller gets it. If that is a linked value, its node answers for it.
inline Stretch stretch_to_output(const Side& side, ValueId output, auto&& is_linked) {
  const ValueId origin = side.origin(output);
  Stretch stretch;
  if (!is_linked(origin) || side.reading(origin) != output) stretch = stretch_to(side, output, is_linked);
  else stretch = {.principal = side.graph().producer(origin), .frontier = {{origin, {}}}};
  if (const auto writes = side.writes_before({}, output); !writes.empty()) stretch.principal = writes.back();
  return stretch;
}

} // namespace graft::detail::numerics
