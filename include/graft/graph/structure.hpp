// A quick check that a graph is well formed, for what is about to trust it.
#pragma once

#include <graft/graph/concept.hpp>
#include <graft/graph/graph.hpp>
#include <graft/graph/text/node_text.hpp>
#include <vector>

namespace graft::detail {

/// Why a value that is used is not defined there. `user` is null for an output.
inline std::string_view why_undefined(const Graph& graph, ValueId value, NodeId user) {
  const NodeId producer = value.index < graph.value_limit() ? graph.producer(value) : NodeId{};
  if (!producer) return "is neither an input nor a result in this graph";
  if (producer == user) return "is its own result";
  return graph.is_erased(producer) ? "is the result of an erased node" : "is not made before it";
}

/// Names the first use of a value that nothing before it defines, in subgraphs too. It takes one pass over the nodes.
inline Status check_structure(const Graph& graph) {
  std::vector<bool> defined(graph.value_limit());
  const auto is_defined = [&](ValueId value) { return value.index < defined.size() && defined[value.index]; };
  for (const ValueId input : graph.inputs()) defined[input.index] = true;
  for (const NodeId node : graph.nodes()) {
    const Form& form = graph.form(node);
    for (std::size_t i = 0; i < form.operand_count; ++i) {
      const ValueId operand = graph.operand(node, i);
      if (!is_defined(operand))
        return failure("operand ", i, " of ", describe_node(graph, node), ' ', why_undefined(graph, operand, node));
    }
    for (std::size_t i = 0; i < form.result_count; ++i) defined[graph.result(node, i).index] = true;
    if (!form.has_subgraphs) continue;
    Status bodies;
    for_each_leaf(form.call, [&](const Arg& leaf) {
      if (!bodies || leaf.tag() != ArgTag::graph) return;
      if (id_of(leaf) < graph.subgraph_count()) bodies = check_structure(graph.subgraph(id_of(leaf)));
      else bodies = failure("a subgraph is missing");
    });
    if (!bodies) return failure("in ", describe_node(graph, node), ": ", bodies.error().message);
  }
  Status outputs;
  graph.for_each_output([&](ValueId output) {
    if (outputs && !is_defined(output)) outputs = failure("an output ", why_undefined(graph, output, {}));
  });
  return outputs;
}

} // namespace graft::detail
