// What a pass may take for granted of the inputs of a graph.
#pragma once

#include <graft/graph/graph.hpp>
#include <vector>

namespace graft::detail {

/// By default the caller may ask for the gradient of every input.
struct InputFacts {
  /// These share their storage with something that the graph cannot see.
  std::vector<ValueId> entangled{};
  /// No gradient is asked of these.
  std::vector<ValueId> untrained{};
};

/// The inputs of a body may be views of each other.
inline InputFacts facts_of_body(const Graph& body) { return {.entangled{body.inputs().begin(), body.inputs().end()}}; }

} // namespace graft::detail
