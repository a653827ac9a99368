// Where in a graph each storage is written, and where random numbers are drawn.
#pragma once

#include <cstddef>
#include <cstdint>
#include <graft/graph/alias/storage.hpp>
#include <graft/graph/side_table.hpp>
#include <set>
#include <utility>

namespace graft::detail {

/// Values that may share storage form a set, and each set has its writers in order. All inputs are one set, since
/// weights can be tied and a caller can pass one tensor twice. Edits only ever join sets, which errs on the safe side;
/// `rebuild` makes them exact again. A graph without writes and random ops costs nothing.
template <RewritableGraph G>
class WriteOrder {
public:
  using Node = typename G::NodeRef;
  using Val = typename G::ValueRef;

  WriteOrder(const G& graph, Storage<G>& storage) : graph_(&graph), storage_(&storage), draws_(Earlier{&graph}) {
    rebuild();
  }

  void rebuild() {
    sets_.clear();
    set_of_ = {};
    draws_.clear();
    const Census census = take_census();
    active_ = census.has_order();
    stride_use_ = census.stride_use();
    node_count_ = census.nodes();
    if (active_) activate();
  }

  /// Whether the graph may write or draw at all.
  bool active() const { return active_; }
  /// The most that any op in it may depend on strides.
  StrideUse stride_use() const { return stride_use_; }
  /// As of the last `rebuild`.
  std::size_t node_count() const { return node_count_; }

  /// Whether the value's storage may be written after `from` and before `to`, or the end if that is null.
  bool written_between(Val value, Node from, Node to = {}) {
    return active_ && any_between(sets_[find(value)].writers, from, to);
  }
  /// The same for writes that change a tensor's sizes or strides.
  bool reshaped_between(Val value, Node from, Node to = {}) {
    return active_ && any_between(sets_[find(value)].reshapers, from, to);
  }
  /// Whether they may share storage. Only for a graph that is `active`.
  bool may_share(Val a, Val b) { return find(a) == find(b); }
  /// The random ops, in order.
  const auto& draws() const { return draws_; }

  void on_insert(Node node) {
    const Effects& own = graph_->form(node).effects;
    stride_use_ = std::max(stride_use_, own.stride_use);
    if (active_) add(node);
    else if (own.written != 0 || own.random) activate();
  }

  /// For when the users of one value move to another, or their strides change what they share.
  void join(Val a, Val b) {
    if (active_) unite(find(a), find(b));
  }

  /// Before the node is erased.
  void on_erase(Node node) {
    if (active_) remove(node);
  }

private:
  struct Earlier {
    const G* graph;
    bool operator()(Node a, Node b) const { return graph->comes_before(a, b); }
  };
  using Nodes = std::set<Node, Earlier>;
  struct Set {
    std::uint32_t parent;
    Nodes writers;
    Nodes reshapers;
  };

  // A value's entry is 0 until it has a set.
  static constexpr std::uint32_t inputs = 0;

  Census take_census() const {
    if constexpr (requires { Census(graph_->census()); }) return graph_->census();
    Census census;
    for (Node node = graph_->first(); node != Node{}; node = graph_->next(node)) census.add(graph_->form(node));
    return census;
  }

  [[gnu::noinline]] void activate() {
    active_ = true;
    new_set();
    for (Node node = graph_->first(); node != Node{}; node = graph_->next(node)) add(node);
  }

  [[gnu::noinline]] void add(Node node) {
    const Effects effects = storage_->effects(node);
    if (effects.random) draws_.insert(node);
    storage_->for_each_written(node, [&](Val target) {
      Set& set = sets_[find(target)];
      set.writers.insert(node);
      if (effects.changes_metadata) set.reshapers.insert(node);
    });
    const std::size_t result_count = graph_->form(node).result_count;
    if (result_count == 0 || storage_->aliasing(node) == Aliasing::none) return;
    const Val first = graph_->result(node, 0);
    const auto share = [&](Val value) {
      const std::uint32_t set = find(value);
      if (set_of_[first] == 0 && set != inputs) set_of_[first] = set;
      else unite(find(first), set);
    };
    storage_->for_each_aliased(node, share);
    for (std::size_t i = 1; i < result_count; ++i) share(graph_->result(node, i));
  }

  [[gnu::noinline]] void remove(Node node) {
    draws_.erase(node);
    storage_->for_each_written(node, [&](Val target) {
      Set& set = sets_[find(target)];
      set.writers.erase(node);
      set.reshapers.erase(node);
    });
    for (std::size_t i = 0; i < graph_->form(node).result_count; ++i) set_of_.forget(graph_->result(node, i));
  }

  std::uint32_t new_set() {
    const auto id = static_cast<std::uint32_t>(sets_.size());
    sets_.push_back({id, Nodes(Earlier{graph_}), Nodes(Earlier{graph_})});
    return id;
  }

  [[gnu::noinline]] std::uint32_t find(Val value) {
    std::uint32_t set = set_of_[value];
    if (set == 0 && graph_->producer(value) != Node{}) set = set_of_[value] = new_set();
    while (sets_[set].parent != set) set = sets_[set].parent = sets_[sets_[set].parent].parent;
    return set;
  }

  [[gnu::noinline]] void unite(std::uint32_t a, std::uint32_t b) {
    if (a == b) return;
    if (sets_[a].writers.size() > sets_[b].writers.size() ||
        (sets_[a].writers.size() == sets_[b].writers.size() && a < b))
      std::swap(a, b);
    sets_[b].writers.merge(sets_[a].writers);
    sets_[b].reshapers.merge(sets_[a].reshapers);
    sets_[a].parent = b;
  }

  bool any_between(const Nodes& nodes, Node from, Node to) const {
    const auto later = nodes.upper_bound(from);
    return later != nodes.end() && (to == Node{} || graph_->comes_before(*later, to));
  }

  const G* graph_;
  Storage<G>* storage_;
  bool active_ = false;
  StrideUse stride_use_ = StrideUse::indifferent;
  std::size_t node_count_ = 0;
  Vector<Set> sets_;
  SideTable<Val, std::uint32_t> set_of_;
  Nodes draws_;
};

} // namespace graft::detail
