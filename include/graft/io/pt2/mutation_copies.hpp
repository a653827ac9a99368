// Copies the values of the mutation outputs that PyTorch would mishandle.
#pragma once

#include <graft/graph/edit.hpp>
#include <graft/io/model.hpp>
#include <set>
#include <vector>

namespace graft::detail {

/// PyTorch counts the mutations of one kind by their distinct values, and carries them out one after the other.
/// So a value must not be that of an earlier one of its kind, nor an input that an earlier one overwrites.
inline std::vector<std::size_t> mutations_to_copy(const Model& model) {
  std::vector<std::size_t> outputs;
  std::set<std::pair<OutputKind, std::uint32_t>> seen;
  std::set<std::uint32_t> overwritten;
  for (std::size_t i = 0; i < model.outputs().size(); ++i) {
    const OutputKind kind = model.outputs()[i].kind;
    if (!is_mutation(kind) || !model.graph().output(i).is_operand()) continue;
    const ValueId value = value_id(model.graph().output(i));
    if (!seen.emplace(kind, value.index).second || overwritten.contains(value.index)) outputs.push_back(i);
    overwritten.insert(model.edits().outputs[i].target.index);
  }
  return outputs;
}

/// The graph's context need not declare `clone`.
inline void copy_output(Graph& graph, std::size_t index) {
  const Arg argument = graph.output(index);
  const ValueId value = value_id(argument);
  const std::string_view parameter = "self";
  const OpInfo& clone = graph.store().unknown_op("aten.clone.default", {&parameter, 1});
  const Type* type = graph.store().intern(without_strides(graph.type(value)));
  Edit edit(graph, "save");
  const NodeId copy = edit.insert({}, {}, graph.store().form(clone, {&argument, 1}, 1), {&value, 1}, {&type, 1});
  edit.set_output(index, graph.result(copy));
  edit.commit();
}

} // namespace graft::detail
