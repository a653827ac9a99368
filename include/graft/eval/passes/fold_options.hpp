// The choices in folding.
#pragma once

#include <graft/graph/graph.hpp>

namespace graft {

/// What `fold` takes for constant, and how much it may store.
struct FoldOptions {
  /// Whether parameters, and buffers that nothing writes, may be frozen and count as constant. Tensor constants always
  /// do. Without it, the model keeps every key of its `state_dict`.
  bool weights = true;
  /// Whether dequantisations are folded too, which leaves a quantised model with float weights.
  bool dequantize = false;
  /// The bytes by which the archive may grow.
  std::size_t most_growth = std::size_t{1} << 20;
  /// If given, the nodes for which it is true stay, and so do those that depend on them.
  detail::Callable<bool(const Graph&, NodeId)> exempt{};
};

} // namespace graft
