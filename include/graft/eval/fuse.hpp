// The `fuse` pipeline, with the fusions that compute new weights.
#pragma once

#include <graft/eval/fold.hpp>
#include <graft/eval/model_pass.hpp>
#include <graft/passes/fusion_passes.hpp>

namespace graft {

/// Applies all of `graft::fusion`. Those that compute new weights apply where the old ones are constant, as for `fold`.
GRAFT_ENTRY Result<Report> fuse(Model& model, const Backend& backend, const FoldOptions& options = {});

} // namespace graft

#ifndef GRAFT_COMPILED
#include <graft/eval/passes/weight_fusions.hpp>
#endif
