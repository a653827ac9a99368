// The memory that a graph needs, from its types alone.
#pragma once

#include <graft/chunk/chunk_rule.hpp>
#include <graft/chunk/plan/definition_bytes.hpp>
#include <graft/chunk/plan/timeline.hpp>
#include <graft/graph/node_note.hpp>
#include <vector>

namespace graft {

/// Each input, and each result of a node that is no view, is a buffer. It lives from its node through the last that
/// uses it or a view of it; inputs live throughout and outputs to the end. A composite op counts with what its
/// definition allocates, unless PyTorch runs it as one kernel. Symbols count at their upper bounds.
struct LiveBytes {
  /// One for each node, in order.
  std::vector<std::size_t> at_nodes{};
  std::size_t peak = 0;
  /// The inputs and outputs together.
  std::size_t floor = 0;
};

/// The node and the rule that stand in the way.
struct CantChunk : NodeNote {
  ChunkRule rule = ChunkRule::none;
};

namespace detail::chunker {

inline LiveBytes live_bytes(const Tasks& tasks) {
  const Timeline line = tasks.timeline(tasks.nodes_in_order());
  LiveBytes live{.peak = line.peak, .floor = line.floor};
  live.at_nodes.reserve(line.steps.size());
  for (const Timeline::Step& step : line.steps) live.at_nodes.push_back(step.peak);
  return live;
}

inline CantChunk why_unbounded(const Tasks& tasks) {
  const Graph& graph = tasks.graph();
  NodeNotes notes(graph, "");
  if (const NodeId node = tasks.unbounded_node())
    return {notes(node, "a size in its subgraph has no upper bound"), ChunkRule::unbounded};
  const ValueId value = tasks.unbounded_value();
  std::string reason = concat(to_string(graph.type(value)), " is too large to count");
  for (const Size size : graph.type(value).shape) {
    if (at_upper_bounds(size)) continue;
    reason = concat("its size ", to_string(size), " has no upper bound; give one with Dim(max=...) or torch._check");
  }
  if (const NodeId producer = graph.producer(value)) return {notes(producer, reason), ChunkRule::unbounded};
  return {{.node = std::string(notes.name(value)), .reason = reason}, ChunkRule::unbounded};
}

} // namespace detail::chunker

/// An error if a size has no upper bound. PyTorch's composite ops need `aten_definitions()`; Core ATen and ops that are
/// declared with a definition do not.
inline Result<LiveBytes> live_bytes(const Graph& graph, const Definitions& definitions = {}) {
  const detail::chunker::Tasks tasks = detail::chunker::DefinitionBytes(definitions).tasks_of(graph);
  if (!tasks.is_bounded()) return Error{to_string(detail::chunker::why_unbounded(tasks))};
  return detail::chunker::live_bytes(tasks);
}

} // namespace graft
