// Takes a graph down to functional Core ATen.
#pragma once

#include <graft/define/definitions.hpp>
#include <graft/graph/graph.hpp>
#include <graft/rewrite/report.hpp>

namespace graft {

/// Spells out every op but those of Core ATen, quantisation, assertions, size arithmetic, `cond`, training batch norm
/// and a `detach` that a gradient can reach, and removes the writes, in subgraphs too. An input that was written gets
/// its new value from a `copy_` at the end, unless that could be told. The report counts by op, and its notes name what
/// had to stay.
GRAFT_ENTRY Result<Report> decompose(Graph& graph, const Definitions& definitions);

} // namespace graft

#ifndef GRAFT_COMPILED
#include <graft/passes/decompose/decomposer.hpp>
#endif
