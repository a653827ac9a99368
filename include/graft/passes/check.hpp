// Validates a graph without running it.
#pragma once

#include <graft/aten/aten.hpp>
#include <graft/graph/verify.hpp>
#include <graft/passes/check/report.hpp>
#include <graft/passes/targets/any_target.hpp>

namespace graft {

/// Checks the structure, the recorded against the inferred types, and the dtypes by PyTorch's rules: the declarations
/// and, for tensors on the CPU, the kernels that it has there. It reports every fault, in subgraphs too.
GRAFT_ENTRY CheckReport check(const Graph& graph);

/// The same with a target's terms on dtypes in place of PyTorch's, for the ops for which it has any.
GRAFT_ENTRY Result<CheckReport> check(const Graph& graph, const AnyTarget& profile);

} // namespace graft

#ifndef GRAFT_COMPILED
#include <graft/passes/check/checker.hpp>
#endif
