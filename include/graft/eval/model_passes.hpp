// The stock passes that need a whole model, and all stock passes by name.
#pragma once

#include <graft/eval/fold.hpp>
#include <graft/eval/fuse.hpp>
#include <graft/eval/model_pass.hpp>
#include <graft/eval/run.hpp>
#include <graft/io/model_decompose.hpp>
#include <graft/passes/legalize.hpp>
#include <graft/passes/passes.hpp>
#include <vector>

namespace graft {

/// As for a graph, but the writes to buffers and inputs become mutations in the signature unless the target has
/// `copy_`.
GRAFT_ENTRY Result<Legalization> legalize(Model& model, const AnyTarget& target, const Definitions& definitions,
                                          const LegalizeOptions& options = {});

/// What `graft opt --list` shows: `fold`, `fuse`, `decompose`, `legalize`, `stock_passes()` and the parts of `fuse`.
GRAFT_ENTRY std::vector<ModelPass> stock_model_passes();

} // namespace graft

#ifndef GRAFT_COMPILED
#include <graft/eval/passes/stock.hpp>
#endif
