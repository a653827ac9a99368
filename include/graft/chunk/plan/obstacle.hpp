// Puts a refusal into words.
#pragma once

#include <graft/chunk/live_bytes.hpp>
#include <graft/chunk/plan/planner.hpp>

namespace graft::detail::chunker {

inline std::string reason_for(const Refusal& refusal, NodeNotes& notes) {
  const std::string value = refusal.value ? concat('%', notes.name(refusal.value)) : "";
  const auto [first, last] = std::pair(refusal.cut.first, refusal.cut.last);
  const std::string dim =
      concat(first == last ? concat("dim ", first) : concat("one of dims ", first, " to ", last), " of ", value);
  switch (refusal.rule) {
  case ChunkRule::needs_whole: return concat("it needs ", dim, " whole");
  case ChunkRule::indexed: return concat("it selects along ", dim);
  case ChunkRule::windowed: return concat("it reads neighbours along ", dim);
  case ChunkRule::regrouped: return concat("it regroups ", dim, " with what cannot be cut alike");
  case ChunkRule::two_cuts: return concat("it needs ", value, " cut in another way than along dim ", refusal.cut.first);
  case ChunkRule::needs_total: return concat("it uses ", value, ", which is known only after the last piece");
  case ChunkRule::empty_piece: return concat("a piece of ", dim, " may be empty, which it may not take");
  case ChunkRule::most_pieces: return "it begins a region that has as many pieces as it may";
  case ChunkRule::no_dim_map: return "no dim map says how it can be cut";
  case ChunkRule::random: return "pieces would get other random numbers";
  case ChunkRule::has_effects: return "a write, an assertion or a use of strides keeps it as it is";
  case ChunkRule::unsettled: return std::string(unsettled_shape);
  case ChunkRule::floor: return "only inputs and outputs are live there";
  case ChunkRule::finest: return "it begins a region, and smaller pieces do not lower the peak";
  default: return "what is live there is needed whole elsewhere, or too small to matter";
  }
}

/// For a plan that has no loops, or whose peak is above the budget.
inline CantChunk obstacle_of(const ChunkPlan& plan, const Tasks& tasks) {
  const Graph& graph = tasks.graph();
  NodeNotes notes(graph, "");
  if (plan.obstacle.task == no_task)
    return {{.node = "output", .reason = "the graph has only inputs and outputs"}, ChunkRule::floor};
  const TaskId task =
      plan.obstacle.task < graph.size() ? plan.obstacle.task : plan.loops[plan.obstacle.task - graph.size()].head;
  return {notes(tasks[task].node, reason_for(plan.obstacle, notes)), plan.obstacle.rule};
}

} // namespace graft::detail::chunker
