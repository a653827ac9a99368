// The alias analysis of a whole graph, under stated assumptions on its inputs.
#pragma once

#include <graft/graph/alias/aliases.hpp>
#include <graft/graph/graph.hpp>
#include <vector>

namespace graft::detail {

/// What is known of the storage of a graph's inputs. `input_storage` gives that of a model.
struct InputStorage {
  /// The assumption for the inputs that are in no group.
  Inputs others;
  /// The inputs of each group lie in one storage, in which no other input does.
  std::vector<std::vector<ValueId>> groups{};
  /// The inputs that are written once the graph has run.
  std::vector<ValueId> mutated{};
};

/// Describes the graph as it was when they were made. The ids of its values are below its `value_limit` of then.
class StorageClasses : public Aliases<Graph> {
public:
  /// The nodes from `end` on do not count.
  StorageClasses(const Graph& graph, const InputStorage& inputs, NodeId end = {}) : Aliases(graph, inputs.others) {
    for (const std::vector<ValueId>& group : inputs.groups) tie(group);
    for (const ValueId input : inputs.mutated) mark_written(input);
    Storage storage(graph);
    for (NodeId node = graph.first(); node != end; node = graph.next(node)) add(node, storage);
  }
  StorageClasses(const Graph& graph, Inputs inputs, NodeId end = {})
      : StorageClasses(graph, InputStorage{inputs}, end) {}
};

} // namespace graft::detail
