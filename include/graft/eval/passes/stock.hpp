// Makes the stock passes that need a whole model.
#pragma once

#include <graft/eval/fold.hpp>
#include <graft/eval/fuse.hpp>
#include <graft/eval/model_pass.hpp>
#include <graft/eval/passes/weight_fusions.hpp>
#include <graft/eval/passes/weight_ranges.hpp>
#include <graft/io/model_decompose.hpp>
#include <graft/io/models/mutations.hpp>
#include <graft/passes/legalize.hpp>
#include <graft/passes/legalize/legalizer.hpp>
#include <graft/passes/passes.hpp>
#include <vector>

namespace graft {

GRAFT_ENTRY Result<Legalization> legalize(Model& model, const AnyTarget& target, const Definitions& definitions,
                                          const LegalizeOptions& options);

namespace detail {

inline Result<Report> legalize_pass(Model& model, const PassOptions& options) {
  if (options.target == nullptr) return failure("it needs a target; give --target or --ops");
  Result<Legalization> done = graft::legalize(model, *options.target, options.backend.definitions, {});
  if (!done) return done.error();
  for (const NodeNote& note : done->left) done->report.notes.push_back("left " + to_string(note));
  return done->report;
}

} // namespace detail

#ifdef GRAFT_DEFINES_EVAL
GRAFT_ENTRY Result<Legalization> legalize(Model& model, const AnyTarget& target, const Definitions& definitions,
                                          const LegalizeOptions& options) {
  return detail::legalize(
      model.graph(), target, definitions, options, detail::input_facts(model),
      [&] {
        const NodeId last = model.graph().last();
        if (last && !detail::Legality(target).own_objection(model.graph(), last).empty())
          detail::declare_mutations(model);
      },
      detail::weight_ranges(model));
}

GRAFT_ENTRY std::vector<ModelPass> stock_model_passes() {
  std::vector<ModelPass> passes{
      {"fold", "replace what depends only on constants and weights by new constants",
       [](Model& model, const PassOptions& options) { return fold(model, options.backend, options.fold); }},
      {"fuse", "the passes from `attention` to `sibling_linears`, until none changes the graph",
       [](Model& model, const PassOptions& options) { return fuse(model, options.backend, options.fold); },
       detail::all_fusions().rules},
      {"decompose", "down to functional Core ATen",
       [](Model& model, const PassOptions& options) { return decompose(model, options.backend.definitions); }},
      {"legalize", "definitions and casts, until the target takes every node", detail::legalize_pass}};
  for (Pass& pass : stock_passes()) passes.emplace_back(std::move(pass));
  for (Pass& pass : fusion_passes()) passes.emplace_back(std::move(pass));
  passes.emplace_back(detail::batch_norm_fusion());
  passes.emplace_back(detail::sibling_fusion());
  return passes;
}
#endif

} // namespace graft
