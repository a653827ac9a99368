// What passes may take for granted of the inputs of a model.
#pragma once

#include <graft/graph/alias/storage_classes.hpp>
#include <graft/io/model.hpp>

namespace graft::detail {

/// Each payload is a group, so tied weights share one. `others` is for the inputs that have no payload.
inline InputStorage input_storage(const Model& model, Inputs others) {
  InputStorage inputs{others};
  for (auto& [payload, weights] : weights_by_payload(model)) inputs.groups.push_back(std::move(weights));
  for (std::size_t i = 0; i < model.outputs().size(); ++i) {
    if (const std::optional<std::size_t> input = model.mutated_input(i))
      inputs.mutated.push_back(model.graph().inputs()[*input]);
  }
  return inputs;
}

/// A caller is taken to pass none of the model's weights, and no tensor twice.
inline StorageClasses storage_classes(const Model& model) {
  return {model.graph(), input_storage(model, Inputs::apart)};
}

} // namespace graft::detail
