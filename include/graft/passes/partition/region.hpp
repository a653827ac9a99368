// What `partition` takes and gives.
#pragma once

#include <cstddef>
#include <graft/graph/id.hpp>
#include <string>
#include <vector>

namespace graft {

/// The indices of the subgraphs that lead from a graph to one within it; empty for the graph itself.
using GraphPath = std::vector<std::size_t>;

/// Legal nodes of one graph that can run in one piece. Tensors go in and out by reference: it may write its inputs,
/// and its outputs may be views of them.
struct Region {
  GraphPath path{};
  /// Regions and host nodes of one graph run by ascending step, and within a step in their order.
  std::size_t step = 0;
  /// In order.
  std::vector<NodeId> nodes{};
  /// What it uses but does not make, by first use.
  std::vector<ValueId> inputs{};
  /// What it makes that is used outside, in order.
  std::vector<ValueId> outputs{};
};

/// A node in no region.
struct HostNode {
  GraphPath path{};
  std::size_t step = 0;
  NodeId node{};
  std::string reason{};
};

/// Valid until the graph changes. What is of a graph comes before what is of its subgraphs.
struct Partition {
  std::vector<Region> regions{};
  std::vector<HostNode> host{};
};

/// What `partition` may assume of the caller.
struct PartitionOptions {
  /// The inputs that share storage with no other. A write to any other input is ordered with the uses of all those.
  std::vector<ValueId> unshared_inputs{};
};

} // namespace graft
