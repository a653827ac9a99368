// Gives new nodes the symbols that a graph already has for the sizes which depend on data.
#pragma once

#include <algorithm>
#include <graft/graph/graph.hpp>
#include <graft/graph/infer/draft.hpp>
#include <vector>

namespace graft::detail {

class RecordedSymbols {
public:
  /// Notes that a value of the type `made` is to stand for one that is `recorded`.
  void match(const Type& made, const Type& recorded) {
    for (std::size_t dim = 0; dim < std::min(made.rank(), recorded.rank()); ++dim) {
      if (made.shape[dim] != recorded.shape[dim]) renamed_.emplace_back(made.shape[dim], recorded.shape[dim]);
    }
  }

  /// Infers the nodes from `first` up to `end` again. One that makes up a matched symbol takes the recorded size.
  void apply(Graph& graph, NodeId first, NodeId end) const {
    if (renamed_.empty()) return;
    for (NodeId node = first; node != end; node = graph.next(node)) {
      Arena arena;
      const Result<ResultTypes> types = infer_types(graph.store(), graph.op(node), arguments(graph, node, arena));
      if (!types || types->size() != graph.form(node).result_count) continue;
      for (std::size_t i = 0; i < types->size(); ++i) retype(graph, graph.result(node, i), *(*types)[i]);
    }
  }

private:
  /// A size that inference gives again was not made up.
  Size settled(Size before, Size inferred) const {
    const auto found = lean::find(renamed_, before, &std::pair<Size, Size>::first);
    return found != renamed_.end() && inferred != before ? found->second : inferred;
  }

  void retype(Graph& graph, ValueId value, Type inferred) const {
    const Type& before = graph.type(value);
    if (before.rank() != inferred.rank()) return;
    Shape shape;
    for (std::size_t dim = 0; dim < before.rank(); ++dim) {
      shape.push_back(settled(before.shape[dim], inferred.shape[dim]));
    }
    if (!same_shape(shape, inferred.shape)) inferred = without_strides(inferred);
    inferred.shape = shape;
    inferred.value = settled(before.value, inferred.value);
    graph.set_type(value, graph.store().intern(inferred));
  }

  /// Each made size with its recorded one.
  std::vector<std::pair<Size, Size>> renamed_;
};

} // namespace graft::detail
