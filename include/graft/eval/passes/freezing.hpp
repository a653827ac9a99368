// Keeps a model honest once constants have been computed from its parameters and buffers.
#pragma once

#include <graft/eval/run/failure.hpp>
#include <graft/graph/edit.hpp>
#include <graft/io/models/inputs.hpp>
#include <graft/io/weight_checksum.hpp>
#include <vector>

namespace graft::detail {

/// Whether the input has a key in the module's `state_dict`, or at least a name there by which it can be changed.
constexpr bool is_state(InputKind kind) { return kind == InputKind::parameter || kind == InputKind::buffer; }

/// Whether parameters and buffers can be frozen. They cannot in a graph that returns gradients, whose caller is about
/// to change them, nor beside a pickled parameter, which would stay trainable.
inline bool can_freeze(const Model& model) {
  return !lean::contains(model.outputs(), OutputKind::gradient_to_parameter, &OutputSpec::kind) &&
         lean::none_of(model.inputs(),
                       [](const InputSpec& spec) { return spec.kind == InputKind::parameter && !spec.weight; });
}

/// Freezes the state among the `read` values, by index, and all that is tied to it. What still uses one of them gets a
/// constant with the same bytes, so that no key is left whose loading would change only a part of the model. If a
/// parameter is among them, the others become buffers, so that nothing trains the rest. Gives the frozen names.
inline std::vector<std::string> freeze(Model& model, std::vector<bool> read) {
  for (const std::vector<ValueId>& tied : input_storage(model, Inputs::apart).groups) {
    if (lean::none_of(tied, [&](ValueId weight) { return weight.index < read.size() && read[weight.index]; })) continue;
    read.resize(model.graph().value_limit());
    for (const ValueId weight : tied) read[weight.index] = true;
  }
  std::vector<std::pair<ValueId, InputSpec>> frozen;
  for (std::size_t i = 0; i < model.inputs().size(); ++i) {
    const ValueId input = model.graph().inputs()[i];
    if (input.index < read.size() && read[input.index] && is_state(model.inputs()[i].kind))
      frozen.emplace_back(input, model.inputs()[i]);
  }
  std::vector<std::string> names;
  bool has_parameter = false;
  for (const auto& [input, spec] : frozen) {
    names.emplace_back(spec.fqn);
    has_parameter = has_parameter || spec.kind == InputKind::parameter;
    if (!is_used(model.graph(), input)) continue;
    or_refuse(verify_checksum(*spec.weight));
    Type type = *spec.weight->type;
    type.requires_grad = false;
    Edit edit(model.graph(), "fold");
    edit.replace(input, model.add_constant(spec.fqn, type, spec.weight->storage, nullptr), Fit::possible);
    if (!edit.commit()) refuse("freezing `", spec.fqn, "`: ", edit.status().error().message);
  }
  if (has_parameter) model.turn_parameters_into_buffers();
  return names;
}

} // namespace graft::detail
