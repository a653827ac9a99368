// The alias analysis: which values may share storage, and which nodes write it.
#pragma once

#include <graft/graph/alias/storage.hpp>
#include <graft/graph/side_table.hpp>
#include <set>

namespace graft::detail {

/// What to assume of the tensor inputs of a graph about which nothing else is known.
enum class Inputs : bool {
  apart,    ///< Each has its own storage. The pass must itself allow for a caller who passes one tensor twice.
  may_share ///< They may all lie in one storage.
};

/// Values that may share storage form a class. Classes only ever join, which errs on the safe side as a graph changes.
template <RewritableGraph G>
class Aliases {
public:
  using Node = typename G::NodeRef;
  using Val = typename G::ValueRef;
  struct Earlier {
    const G* graph;
    bool operator()(Node a, Node b) const { return graph->comes_before(a, b); }
  };
  using Nodes = std::set<Node, Earlier>;
  /// The nodes that write a class, and those of them that change a tensor's sizes or strides.
  struct Writes {
    Nodes all;
    Nodes reshaping;
  };

  /// It knows of no node yet.
  Aliases(const G& graph, Inputs inputs) : graph_(&graph), inputs_(inputs) { new_writes(); }

  /// Says that these inputs share a storage, and that no other input does. It must come before all else.
  void tie(Span<const Val> inputs) {
    const std::uint32_t number = numbers_[inputs[0]] != 0 ? numbers_[inputs[0]] : new_class();
    for (const Val input : inputs) numbers_[input] = number;
  }

  [[gnu::noinline]] void add(Node node, Storage<G>& storage) {
    storage.for_each_written(node, [&](Val target) {
      Writes& writes = mark_written(target);
      writes.all.insert(node);
      if (storage.effects(node).changes_metadata) writes.reshaping.insert(node);
    });
    if (storage.aliasing(node) == Aliasing::none) return;
    Val first{};
    for (std::size_t i = 0; i < graph_->form(node).result_count; ++i) {
      const Val result = graph_->result(node, i);
      if (!graph_->type(result).is_tensor()) continue;
      if (first != Val{}) join(first, result);
      else storage.for_each_aliased(node, [&](Val operand) { join(operand, result); });
      first = result;
    }
  }

  /// For a node that is about to be erased. Its classes still count as written.
  [[gnu::noinline]] void remove(Node node, Storage<G>& storage) {
    storage.for_each_written(node, [&](Val target) {
      Writes& writes = mark_written(target);
      writes.all.erase(node);
      writes.reshaping.erase(node);
    });
    for (std::size_t i = 0; i < graph_->form(node).result_count; ++i) numbers_.forget(graph_->result(node, i));
  }

  /// The same for all values of a class. It is below the number of values that the analysis has met.
  [[gnu::noinline]] std::uint32_t id(Val value) {
    std::uint32_t& number = numbers_[value];
    if (number == 0 && is_shared_input(value)) number = shared_ != 0 ? shared_ : shared_ = new_class();
    if (number == 0) number = new_class();
    std::uint32_t at = number - 1;
    while (classes_[at].parent != at) at = classes_[at].parent = classes_[classes_[at].parent].parent;
    return at;
  }

  [[gnu::noinline]] void join(Val a, Val b) {
    const std::uint32_t kept = id(a);
    if (numbers_[b] == 0 && !is_shared_input(b)) numbers_[b] = kept + 1;
    const std::uint32_t gone = id(b);
    if (kept == gone) return;
    classes_[gone].parent = kept;
    std::uint32_t& more = classes_[kept].writes;
    std::uint32_t& fewer = classes_[gone].writes;
    if (more == 0 || writes_[more].all.size() < writes_[fewer].all.size()) std::swap(more, fewer);
    if (fewer == 0) return;
    writes_[more].all.merge(writes_[fewer].all);
    writes_[more].reshaping.merge(writes_[fewer].reshaping);
  }

  /// False for a value of a node that has not been added.
  bool is_written(Val value) { return (numbers_[value] != 0 || is_shared_input(value)) && writes_of(value) != 0; }
  /// The order of the nodes is that of the graph, so each must be removed here before it is erased there.
  const Writes& writes(Val value) { return writes_[writes_of(value)]; }

protected:
  Writes& mark_written(Val value) {
    const std::uint32_t at = id(value);
    if (classes_[at].writes == 0) classes_[at].writes = new_writes();
    return writes_[classes_[at].writes];
  }

private:
  struct Class {
    std::uint32_t parent;
    /// An index of `writes_`, whose first item stays empty.
    std::uint32_t writes;
  };

  bool is_shared_input(Val value) const {
    return inputs_ == Inputs::may_share && graph_->producer(value) == Node{} && graph_->type(value).is_tensor();
  }
  std::uint32_t writes_of(Val value) {
    const std::uint32_t at = id(value);
    return classes_[at].writes;
  }
  /// Gives its id plus 1.
  std::uint32_t new_class() { return classes_.push_back({static_cast<std::uint32_t>(classes_.size()), 0}).parent + 1; }
  std::uint32_t new_writes() {
    writes_.push_back({Nodes(Earlier{graph_}), Nodes(Earlier{graph_})});
    return static_cast<std::uint32_t>(writes_.size() - 1);
  }

  const G* graph_;
  Inputs inputs_;
  Vector<Class> classes_;
  Vector<Writes> writes_;
  /// A class of each value, and of the inputs that may share, as its id plus 1; 0 until there is one.
  SideTable<Val, std::uint32_t> numbers_;
  std::uint32_t shared_ = 0;
};

} // namespace graft::detail
