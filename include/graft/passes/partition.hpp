// Groups the nodes that a target takes into regions.
#pragma once

#include <graft/passes/partition/region.hpp>
#include <graft/passes/targets/any_target.hpp>

namespace graft {

/// Puts every legal node in a region, with as few regions as there can be without a cycle, in time linear in the graph.
/// Writes and random draws keep their order. A node with subgraphs is legal if its op and all in them are; otherwise
/// they get regions of their own, unless the op is undeclared.
GRAFT_ENTRY Result<Partition> partition(const Graph& graph, const AnyTarget& target,
                                        const PartitionOptions& options = {});

} // namespace graft

#ifndef GRAFT_COMPILED
#include <graft/passes/partition/partitioner.hpp>
#endif
