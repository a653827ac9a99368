// Chunks a model, for a file that stock PyTorch runs.
#pragma once

#include <graft/chunk/auto_chunk.hpp>
#include <graft/io/model_decompose.hpp>
#include <graft/io/models/mutations.hpp>
#include <vector>

namespace graft {

/// The inputs that PyTorch names `tangents_1` and so on in a joint graph.
inline std::vector<ValueId> tangent_inputs(const Graph& graph) {
  std::vector<ValueId> found;
  for (const ValueId input : graph.inputs()) {
    if (graph.name(input).starts_with("tangents_")) found.push_back(input);
  }
  return found;
}

/// As for a graph. The signature stays as it is.
inline Result<ChunkReport> auto_chunk(Model& model, const Definitions& definitions, const ChunkOptions& options) {
  return detail::chunker::chunk(model.graph(), definitions, options, detail::input_facts(model));
}

} // namespace graft
