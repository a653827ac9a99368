// Gives a symbol of its own to each size of an input that PyTorch could not solve for.
#pragma once

#include <algorithm>
#include <cstddef>
#include <graft/graph/draft.hpp>
#include <graft/graph/graph.hpp>
#include <string>

namespace graft::detail {

/// The size itself if it is a constant or `k * symbol + c`.
inline Size solvable(Size size, Symbols& symbols) {
  if (size.is_constant() || lone_symbol(size) != nullptr) return size;
  // By its formula, so that it is the same in every region. PyTorch tells by the letter whether it depends on data.
  const std::string name =
      concat(hint(size) ? 's' : 'u', 1'000'000 + Hasher().add_text(to_string(size)).value() % 1'000'000'000);
  return symbols.symbol(name, size.range(), hint(size));
}

/// Returns whether any type has changed.
inline bool make_input_sizes_solvable(Graph& graph) {
  bool any = false;
  for (const ValueId input : graph.inputs()) {
    const Type& given = graph.type(input);
    Shape shape = given.shape;
    for (Size& size : shape) size = solvable(size, graph.store().symbols());
    Type type = std::ranges::equal(shape, given.shape) ? given : without_strides(given);
    type.shape = shape;
    type.value = solvable(given.value, graph.store().symbols());
    any = any || type != given;
    graph.set_type(input, graph.store().intern(type));
  }
  return any;
}

/// A node for which inference fails, or that has subgraphs, keeps its types.
inline void infer_types_again(Graph& graph) {
  for (const NodeId node : graph.nodes()) {
    if (graph.form(node).has_subgraphs) continue;
    Arena arena;
    const Result<ResultTypes> types = infer_types(graph.store(), graph.op(node), arguments(graph, node, arena));
    if (!types || types->size() != graph.form(node).result_count) continue;
    for (std::size_t i = 0; i < types->size(); ++i) graph.set_type(graph.result(node, i), (*types)[i]);
  }
}

} // namespace graft::detail
