// Takes a model down to functional Core ATen.
#pragma once

#include <algorithm>
#include <cstddef>
#include <graft/io/model.hpp>
#include <graft/passes/decompose.hpp>
#include <optional>
#include <vector>

namespace graft {
namespace detail {

inline bool has_writes(const Graph& graph) {
  return any_node(graph, [](const Graph& in, NodeId node) { return is_mutable(in.form(node)); });
}

/// Moves the `copy_`s with which the graph ends into the signature.
inline void declare_mutations(Model& model) {
  Graph& graph = model.graph();
  std::vector<bool> mutated(model.inputs().size(), false);
  for (std::size_t i = 0; i < model.outputs().size(); ++i) {
    if (const std::optional<std::size_t> input = model.mutated_input(i)) mutated[*input] = true;
  }
  for (NodeId node = graph.last(); node && is_write_back(graph, node); node = graph.last()) {
    const auto input =
        static_cast<std::size_t>(std::ranges::find(graph.inputs(), graph.operand(node, 0)) - graph.inputs().begin());
    if (mutated[input]) return;
    mutated[input] = true;
    model.add_mutation(input, graph.operand(node, 1));
    graph.erase(node);
  }
}

inline std::vector<ValueId> tied_weights(const Model& model) {
  std::vector<ValueId> tied;
  for (const auto& [payload, weights] : weights_by_payload(model)) {
    if (weights.size() > 1) tied.insert(tied.end(), weights.begin(), weights.end());
  }
  return tied;
}

} // namespace detail

/// As for a graph, but the writes to buffers and inputs become mutations in the signature, and the archive is marked
/// functional if no other write is left.
inline Result<Report> decompose(Model& model, const Definitions& definitions) {
  Result<Report> report = detail::Decomposer(definitions).run(model.graph(), detail::tied_weights(model));
  if (!report) return report;
  detail::declare_mutations(model);
  if (!detail::has_writes(model.graph())) model.mark_functional();
  return report;
}

} // namespace graft
