// Chunks a model, for a file that stock PyTorch runs.
#pragma once

#include <graft/chunk/auto_chunk.hpp>
#include <graft/io/model_decompose.hpp>
#include <utility>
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

/// `decompose`, and then as for a graph. Spelling an op out can take more memory than the op. If the peak would end up
/// above that of the model as it is, the model is chunked in its own ops instead.
inline Result<ChunkReport> auto_chunk(Model& model, const Definitions& definitions, const ChunkOptions& options) {
  const Result<LiveBytes> given = live_bytes(model.graph());
  Model core = model;
  if (!given || !decompose(core, definitions)) return auto_chunk(model.graph(), options);
  Result<ChunkReport> report = auto_chunk(core.graph(), options);
  if (!report) return report;
  const bool is_unbounded = report->obstacle && report->obstacle->rule == ChunkRule::unbounded;
  if (is_unbounded || report->after.peak > given->peak) return auto_chunk(model.graph(), options);
  report->before = *given;
  model = std::move(core);
  return report;
}

} // namespace graft
