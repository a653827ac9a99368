// Recorded strides against inferred ones.
#pragma once

#include <graft/graph/concept.hpp>
#include <graft/graph/infer/draft.hpp>
#include <graft/graph/side_table.hpp>

namespace graft::detail {

/// The recorded type of a result with the strides that inference gives it, or with unknown ones.
inline Type with_inferred_strides(const Type& recorded, const Result<ResultTypes>& inferred, std::size_t index) {
  Type type = without_strides(recorded);
  if (!inferred || index >= inferred->size()) return type;
  const Type& source = *(*inferred)[index];
  if (!source.has_strides || !same_shape(type.shape, source.shape)) return type;
  type.has_strides = true;
  type.strides = source.strides;
  type.offset = source.offset;
  return type;
}

/// A tracer can misjudge a view that is given its strides: PyTorch records `_reshape_alias` as a plain view, whatever
/// its kernel returns. Infers the strides of such views again, and of all that follows from one that was wrong.
/// Returns whether any was. The same goes for what follows from values whose strides have `changed`.
template <RewritableGraph G>
[[gnu::cold]] bool correct_recorded_strides(G& graph, Span<const typename G::ValueRef> changed = {}) {
  SideTable<typename G::ValueRef, char> corrected;
  for (const auto value : changed) corrected[value] = 1;
  bool any = !changed.empty();
  for (auto node = graph.first(); node != typename G::NodeRef{}; node = graph.next(node)) {
    const Form& form = graph.form(node);
    bool suspect = form.effects.is_view() && form.effects.stride_use == StrideUse::observes;
    for (std::size_t i = 0; any && i < form.operand_count; ++i) suspect |= corrected[graph.operand(node, i)] != 0;
    if (!suspect) continue;
    Arena arena;
    const Result<ResultTypes> inferred =
        form.has_subgraphs ? Error{} : infer_types(graph.store(), *form.op, arguments(graph, node, arena));
    for (std::size_t i = 0; i < form.result_count; ++i) {
      const Type& recorded = graph.type(graph.result(node, i));
      const Type type = with_inferred_strides(recorded, inferred, i);
      if (!recorded.has_strides || same_element_order(recorded, type)) continue;
      graph.set_type(graph.result(node, i), graph.store().intern(type));
      corrected[graph.result(node, i)] = 1;
      any = true;
    }
  }
  return any;
}

/// Infers again the strides that are unknown, for after a change that may have settled them.
template <RewritableGraph G>
void complete_strides(G& graph) {
  for (auto node = graph.first(); node != typename G::NodeRef{}; node = graph.next(node)) {
    const Form& form = graph.form(node);
    for (std::size_t i = 0; i < form.result_count && !form.has_subgraphs; ++i) {
      const Type& recorded = graph.type(graph.result(node, i));
      if (!recorded.is_tensor() || recorded.has_strides) continue;
      Arena arena;
      const Result<ResultTypes> inferred = infer_types(graph.store(), *form.op, arguments(graph, node, arena));
      graph.set_type(graph.result(node, i), graph.store().intern(with_inferred_strides(recorded, inferred, i)));
    }
  }
}

} // namespace graft::detail
