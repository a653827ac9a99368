// A file cannot say that strides are unknown, so graft writes those as contiguous. They must not be believed later.
#pragma once

#include <algorithm>
#include <cstddef>
#include <graft/graph/draft.hpp>
#include <graft/graph/graph.hpp>
#include <graft/types/strides.hpp>

namespace graft::detail {

inline bool was_rewritten(const Graph& graph) {
  bool found = false;
  for (const NodeId node : graph.nodes()) {
    found |= !graph.made_by(node).empty();
    for_each_subgraph(graph, node, [&](const Graph& body) { found = found || was_rewritten(body); });
  }
  return found;
}

/// Makes those contiguous strides unknown that inference leaves open. Saving writes them as they were.
inline void forget_guessed_strides(Graph& graph) {
  const auto may_be_guessed = [](const Type& type) {
    return type.is_tensor() && type.has_strides && type.offset == 0 &&
           std::ranges::equal(type.strides, dense_strides(type.shape));
  };
  for (const NodeId node : graph.nodes()) {
    const Form& form = graph.form(node);
    if (form.op->def == nullptr) continue;
    for_each_subgraph(graph, node, forget_guessed_strides);
    Arena arena;
    const Result<ResultTypes> inferred = infer_types(graph.store(), *form.op, arguments(graph, node, arena));
    for (std::size_t i = 0; inferred && i < std::min<std::size_t>(inferred->size(), form.result_count); ++i) {
      const Type& recorded = graph.type(graph.result(node, i));
      if (may_be_guessed(recorded) && !(*inferred)[i]->has_strides)
        graph.set_type(graph.result(node, i), graph.store().intern(without_strides(recorded)));
    }
  }
}

} // namespace graft::detail
