// Gives a symbol of its own to each size of an input that PyTorch could not solve for.
#pragma once

#include <graft/graph/graph.hpp>
#include <graft/graph/infer/draft.hpp>

namespace graft::detail {

/// Whether it is a constant or `k * symbol + c`.
inline bool is_solvable(Size size) { return size.is_constant() || lone_symbol(size) != nullptr; }

inline Size solvable(Size size, Symbols& symbols) {
  if (is_solvable(size)) return size;
  // By its formula, so that it is the same in every region. PyTorch tells by the letter whether it depends on data.
  const std::string name =
      concat(hint(size) ? 's' : 'u', 1'000'000 + Hasher().add_text(to_string(size)).value() % 1'000'000'000);
  return symbols.symbol(name, size.range(), hint(size));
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

inline bool are_input_sizes_solvable(const Graph& graph) {
  return lean::all_of(graph.inputs(), [&](ValueId input) {
    return is_solvable(graph.type(input).value) && lean::all_of(graph.type(input).shape, is_solvable);
  });
}

inline void make_input_sizes_solvable(Graph& graph) {
  if (are_input_sizes_solvable(graph)) return;
  for (const ValueId input : graph.inputs()) {
    const Type& given = graph.type(input);
    Shape shape = given.shape;
    for (Size& size : shape) size = solvable(size, graph.store().symbols());
    const Shape strides = dense_strides(shape);
    Type type = lean::equal(shape, given.shape) ? given : without_strides(given);
    if (!type.has_strides && is_contiguous(given)) type.strides = strides, type.has_strides = true;
    type.shape = shape;
    type.value = solvable(given.value, graph.store().symbols());

    graph.set_type(input, graph.store().intern(type));
  }
  infer_types_again(graph);
}

} // namespace graft::detail
