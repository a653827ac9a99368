// The passes that graft ships, by name.
#pragma once

#include <graft/passes/lower.hpp>
#include <graft/passes/stock_ops.hpp>
#include <graft/rewrite/pipeline.hpp>
#include <vector>

namespace graft {

/// `lower` and its parts, and `project`. The graph's context must have `stock_ops`.
GRAFT_ENTRY std::vector<Pass> stock_passes();

} // namespace graft

#ifndef GRAFT_COMPILED
#include <graft/passes/stock/passes.hpp>
#endif
