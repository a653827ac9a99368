// Where in a graph each storage is written, and where random numbers are drawn.
#pragma once

#include <graft/graph/alias/aliases.hpp>

namespace graft::detail {

/// Keeps the alias analysis up to date while rules change a graph; `rebuild` makes it exact again. All inputs may
/// share, since weights can be tied and a caller can pass one tensor twice. A graph without writes and random ops costs
/// next to nothing.
template <RewritableGraph G>
class WriteOrder {
public:
  using Node = typename G::NodeRef;
  using Val = typename G::ValueRef;

  WriteOrder(const G& graph, Storage<G>& storage)
      : graph_(&graph), storage_(&storage), aliases_(graph, Inputs::may_share),
        draws_(typename Aliases<G>::Earlier{&graph}) {
    rebuild();
  }

  void rebuild() {
    if (active_) aliases_ = {*graph_, Inputs::may_share};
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
    return active_ && any_between(aliases_.writes(value).all, from, to);
  }
  /// The same for writes that change a tensor's sizes or strides.
  bool reshaped_between(Val value, Node from, Node to = {}) {
    return active_ && any_between(aliases_.writes(value).reshaping, from, to);
  }
  /// Whether they may share storage. Only for a graph that is `active`.
  bool may_share(Val a, Val b) { return aliases_.id(a) == aliases_.id(b); }
  /// The random ops, in order.
  const auto& draws() const { return draws_; }

  void on_insert(Node node) {
    const Effects& own = graph_->form(node).effects;
    stride_use_ = lean::max(stride_use_, own.stride_use);
    if (active_) add(node);
    else if (own.written != 0 || own.random) activate();
  }

  /// For when the users of one value move to another, or their strides change what they share.
  void join(Val a, Val b) {
    if (active_) aliases_.join(a, b);
  }

  /// Before the node is erased.
  void on_erase(Node node) {
    if (active_) remove(node);
  }

private:
  using Nodes = typename Aliases<G>::Nodes;

  Census take_census() const {
    if constexpr (requires { Census(graph_->census()); }) return graph_->census();
    Census census;
    for (Node node = graph_->first(); node != Node{}; node = graph_->next(node)) census.add(graph_->form(node));
    return census;
  }

  [[gnu::noinline]] void activate() {
    active_ = true;
    for (Node node = graph_->first(); node != Node{}; node = graph_->next(node)) add(node);
  }

  [[gnu::noinline]] void add(Node node) {
    if (storage_->effects(node).random) draws_.insert(node);
    aliases_.add(node, *storage_);
  }

  [[gnu::noinline]] void remove(Node node) {
    draws_.erase(node);
    aliases_.remove(node, *storage_);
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
  Aliases<G> aliases_;
  Nodes draws_;
};

} // namespace graft::detail
