// The fusions that compute new weights, and the pipeline around them.
#pragma once

#include <graft/eval/model_pass.hpp>
#include <graft/passes/stock/fusions.hpp>

namespace graft {
namespace detail {

inline Pass batch_norm_fusion() {
  return rule_pass("conv_batch_norm", "fold inference batch norm into the convolution before it",
                   fusion::conv_batch_norm);
}

/// Each merge copies both weights, so layers of like sizes go first: taking in one after the other would be quadratic.
inline Pass sibling_fusion() {
  Pass both =
      pipeline("sibling_linears", "merge the linear layers on one input",
               {rule_pass("", "", stock::fused::like_sibling_rules), rule_pass("", "", fusion::sibling_linears)});
  both.rules = fusion::sibling_linears;
  return both;
}

inline Pass all_fusions() { return pipeline("fuse", "", {all_graph_fusions(), batch_norm_fusion(), sibling_fusion()}); }

} // namespace detail

#ifdef GRAFT_DEFINES_EVAL
GRAFT_ENTRY Result<Report> fuse(Model& model, const Backend& backend, const FoldOptions& options) {
  const Pass all = detail::all_fusions();
  return detail::offering_constants(model, backend, options, [&] { return all.run(model.graph()); });
}
#endif

} // namespace graft
