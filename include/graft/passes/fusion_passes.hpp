// The fusions that need no more than a graph, as passes.
#pragma once

#include <graft/passes/stock_ops.hpp>
#include <graft/rewrite/pipeline.hpp>

namespace graft {

/// The parts of `fuse` that need no weights, each with `tidy`. The graph's context must have `stock_ops`.
GRAFT_ENTRY std::vector<Pass> fusion_passes();

} // namespace graft

#ifndef GRAFT_COMPILED
#include <graft/passes/stock/fusions.hpp>
#endif
