// Gives a region the weights and the guards of its model.
#pragma once

#include <graft/io/guards/guard_writer.hpp>
#include <graft/io/models/inputs.hpp>
#include <graft/io/new_model.hpp>
#include <graft/io/pt2/empty_archive.hpp>
#include <graft/io/pt2/input_symbols.hpp>
#include <graft/io/region_weights.hpp>
#include <graft/passes/partition/outlining.hpp>
#include <graft/passes/regions.hpp>
#include <memory>
#include <unordered_map>
#include <vector>

namespace graft {
namespace detail {

/// By the index of their value, the weights that nothing writes, and of which each region can have its own copy.
using FixedWeights = std::unordered_map<std::uint32_t, InputSpec>;

inline FixedWeights fixed_weights(const Model& model) {
  const Graph& graph = model.graph();
  StorageClasses classes = storage_classes(model);
  FixedWeights weights;
  for (std::size_t i = 0; i < graph.inputs().size(); ++i) {
    const InputSpec& spec = model.inputs()[i];
    if (spec.weight && !classes.is_written(graph.inputs()[i]))
      weights.emplace(graph.inputs()[i].index, InputSpec{InputKind::tensor_constant, spec.fqn, spec.weight});
  }
  return weights;
}

/// The model's guards, as far as the values `passed` of `scope` decide them.
inline std::vector<std::string> guards_on(const Model& model, const Graph& scope, Span<const ValueId> passed) {
  GuardWriter writer(model.graph(), scope, passed);
  if (!writer.has_symbolic_sizes()) return {};
  for (const InputGuard& guard : InputGuards(model).enforceable()) writer.add(guard);
  return writer.finish();
}

/// What the weights of a region borrow from.
struct RegionPayloads {
  std::shared_ptr<const void> of_model;
  RepackedPayloads repacked{};
};

inline Result<Model> extract(const Model& model, Region region, const FixedWeights& weights) {
  const Graph& graph = graph_at(model.graph(), region.path);
  if (const Status status = can_cross(graph, region); !status) return status.error();
  std::vector<ValueId> passed;
  std::vector<InputSpec> inputs;
  for (const ValueId input : std::exchange(region.inputs, {})) {
    const auto weight = region.path.empty() ? weights.find(input.index) : weights.end();
    (weight != weights.end() ? region.inputs : passed).push_back(input);
    if (weight != weights.end()) inputs.push_back(weight->second);
  }
  region.inputs.insert(region.inputs.end(), passed.begin(), passed.end());
  inputs.resize(region.inputs.size());
  Graph own = extract(graph, region, Boundary::for_a_file);
  const auto payloads = std::make_shared<RegionPayloads>(RegionPayloads{model.payload_owners()});
  WeightTrimmer trimmer(own, payloads->repacked);
  for (std::size_t i = 0; i < inputs.size() && inputs[i].weight; ++i) {
    if (const Status trimmed = trimmer.trim(own.inputs()[i], *inputs[i].weight); !trimmed)
      return failure("the weight `", inputs[i].fqn, "`: ", trimmed.error().message);
  }
  trimmer.update_views();
  make_input_sizes_solvable(own);
  return model_of(std::move(own), std::move(inputs), payloads, guards_on(model, graph, passed));
}

} // namespace detail

#ifdef GRAFT_DEFINES_IO
GRAFT_ENTRY Result<Model> extract(const Model& model, const Region& region) {
  return detail::extract(model, region, detail::fixed_weights(model));
}

GRAFT_ENTRY Result<Partition> partition(const Model& model, const AnyTarget& target) {
  PartitionOptions options;
  for (const std::vector<ValueId>& weights : detail::input_storage(model, detail::Inputs::may_share).groups) {
    if (weights.size() == 1) options.unshared_inputs.push_back(weights[0]);
  }
  return partition(model.graph(), target, options);
}
#endif

} // namespace graft
