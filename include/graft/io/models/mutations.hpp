// Turns the writes of a decomposed model into mutations of its signature.
#pragma once

#include <graft/io/models/inputs.hpp>
#include <graft/passes/decompose.hpp>
#include <graft/passes/decompose/decomposer.hpp>
#include <vector>

namespace graft {
namespace detail {

inline bool has_writes(const Graph& graph) {
  return any_node(graph, [](const Graph& in, NodeId node) { return is_mutable(in.form(node)); });
}

/// Moves the `copy_`s with which the graph ends into the signature.
inline void declare_mutations(Model& model) {
  Graph& graph = model.graph();
  std::vector<bool> mutated(graph.value_limit(), false);
  for (const ValueId input : input_storage(model, Inputs::apart).mutated) mutated[input.index] = true;
  // PyTorch carries them out in the order of the inputs, which shows if a caller passes one tensor twice.
  std::size_t first_passed = model.inputs().size();
  for (NodeId node = graph.last(); node && is_write_back(graph, node); node = graph.last()) {
    const ValueId target = graph.operand(node, 0);
    const ValueId source = graph.operand(node, 1);
    const auto input = static_cast<std::size_t>(lean::find(graph.inputs(), target) - graph.inputs().begin());
    const bool is_passed = !is_weight(model.inputs()[input].kind);
    if (mutated[target.index] || (is_passed && input > first_passed)) return;
    if (!Edit(graph, "declare_mutation", node).erase(node).commit()) return;
    if (is_passed) first_passed = input;
    mutated[target.index] = true;
    model.add_mutation(input, source);
  }
}

inline InputFacts input_facts(const Model& model) {
  InputFacts facts;
  for (const std::vector<ValueId>& weights : input_storage(model, Inputs::apart).groups) {
    if (weights.size() > 1) facts.entangled.insert(facts.entangled.end(), weights.begin(), weights.end());
  }
  for (std::size_t i = 0; i < model.inputs().size(); ++i) {
    const InputKind kind = model.inputs()[i].kind;
    const ValueId input = model.graph().inputs()[i];
    if (!is_weight(kind)) continue;
    if (kind != InputKind::parameter && !model.graph().type(input).requires_grad) facts.untrained.push_back(input);
  }
  return facts;
}

} // namespace detail

#ifdef GRAFT_DEFINES_IO
GRAFT_ENTRY Result<Report> decompose(Model& model, const Definitions& definitions) {
  Result<Report> report = detail::Decomposer(definitions).run(model.graph(), detail::input_facts(model));
  if (!report) return report;
  detail::declare_mutations(model);
  if (!detail::has_writes(model.graph())) model.mark_functional();
  return report;
}
#endif

} // namespace graft
