// Partitions a model, and makes models of its regions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <graft/io/new_model.hpp>
#include <graft/passes/regions.hpp>
#include <unordered_map>
#include <utility>
#include <vector>

namespace graft {

/// The region as a model of its own. The weights that it uses are its constants, under their names, or its buffers if
/// they were that or it may write them. The caller passes its other inputs, in their order.
inline Model extract(const Model& model, Region region) {
  const Graph& graph = model.graph();
  std::unordered_map<std::uint32_t, InputSpec> weights;
  for (std::size_t i = 0; region.path.empty() && i < graph.inputs().size(); ++i) {
    if (model.inputs()[i].weight) weights.emplace(graph.inputs()[i].index, model.inputs()[i]);
  }
  std::vector<ValueId> passed;
  std::vector<InputSpec> inputs;
  for (const ValueId input : std::exchange(region.inputs, {})) {
    const auto weight = weights.find(input.index);
    (weight != weights.end() ? region.inputs : passed).push_back(input);
    if (weight != weights.end()) inputs.push_back(weight->second);
  }
  region.inputs.insert(region.inputs.end(), passed.begin(), passed.end());
  Graph body = extract(graph, region);
  detail::StorageClasses classes(body);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].kind != InputKind::buffer)
      inputs[i].kind = classes.is_written(body.inputs()[i]) ? InputKind::buffer : InputKind::tensor_constant;
  }
  inputs.resize(region.inputs.size());
  return detail::model_of(std::move(body), std::move(inputs), model.payload_owners());
}

/// As for its graph, knowing that the weights which are not tied share no storage.
inline Result<Partition> partition(const Model& model, const AnyTarget& target) {
  PartitionOptions options;
  for (const auto& [payload, weights] : detail::weights_by_payload(model)) {
    if (weights.size() == 1) options.unshared_inputs.push_back(weights[0]);
  }
  return partition(model.graph(), target, options);
}

} // namespace graft
