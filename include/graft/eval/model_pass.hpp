// Passes that see a whole model: its signature and its weights, and a back end to compute with.
#pragma once

#include <graft/eval/rewrite.hpp>
#include <graft/passes/targets/any_target.hpp>
#include <graft/rewrite/pipeline.hpp>
#include <vector>

namespace graft {

/// What the caller chooses for all passes.
struct PassOptions {
  const Backend& backend;
  FoldOptions fold{};
  /// For `legalize`; may be null.
  const AnyTarget* target = nullptr;
};

namespace detail {

using ModelRun = Callable<Result<Report>(Model&, const PassOptions&)>;

inline ModelRun seeing_constants(ModelRun pass) {
  return [pass = std::move(pass)](Model& model, const PassOptions& options) {
    return offering_constants(model, options.backend, options.fold, [&] { return pass(model, options); });
  };
}

} // namespace detail

/// Every `Pass` is one too. The rules that it runs on the model's graph see the constants.
struct ModelPass {
  using Run = detail::ModelRun;

  ModelPass(std::string called, std::string summarised, Run function, RuleList applied = {})
      : name(std::move(called)), summary(std::move(summarised)), run(detail::seeing_constants(std::move(function))),
        rules(std::move(applied)) {}
  ModelPass(Pass pass)
      : ModelPass(
            std::move(pass.name), std::move(pass.summary),
            [on_graph = std::move(pass.run)](Model& model, const PassOptions&) { return on_graph(model.graph()); },
            std::move(pass.rules)) {}

  std::string name;
  /// One line, for a list of passes.
  std::string summary;
  Run run;
  /// Those that it applies, for `graft prove`.
  RuleList rules;
};

/// Runs each pass once, in order, up to the first that fails or stops at its limit.
inline Result<std::vector<PassReport>> run_passes(Model& model, Span<const ModelPass> passes,
                                                  const PassOptions& options) {
  std::vector<Pass> bound;
  for (const ModelPass& pass : passes)
    bound.push_back({pass.name, "", [&](Graph&) { return pass.run(model, options); }});
  return run_passes(model.graph(), bound);
}

} // namespace graft
