// Makes graphs of regions.
#pragma once

#include <graft/graph/graph_builder.hpp>
#include <graft/passes/partition.hpp>

namespace graft {

/// The region as a graph of its own, with its inputs and outputs in their order. `graph` is the one that was
/// partitioned, with which it shares the store.
GRAFT_ENTRY Graph extract(const Graph& graph, const Region& region);

/// Replaces each region by one `aten::wrap` of a subgraph, so that the graph is the host's part and computes what it
/// did. A float or a condition crosses as a zero-dim tensor. After a failure nothing has changed.
GRAFT_ENTRY Status outline(Graph& graph, const Partition& partition);

} // namespace graft

#ifndef GRAFT_COMPILED
#include <graft/passes/partition/outlining.hpp>
#endif
