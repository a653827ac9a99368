// What a pass may take for granted of the inputs of a graph.
#pragma once

#include <graft/graph/graph.hpp>
#include <vector>

namespace graft::detail {

/// By default the caller passes every input, may pass one tensor twice, and may ask for the gradient of each.
struct InputFacts {
  /// These share their storage with something that the graph cannot see.
  std::vector<ValueId> entangled{};
  /// These belong to the module, so the caller does not pass them.
  std::vector<ValueId> weights{};
  /// No gradient is asked of these.
  std::vector<ValueId> untrained{};
};

/// The inputs of a body may be views of each other.
inline InputFacts facts_of_body(const Graph& body) { return {.entangled{body.inputs().begin(), body.inputs().end()}}; }

} // namespace graft::detail
