// Ways to choose nodes.
#pragma once

#include <functional>
#include <graft/graph/graph.hpp>
#include <graft/rewrite/match/matcher.hpp>

namespace graft {

/// Whether a node is meant. The graph is the one that the node is in, which may be a subgraph.
using NodeChoice = std::function<bool(const Graph&, NodeId)>;

/// The calls of those ops, or lists of ops.
NodeChoice by_op(const Operators auto&... chosen) {
  return [all = ops(chosen...)](const Graph& graph, NodeId node) { return lean::contains(all, graph.op(node).def); };
}

/// The nodes of the module with that path, and of the modules inside it.
inline NodeChoice by_module(std::string path) {
  return [path = std::move(path)](const Graph& graph, NodeId node) {
    const std::string_view module = graph.location(node).module;
    return module.starts_with(path) && (path.empty() || module.size() == path.size() || module[path.size()] == '.');
  };
}

/// The nodes at which the pattern, as the left side of a rule, has its root.
template <AnyPattern Left>
  requires(detail::lowered<Left, detail::Nothing>.facts.is_sound)
NodeChoice by_pattern(const Left& pattern) {
  return [pattern](const Graph& graph, NodeId node) {
    const detail::Sides sides = detail::lowered<Left, detail::Nothing>;
    detail::RuleTable table{};
    table.left = sides.left();
    table.capture_count = sides.facts.binding_count;
    table.left_literals = table.literal_count = Left::literal_count;
    detail::BoundRule rule{table, Span<const Arg>(pattern.literals)};
    detail::bind_left_side(graph.store().context(), rule);
    detail::ShapeLists shapes;
    return detail::Matcher<Graph>(graph, rule.tests.size(), shapes).match(rule, node, [](const auto&) { return true; });
  };
}

} // namespace graft
