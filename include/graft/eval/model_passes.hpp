// The stock passes that need a whole model, and all stock passes by name.
#pragma once

#include <algorithm>
#include <cstddef>
#include <graft/eval/fold.hpp>
#include <graft/eval/fusion_check.hpp>
#include <graft/eval/model_pass.hpp>
#include <graft/passes/decompose.hpp>
#include <graft/passes/fusion.hpp>
#include <graft/passes/passes.hpp>
#include <vector>

namespace graft {
namespace detail {

inline bool has_writes(const Graph& graph) {
  bool found = false;
  for (const NodeId node : graph.nodes()) {
    found |= is_mutable(graph.form(node));
    for_each_subgraph(graph, node, [&](const Graph& body) { found |= has_writes(body); });
  }
  return found;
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

/// Applies `fusion::conv_batch_norm` where the weights allow it, and folds what that computes from them.
inline Result<Report> fuse_once(Model& model, const Rewriter& rewriter, const PassOptions& options) {
  Graph& graph = model.graph();
  const std::size_t first_new = graph.value_limit();
  Result<Report> report = [&] {
    FusionCheck check(model, options.backend, options.fold);
    const Gate gate(graph.store().gate(), [&](const Graph& changed, std::string_view, std::span<const NodeId> nodes) {
      return &changed == &graph && check.allows(nodes[0], nodes[1]);
    });
    return rewriter(graph, {.timed = true});
  }();
  if (!report || report->total() == 0) return report;

  SideTable<NodeId, char> feeds_new_node;
  for (NodeId node = graph.last(); node; node = graph.previous(node)) {
    if (graph.form(node).result_count > 0 && graph.result(node).index >= first_new) feeds_new_node[node] = 1;
    for (std::size_t i = 0; feeds_new_node[node] != 0 && i < graph.form(node).operand_count; ++i) {
      if (const NodeId producer = graph.producer(graph.operand(node, i))) feeds_new_node[producer] = 1;
    }
  }
  FoldOptions narrowed = options.fold;
  narrowed.exempt = [&](const Graph&, NodeId node) {
    return feeds_new_node[node] == 0 || (options.fold.exempt && options.fold.exempt(graph, node));
  };
  Result<Report> folded = fold(model, options.backend, narrowed);
  if (!folded) return folded;
  accumulate(*report, *folded);
  return report;
}

} // namespace detail

/// As for a graph, but the writes to buffers and inputs become mutations in the signature, and the archive is marked
/// functional if no other write is left.
inline Result<Report> decompose(Model& model, const Definitions& definitions) {
  std::vector<ValueId> tied;
  for (const auto& [payload, weights] : detail::weights_by_payload(model)) {
    if (weights.size() > 1) tied.insert(tied.end(), weights.begin(), weights.end());
  }
  Result<Report> report = detail::Decomposer(definitions).run(model.graph(), tied);
  if (!report) return report;
  detail::declare_mutations(model);
  if (!detail::has_writes(model.graph())) model.mark_functional();
  return report;
}

/// Folds each inference batch norm into the convolution before it, where the weights of both are constant.
inline Result<Report> fuse(Model& model, const Backend& backend, const FoldOptions& options = {}) {
  const Result<Rewriter> rewriter = Rewriter::make(model.graph().store().context(), fusion::conv_batch_norm);
  if (!rewriter) return rewriter.error();
  Report sum;
  for (std::size_t count = 1; count > 0;) {
    Result<Report> round = detail::catching([&] { return detail::fuse_once(model, *rewriter, {backend, options}); });
    if (!round) return round;
    detail::accumulate(sum, *round);
    count = round->total();
  }
  return sum;
}

/// What `graft opt --list` shows: `fold`, `fuse`, `decompose` and `stock_passes()`.
inline std::vector<ModelPass> stock_model_passes() {
  std::vector<ModelPass> passes{
      {"fold", "replace what depends only on constants and weights by new constants",
       [](Model& model, const PassOptions& options) { return fold(model, options.backend, options.fold); }},
      {"fuse", "fold inference batch norm into the convolution before it",
       [](Model& model, const PassOptions& options) { return fuse(model, options.backend, options.fold); }},
      {"decompose", "down to functional Core ATen",
       [](Model& model, const PassOptions& options) { return decompose(model, options.backend.definitions); }}};
  for (Pass& pass : stock_passes()) passes.emplace_back(std::move(pass));
  return passes;
}

} // namespace graft
