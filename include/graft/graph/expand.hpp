// Replaces ops by their definitions.
#pragma once

#include <cstddef>
#include <graft/graph/graph_builder.hpp>
#include <graft/support/result.hpp>
#include <utility>

namespace graft {
namespace detail {

inline Status expand_node(Graph& graph, NodeId node) {
  const OpInfo& op = graph.op(node);
  GraphBuilder build(graph);
  const std::string_view rule = graph.made_by(node);
  build.insert_before(node, graph.derive(rule.empty() ? "definition" : rule, {&node, 1}));
  Arena arena;
  const auto given =
      arguments(graph, node, arena, [&](std::size_t i) -> Arg { return build.value(graph.operand(node, i)); });
  const Result<Call> call = checked_call(op, given, graph.store().symbols(), arena);
  if (!call) return call.error();
  SmallVector<Value, 8> args;
  for (const Arg& arg : call->args) args.push_back({build, arg});
  SmallVector<ValueId, 3> results;
  op.def->definition(build, args).for_each_operand([&](const Arg& result) { results.push_back(value_id(result)); });
  if (!build.status()) return build.status();
  if (results.size() != graph.form(node).result_count) return failure("it gives ", results.size(), " results");
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Type& declared = graph.type(graph.result(node, i));
    if (!interchangeable(declared, graph.type(results[i]))) {
      return failure("it gives ", to_string(graph.type(results[i])), " in place of ", to_string(declared));
    }
  }
  for (std::size_t i = 0; i < results.size(); ++i) graph.replace_uses(graph.result(node, i), results[i]);
  graph.erase(node);
  return {};
}

} // namespace detail

/// Spells out every op that has a definition, in subgraphs too, until none is left.
/// After a failure the graph computes the same, but may have unused nodes.
inline Status expand_definitions(Graph& graph) {
  constexpr std::size_t most_rounds = 32;
  for (std::size_t round = 0;; ++round) {
    bool expanded = false;
    for (NodeId next = graph.first(); next;) {
      const NodeId node = std::exchange(next, graph.next(next));
      const OpInfo& op = graph.op(node);
      if (op.def == nullptr || op.def->definition == nullptr) continue;
      const Status status = round < most_rounds ? detail::expand_node(graph, node) : detail::failure("it does not end");
      if (!status) return detail::failure("the definition of ", op.name, ": ", status.error().message);
      expanded = true;
    }
    if (!expanded) break;
  }
  for (std::size_t i = 0; i < graph.subgraph_count(); ++i) {
    if (Status status = expand_definitions(graph.subgraph(i)); !status) return status;
  }
  return {};
}

} // namespace graft
