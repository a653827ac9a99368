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

namespace detail::chunker {

/// As one op it keeps the rows in one result and sums over them in the others.
inline bool is_norm_gradient(const Graph& graph, NodeId node) {
  return graph.op(node).is(aten::native_layer_norm_backward) || graph.op(node).is(aten::native_group_norm_backward);
}

/// For a model in Core ATen.
inline Result<ChunkReport> chunk_core(Model& model, const Definitions& definitions, const ChunkOptions& options) {
  if (!any_node(model.graph(), is_norm_gradient)) return auto_chunk(model.graph(), options);
  const auto spell_out = [&](Model& other) {
    Report ignored;
    Expander(other.graph(), definitions, ignored).expand([&](NodeId node) {
      return is_norm_gradient(other.graph(), node);
    });
    return static_cast<bool>(decompose(other, definitions));
  };
  return better_of_two_spellings(model, options, spell_out,
                                 [&](Model& one) { return auto_chunk(one.graph(), options); });
}

} // namespace detail::chunker

/// `decompose`, and then as for a graph. Spelling an op out can take more memory than the op. If the peak would end up
/// above that of the model as it is, the model is chunked in its own ops instead.
inline Result<ChunkReport> auto_chunk(Model& model, const Definitions& definitions, const ChunkOptions& options) {
  const Result<LiveBytes> given = live_bytes(model.graph());
  Model core = model;
  if (!given || !decompose(core, definitions)) return auto_chunk(model.graph(), options);
  Result<ChunkReport> report = detail::chunker::chunk_core(core, definitions, options);
  if (!report) return report;
  const bool is_unbounded = report->obstacle && report->obstacle->rule == ChunkRule::unbounded;
  if (is_unbounded || report->after.peak > given->peak) return auto_chunk(model.graph(), options);
  report->before = *given;
  model = std::move(core);
  return report;
}

} // namespace graft
