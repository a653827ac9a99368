// Ways to choose nodes.
#pragma once

#include <algorithm>
#include <functional>
#include <graft/graph/graph.hpp>
#include <graft/pattern/rule.hpp>
#include <graft/rewrite/match/bound_rule.hpp>
#include <graft/rewrite/match/matcher.hpp>
#include <string>
#include <string_view>
#include <utility>

namespace graft {

/// Whether a node is meant. The graph is the one that the node is in, which may be a subgraph.
using NodeChoice = std::function<bool(const Graph&, NodeId)>;

/// The calls of those ops, or lists of ops.
NodeChoice by_op(const Operators auto&... chosen) {
  return [all = ops(chosen...)](const Graph& graph, NodeId node) {
    return std::ranges::count(all, graph.op(node).def) > 0;
  };
}

/// The nodes of the module with that path, and of the modules inside it.
inline NodeChoice by_module(std::string path) {
  return [path = std::move(path)](const Graph& graph, NodeId node) {
    const std::string_view module = graph.location(node).module;
    return module.starts_with(path) && (path.empty() || module.size() == path.size() || module[path.size()] == '.');
  };
}

/// The nodes at which the pattern, as the left side of a rule, has its root.
template <class Tree>
  requires(!detail::left_side<Tree>.mistake)
NodeChoice by_pattern(const Pattern<Tree>& pattern) {
  return [pattern](const Graph& graph, NodeId node) {
    constexpr auto& left = detail::left_side<Tree>;
    detail::RuleTable table{};
    table.left = left.steps;
    table.left_outline = &left.outline;
    table.capture_count = left.binding_count;
    table.left_literals = table.literal_count = Tree::literal_count;
    detail::BoundRule rule{table, {pattern.literals.begin(), pattern.literals.end()}};
    detail::bind_left_side(graph.store().context(), rule);
    detail::ShapeLists shapes;
    return detail::Matcher<Graph>(graph, rule.tests.size(), shapes).match(rule, node, [](const auto&) { return true; });
  };
}

} // namespace graft
