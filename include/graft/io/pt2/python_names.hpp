// The names under which a graph's values are written. PyTorch turns them into Python variables.
#pragma once

#include <algorithm>
#include <graft/graph/text/value_names.hpp>
#include <graft/io/pt2/archive.hpp>
#include <vector>

namespace graft::detail {

/// Python's keywords, and what the code that torch.fx generates needs to see or would rename.
inline constexpr std::string_view python_words[] = {
    "False",    "None",     "True",   "and",       "as",     "assert",   "async",   "await",  "break",   "class",
    "continue", "def",      "del",    "elif",      "else",   "except",   "finally", "for",    "from",    "global",
    "if",       "import",   "in",     "is",        "lambda", "nonlocal", "not",     "or",     "pass",    "raise",
    "return",   "try",      "while",  "with",      "yield",  "self",     "torch",   "device", "inf",     "nan",
    "math",     "operator", "pytree", "fx_pytree", "abs",    "all",      "any",     "bool",   "complex", "dict",
    "divmod",   "filter",   "float",  "getattr",   "input",  "int",      "len",     "list",   "map",     "max",
    "min",      "pow",      "print",  "range",     "round",  "set",      "slice",   "sum",    "tuple",   "type"};

/// Whether a variable may have that name.
[[gnu::flatten]] inline bool is_free_identifier(std::string_view name) {
  return is_identifier(name) &&
         std::find(std::begin(python_words), std::end(python_words), name) == std::end(python_words);
}

/// Whether a node that was read goes by the name of its only result.
inline bool shares_name_with_result(const Graph& graph, const GraphFacts& facts, NodeId node) {
  if (graph.form(node).result_count != 1) return false;
  const ValueFacts* result = facts.values[graph.result(node).index];
  return result != nullptr && result->name == facts.nodes[node.index].name;
}

/// Nodes and subgraphs have their names in the same scope as values. A new name that Python refuses is replaced.
inline ValueNames python_names(const Graph& graph, const GraphFacts& facts) {
  std::vector<std::string_view> reserved(std::begin(python_words), std::end(python_words));
  for (std::size_t i = 0; i < facts.nodes.size(); ++i) {
    const NodeId node = NodeId::at(i);
    if (!graph.is_erased(node) && !shares_name_with_result(graph, facts, node)) reserved.push_back(facts.nodes[i].name);
  }
  for (const GraphFacts& subgraph : facts.subgraphs) reserved.push_back(subgraph.name);
  for (const ValueFacts* leftover : facts.leftovers) reserved.push_back(leftover->name);
  return ValueNames(graph, reserved, [&](std::string_view name) {
    return facts.by_name.find(name) != nullptr || is_free_identifier(name);
  });
}

} // namespace graft::detail
