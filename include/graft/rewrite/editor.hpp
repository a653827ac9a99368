// The one way in which rules and passes replace nodes: checked first, and then done whole.
#pragma once

#include <algorithm>
#include <cstddef>
#include <graft/rewrite/guarantees.hpp>
#include <graft/rewrite/reorder.hpp>
#include <graft/rewrite/restride.hpp>
#include <span>
#include <string_view>

namespace graft::detail {

/// For an editor whose changes nobody needs to hear of.
struct NoListener {
  void on_insert(auto) {}
  void on_change(auto) {}
  void on_erase(auto) {}
};

/// The listener hears of each new or moved node, of each value before it is replaced or retyped, and of each node
/// before it goes.
template <RewritableGraph G>
class Editor {
public:
  using Node = typename G::NodeRef;
  using Val = typename G::ValueRef;

  explicit Editor(G& graph)
      : graph_(&graph), storage_(graph), order_(graph, storage_), guarantees_(graph, storage_, order_),
        reorder_(graph, storage_, order_), restride_(graph, storage_, order_) {
    if constexpr (HasStrides<G>) {
      if (order_.stride_use() == StrideUse::observes && correct_recorded_strides(graph)) order_.rebuild();
    }
  }
  Editor(const Editor&) = delete;
  Editor& operator=(const Editor&) = delete;

  WriteOrder<G>& order() { return order_; }

  /// Why the engine does not allow the proposal; empty if it does.
  std::string_view check(const Proposal<G>& proposal) {
    std::string_view refusal = proposal.roots.empty() ? "" : reorder_.find_place(proposal);
    if (refusal.empty()) refusal = guarantees_.check(proposal);
    restrided_ = !std::ranges::all_of(proposal.plan.outcomes, &Plan::Outcome::same_placement);
    return refusal.empty() && restrided_ ? restride_.follow(proposal) : refusal;
  }

  /// Why the pass holds back a proposal that `check` has allowed. If it does not, it takes the change for made.
  std::string_view objection(const Proposal<G>& proposal) const {
    if constexpr (std::same_as<G, Graph>) {
      if (const Gate* gate = graph_->store().gate()) return gate->objection(*graph_, proposal.rule, proposal.matched);
    }
    return {};
  }

  /// Carries out the proposal that `check` has just allowed, and erases what that leaves unused.
  void apply(const Proposal<G>& proposal, auto& listener) {
    const Node place = proposal.roots.size() > 1 ? make_room(listener) : proposal.root();
    values_.clear();
    values_.append(proposal.inputs);
    if (!proposal.plan.nodes.empty()) insert_nodes(proposal, place, listener);
    for (const Plan::Outcome& outcome : proposal.plan.outcomes) {
      const Val result = graph_->result(proposal.root_of(outcome), outcome.result);
      listener.on_change(result);
      order_.join(result, values_[outcome.value]);
      graph_->replace_uses(result, values_[outcome.value]);
    }
    if constexpr (HasStrides<G>) {
      if (restrided_) set_strides(listener);
    }
    dead_.push_back(proposal.root());
    for (std::size_t i = 1; i < proposal.roots.size(); ++i) dead_.push_back(proposal.roots[i].node);
    erase_with_operands(proposal.plan.draws > 0 ? proposal.matched : std::span<const Node>(), listener);
  }

private:
  [[gnu::noinline]] Node make_room([[maybe_unused]] auto& listener) {
    if constexpr (CanMove<G>) {
      for (const Node node : reorder_.late_nodes()) {
        graph_->move(node, reorder_.place());
        listener.on_insert(node);
      }
    }
    return reorder_.place();
  }

  void insert_nodes(const Proposal<G>& proposal, Node place, auto& listener) {
    const auto origin = graph_->derive(proposal.rule, proposal.matched);
    for (const Plan::Node& planned : proposal.plan.nodes) {
      operands_.clear();
      for (const std::uint32_t operand : planned.operands) operands_.push_back(values_[operand]);
      const Node node = graph_->insert(place, *planned.form, std::span<const Val>(operands_), planned.types, origin);
      for (std::size_t i = 0; i < planned.types.size(); ++i) values_.push_back(graph_->result(node, i));
      order_.on_insert(node);
      listener.on_insert(node);
    }
  }

  [[gnu::noinline]] void set_strides(auto& listener) {
    for (const auto& [value, type] : restride_.downstream()) {
      listener.on_change(value);
      graph_->set_type(value, type);
    }
    for (const Node node : restride_.regrouped()) {
      storage_.for_each_aliased(node, [&](Val operand) { order_.join(operand, graph_->result(node, 0)); });
    }
  }

  /// Starts from `dead_`. `redrawn` nodes may go although they are random: the replacement draws in their place.
  void erase_with_operands(std::span<const Node> redrawn, auto& listener) {
    while (!dead_.empty()) {
      const Node node = dead_.back();
      dead_.pop_back();
      operands_.clear();
      for (std::size_t i = 0, count = graph_->form(node).operand_count; i < count; ++i)
        operands_.push_back(graph_->operand(node, i));
      listener.on_erase(node);
      order_.on_erase(node);
      storage_.forget(node);
      graph_->erase(node);
      const std::size_t first_new = dead_.size();
      for (const Val operand : operands_) {
        const Node producer = graph_->producer(operand);
        if (producer == Node{} || is_used(*graph_, operand) || any_result_used(*graph_, producer)) continue;
        if (storage_.effects(producer).removable() || std::ranges::count(redrawn, producer) > 0)
          dead_.push_back(producer);
      }
      if (dead_.size() > first_new + 1) drop_repeats(first_new);
    }
  }

  /// A producer is found once for each operand that it made.
  [[gnu::noinline]] void drop_repeats(std::size_t from) {
    Node* const first = dead_.begin() + from;
    std::sort(first, dead_.end(), [&](Node a, Node b) { return graph_->comes_before(a, b); });
    dead_.resize(static_cast<std::size_t>(std::unique(first, dead_.end()) - dead_.begin()));
  }

  G* graph_;
  Storage<G> storage_;
  WriteOrder<G> order_;
  Guarantees<G> guarantees_;
  Reorder<G> reorder_;
  Restride<G> restride_;
  bool restrided_ = false;
  SmallVector<Val, 16> values_;
  SmallVector<Val, 16> operands_;
  SmallVector<Node, 16> dead_;
};

} // namespace graft::detail
