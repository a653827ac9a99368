// Golden tests: `CHECK(rewrites_to(context, my_rules, before, after))`.
#pragma once

#include <graft/graph/copy_node.hpp>
#include <graft/graph/from_text.hpp>
#include <graft/graph/text/text_reader.hpp>
#include <graft/graph/verify.hpp>
#include <graft/rewrite/rewrite.hpp>
#include <graft/support/line_diff.hpp>
#include <ostream>
#include <vector>

namespace graft {

/// As a condition it is true if a graph is as expected. It prints as the difference, which doctest's `CHECK` shows.
struct GoldenResult {
  /// Empty if there is none.
  std::string difference{};

  explicit operator bool() const { return difference.empty(); }
  friend std::ostream& operator<<(std::ostream& out, const GoldenResult& result) {
    return result ? out << "as expected" : out << '\n' << result.difference;
  }
};

namespace detail {

inline std::vector<NodeId> nodes_of(const Graph& graph) {
  std::vector<NodeId> nodes;
  nodes.reserve(graph.size());
  for (const NodeId node : graph.nodes()) nodes.push_back(node);
  return nodes;
}

inline std::vector<std::string_view> op_names_of(const Graph& graph) {
  std::vector<std::string_view> names;
  names.reserve(graph.size());
  for (const NodeId node : graph.nodes()) names.push_back(graph.op(node).name);
  return names;
}

/// A copy whose values have the names of their counterparts in `model`, and otherwise none of its names.
inline Graph named_like(const Graph& graph, const Graph& model) {
  Graph copy = graph.empty_sibling();
  ValueNames names(model);
  ValueMap values;
  for (std::size_t i = 0; i < graph.inputs().size(); ++i) {
    const ValueId input = copy.add_input(&graph.type(graph.inputs()[i]));
    values.set(graph.inputs()[i], input);
    copy.set_name(input,
                  copy.store().copy(i < model.inputs().size() ? names[model.inputs()[i]] : names.fresh("input")));
  }
  const std::vector<NodeId> theirs = nodes_of(model);
  std::vector<NodeId> counterparts(graph.size());
  for (const auto& [own, other] : align(op_names_of(graph), op_names_of(model))) counterparts[own] = theirs[other];
  for (const NodeId node : graph.nodes()) {
    const NodeId other = counterparts[copy.size()];
    const NodeId made = copy_node(graph, node, copy, {}, values);
    for (std::size_t i = 0; i < copy.form(made).result_count; ++i) {
      const bool is_paired = other && i < model.form(other).result_count;
      copy.set_name(copy.result(made, i), copy.store().copy(is_paired ? names[model.result(other, i)]
                                                                      : names.fresh(short_name(graph.op(node)))));
    }
    std::vector<const Graph*> bodies;
    if (other) for_each_subgraph(model, other, [&](const Graph& body) { bodies.push_back(&body); });
    std::size_t next = 0;
    for_each_subgraph(copy, made, [&](Graph& body) {
      if (next < bodies.size()) body = named_like(body, *bodies[next++]);
    });
  }
  for (std::size_t i = 0; i < graph.output_count(); ++i) {
    if (graph.output(i).is_operand()) copy.add_output(values(value_id(graph.output(i))));
    else copy.add_constant_output(graph.output(i));
  }
  return copy;
}

} // namespace detail

/// Whether the graph verifies and is the one that `expected` spells: the same inputs, nodes in the same order, and
/// outputs. The names of values, comments and spacing make no difference.
inline GoldenResult matches_text(const Graph& graph, std::string_view expected) {
  using detail::concat;
  if (const std::vector<Error> errors = verify(graph); !errors.empty())
    return {concat("the graph does not verify: ", errors[0].message)};
  const Result<Graph> wanted = detail::text::read(expected, [&](UnknownOps) { return graph.empty_sibling(); });
  if (!wanted) return {concat("the expected text, ", wanted.error().message)};
  if (const std::vector<Error> errors = verify(*wanted, Scrutiny::strides); !errors.empty())
    return {concat("the expected text does not verify: ", errors[0].message)};
  constexpr TextOptions bare{.types = false, .provenance = false};
  const std::string left = to_text(*wanted, bare);
  const std::string right = to_text(detail::named_like(graph, *wanted), bare);
  return {left == right ? "" : concat("- expected, + found\n", detail::line_diff(left, right))};
}

/// Whether the rules come to an end on the graph that `before` spells, and leave one that matches `after`.
template <RuleSet Set>
GoldenResult rewrites_to(const Context& context, const Set& set, std::string_view before, std::string_view after) {
  using detail::concat;
  Result<Graph> graph = from_text(context, before);
  if (!graph) return {concat("the text before, ", graph.error().message)};
  const Result<Report> report = rewrite(*graph, set);
  if (!report) return {report.error().message};
  if (report->stop == Stop::limit) return {"the rules do not come to an end"};
  GoldenResult result = matches_text(*graph, after);
  for (const RuleReport& rule : report->rules) {
    if (!result && !rule.refusal.empty()) result.difference += concat(rule.name, " was refused: ", rule.refusal, '\n');
  }
  return result;
}

} // namespace graft
