// The values of a graph, grouped by the storage that they may share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <graft/graph/alias/storage.hpp>
#include <graft/graph/graph.hpp>
#include <graft/support/disjoint_sets.hpp>
#include <vector>

namespace graft::detail {

/// Of the graph as it was when they were made; a later value is in no class.
class StorageClasses {
public:
  /// The nodes from `end` on do not count.
  explicit StorageClasses(const Graph& graph, NodeId end = {})
      : sets_(graph.value_limit()), written_(graph.value_limit(), false) {
    Storage storage(graph);
    for (NodeId node = graph.first(); node != end; node = graph.next(node)) {
      storage.for_each_aliased(node, [&](ValueId operand) {
        for (std::size_t i = 0; i < graph.form(node).result_count; ++i) {
          if (graph.type(graph.result(node, i)).is_tensor()) join(operand, graph.result(node, i));
        }
      });
      storage.for_each_written(node, [&](ValueId target) { mark_written(target); });
    }
  }

  bool knows(ValueId value) const { return value.index < written_.size(); }

  /// The same for all values of a class, and below the graph's `value_limit`.
  std::uint32_t id(ValueId value) { return sets_.find(value.index); }

  bool is_written(ValueId value) { return knows(value) && written_[id(value)]; }
  void mark_written(ValueId value) { written_[id(value)] = true; }

  void join(ValueId a, ValueId b) {
    const bool written = is_written(a) || is_written(b);
    sets_.join(a.index, b.index);
    written_[id(a)] = written;
  }

private:
  DisjointSets sets_;
  std::vector<bool> written_;
};

} // namespace graft::detail
