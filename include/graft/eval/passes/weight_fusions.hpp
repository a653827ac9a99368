// The fusions that compute new weights, and the pipeline around them.
#pragma once

#include <graft/eval/fold.hpp>
#include <graft/eval/model_pass.hpp>
#include <graft/eval/passes/fusion_check.hpp>
#include <graft/passes/stock/fusions.hpp>
#include <vector>

namespace graft {
namespace detail {

/// What `FusionCheck` has against a match of two nodes.
using WeightObjection = std::string_view (FusionCheck::*)(NodeId, NodeId);

/// Folds the constants among the values from `first_new` on, and nothing that does not lead to them.
inline Result<Report> fold_new_nodes(Model& model, std::size_t first_new, const PassOptions& options) {
  const Graph& graph = model.graph();
  const Constants constants(model, options.backend, options.fold);
  SideTable<NodeId, char> wanted;
  for (std::size_t at = constants.nodes().size(); at-- > 0;) {
    const NodeId node = constants.nodes()[at];
    if (graph.form(node).result_count > 0 && graph.result(node).index >= first_new) wanted[node] = 1;
    for (std::size_t i = 0; wanted[node] != 0 && i < graph.form(node).operand_count; ++i) {
      if (const NodeId producer = graph.producer(graph.operand(node, i))) wanted[producer] = 1;
    }
  }
  FoldOptions narrowed = options.fold;
  narrowed.exempt = [&](const Graph&, NodeId node) { return wanted[node] == 0; };
  return fold(model, options.backend, narrowed);
}

/// Applies the rules where the weights allow it, and folds what that computes from them.
inline Result<Report> fuse_weights_once(Model& model, const Rewriter& rewriter, WeightObjection objection,
                                        const PassOptions& options) {
  Graph& graph = model.graph();
  const std::size_t first_new = graph.value_limit();
  Result<Report> report = [&] {
    FusionCheck check(model, options.backend, options.fold);
    constexpr std::string_view nested = "weights are not folded within a subgraph";
    const Gate gate(
        graph.store().gate(),
        [&](const Graph& changed, std::string_view, Span<const NodeId> nodes) {
          return &changed == &graph ? (check.*objection)(nodes[0], nodes[1]) : nested;
        },
        [&](const Graph& changed, std::string_view, Span<const NodeId> nodes) {
          return &changed == &graph ? check.against_weights(nodes[0], nodes[1]) : nested;
        });
    return rewriter(graph, {.timed = true});
  }();
  if (!report || report->total() == 0) return report;

  Result<Report> folded = fold_new_nodes(model, first_new, options);
  if (!folded) return folded;
  accumulate(*report, *folded);
  return report;
}

/// A fused node can be fused again only once its weights are folded, so this goes in rounds.
inline Pass weight_fusion(Model& model, const RuleList& set, WeightObjection objection, const PassOptions& options) {
  const auto round = [&model, set, objection, &options](Graph& graph) -> Result<Report> {
    const Result<Rewriter> rewriter = Rewriter::make(graph.store().context(), set);
    if (!rewriter) return rewriter.error();
    return catching([&] { return fuse_weights_once(model, *rewriter, objection, options); });
  };
  return pipeline("fuse", "", {{"fuse", "", round}});
}

inline Pass batch_norm_fusion(Model& model, const PassOptions& options) {
  return weight_fusion(model, fusion::conv_batch_norm, &FusionCheck::against_batch_norm, options);
}

inline Pass sibling_fusion(Model& model, const PassOptions& options) {
  return weight_fusion(model, fusion::sibling_linears, &FusionCheck::against_siblings, options);
}

/// `torch.tensor(finfo.min)` in a model is a constant of its archive, whose value no rule can see. This turns those
/// that are low enough to hide a score into `scalar_tensor`s, and gives their number.
inline std::size_t expose_fills(Model& model, const PassOptions& options) {
  std::size_t count = 0;
  Graph& graph = model.graph();
  std::optional<Constants> constants;
  for (std::size_t i = 0; i < model.inputs().size(); ++i) {
    const InputSpec& spec = model.inputs()[i];
    const ValueId input = graph.inputs()[i];
    const Type& type = graph.type(input);
    if (!spec.weight || spec.kind != InputKind::tensor_constant || type.rank() > 0 ||
        !dtypes::floats.contains(type.dtype) || !is_used(graph, input))
      continue;
    const double value = elements<double>(WeightTensors()(*spec.weight)).front();
    if (!(value <= stock::fused::mildest_fill)) continue;
    if (!constants) constants.emplace(model, options.backend, options.fold);
    if (!constants->contains(input) || constants->is_exposed(input)) continue;
    NodeId first = *graph.users(input).begin();
    for (const NodeId user : graph.users(input)) first = graph.comes_before(user, first) ? user : first;
    GraphBuilder build(graph);
    Edit edit(build, "expose_fill", first);
    const Value number =
        build(aten::scalar_tensor, value, "dtype"_a = type.dtype, "device"_a = Arg::device(type.device));
    if (edit.replace(input, value_id(number)).commit()) ++count;
  }
  return count;
}

} // namespace detail

#ifdef GRAFT_DEFINES_EVAL
GRAFT_ENTRY Result<Report> fuse(Model& model, const Backend& backend, const FoldOptions& options) {
  const PassOptions all{backend, options};
  const std::vector<Pass> parts{detail::all_graph_fusions(), detail::batch_norm_fusion(model, all),
                                detail::sibling_fusion(model, all)};
  return detail::catching([&] {
    const std::size_t fills = detail::expose_fills(model, all);
    Result<Report> report = pipeline("fuse", "", parts).run(model.graph());
    if (report) detail::entry_for(*report, "expose_fill").count += fills;
    return report;
  });
}
#endif

} // namespace graft
