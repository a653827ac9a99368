// A node in a message.
#pragma once

#include <graft/graph/concept.hpp>
#include <graft/graph/graph.hpp>
#include <graft/graph/text/value_names.hpp>

namespace graft::detail {

/// `%y = aten.relu.default`. A node that a rule made has no name, and goes by the one that it descends from.
template <RewritableGraph G>
std::string node_text(const G& graph, typename G::NodeRef node) {
  const Form& form = graph.form(node);
  if constexpr (requires { graph.name(graph.result(node, 0)); }) {
    const std::string_view name = form.result_count > 0 ? graph.name(graph.result(node, 0)) : "";
    if (!name.empty()) return concat('%', name, " = ", form.op->name);
  }
  if constexpr (std::same_as<G, Graph>) {
    const NodeId ancestor = graph.ancestor(node);
    const std::string_view name = graph.form(ancestor).result_count > 0 ? graph.name(graph.result(ancestor)) : "";
    if (!name.empty()) return concat(form.op->name, " from %", name);
  }
  return std::string(form.op->name);
}

template <RewritableGraph G>
SourceLocation location_of([[maybe_unused]] const G& graph, [[maybe_unused]] typename G::NodeRef node) {
  if constexpr (requires { graph.location(node); }) return graph.location(node);
  else return {};
}

/// `node (in module, at line)`, without the parts that are empty.
inline std::string located(std::string_view node, std::string_view module, std::string_view line) {
  if (module.empty() && line.empty()) return std::string(node);
  return concat(node, " (", module.empty() ? "" : "in ", module, module.empty() || line.empty() ? "" : ", ",
                line.empty() ? "" : "at ", line, ')');
}

/// With the name that `to_text` gives it, which takes time in proportion to the graph.
inline std::string describe_node(const Graph& graph, NodeId node) {
  const std::string name =
      graph.form(node).result_count > 0 ? concat('%', ValueNames(graph)[graph.result(node)], " = ") : "";
  return located(concat(name, graph.op(node).name), graph.location(node).module, graph.location(node).line);
}

} // namespace graft::detail
